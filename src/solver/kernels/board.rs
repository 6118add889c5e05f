//! The least damage on a grid of up to 64 x 64, held whole in at most 16 vectors.
//!
//! Lane `j` of vector `i` is row `j * height + i`, so the rows above and below are simply the vectors before
//! and after. Both ends grow in the same plane, kept apart by a diagonal fence halfway between them, and each
//! level counts twice. Once the fence is touched, the goal's region is frozen and the start's goes on alone.

use super::ends::Ends;
use crate::grid::{Grid, Position, first_columns};
use crate::solver::simd::{Block, Direction, Kernel, Vector};

const SIDE: usize = 64;
/// The rounds without a new level after which a grid counts as winding. Tiles follow a corridor faster.
const MAX_ROUNDS_A_LEVEL: usize = 14;
/// The rounds without a new level after which it is worth looking whether the grid is a maze.
const FIRST_LOOK: usize = 3;
/// The rounds after which tiles take over in any case. Random grids stay far below it.
const MAX_ROUNDS: usize = 160;

pub fn holds(grid: &Grid) -> bool {
    grid.rows() <= SIDE && grid.columns() <= SIDE
}

/// The grid is too winding for the board.
pub struct TooWinding;

/// Finds the damage between two ends that are not side by side, or `None` if there is no route.
pub struct Search<'a> {
    pub board: &'a mut Board,
    pub grid: &'a Grid,
    pub ends: Ends,
}

impl Kernel for Search<'_> {
    type Output = Result<Option<u32>, TooWinding>;

    #[inline(always)]
    fn run<V: Vector>(self) -> Self::Output {
        let Self { board, grid, ends } = self;
        let bands = board.set_up(grid, ends);
        let Some(shared_levels) = grow_to_barrier::<V>(bands)? else { return Ok(None) };
        for band in bands.iter_mut() {
            let (reached, goal_side) = (V::load(&band.reached), V::load(&band.goal_side));
            band.barrier = (reached & goal_side).block();
            band.reached = reached.without(goal_side).block();
        }
        Ok(grow_to_barrier::<V>(bands)?.map(|levels| 2 * shared_levels + levels))
    }
}

/// Four rows.
#[derive(Clone, Copy, Default)]
struct Band {
    open: Block,
    safe: Block,
    /// First the fence, then the goal's region.
    barrier: Block,
    /// The cells beyond the fence, seen from the start.
    goal_side: Block,
    reached: Block,
    /// The reached cells and their neighbours.
    rim: Block,
    /// The reached cells, and the safe ones off the barrier.
    passable: Block,
}

#[derive(Default)]
pub struct Board {
    bands: [Band; SIDE / 4],
    /// The rows and the ends that the fence was drawn for. A batch seldom changes them.
    fenced_for: (usize, Position, Position),
    fence: [[Block; 2]; SIDE / 4],
}

impl Board {
    #[inline(always)]
    fn set_up(&mut self, grid: &Grid, Ends { start, goal }: Ends) -> &mut [Band] {
        let height = grid.rows().div_ceil(4);
        if self.fenced_for != (height, start, goal) {
            self.draw_fence(height, start, goal);
        }
        let bands = &mut self.bands[..height];
        for (band, [fence, goal_side]) in bands.iter_mut().zip(&self.fence) {
            (band.barrier, band.goal_side) = (*fence, *goal_side);
            (band.open, band.safe, band.reached) = Default::default();
        }
        for lane in 0..4 {
            for (index, band) in bands.iter_mut().enumerate().take(grid.rows().saturating_sub(lane * height)) {
                let span = grid.span(lane * height + index, 0);
                (band.open.0[lane], band.safe.0[lane]) = (span.open, span.safe);
            }
        }
        for Position { row, column } in [start, goal] {
            bands[row % height].reached.0[row / height] |= 1 << (SIDE - 1 - column);
        }
        bands
    }

    /// Each step toward the goal crosses one diagonal, so no walk gets past the one halfway without standing on it.
    fn draw_fence(&mut self, height: usize, start: Position, goal: Position) {
        self.fenced_for = (height, start, goal);
        let toward = |from: usize, to: usize| if to < from { -1 } else { 1 };
        let (down, right) = (toward(start.row, goal.row), toward(start.column, goal.column));
        let halfway = (start.steps_to(goal) / 2) as isize;
        let columns_before = |column: isize| first_columns(column.max(0) as usize);
        for (index, [fence, goal_side]) in self.fence[..height].iter_mut().enumerate() {
            for lane in 0..4 {
                let rows_gone = down * ((lane * height + index) as isize - start.row as isize);
                let column = start.column as isize + right * (halfway - rows_gone);
                let (before, through) = (columns_before(column), columns_before(column + 1));
                fence.0[lane] = before ^ through;
                goal_side.0[lane] = if right > 0 { !through } else { before };
            }
        }
    }
}

/// Returns the levels that it takes to stand beside the barrier, or `None` if that cannot be done.
#[inline(always)]
fn grow_to_barrier<V: Vector>(bands: &mut [Band]) -> Result<Option<u32>, TooWinding> {
    for band in bands.iter_mut() {
        band.passable = (V::load(&band.safe).without(V::load(&band.barrier)) | V::load(&band.reached)).block();
        band.rim = band.reached;
    }
    let (mut levels, mut rounds_at_level) = (0, 0);
    for _ in 0..MAX_ROUNDS {
        sweep_down::<V>(bands);
        sweep_up::<V>(bands);
        let rim = find_rim::<V>(bands);
        if !rim.on_barrier.is_empty() {
            return Ok(Some(levels));
        }
        // Only the rim proves a level complete. A sweep that gains nothing does not.
        if !rim.passable.is_empty() {
            rounds_at_level += 1;
            if rounds_at_level == MAX_ROUNDS_A_LEVEL || (rounds_at_level == FIRST_LOOK && is_all_corridors::<V>(bands))
            {
                break;
            }
            continue;
        }
        let mut gained = V::empty();
        for band in bands.iter_mut() {
            let passable = V::load(&band.passable);
            let added = (V::load(&band.rim) & V::load(&band.open)).without(passable);
            gained = gained | added;
            band.passable = (passable | added).block();
        }
        if gained.is_empty() {
            return Ok(None);
        }
        (levels, rounds_at_level) = (levels + 1, 0);
    }
    Err(TooWinding)
}

/// Whether no four safe cells make a square, leaving aside those that span two lanes.
#[inline(always)]
fn is_all_corridors<V: Vector>(bands: &[Band]) -> bool {
    let mut squares = V::empty();
    for pair in bands.windows(2) {
        let stacked = V::load(&pair[0].safe) & V::load(&pair[1].safe);
        squares = squares | stacked & stacked.shift_lanes(Direction::Left);
    }
    squares.is_empty()
}

/// Takes what is passable of the rim, and carries it down and a little to the right.
#[inline(always)]
fn sweep_down<V: Vector>(bands: &mut [Band]) {
    let mut above = V::empty();
    for band in bands {
        let passable = V::load(&band.passable);
        above = (above | V::load(&band.rim)) & passable;
        above = above | above.shift_lanes(Direction::Right) & passable;
        band.reached = above.block();
    }
}

/// Carries the region up, and to the left as far as it goes.
#[inline(always)]
fn sweep_up<V: Vector>(bands: &mut [Band]) {
    let mut below = V::load(&bands[0].reached).shift_lanes(Direction::Up);
    for band in bands.iter_mut().rev() {
        let passable = V::load(&band.passable);
        below = (below | V::load(&band.reached)) & passable;
        // Adding a reached cell to its run of passable ones clears the run from there leftward.
        band.reached = (below | passable.without(passable.add_lanes(below))).block();
    }
}

/// What the rim adds to the region, with all bands laid over each other.
struct Rim<V> {
    passable: V,
    on_barrier: V,
}

#[inline(always)]
fn find_rim<V: Vector>(bands: &mut [Band]) -> Rim<V> {
    let mut rim = Rim { passable: V::empty(), on_barrier: V::empty() };
    let mut below = V::load(&bands[0].reached).shift_lanes(Direction::Up);
    let (mut band, others) = bands.split_last_mut().expect("a grid has a row");
    let mut here = V::load(&band.reached);
    let above_first = here.shift_lanes(Direction::Down);
    for next in others.iter_mut().rev() {
        let above = V::load(&next.reached);
        rim.mark(band, above | below, here);
        (band, here, below) = (next, above, here);
    }
    rim.mark(band, above_first | below, here);
    rim
}

impl<V: Vector> Rim<V> {
    #[inline(always)]
    fn mark(&mut self, band: &mut Band, above_or_below: V, reached: V) {
        let sideways = reached.shift_lanes(Direction::Left) | reached.shift_lanes(Direction::Right);
        let rim = above_or_below | reached | sideways;
        band.rim = rim.block();
        self.passable = self.passable | (rim & V::load(&band.passable)) ^ reached;
        self.on_barrier = self.on_barrier | rim & V::load(&band.barrier);
    }
}
