//! Worker threads that run jobs in turn, with quick ones ahead of long ones.
//!
//! The pool has no bound of its own. Each caller keeps only a few jobs in it, which bounds the queues and makes
//! first come, first served a fair share.

use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
use std::{io, thread};

use parking_lot::{Condvar, Mutex, MutexGuard};
use tokio::sync::oneshot::{self, error::RecvError};

/// Long jobs get first pick once in this many turns, so that quick ones cannot starve them.
const TURNS_A_LONG_JOB: usize = 32;
/// Likewise for [`Lane::Quick`].
const TURNS_A_QUICK_JOB: usize = 4;

/// The standby thread runs the jobs of [`Lane::First`] and of [`Lane::Quick`] while no worker has taken a job for this
/// long. The second is longer than any quick job, so that busy streams do not get a thread more than there are workers.
const STANDBY_AFTER: [Duration; 2] = [Duration::from_millis(2), Duration::from_millis(10)];

type Job = Box<dyn Work>;

trait Work: Send {
    fn is_wanted(&self) -> bool;
    fn run(self: Box<Self>, lane: Lane, is_on_standby: bool);
}

impl<T: Send, F: FnOnce(&Checkpoint<'_>) -> T + Send> Work for (F, oneshot::Sender<T>) {
    fn is_wanted(&self) -> bool {
        !self.1.is_closed()
    }

    fn run(self: Box<Self>, lane: Lane, is_on_standby: bool) {
        let (job, sender) = *self;
        let is_quick = Cell::new(lane != Lane::Long);
        let outcome = job(&Checkpoint { is_quick, has_worker: !is_on_standby, is_wanted: &|| !sender.is_closed() });
        drop(sender.send(outcome));
    }
}

/// What a running job calls every millisecond or so.
pub struct Checkpoint<'a> {
    is_quick: Cell<bool>,
    has_worker: bool,
    is_wanted: &'a dyn Fn() -> bool,
}

impl Checkpoint<'_> {
    pub fn is_wanted(&self) -> bool {
        (self.is_wanted)()
    }

    pub fn is_quick(&self) -> bool {
        self.is_quick.get()
    }

    /// For a job that proves not to be quick. Returns false if it must give up, as it has no worker.
    pub fn become_long(&self) -> bool {
        self.is_quick.set(!self.has_worker);
        self.has_worker
    }
}

/// A job's outcome, or an error if it panicked. Dropping this cancels the job.
pub struct JobHandle<T> {
    outcome: oneshot::Receiver<T>,
    pool: Arc<Shared>,
    lane: Lane,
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
            let queue = &mut queues.lanes[self.lane as usize];
            let job = queue.iter().position(|job| !job.is_wanted()).map(|index| queue.remove(index));
            drop((queues, job));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// As `Quick`, for a caller that has nothing else under way.
    First,
    /// Within a few milliseconds it ends, or calls [`Checkpoint::become_long`].
    Quick,
    Long,
}

/// The workers end once this is dropped.
pub struct Pool(Arc<Shared>);

#[derive(Default)]
struct Shared {
    queues: Mutex<Queues>,
    wake: Condvar,
    wake_standby: Condvar,
    busy: AtomicUsize,
}

#[derive(Default)]
struct Queues {
    lanes: [VecDeque<Job>; 3],
    turns: usize,
    /// When a worker last took a job.
    last_turn: Option<Instant>,
    /// Whether a woken worker has yet to look at the queues. It wakes another worker if it leaves jobs there.
    is_waking: bool,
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

    /// Adds a thread for quick jobs, for when every worker is inside a long one.
    pub fn with_standby(self) -> io::Result<Self> {
        let shared = Arc::clone(&self.0);
        thread::Builder::new().name("standby".into()).spawn(move || shared.stand_by())?;
        Ok(self)
    }

    pub fn spawn<T: Send + 'static>(
        &self,
        lane: Lane,
        job: impl FnOnce(&Checkpoint<'_>) -> T + Send + 'static,
    ) -> JobHandle<T> {
        let handle = self.queue(lane, job);
        self.wake();
        handle
    }

    /// As [`Self::spawn`], but the job may not start before [`Self::wake`] is called.
    pub fn queue<T: Send + 'static>(
        &self,
        lane: Lane,
        job: impl FnOnce(&Checkpoint<'_>) -> T + Send + 'static,
    ) -> JobHandle<T> {
        let (sender, outcome) = oneshot::channel();
        let job: Job = Box::new((job, sender));
        self.0.queues.lock().lanes[lane as usize].push_back(job);
        JobHandle { outcome, pool: Arc::clone(&self.0), lane }
    }

    pub fn wake(&self) {
        self.0.wake_one(&mut self.0.queues.lock());
    }

    pub fn busy_workers(&self) -> usize {
        self.0.busy.load(Relaxed)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.0.queues.lock().is_closed = true;
        self.0.wake.notify_all();
        self.0.wake_standby.notify_all();
    }
}

impl Shared {
    fn work(&self) {
        while let Some((job, lane)) = self.next_job() {
            self.busy.fetch_add(1, Relaxed);
            run(job, lane, false);
            self.busy.fetch_sub(1, Relaxed);
        }
    }

    fn stand_by(&self) {
        let mut queues = self.queues.lock();
        while !queues.is_closed {
            let stuck_for = queues.last_turn.filter(|_| !queues.is_waking).map(|turn| turn.elapsed());
            let is_due = |lane| STANDBY_AFTER.get(lane as usize).is_some_and(|&after| stuck_for >= Some(after));
            if let Some((job, lane)) = queues.take(is_due) {
                MutexGuard::unlocked(&mut queues, || run(job, lane, true));
            } else if queues.has_quick_jobs() {
                MutexGuard::unlocked(&mut queues, || thread::sleep(STANDBY_AFTER[0]));
            } else {
                self.wake_standby.wait(&mut queues);
            }
        }
    }

    fn next_job(&self) -> Option<(Job, Lane)> {
        let mut queues = self.queues.lock();
        while !queues.is_closed {
            if let Some(next) = queues.take(|_| true) {
                queues.last_turn = Some(Instant::now());
                self.wake_one(&mut queues);
                return Some(next);
            }
            self.wake.wait(&mut queues);
            queues.is_waking = false;
        }
        None
    }

    fn wake_one(&self, queues: &mut Queues) {
        if !queues.is_waking && queues.lanes.iter().any(|lane| !lane.is_empty()) {
            queues.is_waking = self.wake.notify_one();
            if !queues.is_waking && queues.has_quick_jobs() {
                self.wake_standby.notify_one();
            }
        }
    }
}

impl Queues {
    /// The job whose turn it is, among the lanes that the caller `may_take`.
    fn take(&mut self, may_take: impl Fn(Lane) -> bool) -> Option<(Job, Lane)> {
        let favoured = match self.turns + 1 {
            turn if turn.is_multiple_of(TURNS_A_LONG_JOB) => Lane::Long,
            turn if turn.is_multiple_of(TURNS_A_QUICK_JOB) => Lane::Quick,
            _ => Lane::First,
        };
        let mut lanes = [favoured, Lane::First, Lane::Quick, Lane::Long].into_iter().filter(|&lane| may_take(lane));
        let next = lanes.find_map(|lane| Some((self.lanes[lane as usize].pop_front()?, lane)))?;
        self.turns += 1;
        Some(next)
    }

    fn has_quick_jobs(&self) -> bool {
        [Lane::First, Lane::Quick].into_iter().any(|lane| !self.lanes[lane as usize].is_empty())
    }
}

/// The panic hook has reported a panic, and the job's handle learns of it.
fn run(job: Job, lane: Lane, is_on_standby: bool) {
    if job.is_wanted() {
        drop(catch_unwind(AssertUnwindSafe(|| job.run(lane, is_on_standby))));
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
    fn the_standby_runs_only_quick_jobs_while_the_workers_are_stuck() {
        let pool = Pool::new(1).unwrap().with_standby().unwrap();
        let (release, _done) = occupy(&pool);
        let long = pool.spawn(Lane::Long, |_| thread::current().name().map(String::from));
        for lane in [Lane::First, Lane::Quick] {
            let job = pool.spawn(lane, |checkpoint| (checkpoint.become_long(), checkpoint.is_quick()));
            assert_eq!(job.wait(), Ok((false, true)));
        }
        drop(release);
        assert_eq!(long.wait().unwrap().unwrap(), "worker");
    }

    #[test]
    fn a_quick_job_may_wait_for_a_lock_that_a_cancelled_one_holds() {
        let (pool, lock) = (Pool::new(1).unwrap().with_standby().unwrap(), Arc::new(Mutex::new(7)));
        let ((start, started), held) = (mpsc::channel(), Arc::clone(&lock));
        let long = pool.spawn(Lane::Long, move |checkpoint| {
            let _guard = held.lock();
            start.send(()).unwrap();
            while checkpoint.is_wanted() {}
        });
        started.recv().unwrap();
        let quick = pool.spawn(Lane::First, move |_| lock.try_lock_for(Duration::from_mins(1)).map(|value| *value));
        drop(long);
        assert_eq!(quick.wait(), Ok(Some(7)));
    }

    #[test]
    fn a_panic_costs_only_its_own_job() {
        let pool = Pool::new(1).unwrap();
        assert!(pool.spawn(Lane::Long, |_| panic!("on purpose")).wait().is_err());
        assert_eq!(pool.spawn(Lane::Long, |_| 7).wait(), Ok(7));
    }

    #[test]
    fn quick_jobs_overtake_but_only_so_often_and_unwanted_jobs_are_skipped() {
        let (pool, order) = (Pool::new(1).unwrap(), Arc::new(AtomicUsize::new(0)));
        let (release, _done) = occupy(&pool);
        let queue = |lane| {
            let order = Arc::clone(&order);
            pool.spawn(lane, move |_| order.fetch_add(1, Relaxed))
        };
        drop(queue(Lane::Long));
        let (long, quick) = (queue(Lane::Long), queue(Lane::Quick));
        let firsts: Vec<_> = (0..100).map(|_| queue(Lane::First)).collect();
        drop(release);
        // The job that occupies the worker has had the first turn.
        assert_eq!((quick.wait(), long.wait()), (Ok(TURNS_A_QUICK_JOB - 2), Ok(TURNS_A_LONG_JOB - 2)));
        assert_eq!(firsts.into_iter().map(|first| first.wait().unwrap()).max(), Some(101));
    }
}
