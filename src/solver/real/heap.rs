//! A priority queue of cells, or of tiles. Its size is fixed, however many cells wait and however often their keys fall.
//!
//! A waiting cell is a bit in its block. A binary tree holds each block's first cell, with the first of all at its root.

use crate::solver::failure::Failure;
use crate::solver::meter::Meter;

const BLOCK: usize = u32::BITS as usize;
const NONE: Entry = (f64::INFINITY.to_bits(), 0);

/// The bits of a key, which are in the same order as keys from 0 up, and its cell.
type Entry = (u64, usize);

#[derive(Default, PartialEq)]
pub struct Heap {
    waiting: Vec<u32>,
    /// The root is at 1, the children of a node are at twice its index, and the blocks make up the second half.
    tree: Vec<Entry>,
}

impl Heap {
    pub fn reset(&mut self, cells: usize, meter: &mut Meter<'_>) -> Result<(), Failure> {
        meter.refill(&mut self.waiting, cells.div_ceil(BLOCK), 0)?;
        meter.refill(&mut self.tree, 2 * self.waiting.len(), NONE)
    }

    /// The least key, which is infinite if no cell waits.
    #[inline(always)]
    pub fn least(&self) -> f64 {
        f64::from_bits(self.tree[1].0)
    }

    #[inline(always)]
    pub fn push(&mut self, cell: usize, key: f64) {
        self.waiting[cell / BLOCK] |= 1 << (cell % BLOCK);
        let mut node = self.waiting.len() + cell / BLOCK;
        while node > 0 && key.to_bits() < self.tree[node].0 {
            self.tree[node] = (key.to_bits(), cell);
            node /= 2;
        }
    }

    /// Some cell must be waiting. `key_of` gives the key with which a cell was last pushed.
    #[inline(always)]
    pub fn pop(&mut self, key_of: impl Fn(usize) -> f64) -> usize {
        let (cell, mut next) = (self.tree[1].1, NONE);
        self.waiting[cell / BLOCK] &= !(1 << (cell % BLOCK));
        let (mut rest, mut node) = (self.waiting[cell / BLOCK], self.waiting.len() + cell / BLOCK);
        while rest != 0 {
            let other = cell / BLOCK * BLOCK + rest.trailing_zeros() as usize;
            next = first_of(next, (key_of(other).to_bits(), other));
            rest &= rest - 1;
        }
        while node > 0 {
            self.tree[node] = next;
            (next, node) = (first_of(next, self.tree[node ^ 1]), node / 2);
        }
        cell
    }
}

#[inline(always)]
fn first_of(one: Entry, other: Entry) -> Entry {
    std::hint::select_unpredictable(other.0 < one.0, other, one)
}
