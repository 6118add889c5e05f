//! Finds the same levels as Dial's algorithm on a grid of 0s and 1s that fits the board, for all cells of a front at once.
//!
//! The cells reached are widened by a step again and again. Once that adds no safe cell, the level is complete.

use super::cells::Cells;
use super::costs::mark;
use super::levels::{Task, UNREACHED};
use crate::grid::Grid;
use crate::query::Moves;
use crate::solver::bits::board::{BoardPlane, SIDE, around, slot, with_height};
use crate::solver::simd::Direction::{Left, Right};
use crate::solver::simd::{Kernel, Rows, Vector};

/// Enough for a level with every cell of the board in it.
const LEVEL_BITS: usize = 13;

/// Gives the least level of a goal, or [`UNREACHED`].
pub struct Dilation<'a> {
    pub grid: &'a Grid,
    pub moves: Moves,
    pub task: Task<'a>,
    /// The grid's one tile, if the levels are to be written into it.
    pub cells: Option<&'a mut Cells>,
}

impl Kernel for Dilation<'_> {
    type Output = u32;

    #[inline(always)]
    fn run<V: Vector, W: Rows>(self) -> u32 {
        with_height!(self.grid.rows(), W, search(self))
    }
}

#[inline(always)]
fn search<W: Rows, const N: usize>(Dilation { grid, moves, task, cells }: Dilation<'_>) -> u32 {
    let [open, mut passable] = BoardPlane::of_grid::<W, N>(grid, false);
    let [sources, goals] = [task.sources, task.goals].map(BoardPlane::of_cells::<W, N>);
    let has_corners = moves == Moves::Eight && grid.has_walls();
    let (mut rim, mut reached) = (sources.load::<W, N>(), [W::empty(); N]);
    // Each cell's level in a Gray code. Its bits are toggled when a level is complete, for all cells that are not reached.
    let (mut code, mut level) = ([BoardPlane::default(); LEVEL_BITS], 0_u32);
    let damage = loop {
        let has_arrived = loop {
            let mut gained = W::empty();
            for index in 0..N {
                let now = rim[index] & passable.vector(index);
                (gained, reached[index]) = (gained | now.without(reached[index]), now);
            }
            if gained.is_empty() {
                break false;
            } else if has_corners {
                widen_past_corners(&mut rim, &reached, &open);
            } else {
                widen(&mut rim, &reached, moves != Moves::Four);
            }
            if goals.meets(&reached) {
                break true;
            }
        };
        if has_arrived {
            break level;
        }
        level += 1;
        let (mut gained, toggled) = (W::empty(), &mut code[level.trailing_zeros() as usize]);
        for index in 0..N {
            let (taken, lanes) = (rim[index] & open.vector(index), index * W::LANES);
            gained = gained | taken.without(reached[index]);
            (taken | passable.vector(index)).store_rows(&mut passable.0[lanes..]);
            (toggled.vector::<W>(index) ^ open.vector::<W>(index).without(reached[index]))
                .store_rows(&mut toggled.0[lanes..]);
        }
        if gained.is_empty() {
            break UNREACHED;
        }
    };
    if let Some(cells) = cells {
        passable.store(&reached);
        for row in 0..grid.rows() {
            let slot = slot::<W, N>(row);
            let bits = code[..(u32::BITS - level.leading_zeros()) as usize].iter().map(|plane| plane.0[slot]);
            write(cells.row_mut(row), passable.0[slot], bits);
        }
    }
    damage
}

/// Adds the cells that are one step from the `reached` ones.
#[inline(always)]
fn widen<W: Rows, const N: usize>(rim: &mut [W; N], reached: &[W; N], has_diagonals: bool) {
    let mut wide = *reached;
    for wide in &mut wide {
        *wide = wide.with_both(wide.shift_lanes(Left), wide.shift_lanes(Right));
    }
    let stepping = if has_diagonals { wide } else { *reached };
    for index in 0..N {
        let [above, below] = around(&stepping, index);
        rim[index] = (rim[index] | wide[index]).with_both(above, below);
    }
}

/// The same with diagonals that must pass two of the `corners`.
#[inline(always)]
fn widen_past_corners<W: Rows, const N: usize>(rim: &mut [W; N], reached: &[W; N], corners: &BoardPlane) {
    let [mut leftward, mut rightward] = [*reached; 2];
    for index in 0..N {
        leftward[index] = reached[index].shift_lanes(Left) & corners.vector(index);
        rightward[index] = reached[index].shift_lanes(Right) & corners.vector(index);
    }
    for index in 0..N {
        let mut cells = rim[index].with_both(leftward[index], rightward[index]);
        // Both ways round must be open: sideways first, and up or down first.
        let [straight, left, right] = [around(reached, index), around(&leftward, index), around(&rightward, index)];
        for side in 0..2 {
            let straight = straight[side] & corners.vector(index);
            cells = (cells | straight)
                .with_both(straight.shift_lanes(Left) & left[side], straight.shift_lanes(Right) & right[side]);
        }
        rim[index] = cells;
    }
}

/// Gives the `reached` cells of a row the levels whose Gray `code` has these bits, from the lowest.
#[inline(always)]
fn write(levels: &mut [u32], reached: u64, code: impl DoubleEndedIterator<Item = u64>) {
    let (mut numbers, mut bit) = ([0_u16; SIDE], 0);
    for gray in code.rev() {
        bit ^= gray;
        numbers = numbers.map(|number| 2 * number);
        mark(&mut numbers, bit, 1);
    }
    mark(&mut numbers, !reached, u16::MAX);
    for (level, number) in levels.iter_mut().zip(numbers) {
        *level = if number == u16::MAX { *level } else { number.into() };
    }
}
