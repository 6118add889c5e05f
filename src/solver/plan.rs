//! The one place that picks the searches for a question. `docs/solver.md` shows the same list as a table.
//!
//! Each search breaks ties between equally good paths differently. So where a path is asked for, the list depends on
//! the
//! problem alone: not on the CPU, and not on whether the grid is shared.

use super::bits::{board, one_turn};
use super::map::Map;
use super::simd::Cpu;
use super::tiling::{SIDE, tiles_in};
use crate::grid::{Grid, Position, Span};
use crate::query::Moves;
use crate::question::Question;

/// Between ends that are fewer steps apart than this, a plain search is over before one tile could be swept. Tiles
/// of real numbers are half as wide.
const NEAR: usize = 20;
/// The searches on tiles first lay out a map that is not shared. Beyond this many cells, a short trip would not repay that.
const HUGE: usize = 4096 * 4096;
const SHORT_TRIP: usize = 256;
/// A floor is searched once for each goal.
pub const FEW_GOALS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    Index,
    Board,
    OneTurn,
    /// Dial's algorithm, for a few milliseconds at most.
    ShortTrip,
    Strip,
    Floor,
    TileFlood,
    TilePath,
    Dilation,
    Sweeps,
    Dial,
    RealSweeps,
    Dijkstra,
}

impl Search {
    /// In the order in which they are tried.
    pub const ALL: [Self; 13] = [
        Self::Index,
        Self::Board,
        Self::OneTurn,
        Self::ShortTrip,
        Self::Strip,
        Self::Floor,
        Self::TileFlood,
        Self::TilePath,
        Self::Dilation,
        Self::Sweeps,
        Self::Dial,
        Self::RealSweeps,
        Self::Dijkstra,
    ];
}

/// The searches to try for a walk, until one answers. If damages are whole, its start is free only if that is a wall.
#[inline(always)]
pub fn for_walk<'a>(cpu: Cpu, map: Map<'a>, question: &'a Question) -> impl Iterator<Item = Search> + 'a {
    let (grid, start, goals, has_path) = (map.grid(), question.start(), question.goals(), question.include_path);
    let (is_shared, is_whole) = (map.shared().is_some(), !question.is_real_valued(grid));
    let (has_one_goal, steps) = (goals.len() == 1 && !question.fewest_steps, start.steps_to(goals[0]));
    let is_binary = is_whole && grid.is_binary() && !question.free_start;
    // The original puzzle: 0s and 1s, four moves and one goal.
    let is_puzzle = is_binary && question.moves == Moves::Four && has_one_goal;
    let fits_board = is_binary && board::holds(grid);
    let is_short_trip =
        has_one_goal && steps < SHORT_TRIP && grid.rows() * grid.columns() > HUGE && (has_path || !is_shared);
    let is_near = move || goals.iter().all(|&goal| start.steps_to(goal) < if is_whole { NEAR } else { NEAR / 2 });
    Search::ALL.into_iter().filter(move |search| match search {
        Search::Index => is_shared && goals.len() == 1,
        // Tiles follow a corridor faster, unless the board has the widest vectors.
        Search::Board => {
            is_puzzle && fits_board && (has_path || cpu.has_512_bits() || !has_safe_corridors(cpu, grid, start))
        }
        Search::OneTurn => {
            is_whole && has_one_goal && has_path && question.moves == Moves::Four && steps <= one_turn::MAX_STEPS
        }
        Search::ShortTrip => is_whole && is_short_trip,
        Search::Strip | Search::TileFlood => is_puzzle && !has_path,
        Search::Floor if fits_board => has_one_goal && has_path,
        Search::Floor => {
            goals.len() <= FEW_GOALS && !question.fewest_steps && !is_thin(grid) && (is_whole || !is_short_trip)
        }
        Search::TilePath => is_puzzle && has_path,
        Search::Dilation => fits_board,
        Search::Sweeps => is_whole && !is_puzzle && !is_near() && suits_sweeps(grid, start),
        Search::Dial => is_whole,
        Search::RealSweeps => !is_whole && !is_near() && !has_corridors(grid, start),
        Search::Dijkstra => !is_whole,
    })
}

/// The searches to try for the field of a grid of whole damages.
pub fn for_field(grid: &Grid, goal: Position) -> impl Iterator<Item = Search> {
    Search::ALL.into_iter().filter(move |search| match search {
        Search::Dilation => grid.is_binary() && board::holds(grid),
        Search::Sweeps => suits_sweeps(grid, goal),
        search => *search == Search::Dial,
    })
}

/// The search for a field in real numbers.
pub fn for_real_field(grid: &Grid, goal: Position) -> Search {
    if has_corridors(grid, goal) { Search::Dijkstra } else { Search::RealSweeps }
}

/// Whether most of each tile would lie outside the grid.
fn is_thin(grid: &Grid) -> bool {
    grid.rows().min(grid.columns()) < 8
}

/// Their tiles are large, so beyond the first few those must be nearly full.
fn suits_sweeps(grid: &Grid, source: Position) -> bool {
    let covered = tiles_in(grid.size()).saturating_sub(64) * SIDE * SIDE;
    !is_thin(grid) && covered <= grid.rows() * grid.columns() / 10 * 11 && !has_corridors(grid, source)
}

fn has_safe_corridors(cpu: Cpu, grid: &Grid, at: Position) -> bool {
    cpu.run_plain(
        #[inline(always)]
        || is_like_maze(grid, at, |span| span.safe),
    )
}

fn has_corridors(grid: &Grid, at: Position) -> bool {
    is_like_maze(grid, at, |span| span.safe) || is_like_maze(grid, at, |span| span.open)
}

/// Whether the `cells` around `at` look like a maze's: many lie side by side, but hardly any four make a square.
#[inline(always)]
fn is_like_maze(grid: &Grid, at: Position, cells: impl Fn(Span) -> u64) -> bool {
    let ((rows, columns), word) = (grid.size(), at.column / 64);
    // Eight rows are enough of a sample. They start below `at`, since a map's edge is seldom like the rest.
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
