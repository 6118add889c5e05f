//! The one place that picks a search.

use super::kernels::board;
use super::kernels::strip::Strip;
use super::kernels::tiled_grid::TiledGrid;
use super::shared::SharedGrid;
use super::shared::index::Verdict;
use crate::grid::{Cell, Grid, Position};
use crate::query::ResolvedQuery;

/// The grid that a query is about.
#[derive(Clone, Copy)]
pub enum Map<'a> {
    Plain(&'a Grid),
    Shared(&'a SharedGrid),
}

/// `at_ends` is what the start and the goal cost themselves.
pub enum Plan<'a> {
    /// The damage, or that there is no route, is plain without a search.
    Known(Option<u32>),
    Board {
        grid: &'a Grid,
        at_ends: u32,
    },
    Strip(Strip<'a>),
    Tiles {
        at_ends: u32,
        at_most: u32,
    },
    Path,
}

pub fn plan(map: Map<'_>, query: ResolvedQuery) -> Plan<'_> {
    let (Some(at_start), Some(at_goal)) = (map.damage_at(query.start), map.damage_at(query.goal)) else {
        return Plan::Known(None);
    };
    let at_ends = if query.start == query.goal { at_start } else { at_start + at_goal };
    let (verdict, untiled) = match map {
        Map::Plain(grid) => (Verdict::Unknown, Some(grid)),
        Map::Shared(shared) => (shared.verdict(query), shared.untiled.as_ref()),
    };
    let at_most = match verdict {
        Verdict::NoRoute => return Plan::Known(None),
        // The path must not depend on the index, so its search gets no help.
        _ if query.include_path => return Plan::Path,
        Verdict::Exactly(damage) => return Plan::Known(Some(damage)),
        Verdict::AtMost(damage) => damage,
        Verdict::Unknown => u32::MAX,
    };
    if at_most == at_ends || query.start.steps_to(query.goal) < 2 {
        Plan::Known(Some(at_ends))
    } else if let Some(grid) = untiled.filter(|grid| board::holds(grid)) {
        Plan::Board { grid, at_ends }
    } else if let Some(strip) = untiled.and_then(|grid| Strip::new(grid, query)) {
        Plan::Strip(strip)
    } else {
        Plan::Tiles { at_ends, at_most }
    }
}

impl<'a> Map<'a> {
    /// The rows and the columns.
    pub fn size(self) -> (usize, usize) {
        match self {
            Self::Plain(grid) => (grid.rows(), grid.columns()),
            Self::Shared(shared) => (shared.rows, shared.columns),
        }
    }

    /// The tiles, if they were laid out in advance.
    pub(super) fn tiled(self) -> Option<&'a TiledGrid> {
        match self {
            Self::Plain(_) => None,
            Self::Shared(shared) => Some(&shared.tiled),
        }
    }

    /// `None` for a wall.
    fn damage_at(self, at: Position) -> Option<u32> {
        match self {
            Self::Plain(grid) => grid.get(at).and_then(Cell::damage),
            Self::Shared(shared) => shared.tiled.cell(at).damage(),
        }
    }
}
