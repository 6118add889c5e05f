//! The one place that picks a search.

use super::general::{self, Method};
use super::kernels::strip::Strip;
use super::kernels::{Ends, board};
use super::map::Map;
use super::shared::index::Verdict;
use crate::grid::{Grid, Position, Span};
use crate::query::{Moves, Objective, ResolvedQuery};

/// Between ends that are fewer steps apart than this, a search is over before one tile could be swept.
const NEAR: usize = 12;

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
    Path(Ends),
    General(Method),
}

/// Plans all of the answer but its field.
pub fn plan<'a>(map: Map<'a>, query: &ResolvedQuery<'_>) -> Plan<'a> {
    let start = query.start;
    match (query.goals(), query.moves, query.path) {
        (&[goal], Moves::Four, None | Some(Objective::LeastDamage)) if map.is_binary() => {
            plan_on_bits(map, Ends { start, goal }, query.path.is_some())
        }
        (goals, ..) if goals.iter().all(|&goal| start.steps_to(goal) < NEAR) => Plan::General(Method::Dial),
        _ => Plan::General(plan_levels(map, start)),
    }
}

/// How to find the levels of a wide area around `source`.
pub fn plan_levels(map: Map<'_>, source: Position) -> Method {
    if has_corridors(map, source, |span| span.safe) || has_corridors(map, source, |span| span.open) {
        Method::Corridors
    } else if general::suits_sweeps(map.size()) {
        Method::Sweeps
    } else {
        Method::Dial
    }
}

/// Whether the `cells` around `at` look like a maze's: many lie side by side, but no four make a square.
fn has_corridors(map: Map<'_>, at: Position, cells: impl Fn(Span) -> u64) -> bool {
    let ((rows, columns), word) = (map.size(), at.column / 64);
    let (rows, mut above, mut pairs) = (at.row.saturating_sub(16)..rows.min(at.row + 16), 0, 0);
    for row in rows.clone() {
        let here = cells(map.span(row, word));
        let stacked = here & std::mem::replace(&mut above, here);
        if stacked & stacked << 1 != 0 {
            return false;
        }
        pairs += (stacked.count_ones() + (here & here << 1).count_ones()) as usize;
    }
    // A maze without loops has one pair for every two cells.
    5 * pairs >= 2 * rows.len() * (columns - 64 * word).min(64)
}

fn plan_on_bits(map: Map<'_>, ends: Ends, include_path: bool) -> Plan<'_> {
    let (Some(at_start), Some(at_goal)) = (map.damage_at(ends.start), map.damage_at(ends.goal)) else {
        return Plan::Known(None);
    };
    let at_ends = if ends.start == ends.goal { at_start } else { at_start + at_goal };
    let verdict = match map {
        Map::Plain(_) => Verdict::Unknown,
        Map::Shared(shared) => shared.verdict(ends),
    };
    let at_most = match verdict {
        Verdict::NoRoute => return Plan::Known(None),
        // The path must not depend on the index, so its search gets no help.
        _ if include_path => return Plan::Path(ends),
        Verdict::Exactly(damage) => return Plan::Known(Some(damage)),
        Verdict::AtMost(damage) => damage,
        Verdict::Unknown => u32::MAX,
    };
    if at_most == at_ends || ends.start.steps_to(ends.goal) < 2 {
        Plan::Known(Some(at_ends))
    } else if let Some(grid) = map.untiled().filter(|grid| board::holds(grid)) {
        Plan::Board { grid, ends, at_ends }
    } else if let Some(strip) = map.untiled().and_then(|grid| Strip::new(grid, ends)) {
        Plan::Strip(strip)
    } else {
        Plan::Tiles { ends, at_ends, at_most }
    }
}
