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

/// Of this many turns, one goes to a long job first, so that quick ones cannot starve it.
const TURNS_A_LONG_JOB: usize = 32;
/// Likewise for [`Lane::Quick`].
const TURNS_A_QUICK_JOB: usize = 4;

/// A long job leaves [`Lane::Quick`] to the other workers for this long, as whatever it takes on delays it.
const GUEST_DELAY: Duration = Duration::from_millis(5);
/// If no worker has taken a job for this long, the standby thread runs the quick ones.
const STUCK: Duration = Duration::from_millis(20);

type Job = Box<dyn Work>;

trait Work: Send {
    fn is_wanted(&self) -> bool;
    fn run(self: Box<Self>, pool: &Shared, lane: Lane, is_guest: bool);
}

impl<T: Send, F: FnOnce(&Checkpoint<'_>) -> T + Send> Work for (F, oneshot::Sender<T>) {
    fn is_wanted(&self) -> bool {
        !self.1.is_closed()
    }

    fn run(self: Box<Self>, pool: &Shared, lane: Lane, is_guest: bool) {
        let (job, sender) = *self;
        let is_quick = Cell::new(lane != Lane::Long);
        let outcome = job(&Checkpoint { pool, is_quick, is_guest, is_wanted: &|| !sender.is_closed() });
        drop(sender.send(outcome));
    }
}

/// What a running job calls every millisecond or so.
pub struct Checkpoint<'a> {
    pool: &'a Shared,
    is_quick: Cell<bool>,
    /// Whether the job runs inside a checkpoint of a long one, or on the standby thread.
    is_guest: bool,
    is_wanted: &'a dyn Fn() -> bool,
}

impl Checkpoint<'_> {
    /// Whether the job is still wanted. A long job also runs one waiting quick job here, so that it holds nobody up.
    pub fn go_on(&self) -> bool {
        if !self.is_quick() && self.pool.quick_waiting.load(Relaxed) > 0 {
            let next = self.pool.take(&mut self.pool.queues.lock(), true);
            if let Some((job, lane)) = next {
                self.pool.run(job, lane, true);
            }
        }
        (self.is_wanted)()
    }

    pub fn is_quick(&self) -> bool {
        self.is_quick.get()
    }

    /// For a job that proves not to be quick. Returns false if it must give up, as it is only a guest.
    pub fn become_long(&self) -> bool {
        self.is_quick.set(self.is_guest);
        !self.is_guest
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
            let job = queue.iter().position(|(job, _)| !job.is_wanted()).map(|index| queue.remove(index));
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
    /// The jobs in the quick lanes, readable without the lock.
    quick_waiting: AtomicUsize,
    busy: AtomicUsize,
}

#[derive(Default)]
struct Queues {
    lanes: [VecDeque<(Job, Instant)>; 3],
    turns: usize,
    /// Whether a worker has been woken and has not yet looked. It wakes the next if it leaves jobs behind.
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

    /// Adds a thread for quick jobs, for when every worker is far from a checkpoint, as in copying a huge grid.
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
        let mut queues = self.0.queues.lock();
        queues.lanes[lane as usize].push_back((job, Instant::now()));
        self.0.count_quick(&queues);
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
            self.run(job, lane, false);
            self.busy.fetch_sub(1, Relaxed);
        }
    }

    fn stand_by(&self) {
        let mut queues = self.queues.lock();
        while !queues.is_closed {
            if self.quick_waiting.load(Relaxed) == 0 {
                self.wake_standby.wait(&mut queues);
            }
            let mut turns = queues.turns;
            MutexGuard::unlocked(&mut queues, || thread::sleep(STUCK));
            while queues.turns == turns
                && let Some((job, lane)) = self.take(&mut queues, true)
            {
                turns = queues.turns;
                MutexGuard::unlocked(&mut queues, || self.run(job, lane, true));
            }
        }
    }

    fn next_job(&self) -> Option<(Job, Lane)> {
        let mut queues = self.queues.lock();
        while !queues.is_closed {
            if let Some(next) = self.take(&mut queues, false) {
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
            if !queues.is_waking {
                self.wake_standby.notify_one();
            }
        }
    }

    fn take(&self, queues: &mut Queues, is_guest: bool) -> Option<(Job, Lane)> {
        let favoured = match queues.turns + 1 {
            turn if turn.is_multiple_of(TURNS_A_LONG_JOB) => Lane::Long,
            turn if turn.is_multiple_of(TURNS_A_QUICK_JOB) => Lane::Quick,
            _ => Lane::First,
        };
        let is_due = |&lane: &Lane| {
            queues.lanes[lane as usize].front().is_some_and(|(_, queued)| {
                !is_guest || lane == Lane::First || (lane == Lane::Quick && queued.elapsed() >= GUEST_DELAY)
            })
        };
        let lane = [favoured, Lane::First, Lane::Quick, Lane::Long].into_iter().find(is_due)?;
        let (job, _) = queues.lanes[lane as usize].pop_front()?;
        queues.turns += 1;
        self.count_quick(queues);
        Some((job, lane))
    }

    fn count_quick(&self, Queues { lanes: [first, quick, _], .. }: &Queues) {
        self.quick_waiting.store(first.len() + quick.len(), Relaxed);
    }

    /// The panic hook has reported a panic, and the job's handle learns of it.
    fn run(&self, job: Job, lane: Lane, is_guest: bool) {
        if job.is_wanted() {
            drop(catch_unwind(AssertUnwindSafe(|| job.run(self, lane, is_guest))));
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
