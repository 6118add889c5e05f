//! Stands between a search and the caller's limits. A search reports its work here, and takes its memory from here.

use std::collections::BinaryHeap;

use super::failure::Failure;
use super::limits::{Limits, Receipt};
use crate::grid::memory;

/// A step is about what Dijkstra's algorithm does for one cell, so this is a tenth of a millisecond.
const STEPS_A_CHECKPOINT: usize = 4096;
/// A plain loop passes so much memory in the time of one step.
const BYTES_A_STEP: usize = 64;
/// The most items that a plain loop should pass before it reports.
pub const PIECE: usize = 1 << 13;

pub struct Meter<'a> {
    limits: &'a mut dyn Limits,
    /// Since the last checkpoint.
    steps: usize,
    /// What the solver's buffers take, and what the limits have allowed them.
    used: usize,
    granted: usize,
}

impl<'a> Meter<'a> {
    /// For a solver whose buffers take `used` bytes.
    pub fn new(limits: &'a mut dyn Limits, used: usize) -> Self {
        Self { limits, steps: 0, used, granted: used }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    /// Reports so many `steps` of work.
    #[inline(always)]
    pub fn step(&mut self, steps: usize) -> Result<(), Failure> {
        self.steps += steps;
        if self.steps < STEPS_A_CHECKPOINT { Ok(()) } else { self.checkpoint() }
    }

    /// Reports a plain loop over so many `bytes`.
    #[inline(always)]
    pub fn pass(&mut self, bytes: usize) -> Result<(), Failure> {
        self.step(bytes.div_ceil(BYTES_A_STEP))
    }

    #[cold]
    fn checkpoint(&mut self) -> Result<(), Failure> {
        self.steps = 0;
        Ok(self.limits.checkpoint()?)
    }

    /// Asks for `bytes` more of buffers. A search that is refused starts again, so this asks ahead of the need.
    pub fn take(&mut self, bytes: usize) -> Result<(), Failure> {
        self.take_with_spare(bytes, (self.used + bytes) / 16)
    }

    fn take_with_spare(&mut self, bytes: usize, spare: usize) -> Result<(), Failure> {
        let wanted = self.used + bytes;
        if wanted > self.granted {
            self.limits.hold_buffers(wanted + spare)?;
            self.granted = wanted + spare;
        }
        self.used = wanted;
        Ok(())
    }

    pub fn give_back(&mut self, bytes: usize) {
        self.used -= bytes;
    }

    pub fn hold_index(&mut self, bytes: usize) -> Option<Receipt> {
        self.limits.hold_index(bytes)
    }

    /// Room for a part of the solution.
    #[inline]
    pub fn result<T>(&mut self, length: usize) -> Result<Vec<T>, Failure> {
        self.limits.hold_result(length * size_of::<T>())?;
        Ok(memory::with_capacity(length)?)
    }

    /// Room for a path of so many `steps`.
    #[inline]
    pub fn letters(&mut self, steps: usize) -> Result<String, Failure> {
        Ok(String::from_utf8(self.result(steps)?).expect("it is empty"))
    }

    /// A part of the solution, with `each` of `values`.
    pub fn convert<T: Copy, U>(&mut self, values: &[T], mut each: impl FnMut(T) -> U) -> Result<Vec<U>, Failure> {
        let mut converted = self.result(values.len())?;
        for piece in values.chunks(PIECE) {
            self.pass(size_of_val(piece))?;
            converted.extend(piece.iter().map(|&value| each(value)));
        }
        Ok(converted)
    }

    /// Makes room for `more` items in `buffer`. It grows by half, but not beyond the `most` that it can come to hold.
    #[inline]
    pub fn reserve<T>(&mut self, buffer: &mut Vec<T>, more: usize, most: usize) -> Result<(), Failure> {
        let needed = buffer.len() + more;
        if needed > buffer.capacity() {
            let capacity = (buffer.capacity() / 2 * 3).max(16).min(most).max(needed);
            self.take((capacity - buffer.capacity()) * size_of::<T>())?;
            buffer.try_reserve_exact(capacity - buffer.len())?;
        }
        Ok(())
    }

    /// Makes `buffer` hold `length` items that are all `blank`.
    pub fn refill<T: Clone>(&mut self, buffer: &mut Vec<T>, length: usize, blank: T) -> Result<(), Failure> {
        buffer.clear();
        self.reserve(buffer, length, 0)?;
        self.fill_up(buffer, length, blank)
    }

    /// Adds `blank` items until `buffer`, which has room, has `length`.
    pub fn fill_up<T: Clone>(&mut self, buffer: &mut Vec<T>, length: usize, blank: T) -> Result<(), Failure> {
        while buffer.len() < length {
            let more = PIECE.min(length - buffer.len());
            self.pass(more * size_of::<T>())?;
            buffer.resize(buffer.len() + more, blank.clone());
        }
        Ok(())
    }

    #[inline]
    pub fn push<T>(&mut self, buffer: &mut Vec<T>, item: T) -> Result<(), Failure> {
        self.reserve(buffer, 1, usize::MAX)?;
        buffer.push(item);
        Ok(())
    }

    #[inline]
    pub fn push_onto_heap<T: Ord>(&mut self, heap: &mut BinaryHeap<T>, item: T) -> Result<(), Failure> {
        if heap.len() == heap.capacity() {
            let more = (heap.len() / 2).max(16);
            self.take(more * size_of::<T>())?;
            heap.try_reserve_exact(more)?;
        }
        heap.push(item);
        Ok(())
    }
}

/// A buffer whose size follows from the number of tiles in the grid.
pub trait PerTile: Default {
    const BYTES_PER_TILE: usize;

    fn new(tiles: usize) -> Result<Self, Failure>;
}

/// Such a buffer, which grows to the largest grid so far.
#[derive(Default)]
pub struct Room<T> {
    tiles: usize,
    buffer: T,
}

impl<T: PerTile> Room<T> {
    pub fn tiles(&self) -> usize {
        self.tiles
    }

    #[inline]
    pub fn get(&mut self, tiles: usize, meter: &mut Meter<'_>) -> Result<&mut T, Failure> {
        if tiles > self.tiles {
            // Freed first, and left empty if the work is stopped.
            meter.give_back(std::mem::take(self).tiles * T::BYTES_PER_TILE);
            meter.take_with_spare(tiles * T::BYTES_PER_TILE, 0)?;
            *self = Self { tiles, buffer: T::new(tiles)? };
        }
        Ok(&mut self.buffer)
    }
}
