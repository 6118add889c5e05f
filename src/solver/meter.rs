//! Counts the memory of the solver's buffers, and asks for it first.

use std::collections::BinaryHeap;

use super::limits::{Limits, Stopped, fill_up};

pub struct Meter<'a> {
    pub limits: &'a mut dyn Limits,
    /// What the buffers take. It outlasts the search, as they do.
    used: &'a mut usize,
    granted: usize,
}

impl<'a> Meter<'a> {
    pub fn new(limits: &'a mut dyn Limits, used: &'a mut usize) -> Self {
        Self { limits, granted: *used, used }
    }

    /// A search that is refused starts again, so this asks in steps that grow.
    pub fn take(&mut self, bytes: usize) -> Result<(), Stopped> {
        self.take_with_spare(bytes, (*self.used + bytes) / 16)
    }

    pub fn take_exactly(&mut self, bytes: usize) -> Result<(), Stopped> {
        self.take_with_spare(bytes, 0)
    }

    fn take_with_spare(&mut self, bytes: usize, spare: usize) -> Result<(), Stopped> {
        let wanted = *self.used + bytes;
        if wanted > self.granted {
            self.limits.hold_buffers(wanted + spare)?;
            self.granted = wanted + spare;
        }
        *self.used = wanted;
        Ok(())
    }

    pub fn give_back(&mut self, bytes: usize) {
        *self.used -= bytes;
    }

    /// Makes room for `more` items in `buffer`. It grows by half, but not beyond the `most` that it can come to hold.
    #[inline]
    pub fn reserve<T>(&mut self, buffer: &mut Vec<T>, more: usize, most: usize) -> Result<(), Stopped> {
        let needed = buffer.len() + more;
        if needed > buffer.capacity() {
            let capacity = (buffer.capacity() / 2 * 3).max(16).min(most).max(needed);
            self.take((capacity - buffer.capacity()) * size_of::<T>())?;
            buffer.reserve_exact(capacity - buffer.len());
        }
        Ok(())
    }

    /// Makes `buffer` at least so long.
    #[inline]
    pub fn lengthen<T: Clone + Default>(&mut self, buffer: &mut Vec<T>, length: usize) -> Result<(), Stopped> {
        if buffer.len() < length {
            self.reserve(buffer, length - buffer.len(), usize::MAX)?;
            fill_up(buffer, length, T::default(), self.limits)?;
        }
        Ok(())
    }

    #[inline]
    pub fn push<T>(&mut self, buffer: &mut Vec<T>, item: T) -> Result<(), Stopped> {
        self.reserve(buffer, 1, usize::MAX)?;
        buffer.push(item);
        Ok(())
    }

    #[inline]
    pub fn push_onto_heap<T: Ord>(&mut self, heap: &mut BinaryHeap<T>, item: T) -> Result<(), Stopped> {
        if heap.len() == heap.capacity() {
            let more = (heap.len() / 2).max(16);
            self.take(more * size_of::<T>())?;
            heap.reserve_exact(more);
        }
        heap.push(item);
        Ok(())
    }
}

/// A buffer whose size follows from the number of tiles in the grid.
pub trait PerTile: Default {
    const BYTES_PER_TILE: usize;

    fn new(tiles: usize) -> Self;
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
    pub fn get(&mut self, tiles: usize, meter: &mut Meter<'_>) -> Result<&mut T, Stopped> {
        if tiles > self.tiles {
            // Freed first, and left empty if the work is stopped.
            meter.give_back(std::mem::take(self).tiles * T::BYTES_PER_TILE);
            meter.take_exactly(tiles * T::BYTES_PER_TILE)?;
            *self = Self { tiles, buffer: T::new(tiles) };
        }
        Ok(&mut self.buffer)
    }
}
