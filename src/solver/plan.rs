//! The one place that picks a search.

use std::cell::LazyCell;

use super::general::{self, Method};
use super::kernels::strip::Strip;
use super::kernels::{Ends, board};
use super::map::Map;
use super::shared::index::Verdict;
use super::simd::Cpu;
use crate::grid::{Grid, Position, Span};
use crate::query::{Moves, Objective, ResolvedQuery};

/// Between ends that are fewer steps apart than this, a search is over before one tile could be swept.
const NEAR: usize = 12;
/// Large tiles pay only where a front can be this broad.
const BROAD: usize = 24;

/// `at_ends` is what the start and the goal cost themselves.
pub enum Plan<'a> {
    /// The damage, or that there is no route, is plain without a search.
    Known(Option<u32>),
    Board {
        grid: &'a Grid,
        ends: Ends,
        at_ends: u32,
    },
    Strip(Strip<'a>),
    Tiles {
        ends: Ends,
        at_ends: u32,
        at_most: u32,
    },
    LargeTiles {
        grid: &'a Grid,
        ends: Ends,
        at_ends: u32,
    },
    BoardPath {
        grid: &'a Grid,
        ends: Ends,
    },
    TilesPath {
        ends: Ends,
        /// Whether safe cells are known to join the ends.
        is_safe: bool,
    },
    /// This may find nothing. The query is then planned again, without it.
    Corridors {
        ends: Ends,
        at_ends: u32,
    },
    General(Method),
}

/// Plans all of the answer but its field.
pub fn plan<'a>(cpu: Cpu, map: Map<'a>, query: &ResolvedQuery<'_>, may_be_maze: bool) -> Plan<'a> {
    let start = query.start;
    match (query.goals(), query.moves, query.path) {
        (&[goal], Moves::Four, None | Some(Objective::LeastDamage)) if map.is_binary() => {
            plan_on_bits(cpu, map, Ends { start, goal }, query.path.is_some(), may_be_maze)
        }
        (goals, ..) if goals.iter().all(|&goal| start.steps_to(goal) < NEAR) => Plan::General(Method::Dial),
        _ => Plan::General(plan_levels(map, start)),
    }
}

/// How to find the levels of a wide area around `source`.
pub fn plan_levels(map: Map<'_>, source: Position) -> Method {
    let is_walled_maze = || map.has_walls() && has_corridors(map, source, |span| span.open);
    if has_corridors(map, source, |span| span.safe) || is_walled_maze() {
        Method::Corridors
    } else if general::suits_sweeps(map.size()) {
        Method::Sweeps
    } else {
        Method::Dial
    }
}

/// Whether the `cells` around `at` look like a maze's: many lie side by side, but hardly any four make a square.
fn has_corridors(map: Map<'_>, at: Position, cells: impl Fn(Span) -> u64) -> bool {
    let ((rows, columns), word) = (map.size(), at.column / 64);
    // Eight rows tell. The edge of a map is seldom like the rest, so they start below `at`.
    let last = rows.min(at.row + 9);
    let (rows, mut above, mut pairs, mut squares) = (last.saturating_sub(8)..last, 0, 0, 0);
    for row in rows.clone() {
        let here = cells(map.span(row, word));
        let stacked = here & std::mem::replace(&mut above, here);
        squares += (stacked & stacked << 1).count_ones();
        if squares > 4 {
            return false;
        }
        pairs += (stacked.count_ones() + (here & here << 1).count_ones()) as usize;
    }
    // A maze without loops has one pair for every two cells.
    5 * pairs >= 2 * rows.len() * (columns - 64 * word).min(64)
}

fn plan_on_bits(cpu: Cpu, map: Map<'_>, ends: Ends, include_path: bool, may_be_maze: bool) -> Plan<'_> {
    let (Some(at_start), Some(at_goal)) = (map.damage_at(ends.start), map.damage_at(ends.goal)) else {
        return Plan::Known(None);
    };
    let at_ends = if ends.start == ends.goal { at_start } else { at_start + at_goal };
    let verdict = match map {
        Map::Plain(_) => Verdict::Unknown,
        Map::Shared(shared) => shared.verdict(ends),
    };
    let small = map.untiled().filter(|grid| board::holds(grid));
    let at_most = match verdict {
        Verdict::NoRoute => return Plan::Known(None),
        // Which search runs decides the path, so that must depend on the problem alone and not on the index.
        _ if include_path && may_be_maze && is_long_way_in_maze(map, ends) => return Plan::Corridors { ends, at_ends },
        _ if include_path => {
            let is_safe = matches!(verdict, Verdict::Exactly(0));
            return small.map_or(Plan::TilesPath { ends, is_safe }, |grid| Plan::BoardPath { grid, ends });
        }
        Verdict::Exactly(damage) => return Plan::Known(Some(damage)),
        Verdict::AtMost(damage) => damage,
        Verdict::Unknown => u32::MAX,
    };
    // Small tiles follow a corridor the fastest, unless the board has the widest vectors.
    let is_winding = LazyCell::new(|| has_corridors(map, ends.start, |span| span.safe));
    if at_most == at_ends || ends.start.steps_to(ends.goal) < 2 {
        Plan::Known(Some(at_ends))
    } else if let Some(grid) = small.filter(|_| cpu.has_512_bits() || !*is_winding) {
        Plan::Board { grid, ends, at_ends }
    } else if let Some(strip) = map.untiled().and_then(|grid| Strip::new(grid, ends)) {
        Plan::Strip(strip)
    } else if let Map::Plain(grid) = map
        && grid.rows().min(grid.columns()) >= BROAD
        && !matches!(cpu, Cpu::Portable)
        && !*is_winding
    {
        Plan::LargeTiles { grid, ends, at_ends }
    } else {
        Plan::Tiles { ends, at_ends, at_most }
    }
}

/// That search first reads the whole grid, which near ends would not repay.
fn is_long_way_in_maze(map: Map<'_>, ends: Ends) -> bool {
    let (rows, columns) = map.size();
    rows.min(columns) >= 16
        && 16 * ends.start.steps_to(ends.goal) >= rows + columns
        && has_corridors(map, ends.start, |span| span.safe)
}
