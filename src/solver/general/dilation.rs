//! Finds the same levels as Dial's algorithm on a grid of 0s and 1s that fits the board, for all cells of a front at once.
//!
//! The cells reached are widened by a step again and again. Once that adds no safe cell, the level is complete.

use super::levels::{Task, UNREACHED};
use crate::grid::Grid;
use crate::query::Moves;
use crate::solver::bits::board::{BoardPlane, around, slot, with_height};
use crate::solver::simd::Direction::{Left, Right};
use crate::solver::simd::{Kernel, Rows, Vector};

/// Enough for a level with every cell of the board in it.
const LEVEL_BITS: usize = 13;

/// Gives the least level of a goal, or [`UNREACHED`].
pub struct Dilation<'a> {
    pub grid: &'a Grid,
    pub moves: Moves,
    pub task: Task<'a>,
    pub output: Option<Output<'a>>,
}

/// Where the levels of the cells that are reached are to be written.
pub struct Output<'a> {
    pub values: &'a mut [u32],
    pub row_length: usize,
    /// What is written for level 0.
    pub base: u32,
}

impl Kernel for Dilation<'_> {
    type Output = u32;

    #[inline(always)]
    fn run<V: Vector, W: Rows>(self) -> u32 {
        with_height!(self.grid.rows(), W, search(self))
    }
}

#[inline(always)]
fn search<W: Rows, const N: usize>(Dilation { grid, moves, task, output }: Dilation<'_>) -> u32 {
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
    if let Some(Output { values, row_length, base }) = output {
        passable.store(&reached);
        let code = &code[..(u32::BITS - level.leading_zeros()) as usize];
        for (row, values) in values.chunks_mut(row_length).take(grid.rows()).enumerate() {
            let slot = slot::<W, N>(row);
            for (values, shift) in values.chunks_mut(16).zip([48, 32, 16, 0]) {
                let sixteen = |plane: &BoardPlane| (plane.0[slot] >> shift) as u16;
                write(values, base, sixteen(&passable), code.iter().map(sixteen));
            }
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

/// Gives the `reached` ones of up to 16 cells the levels whose Gray `code` has these bits, from the lowest.
#[inline(always)]
fn write(values: &mut [u32], base: u32, reached: u16, code: impl DoubleEndedIterator<Item = u16>) {
    let (mut levels, mut bits) = ([0_u16; 16], 0);
    for gray in code.rev() {
        bits ^= gray;
        for (column, level) in levels.iter_mut().enumerate() {
            *level = 2 * *level + u16::from(bits & (0x8000 >> column) != 0);
        }
    }
    let write = |(column, value): (usize, &mut u32)| {
        *value = if reached & (0x8000 >> column) == 0 { *value } else { base + u32::from(levels[column]) };
    };
    match values.first_chunk_mut::<16>() {
        Some(whole) => whole.iter_mut().enumerate().for_each(write),
        None => values.iter_mut().enumerate().for_each(write),
    }
}
