//! Reads the costs of a grid as 16-bit words.

use crate::grid::{Grid, Position, Span};

pub const WALL_COST: u16 = u16::MAX;

/// The costs of 64 cells of a row, from `first`, whose column is a multiple of 64. Beyond the last column are walls.
#[inline(always)]
pub fn costs_from(grid: &Grid, first: Position) -> [u16; 64] {
    let (row, mut costs) = (first.row, [0; 64]);
    let Span { open, safe } = grid.span(row, first.column / 64);
    if let Some(damage) = grid.damage_bytes() {
        // What lies beyond the row's end is covered by walls, and a whole array is the quickest to copy.
        let rest = &damage[row * grid.columns() + first.column..];
        match rest.first_chunk() {
            Some(whole) => costs = whole.map(u16::from),
            None => costs.iter_mut().zip(rest).for_each(|(cost, &damage)| *cost = damage.into()),
        }
    } else {
        mark(&mut costs, !safe, 1);
    }
    mark(&mut costs, !open, WALL_COST);
    costs
}

/// Sets the bits of `value` in those `costs` that are among `cells`.
#[inline(always)]
fn mark(costs: &mut [u16; 64], cells: u64, value: u16) {
    for (costs, shift) in costs.as_chunks_mut::<16>().0.iter_mut().zip([48, 32, 16, 0]) {
        let cells = (cells >> shift) as u16;
        for (column, cost) in costs.iter_mut().enumerate() {
            *cost |= if cells & (0x8000 >> column) == 0 { 0 } else { value };
        }
    }
}
