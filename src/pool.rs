//! Worker threads that run jobs in turn, with a fast lane for short ones.
//!
//! The pool has no bound of its own. Each caller keeps only a few jobs in it, which bounds the queues and makes
//! first come, first served a fair share.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::{io, thread};

use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot::{self, error::RecvError};

/// The short jobs that may start in a row while a long one waits.
const MAX_OVERTAKES: usize = 32;

type Job = Box<dyn Work>;

trait Work: Send {
    fn is_wanted(&self) -> bool;
    fn run(self: Box<Self>, pool: &Shared, lane: Lane);
}

impl<T: Send, F: FnOnce(&Checkpoint<'_>) -> T + Send> Work for (F, oneshot::Sender<T>) {
    fn is_wanted(&self) -> bool {
        !self.1.is_closed()
    }

    fn run(self: Box<Self>, pool: &Shared, lane: Lane) {
        let (job, sender) = *self;
        let outcome = job(&Checkpoint { pool, lane, is_wanted: &|| !sender.is_closed() });
        drop(sender.send(outcome));
    }
}

/// What a running job calls every millisecond or so.
pub struct Checkpoint<'a> {
    pool: &'a Shared,
    pub lane: Lane,
    is_wanted: &'a dyn Fn() -> bool,
}

impl Checkpoint<'_> {
    /// Whether the job is still wanted. A long job also runs one waiting short job here, so that it holds nobody up.
    pub fn go_on(&self) -> bool {
        if self.lane == Lane::Long && self.pool.short_waiting.load(Relaxed) > 0 {
            let job = self.pool.take_short(&mut self.pool.queues.lock());
            if let Some(job) = job {
                self.pool.run(job, Lane::Short);
            }
        }
        (self.is_wanted)()
    }
}

/// A job's outcome, or an error if it panicked. Dropping this cancels the job.
pub struct JobHandle<T> {
    outcome: oneshot::Receiver<T>,
    pool: Arc<Shared>,
}

impl<T> JobHandle<T> {
    pub fn wait(self) -> Result<T, RecvError> {
        futures_executor::block_on(self)
    }
}

impl<T> Future for JobHandle<T> {
    type Output = Result<T, RecvError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.outcome).poll(context)
    }
}

impl<T> Drop for JobHandle<T> {
    /// Frees at once what a queued job holds, since its turn may be far off.
    fn drop(&mut self) {
        if !self.outcome.is_terminated() {
            self.outcome.close();
            let mut queues = self.pool.queues.lock();
            let job = queues.long.iter().position(|job| !job.is_wanted()).map(|index| queues.long.remove(index));
            drop((queues, job));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Ends, or gives up, within a few milliseconds.
    Short,
    Long,
}

/// The workers end once this is dropped.
pub struct Pool(Arc<Shared>);

#[derive(Default)]
struct Shared {
    queues: Mutex<Queues>,
    wake: Condvar,
    /// The length of the short queue, readable without the lock.
    short_waiting: AtomicUsize,
    busy: AtomicUsize,
}

#[derive(Default)]
struct Queues {
    short: VecDeque<Job>,
    long: VecDeque<Job>,
    overtakes: usize,
    is_closed: bool,
}

impl Pool {
    pub fn new(workers: usize) -> io::Result<Self> {
        let pool = Self(Arc::default());
        for _ in 0..workers {
            let shared = Arc::clone(&pool.0);
            thread::Builder::new().name("worker".into()).spawn(move || shared.work())?;
        }
        Ok(pool)
    }

    pub fn spawn<T: Send + 'static>(
        &self,
        lane: Lane,
        job: impl FnOnce(&Checkpoint<'_>) -> T + Send + 'static,
    ) -> JobHandle<T> {
        let (sender, outcome) = oneshot::channel();
        let job: Job = Box::new((job, sender));
        let mut queues = self.0.queues.lock();
        match lane {
            Lane::Short => queues.short.push_back(job),
            Lane::Long => queues.long.push_back(job),
        }
        self.0.short_waiting.store(queues.short.len(), Relaxed);
        drop(queues);
        self.0.wake.notify_one();
        JobHandle { outcome, pool: Arc::clone(&self.0) }
    }

    pub fn busy_workers(&self) -> usize {
        self.0.busy.load(Relaxed)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.0.queues.lock().is_closed = true;
        self.0.wake.notify_all();
    }
}

impl Shared {
    fn work(&self) {
        while let Some((job, lane)) = self.next_job() {
            self.busy.fetch_add(1, Relaxed);
            self.run(job, lane);
            self.busy.fetch_sub(1, Relaxed);
        }
    }

    fn next_job(&self) -> Option<(Job, Lane)> {
        let mut queues = self.queues.lock();
        while !queues.is_closed {
            if (queues.overtakes < MAX_OVERTAKES || queues.long.is_empty())
                && let Some(job) = self.take_short(&mut queues)
            {
                queues.overtakes += 1;
                return Some((job, Lane::Short));
            }
            if let Some(job) = queues.long.pop_front() {
                queues.overtakes = 0;
                return Some((job, Lane::Long));
            }
            self.wake.wait(&mut queues);
        }
        None
    }

    fn take_short(&self, queues: &mut Queues) -> Option<Job> {
        let job = queues.short.pop_front();
        self.short_waiting.store(queues.short.len(), Relaxed);
        job
    }

    /// The panic hook has reported a panic, and the job's handle learns of it.
    fn run(&self, job: Job, lane: Lane) {
        if job.is_wanted() {
            drop(catch_unwind(AssertUnwindSafe(|| job.run(self, lane))));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, mpsc};

    use super::*;

    /// Occupies the pool's one worker until the returned sender is dropped.
    fn occupy(pool: &Pool) -> (mpsc::Sender<()>, JobHandle<bool>) {
        let ((release, released), (start, started)) = (mpsc::channel(), mpsc::channel());
        let done = pool.spawn(Lane::Long, move |_| start.send(()).is_ok() && released.recv().is_err());
        started.recv().unwrap();
        (release, done)
    }

    #[test]
    fn all_workers_run_at_once() {
        let (pool, barrier) = (Pool::new(3).unwrap(), Arc::new(Barrier::new(3)));
        let jobs =
            [(); 3].map(|()| Arc::clone(&barrier)).map(|all| pool.spawn(Lane::Long, move |_| all.wait().is_leader()));
        assert_eq!(jobs.map(|job| usize::from(job.wait().unwrap())).iter().sum::<usize>(), 1);
    }

    #[test]
    fn a_panic_costs_only_its_own_job() {
        let pool = Pool::new(1).unwrap();
        assert!(pool.spawn(Lane::Long, |_| panic!("on purpose")).wait().is_err());
        assert_eq!(pool.spawn(Lane::Long, |_| 7).wait(), Ok(7));
    }

    #[test]
    fn short_jobs_overtake_but_only_so_often_and_unwanted_jobs_are_skipped() {
        let (pool, order) = (Pool::new(1).unwrap(), Arc::new(AtomicUsize::new(0)));
        let (release, _done) = occupy(&pool);
        let queue = |lane| {
            let order = Arc::clone(&order);
            pool.spawn(lane, move |_| order.fetch_add(1, Relaxed))
        };
        drop(queue(Lane::Long));
        let long = queue(Lane::Long);
        let shorts: Vec<_> = (0..100).map(|_| queue(Lane::Short)).collect();
        drop(release);
        assert_eq!(long.wait(), Ok(MAX_OVERTAKES));
        assert_eq!(shorts.into_iter().map(|short| short.wait().unwrap()).max(), Some(100));
    }
}
