//! The one place that picks a search.

use std::cell::LazyCell;

use super::bits::board;
use super::bits::ends::Ends;
use super::bits::strip::Strip;
use super::bits::{one_turn, segment_path};
use super::general::{self, Method};
use super::map::Map;
use super::shared::index::Verdict;
use super::simd::Cpu;
use crate::grid::{Cell, Grid, Position, Span, Step};
use crate::query::{Moves, Objective, ResolvedQuery};

/// Between ends that are fewer steps apart than this, a search is over before one tile could be swept.
const NEAR: usize = 12;
/// Large tiles pay only where a front can be this broad.
const BROAD: usize = 24;

/// The searches on bits first lay out a map that is not shared. Beyond this many cells, a short trip would not repay that.
const HUGE: usize = 4096 * 4096;
const SHORT_TRIP: usize = 256;

/// A search that is tried first, and may find nothing. Which it is depends on the problem alone, as it decides the path.
#[derive(Clone, Copy, Debug)]
pub enum Shortcut {
    OneTurn(Ends),
    /// Dial's algorithm, with a limit on its effort. Its time and memory go with the area searched.
    ShortTrip,
    MazeBfs(Ends),
    /// If safe cells join the ends, that is the answer, and segments or jump points find the path.
    SafeFloor(Ends),
}

/// A search that always answers.
#[derive(Clone, Copy)]
pub enum Plan<'a> {
    /// The damage, or that there is no route, is plain without a search.
    Known(Option<u32>),
    BoardDamage(Ends),
    BoardPath(Ends),
    Strip(Strip<'a>),
    SmallTileFlood {
        ends: Ends,
        at_most: u32,
    },
    LargeTileFlood(Ends),
    /// `is_safe` says that safe cells are known to join the ends. If they do, segments take over after `patience` visits.
    TilePath {
        ends: Ends,
        is_safe: bool,
        patience: usize,
    },
    General(Method),
}

/// What is tried before any other shortcut.
#[inline(always)]
pub fn first_shortcut(grid: &Grid, query: &ResolvedQuery<'_>) -> Option<Shortcut> {
    let (&[goal], Moves::Four, Some(Objective::LeastDamage)) = (query.goals(), query.moves, query.path) else {
        return None;
    };
    let is_worth_a_look = !board::holds(grid) && query.start.steps_to(goal) <= one_turn::MAX_STEPS;
    is_worth_a_look.then(|| Ends::new(grid, query, goal))?.map(Shortcut::OneTurn)
}

pub fn shortcut(grid: &Grid, query: &ResolvedQuery<'_>) -> Option<Shortcut> {
    let (&[goal], None | Some(Objective::LeastDamage)) = (query.goals(), query.path) else { return None };
    if grid.rows() * grid.columns() > HUGE && query.start.steps_to(goal) < SHORT_TRIP {
        return Some(Shortcut::ShortTrip);
    }
    let suits_bits = query.moves == Moves::Four && grid.is_binary() && !query.free_start;
    if (suits_bits || fits_board(grid)) && query.path.is_none() {
        return None;
    }
    let ends = Ends::new(grid, query, goal)?;
    if has_corridors(grid, ends.start, |span| span.safe) {
        // That search first reads the whole grid, which near ends would not repay.
        let is_long_way =
            grid.rows().min(grid.columns()) >= 16 && 16 * ends.start.steps_to(goal) >= grid.rows() + grid.columns();
        return (suits_bits && is_long_way).then_some(Shortcut::MazeBfs(ends));
    }
    let may_be_safe = !suits_bits && (query.path.is_none() || is_floor(grid, ends.start));
    may_be_safe.then_some(Shortcut::SafeFloor(ends))
}

/// The visits that tiles get for a safe path by four moves: enough for a way with no detour, and a small part of what
/// laying out segments would cost. Tiles are quicker on a short trip, and among dots.
fn patience(grid: &Grid, ends: Ends) -> usize {
    let steps = ends.start.steps_to(ends.goal);
    if steps >= 2 * NEAR && !is_dotted(grid, ends.start) {
        8 + steps / 12 + segment_path::first_words(grid, ends) / 128
    } else {
        usize::MAX
    }
}

/// Plans the walk. Its start is free only if that is a wall, which few of the searches allow.
pub fn plan<'a>(cpu: Cpu, map: Map<'a>, query: &ResolvedQuery<'_>) -> Plan<'a> {
    let (grid, start) = (map.grid(), query.start);
    match (query.goals(), query.moves, query.path) {
        (&[goal], Moves::Four, None | Some(Objective::LeastDamage)) if grid.is_binary() && !query.free_start => {
            Ends::new(grid, query, goal)
                .map_or(Plan::Known(None), |ends| plan_on_bits(cpu, map, ends, query.path.is_some()))
        }
        _ if fits_board(grid) => Plan::General(if query.free_start { Method::Dial } else { Method::Dilation }),
        (goals, ..) if goals.iter().all(|&goal| start.steps_to(goal) < NEAR) => Plan::General(Method::Dial),
        _ => Plan::General(plan_levels(grid, start)),
    }
}

/// How to find the levels of a wide area around `source`.
pub fn plan_levels(grid: &Grid, source: Position) -> Method {
    if fits_board(grid) {
        Method::Dilation
    } else if has_corridors(grid, source, |span| span.safe) || has_corridors(grid, source, |span| span.open) {
        Method::AStarFirst
    } else if general::suits_sweeps(grid.size()) {
        Method::Sweeps
    } else {
        Method::Dial
    }
}

/// Whether it is plain that no safe cells join the ends, as on most maps of damage: one has none beside it.
pub fn is_shut_in(grid: &Grid, Ends { start, goal, .. }: Ends) -> bool {
    let is_alone = |at: Position| Step::STRAIGHT.iter().all(|step| grid.get(step.from(at)) != Some(Cell::Safe));
    start.steps_to(goal) > 1 && (is_alone(start) || is_alone(goal))
}

fn fits_board(grid: &Grid) -> bool {
    grid.is_binary() && board::holds(grid)
}

/// Whether the safe cells around `at` are not scarce, and their outline has at most a corner for every four cells.
fn is_floor(grid: &Grid, at: Position) -> bool {
    let (mut corners, mut safe) = (0, 0);
    let cells = sample(grid, at, |above, span| {
        let changed = above.safe ^ span.safe;
        corners += ((changed ^ changed << 1) >> 1).count_ones() as usize;
        safe += span.safe.count_ones() as usize;
    });
    4 * corners <= cells && 8 * safe >= cells
}

/// Whether the obstacles around `at` are many, and so small.
fn is_dotted(grid: &Grid, at: Position) -> bool {
    // An obstacle adds a run of cells that is joined to none in the row above.
    let (runs, mut obstacles) = (|cells: u64| (cells & !(cells << 1)).count_ones() as isize, 0);
    let cells = sample(grid, at, |above, span| obstacles += runs(!span.safe) - runs(!(span.safe | above.safe)));
    128 * obstacles > cells as isize
}

/// Calls `each` with some rows around `at`, each after the one above it. Returns how many cells those have.
#[inline(always)]
fn sample(grid: &Grid, at: Position, mut each: impl FnMut(Span, Span)) -> usize {
    let (word, last) = (at.column / 64, grid.rows().min(at.row.max(16) + 16));
    let (rows, mut above) = (last.saturating_sub(32)..last, None);
    let cells = rows.len() * (grid.columns() - 64 * word).min(64);
    grid.for_each_span(rows, word, |_, span| each(above.replace(span).unwrap_or(span), span));
    cells
}

/// Whether the `cells` around `at` look like a maze's: many lie side by side, but hardly any four make a square.
#[inline(always)]
fn has_corridors(grid: &Grid, at: Position, cells: impl Fn(Span) -> u64) -> bool {
    let ((rows, columns), word) = (grid.size(), at.column / 64);
    // Eight rows tell. The edge of a map is seldom like the rest, so they start below `at`.
    let last = rows.min(at.row + 9);
    let (rows, mut above, mut pairs, mut squares) = (last.saturating_sub(8)..last, 0, 0, 0);
    for row in rows.clone() {
        let here = cells(grid.span(row, word));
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

fn plan_on_bits(cpu: Cpu, map: Map<'_>, ends: Ends, include_path: bool) -> Plan<'_> {
    let (grid, verdict) = (map.grid(), map.shared().map_or(Verdict::Unknown, |shared| shared.verdict(ends)));
    let at_most = match verdict {
        Verdict::NoRoute => return Plan::Known(None),
        // Which search runs decides the path, so that must depend on the problem alone and not on the index.
        _ if include_path && board::holds(grid) => return Plan::BoardPath(ends),
        _ if include_path => {
            return Plan::TilePath {
                ends,
                is_safe: matches!(verdict, Verdict::Exactly(0)),
                patience: patience(grid, ends),
            };
        }
        Verdict::Exactly(damage) => return Plan::Known(Some(damage)),
        Verdict::AtMost(damage) => damage,
        Verdict::Unknown => u32::MAX,
    };
    // Small tiles follow a corridor the fastest, unless the board has the widest vectors.
    let is_winding = LazyCell::new(|| {
        cpu.run_plain(
            #[inline(always)]
            || has_corridors(grid, ends.start, |span| span.safe),
        )
    });
    let is_broad = grid.rows().min(grid.columns()) >= BROAD && !matches!(cpu, Cpu::Portable);
    if at_most == ends.damage || ends.start.steps_to(ends.goal) < 2 {
        Plan::Known(Some(ends.damage))
    } else if board::holds(grid) && (cpu.has_512_bits() || !*is_winding) {
        Plan::BoardDamage(ends)
    } else if let Some(strip) = Strip::new(grid, ends) {
        Plan::Strip(strip)
    } else if map.shared().is_none() && is_broad && !*is_winding {
        Plan::LargeTileFlood(ends)
    } else {
        Plan::SmallTileFlood { ends, at_most }
    }
}
