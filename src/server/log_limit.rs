//! Keeps a recurring event to one log line a minute.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub struct LogLimit(Mutex<(Option<Instant>, u64)>);

impl LogLimit {
    pub const fn new() -> Self {
        Self(Mutex::new((None, 0)))
    }

    /// Counts an event. If a line is due, returns how many there have been since the last.
    pub fn admit(&self) -> Option<u64> {
        let (last_line, events) = &mut *self.0.lock();
        *events += 1;
        last_line.is_none_or(|at| at.elapsed() >= Duration::from_mins(1)).then(|| {
            *last_line = Some(Instant::now());
            std::mem::take(events)
        })
    }
}
