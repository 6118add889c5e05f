//! A priority queue of cells, or of tiles, by their levels. Its size is fixed, however many cells wait and however often they fall.
//!
//! A waiting cell is a bit in its block. A binary tree holds each block's least level, with the least of all at its root.

use super::window::refill;
use crate::solver::limits::Stopped;
use crate::solver::meter::Meter;

const BLOCK: usize = u32::BITS as usize;

#[derive(Default, PartialEq)]
pub struct Heap {
    waiting: Vec<u32>,
    /// The root is at 1, the children of a node are at twice its index, and the blocks make up the second half.
    tree: Vec<f64>,
}

impl Heap {
    pub fn reset(&mut self, cells: usize, meter: &mut Meter<'_>) -> Result<(), Stopped> {
        refill(&mut self.waiting, cells.div_ceil(BLOCK), 0, meter)?;
        refill(&mut self.tree, 2 * self.waiting.len(), f64::INFINITY, meter)
    }

    /// Infinite if no cell waits.
    pub fn least(&self) -> f64 {
        self.tree[1]
    }

    pub fn push(&mut self, cell: usize, level: f64) {
        self.waiting[cell / BLOCK] |= 1 << (cell % BLOCK);
        let mut node = self.waiting.len() + cell / BLOCK;
        while node > 0 && level < self.tree[node] {
            self.tree[node] = level;
            node /= 2;
        }
    }

    /// Some cell must be waiting.
    pub fn pop(&mut self, levels: &[f64]) -> usize {
        let (blocks, mut node) = (self.waiting.len(), 1);
        while node < blocks {
            node = 2 * node + usize::from(self.tree[2 * node + 1] < self.tree[2 * node]);
        }
        let (block, mut first, mut least, mut second) = (node - blocks, 0, f64::INFINITY, f64::INFINITY);
        let mut rest = self.waiting[block];
        while rest != 0 {
            let cell = block * BLOCK + rest.trailing_zeros() as usize;
            second = lesser(second, if levels[cell] < least { least } else { levels[cell] });
            (first, least) = if levels[cell] < least { (cell, levels[cell]) } else { (first, least) };
            rest &= rest - 1;
        }
        self.waiting[block] &= !(1 << (first % BLOCK));
        while node > 0 {
            self.tree[node] = second;
            (second, node) = (lesser(second, self.tree[node ^ 1]), node / 2);
        }
        first
    }
}

/// One instruction, where `f64::min` also minds NaN.
#[inline(always)]
pub fn lesser(one: f64, other: f64) -> f64 {
    if one < other { one } else { other }
}
