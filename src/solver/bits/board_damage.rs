//! The least damage on the board.
//!
//! Both ends grow in the same plane, kept apart by a diagonal fence halfway between them, and each level counts twice.
//! Once the fence is touched, the goal's region is frozen and the start's goes on alone.

use super::board::{BoardPlane, BoardRegion, slot, with_height};
use super::ends::Ends;
use crate::grid::{Grid, Position, first_columns};
use crate::solver::simd::{Kernel, Rows, Vector};

/// Finds the damage between two ends that are not side by side, or `None` if there is no route.
pub struct BoardDamage<'a> {
    pub fence: &'a mut Fence,
    pub grid: &'a Grid,
    pub ends: Ends,
}

/// It is kept from one search to the next, as a batch seldom changes its ends.
#[derive(Default)]
pub struct Fence {
    /// The lanes, the vectors and the ends that it was drawn for.
    drawn_for: (usize, usize, Position, Position),
    cells: BoardPlane,
    goal_side: BoardPlane,
    ends: BoardPlane,
}

impl Kernel for BoardDamage<'_> {
    type Output = Option<u32>;

    #[inline(always)]
    fn run<V: Vector, W: Rows>(self) -> Self::Output {
        with_height!(self.grid.rows(), W, search(self))
    }
}

#[inline(always)]
fn search<W: Rows, const N: usize>(BoardDamage { fence, grid, ends }: BoardDamage<'_>) -> Option<u32> {
    if fence.drawn_for != (W::LANES, N, ends.start, ends.goal) {
        *fence = Fence::draw::<W, N>(ends);
    }
    let [open, safe] = BoardPlane::of_grid::<W, N>(grid, false);
    let (levels_of_both, reached) = grow_to_barrier(fence.ends.load::<W, N>(), &fence.cells, &open, &safe)?;
    let (mut of_start, mut of_goal, mut barrier) = (reached, reached, BoardPlane::default());
    for (index, &reached) in reached.iter().enumerate() {
        let goal_side = fence.goal_side.vector(index);
        (of_start[index], of_goal[index]) = (reached.without(goal_side), reached & goal_side);
    }
    barrier.store(&of_goal);
    Some(2 * levels_of_both + grow_to_barrier(of_start, &barrier, &open, &safe)?.0)
}

/// Returns the levels that it takes to stand beside the barrier, and the cells reached by then.
#[inline(always)]
fn grow_to_barrier<W: Rows, const N: usize>(
    origins: [W; N],
    barrier: &BoardPlane,
    open: &BoardPlane,
    safe: &BoardPlane,
) -> Option<(u32, [W; N])> {
    let mut safe = safe.load::<W, N>();
    for (index, safe) in safe.iter_mut().enumerate() {
        *safe = safe.without(barrier.vector(index));
    }
    let (mut region, mut levels) = (BoardRegion::new(origins, safe), 0);
    loop {
        if region.flood(
            #[inline(always)]
            |region| barrier.meets(&region.rim),
        ) {
            return Some((levels, region.reached()));
        }
        levels += region.take_rim(open, levels).then_some(1)?;
    }
}

impl Fence {
    /// Each step toward the goal crosses one diagonal, so no walk gets past the one halfway without standing on it.
    #[cold]
    fn draw<W: Rows, const N: usize>(Ends { start, goal, .. }: Ends) -> Self {
        let (drawn_for, ends) = ((W::LANES, N, start, goal), BoardPlane::of_cells::<W, N>(&[start, goal]));
        let mut fence = Self { drawn_for, ends, ..Self::default() };
        let toward = |from: usize, to: usize| if to < from { -1 } else { 1 };
        let (down, right) = (toward(start.row, goal.row), toward(start.column, goal.column));
        let halfway = (start.steps_to(goal) / 2) as isize;
        let columns_before = |column: isize| first_columns(column.max(0) as usize);
        for row in 0..N * W::LANES {
            let column = start.column as isize + right * (halfway - down * (row as isize - start.row as isize));
            let (before, through) = (columns_before(column), columns_before(column + 1));
            fence.cells.0[slot::<W, N>(row)] = before ^ through;
            fence.goal_side.0[slot::<W, N>(row)] = if right > 0 { !through } else { before };
        }
        fence
    }
}
