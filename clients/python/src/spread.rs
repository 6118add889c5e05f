//! Runs work on as many threads as it is worth.
//!
//! The calling thread begins alone, and starts the others only once the work proves long. They last no longer than the
//! call, so a forked child has none to miss.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use safewalk::client::{Client, Session};

/// A few times what it takes to start a thread.
const ALONE: Duration = Duration::from_micros(300);
const BETWEEN_LOOKS: Duration = Duration::from_millis(10);
/// What a question about a shared grid counts as, in cells.
pub const TRIP_CELLS: usize = 1 << 10;

pub type GoOn<'a> = &'a mut dyn FnMut() -> bool;

/// A client, and the threads that one call of it may use.
#[derive(Clone)]
pub struct Workers {
    pub client: Client,
    pub most: Option<usize>,
}

impl Workers {
    /// Counting the cores takes longer than a small problem.
    pub fn count(&self) -> usize {
        self.client.threads().min(self.most.unwrap_or(usize::MAX))
    }

    /// Has the threads take `parts` in order. `work` gives the problems that it did, or `None` to have no more taken.
    /// `go_on` is told how many are done, on this thread.
    pub fn spread<P: Send>(
        &self,
        parts: impl ExactSizeIterator<Item = P> + Send,
        work: impl Fn(P, GoOn<'_>) -> Option<usize> + Sync,
        mut go_on: impl FnMut(usize) -> bool,
    ) {
        let (parts, done, is_stopped) = (Mutex::new(Some(parts)), AtomicUsize::new(0), AtomicBool::new(false));
        let take_parts = |go_on: GoOn<'_>| {
            let next = || lock(&parts).as_mut()?.next();
            while let Some(part) = next() {
                match work(part, go_on).filter(|_| go_on()) {
                    Some(count) => _ = done.fetch_add(count, Relaxed),
                    None => *lock(&parts) = None,
                }
            }
        };
        let mut go_on = || {
            is_stopped.store(!go_on(done.load(Relaxed)), Relaxed);
            !is_stopped.load(Relaxed)
        };
        let help_at = Instant::now() + if self.client.is_remote() { Duration::ZERO } else { ALONE };
        thread::scope(|scope| {
            // Each other thread holds a sender, so the channel closes as the last one ends.
            let (alive, ended) = mpsc::channel::<()>();
            let mut alive = Some(alive);
            take_parts(&mut || {
                if let Some(alive) = alive.take_if(|_| Instant::now() >= help_at) {
                    let left = lock(&parts).as_ref().map_or(0, ExactSizeIterator::len);
                    for alive in std::iter::repeat_n(alive, if left > 0 { left.min(self.count() - 1) } else { 0 }) {
                        let help = || (take_parts(&mut || !is_stopped.load(Relaxed)), alive);
                        drop(thread::Builder::new().spawn_scoped(scope, || drop(help())));
                    }
                }
                go_on()
            });
            drop(alive);
            while ended.recv_timeout(BETWEEN_LOOKS) == Err(RecvTimeoutError::Timeout) {
                go_on();
            }
        });
    }
}

/// How many of `count` problems, of `cells` each, to take at a time.
pub fn part_size(session: &Session, count: usize, cells: usize) -> usize {
    // A part must be large enough to repay fetching it, and through a server to repay a round trip.
    let [least, most] = [1 << 14, if session.is_remote() { 1 << 20 } else { 1 << 14 }].map(|all| all / cells.max(1));
    count.div_ceil(16).clamp(least, most).clamp(1, 1024)
}

/// Ignores poisoning: a panic becomes a Python exception, and the program may go on.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
