//! A priority queue of cells by their levels. Its size is fixed, however many cells wait and however often they fall.
//!
//! A waiting cell is a bit in its block. A binary tree holds each block's least level, with the least of all at its root.

use super::window::refill;
use crate::solver::limits::Stopped;
use crate::solver::meter::Meter;

const BLOCK: usize = u32::BITS as usize;

#[derive(Default)]
pub struct Heap {
    waiting: Vec<u32>,
    /// The root is at 1, the children of a node are at twice its index, and the blocks make up the second half.
    tree: Vec<f64>,
}

/// A cell that waits to pass its level on.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
pub struct Entry {
    pub level: f64,
    pub cell: u32,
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

    pub fn push(&mut self, Entry { level, cell }: Entry) {
        self.waiting[cell as usize / BLOCK] |= 1 << (cell as usize % BLOCK);
        let mut node = self.waiting.len() + cell as usize / BLOCK;
        while node > 0 && level < self.tree[node] {
            self.tree[node] = level;
            node /= 2;
        }
    }

    /// Some cell must be waiting.
    pub fn pop(&mut self, levels: &[f64]) -> Entry {
        let (blocks, mut node) = (self.waiting.len(), 1);
        while node < blocks {
            node = 2 * node + usize::from(self.tree[2 * node + 1] < self.tree[2 * node]);
        }
        let (block, mut first, mut second) = (node - blocks, Entry::new(0, f64::INFINITY), f64::INFINITY);
        let mut rest = self.waiting[block];
        while rest != 0 {
            let cell = block * BLOCK + rest.trailing_zeros() as usize;
            second = lesser(second, if levels[cell] < first.level { first.level } else { levels[cell] });
            first = if levels[cell] < first.level { Entry::new(cell, levels[cell]) } else { first };
            rest &= rest - 1;
        }
        self.waiting[block] &= !(1 << (first.cell as usize % BLOCK));
        while node > 0 {
            self.tree[node] = second;
            (second, node) = (lesser(second, self.tree[node ^ 1]), node / 2);
        }
        first
    }
}

impl Entry {
    #[inline(always)]
    pub fn new(cell: usize, level: f64) -> Self {
        Self { level, cell: cell as u32 }
    }
}

/// One instruction, where `f64::min` also minds NaN.
#[inline(always)]
pub fn lesser(one: f64, other: f64) -> f64 {
    if one < other { one } else { other }
}
