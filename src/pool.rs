//! Worker threads that run jobs in turn, with a fast lane for short ones.
//!
//! The pool has no bound of its own. Each caller keeps only a few jobs in it, which bounds the queues and makes
//! first come, first served a fair share.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{io, thread};

use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;

/// The short jobs that may start in a row while a long one waits.
const MAX_OVERTAKES: usize = 32;

type Job = Box<dyn Work>;

trait Work: Send {
    fn is_wanted(&self) -> bool;
    fn run(self: Box<Self>);
}

impl<T: Send, F: FnOnce() -> T + Send> Work for (F, oneshot::Sender<T>) {
    fn is_wanted(&self) -> bool {
        !self.1.is_closed()
    }

    fn run(self: Box<Self>) {
        let (job, sender) = *self;
        drop(sender.send(job()));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Sure to end within a few milliseconds.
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

    /// Queues `job`. The receiver can be awaited or blocked on, and fails if the job panics.
    /// Dropping it before the job starts skips the job.
    pub fn run<T: Send + 'static>(&self, lane: Lane, job: impl FnOnce() -> T + Send + 'static) -> oneshot::Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        let job: Job = Box::new((job, sender));
        let mut queues = self.0.queues.lock();
        match lane {
            Lane::Short => queues.short.push_back(job),
            Lane::Long => queues.long.push_back(job),
        }
        self.0.short_waiting.store(queues.short.len(), Relaxed);
        drop(queues);
        self.0.wake.notify_one();
        receiver
    }

    /// Runs one waiting short job on this thread. Long jobs call it as they go, so that they hold nobody up.
    pub fn let_short_job_pass(&self) {
        if self.0.short_waiting.load(Relaxed) > 0 {
            let job = self.0.take_short(&mut self.0.queues.lock());
            job.into_iter().for_each(run_contained);
        }
    }

    /// Frees what abandoned jobs hold, since their turn may be far off.
    pub fn drop_unwanted_jobs(&self) {
        let mut queues = self.0.queues.lock();
        if queues.long.iter().any(|job| !job.is_wanted()) {
            let unwanted: VecDeque<_>;
            (queues.long, unwanted) = queues.long.drain(..).partition(|job| job.is_wanted());
            drop((queues, unwanted));
        }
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
        while let Some(job) = self.next_job() {
            self.busy.fetch_add(1, Relaxed);
            run_contained(job);
            self.busy.fetch_sub(1, Relaxed);
        }
    }

    fn next_job(&self) -> Option<Job> {
        let mut queues = self.queues.lock();
        while !queues.is_closed {
            if (queues.overtakes < MAX_OVERTAKES || queues.long.is_empty())
                && let Some(job) = self.take_short(&mut queues)
            {
                queues.overtakes += 1;
                return Some(job);
            }
            if let Some(job) = queues.long.pop_front() {
                queues.overtakes = 0;
                return Some(job);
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
}

/// The panic hook has reported a panic, and the job's receiver learns of it.
fn run_contained(job: Job) {
    if job.is_wanted() {
        drop(catch_unwind(AssertUnwindSafe(|| job.run())));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, mpsc};

    use super::*;

    /// Occupies the pool's one worker until the returned sender is dropped.
    fn occupy(pool: &Pool) -> (mpsc::Sender<()>, oneshot::Receiver<bool>) {
        let ((release, released), (start, started)) = (mpsc::channel(), mpsc::channel());
        let done = pool.run(Lane::Long, move || start.send(()).is_ok() && released.recv().is_err());
        started.recv().unwrap();
        (release, done)
    }

    #[test]
    fn all_workers_run_at_once() {
        let (pool, barrier) = (Pool::new(3).unwrap(), Arc::new(Barrier::new(3)));
        let jobs =
            [(); 3].map(|()| Arc::clone(&barrier)).map(|all| pool.run(Lane::Long, move || all.wait().is_leader()));
        assert_eq!(jobs.map(|job| usize::from(job.blocking_recv().unwrap())).iter().sum::<usize>(), 1);
    }

    #[test]
    fn a_panic_costs_only_its_own_job() {
        let pool = Pool::new(1).unwrap();
        assert!(pool.run(Lane::Long, || panic!("on purpose")).blocking_recv().is_err());
        assert_eq!(pool.run(Lane::Long, || 7).blocking_recv(), Ok(7));
    }

    #[test]
    fn short_jobs_overtake_but_only_so_often_and_unwanted_jobs_are_skipped() {
        let (pool, order) = (Pool::new(1).unwrap(), Arc::new(AtomicUsize::new(0)));
        let (release, _done) = occupy(&pool);
        let queue = |lane| {
            let order = Arc::clone(&order);
            pool.run(lane, move || order.fetch_add(1, Relaxed))
        };
        drop(queue(Lane::Long));
        let long = queue(Lane::Long);
        let shorts: Vec<_> = (0..100).map(|_| queue(Lane::Short)).collect();
        drop(release);
        assert_eq!(long.blocking_recv(), Ok(2 * MAX_OVERTAKES));
        assert_eq!(shorts.into_iter().map(|short| short.blocking_recv().unwrap()).max(), Some(100));
    }
}
