//! Counts the memory of buffers that grow with the area searched, and asks for it first.

use crate::solver::limits::{Limits, Stopped};

pub struct Meter<'a> {
    pub limits: &'a mut dyn Limits,
    /// What the solver's other buffers take.
    others: usize,
    /// What these take. It outlasts the search, as they do.
    used: &'a mut usize,
    granted: usize,
}

impl<'a> Meter<'a> {
    pub fn new(limits: &'a mut dyn Limits, others: usize, used: &'a mut usize) -> Self {
        Self { limits, others, granted: *used, used }
    }

    pub fn take(&mut self, bytes: usize) -> Result<(), Stopped> {
        let wanted = *self.used + bytes;
        if wanted > self.granted {
            // A search that is refused starts again, so it asks in steps that grow.
            self.limits.hold_buffers(self.others + wanted + wanted / 16)?;
            self.granted = wanted + wanted / 16;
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

    #[inline]
    pub fn push<T>(&mut self, buffer: &mut Vec<T>, item: T) -> Result<(), Stopped> {
        self.reserve(buffer, 1, usize::MAX)?;
        buffer.push(item);
        Ok(())
    }
}
