//! Runs work without the interpreter, and stops it at a signal or a timeout.

use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::fault::Fault;
use crate::spread::{GoOn, Workers};

pub const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

/// What may stop a call.
pub struct Watch<'a> {
    deadline: Option<Instant>,
    /// Called with the number of problems that are done. It stops the call by raising.
    tick: Option<&'a Py<PyAny>>,
    last_look: Option<Instant>,
    stop: Option<PyErr>,
}

impl<'a> Watch<'a> {
    pub fn new(deadline: Option<Instant>, tick: Option<&'a Py<PyAny>>) -> Self {
        Self { deadline, tick, last_look: None, stop: None }
    }

    /// Runs `work` on this thread.
    pub fn run<T: Send>(mut self, py: Python<'_>, work: impl FnOnce(GoOn<'_>) -> T + Send) -> PyResult<T> {
        let outcome = py.detach(|| work(&mut || self.go_on(0)));
        self.stop.map_or(Ok(outcome), Err)
    }

    /// As [`Workers::spread`].
    pub fn spread<P: Send>(
        mut self,
        py: Python<'_>,
        workers: &Workers,
        parts: impl ExactSizeIterator<Item = P> + Send,
        work: impl Fn(P, GoOn<'_>) -> Option<usize> + Sync + Send,
    ) -> PyResult<()> {
        py.detach(|| workers.spread(parts, work, |done| self.go_on(done)));
        self.stop.map_or(Ok(()), Err)
    }

    fn go_on(&mut self, done: usize) -> bool {
        let now = Instant::now();
        if self.stop.is_none() && self.deadline.is_some_and(|deadline| now >= deadline) {
            self.stop = Some(Fault::timed_out().into());
        }
        if self.stop.is_none() && now - *self.last_look.get_or_insert(now) >= BETWEEN_LOOKS {
            let look = |py: Python<'_>| {
                py.check_signals()
                    .and_then(|()| self.tick.iter().try_for_each(|tick| tick.call1(py, (done,)).map(drop)))
            };
            (self.stop, self.last_look) = (Python::try_attach(look).and_then(Result::err), Some(Instant::now()));
        }
        self.stop.is_none()
    }
}
