//! Stops a search that needs more memory than the system gives, which would otherwise abort the process.

use std::hint::black_box;

use crate::solver::{Limits, Stopped};

pub struct Headroom {
    buffers: usize,
    /// A field is announced before the search, and allocated after it.
    results: usize,
}

impl Headroom {
    /// For a solver whose buffers already take `buffers` bytes.
    pub fn beside(buffers: usize) -> Self {
        Self { buffers, results: 0 }
    }

    /// Allocates `bytes` and the results, and frees them untouched.
    fn try_for(&self, bytes: usize) -> Result<(), Stopped> {
        let mut trial = Vec::<u8>::new();
        trial.try_reserve_exact(bytes + self.results).map_err(|_| Stopped)?;
        black_box(trial);
        Ok(())
    }
}

impl Limits for Headroom {
    fn hold_buffers(&mut self, bytes: usize) -> Result<(), Stopped> {
        // A search asks for a sixteenth ahead of its need, so that much of the last grant may be unused still.
        self.try_for(bytes.saturating_sub(self.buffers) + bytes / 16)?;
        self.buffers = bytes;
        Ok(())
    }

    fn hold_result(&mut self, bytes: usize) -> Result<(), Stopped> {
        self.results += bytes;
        self.try_for(0)
    }
}
