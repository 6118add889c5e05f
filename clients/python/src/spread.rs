//! Runs work without the interpreter, on as many threads as it is worth, and stops it at a signal or a timeout.
//!
//! The threads last only as long as the call, so a forked child has nothing to miss.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use safewalk::client::Session;

use crate::fault::Fault;

const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

pub type GoOn<'a> = &'a mut dyn FnMut() -> bool;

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

    /// Has `threads` take `parts` in order. `work` gives the problems that it did, or `None` to have no more taken.
    pub fn spread<P: Send>(
        mut self,
        py: Python<'_>,
        threads: usize,
        parts: impl ExactSizeIterator<Item = P> + Send,
        work: impl Fn(P, GoOn<'_>) -> Option<usize> + Sync + Send,
    ) -> PyResult<()> {
        let (threads, parts) = (threads.min(parts.len()), Mutex::new(Some(parts)));
        let (done, is_stopped) = (AtomicUsize::new(0), AtomicBool::new(false));
        let take_parts = |go_on: GoOn<'_>| {
            let parts = || parts.lock().unwrap_or_else(PoisonError::into_inner);
            let next = || parts().as_mut()?.next();
            while let Some(part) = next() {
                match work(part, go_on).filter(|_| go_on()) {
                    Some(count) => _ = done.fetch_add(count, Relaxed),
                    None => *parts() = None,
                }
            }
        };
        py.detach(|| {
            thread::scope(|scope| {
                // Each thread holds a sender, so the channel closes as the last one ends.
                let (alive, ended) = mpsc::channel::<()>();
                let start = |alive| {
                    let work = || (take_parts(&mut || !is_stopped.load(Relaxed)), alive);
                    thread::Builder::new().spawn_scoped(scope, || drop(work())).ok()
                };
                if std::iter::repeat_n(alive, if threads > 1 { threads } else { 0 }).filter_map(start).count() == 0 {
                    return take_parts(&mut || self.go_on(done.load(Relaxed)));
                }
                while ended.recv_timeout(BETWEEN_LOOKS / 2) == Err(RecvTimeoutError::Timeout) {
                    is_stopped.store(!self.go_on(done.load(Relaxed)), Relaxed);
                }
            });
        });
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

/// How many problems of `cells` each to take at a time.
pub fn part_size(session: &Session, count: usize, cells: usize, threads: usize) -> usize {
    // The least outweighs the start of a thread. The most stays in the cache, or outweighs a round trip.
    let [least, most] = [1 << 14, if session.is_remote() { 1 << 20 } else { 1 << 16 }].map(|all| all / cells.max(1));
    count.div_ceil(4 * threads).clamp(least, most).clamp(1, 1024)
}
