//! The memory budget: every rule about memory, and the only place that waits for it.
//!
//! Whoever holds memory holds a [`Lease`]. *Input* (messages, shared grids and indexes) may take half of the budget,
//! and *work* (searches and unsent results) whatever is free. What finds no room waits its turn, messages in one
//! queue and jobs in another. A sixteenth is a reserve, through which small messages and small jobs pass the queues.
//!
//! # Why every wait ends
//!
//! 1. Work memory always comes back. A job that is refused more gives back all that it has, and a stream drops the
//!    results that lie behind a job before that job waits. Other results are read, or their client times out.
//! 2. No job starts past the first in the queue, so work memory drains. That job then fits beside the input, or it
//!    is refused. It waits again only to ask for more than before, and so only a few times.
//! 3. So every message that was let in is answered or refused, and its memory comes back too. The first message in
//!    the queue then fits beside the shared grids, or it is refused. Shared grids and indexes never wait.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::error::Error;
use crate::solver::Solver;

/// How long `Solve` waits in either queue. A stream waits for as long as it takes.
pub const UNARY_WAIT: Duration = Duration::from_secs(2);
/// The largest message that may use the reserve. This much of any message is read before it has a lease, so that
/// merely announcing one holds nobody up.
pub const SMALL_MESSAGE: usize = 64 << 10;
/// The largest job that may use the reserve.
const SMALL_JOB: usize = 1 << 20;
/// What it takes to keep track of a message. Without it, empty ones would be free.
const MESSAGE_OVERHEAD: usize = 192;
/// A stream holds more input than this only if that is too few messages to keep the workers busy.
const READ_AHEAD: usize = 1 << 20;
const MAX_UNSENT: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Requests,
    /// Requests that came compressed.
    InflatedRequests,
    SharedGrids,
    Indexes,
    Searches,
    Results,
}

impl Use {
    pub const LABELS: [&str; 6] = ["requests", "inflated_requests", "shared_grids", "indexes", "searches", "results"];
}

#[derive(Clone, Copy)]
enum Share {
    Main,
    Reserve,
}

#[derive(Clone, Copy)]
enum Queue {
    Messages,
    Jobs,
}

pub struct Budget {
    total: usize,
    workers: usize,
    ledger: Mutex<Ledger>,
    /// These locks are fair, so each is a queue. Only its holder watches the ledger.
    queues: [tokio::sync::Mutex<()>; 2],
    changed: Notify,
}

#[derive(Default)]
struct Ledger {
    total: usize,
    /// By [`Share`] and by [`Use`].
    held: [[usize; Use::LABELS.len()]; 2],
    /// What the first in each [`Queue`] is waiting for.
    wanted: [Option<usize>; 2],
    /// Solvers kept between jobs, because fresh pages are slow. They count as free, and go when their room is needed.
    spares: VecDeque<Solver>,
    spare_bytes: usize,
}

/// The rules.
impl Ledger {
    fn place_message(&self, bytes: usize, is_next: bool) -> Option<Share> {
        let fits = self.input() + bytes <= self.total / 2 && self.main() + bytes <= self.total - self.reserve();
        self.place(fits && is_next, bytes, SMALL_MESSAGE)
    }

    /// Shared grids may stay for ever, so a message does not wait for them.
    fn is_hopeless_message(&self, bytes: usize) -> bool {
        self.kept() + bytes > self.total / 2
    }

    /// A search that runs alone may take the whole budget, and overdraw it by its own stream's `read_ahead`, which
    /// cannot be freed before it has run.
    fn place_job(&self, bytes: usize, read_ahead: usize, is_next: bool) -> Option<Share> {
        let limit = if self.of(Use::Searches) == 0 { self.total + read_ahead } else { self.total - self.reserve() };
        // Jobs leave room for a message that only they keep waiting.
        let promised = self.wanted[Queue::Messages as usize].filter(|bytes| self.input() + bytes <= self.total / 2);
        self.place(is_next && self.main() + promised.unwrap_or(0) + bytes <= limit, bytes, SMALL_JOB)
    }

    /// With no search running, the input belongs to calls that wait behind this job.
    fn is_hopeless_job(&self, bytes: usize, read_ahead: usize) -> bool {
        self.of(Use::Searches) == 0 && self.input() + bytes > self.total + read_ahead
    }

    /// Input that cannot wait: a shared grid, an index, or what a message inflates to beyond its lease.
    fn has_room_for(&self, purpose: Use, bytes: usize) -> bool {
        let may_keep = self.kept() + bytes <= max_kept(self.total);
        self.main() + bytes <= self.total
            && match purpose {
                Use::SharedGrids => may_keep,
                Use::Indexes => may_keep && self.of(Use::Indexes) + bytes <= self.total / 8,
                _ => true,
            }
    }

    fn place(&self, fits_main: bool, bytes: usize, small: usize) -> Option<Share> {
        let fits_reserve = || bytes <= small && self.sum(Share::Reserve) + bytes <= self.reserve();
        if fits_main { Some(Share::Main) } else { fits_reserve().then_some(Share::Reserve) }
    }

    fn reserve(&self) -> usize {
        self.total / 16
    }

    fn is_empty(&self, queue: Queue) -> bool {
        self.wanted[queue as usize].is_none()
    }

    fn of(&self, purpose: Use) -> usize {
        self.held[Share::Main as usize][purpose as usize]
    }

    fn kept(&self) -> usize {
        self.of(Use::SharedGrids) + self.of(Use::Indexes)
    }

    fn input(&self) -> usize {
        self.of(Use::Requests) + self.of(Use::InflatedRequests) + self.kept()
    }

    fn main(&self) -> usize {
        self.sum(Share::Main)
    }

    fn sum(&self, share: Share) -> usize {
        self.held[share as usize].iter().sum()
    }

    /// The latest spare solver, if its size `suits`.
    fn take_spare(&mut self, suits: impl FnOnce(&Self, usize) -> bool) -> Option<Solver> {
        let bytes = self.spares.back().map(Solver::bytes).filter(|&bytes| suits(self, bytes))?;
        self.spare_bytes -= bytes;
        self.spares.pop_back()
    }
}

/// Shared grids and indexes leave room for messages.
fn max_kept(total: usize) -> usize {
    total / 8 * 3
}

impl Budget {
    pub fn new(total: usize, workers: usize) -> Self {
        let (ledger, (queues, changed)) = (Mutex::new(Ledger { total, ..Ledger::default() }), Default::default());
        Self { total, workers, ledger, queues, changed }
    }

    /// The least budget that admits a message of this size and leaves room to answer it.
    pub fn least_for(message_size: usize) -> usize {
        2 * message_size.max(1 << 20)
    }

    /// The bytes in use, in the order of [`Use::LABELS`], and the part of the searches' that spare solvers have.
    pub fn in_use(&self) -> ([usize; Use::LABELS.len()], usize) {
        let ledger = self.ledger.lock();
        let mut used = std::array::from_fn(|purpose| ledger.held.iter().map(|share| share[purpose]).sum());
        used[Use::Searches as usize] += ledger.spare_bytes;
        (used, ledger.spare_bytes)
    }

    /// With this much answered and unsent, a stream works only on the request that its client needs next.
    pub fn max_unsent(&self) -> usize {
        MAX_UNSENT.min(self.total / 16)
    }

    /// Refuses what could not have `needed` bytes even with the server to itself.
    pub fn check_fits(&self, purpose: Use, needed: usize) -> Result<(), Error> {
        let limit = if purpose == Use::SharedGrids { max_kept(self.total) } else { self.total };
        if needed > limit { Err(Error::NeverFits { needed, limit }) } else { Ok(()) }
    }

    pub fn lease_index(&'static self, bytes: usize) -> Option<Lease> {
        self.change(|ledger| {
            ledger.has_room_for(Use::Indexes, bytes).then(|| self.enter(ledger, Share::Main, Use::Indexes, bytes))
        })
    }

    /// A workspace for a job that has not waited: a spare one if that overtakes nobody, or else an empty one.
    pub fn workspace(&'static self) -> Workspace {
        self.change(|ledger| {
            let place = |ledger: &Ledger, bytes| ledger.place_job(bytes, 0, ledger.is_empty(Queue::Jobs));
            let solver = ledger.take_spare(|ledger, bytes| place(ledger, bytes).is_some()).unwrap_or_default();
            let share = place(ledger, solver.bytes()).unwrap_or(Share::Reserve);
            Workspace { lease: self.enter(ledger, share, Use::Searches, solver.bytes()), solver }
        })
    }

    /// Ends a job's lease, and keeps its solver for the next.
    pub fn put_back(&self, Workspace { solver, mut lease }: Workspace) {
        self.change(|ledger| {
            lease.set(ledger, lease.share, 0);
            ledger.spare_bytes += solver.bytes();
            ledger.spares.push_back(solver);
        });
    }

    /// Waits in `queue` until `decide` gives an outcome. It is told whether nobody is ahead.
    async fn wait<T>(
        &self,
        queue: Queue,
        bytes: usize,
        max_wait: Option<Duration>,
        decide: impl Fn(&mut Ledger, bool) -> Option<Result<T, Error>>,
    ) -> Result<T, Error> {
        if let Some(outcome) = self.change(|ledger| decide(ledger, ledger.is_empty(queue))) {
            return outcome;
        }
        let in_turn = async {
            let _turn = self.queues[queue as usize].lock().await;
            self.change(|ledger| ledger.wanted[queue as usize] = Some(bytes));
            let _leave = scopeguard::guard((), |()| self.change(|ledger| ledger.wanted[queue as usize] = None));
            loop {
                let changed = self.changed.notified();
                if let Some(outcome) = self.change(|ledger| decide(ledger, true)) {
                    return outcome;
                }
                changed.await;
            }
        };
        match max_wait {
            Some(max_wait) => tokio::time::timeout(max_wait, in_turn).await.unwrap_or(Err(Error::NoMemory)),
            None => in_turn.await,
        }
    }

    /// Every change goes through here, which wakes the queues and drops the spares that no longer fit.
    fn change<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> T {
        let mut ledger = self.ledger.lock();
        let before = (ledger.held, ledger.wanted);
        let outcome = change(&mut ledger);
        let free = self.total.saturating_sub(ledger.main() + ledger.sum(Share::Reserve));
        let mut surplus = Vec::new();
        while (ledger.spare_bytes > free || ledger.spares.len() > 2 * self.workers)
            && let Some(oldest) = ledger.spares.pop_front()
        {
            ledger.spare_bytes -= oldest.bytes();
            surplus.push(oldest);
        }
        let is_news = ledger.wanted != [None; 2] && before != (ledger.held, ledger.wanted);
        drop(ledger);
        if is_news {
            self.changed.notify_waiters();
        }
        outcome
    }

    fn enter(&'static self, ledger: &mut Ledger, share: Share, purpose: Use, bytes: usize) -> Lease {
        ledger.held[share as usize][purpose as usize] += bytes;
        Lease { budget: self, share, purpose, bytes }
    }
}

/// One call's dealings with the budget.
pub struct Account {
    budget: &'static Budget,
    max_wait: Option<Duration>,
    /// The messages that the call holds, and their bytes.
    held: Mutex<(usize, usize)>,
    freed: Notify,
}

impl Account {
    pub fn new(budget: &'static Budget, max_wait: Option<Duration>) -> Arc<Self> {
        Arc::new(Self { budget, max_wait, held: Mutex::default(), freed: Notify::new() })
    }

    /// Waits until the call needs another message, and there is room for one of up to `length`.
    pub async fn wait_for_message(self: &Arc<Self>, purpose: Use, length: usize) -> Result<MessageLease, Error> {
        let budget = self.budget;
        let mut bytes = (length + MESSAGE_OVERHEAD).min(budget.total / 2);
        if purpose == Use::InflatedRequests {
            // The length may be a worst case, which must not get a message refused.
            bytes = bytes.min(budget.total / 2 - budget.ledger.lock().kept());
        }
        while !self.may_read(bytes) {
            self.freed.notified().await;
        }
        let decide = |ledger: &mut Ledger, is_next| match ledger.place_message(bytes, is_next) {
            Some(share) => Some(Ok(budget.enter(ledger, share, purpose, bytes))),
            None => ledger.is_hopeless_message(bytes).then_some(Err(Error::NoMemory)),
        };
        let lease = budget.wait(Queue::Messages, bytes, self.max_wait, decide).await?;
        let (messages, held) = &mut *self.held.lock();
        (*messages, *held) = (*messages + 1, *held + bytes);
        Ok(MessageLease { lease, account: Arc::clone(self) })
    }

    /// Waits for a workspace of `bytes`. Before it waits, the call must drop the work that depends on this job.
    pub async fn wait_for_workspace(self: Arc<Self>, bytes: usize) -> Result<Workspace, Error> {
        let decide = |ledger: &mut Ledger, is_next| {
            let read_ahead = self.read_ahead();
            let Some(share) = ledger.place_job(bytes, read_ahead, is_next) else {
                return (is_next && ledger.is_hopeless_job(bytes, read_ahead)).then_some(Err(Error::NoMemory));
            };
            let solver = ledger.take_spare(|_, spare| spare <= bytes).unwrap_or_default();
            Some(Ok(Workspace { solver, lease: self.budget.enter(ledger, share, Use::Searches, bytes) }))
        };
        self.budget.wait(Queue::Jobs, bytes, self.max_wait, decide).await
    }

    fn may_read(&self, bytes: usize) -> bool {
        let (messages, held) = *self.held.lock();
        let is_needed = held < READ_AHEAD || messages <= 2 * self.budget.workers;
        messages == 0 || (is_needed && held + bytes <= self.budget.total / 8)
    }

    fn read_ahead(&self) -> usize {
        let (messages, held) = *self.held.lock();
        if messages > 1 { held.min(self.budget.total / 8) } else { 0 }
    }
}

/// A solver, and the lease for all that its job holds.
pub struct Workspace {
    pub solver: Solver,
    pub lease: Lease,
}

pub struct Lease {
    budget: &'static Budget,
    share: Share,
    purpose: Use,
    bytes: usize,
}

impl Lease {
    /// Makes a job's lease at least `bytes`, if there is room now.
    pub fn try_grow(&mut self, bytes: usize) -> bool {
        bytes <= self.bytes
            || self.budget.change(|ledger| {
                let (share, held) = (self.share, self.bytes);
                // A job that has begun may finish, whoever is waiting.
                let is_next = (held > 0 && matches!(share, Share::Main)) || ledger.is_empty(Queue::Jobs);
                self.set(ledger, share, 0);
                let place = ledger.place_job(bytes, 0, is_next);
                self.set(ledger, place.unwrap_or(share), if place.is_some() { bytes } else { held });
                place.is_some()
            })
    }

    /// Gives part of a job's lease to its results.
    pub fn split_results(&mut self, bytes: usize) -> Self {
        self.budget.change(|ledger| {
            let bytes = bytes.min(self.bytes);
            self.set(ledger, self.share, self.bytes - bytes);
            self.budget.enter(ledger, self.share, Use::Results, bytes)
        })
    }

    /// Gives part of a job's lease to the shared grid that it is about to make.
    pub fn split_shared_grid(&mut self, bytes: usize) -> Result<Self, Error> {
        self.budget.change(|ledger| {
            self.set(ledger, self.share, self.bytes.saturating_sub(bytes));
            let has_room = ledger.has_room_for(Use::SharedGrids, bytes);
            has_room.then(|| self.budget.enter(ledger, Share::Main, Use::SharedGrids, bytes)).ok_or(Error::NoMemory)
        })
    }

    fn set(&mut self, ledger: &mut Ledger, share: Share, bytes: usize) {
        ledger.held[self.share as usize][self.purpose as usize] -= self.bytes;
        ledger.held[share as usize][self.purpose as usize] += bytes;
        (self.share, self.bytes) = (share, bytes);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.budget.change(|ledger| self.set(ledger, self.share, 0));
        }
    }
}

/// A message's lease, which also counts against its call's read-ahead.
pub struct MessageLease {
    lease: Lease,
    account: Arc<Account>,
}

impl MessageLease {
    /// Makes the lease cover `length`, if inflating needs more than was expected. This never waits.
    pub fn reserve(&mut self, length: usize) -> Result<(), Error> {
        let (budget, bytes) = (self.lease.budget, length + MESSAGE_OVERHEAD);
        budget.check_fits(Use::InflatedRequests, bytes)?;
        if bytes <= self.lease.bytes {
            return Ok(());
        }
        budget.change(|ledger| {
            let has_room = ledger.has_room_for(Use::InflatedRequests, bytes - self.lease.bytes);
            has_room.then(|| self.set(ledger, Share::Main, bytes)).ok_or(Error::NoMemory)
        })
    }

    pub fn shrink_to(&mut self, length: usize) {
        let bytes = self.lease.bytes.min(length + MESSAGE_OVERHEAD);
        self.lease.budget.change(|ledger| self.set(ledger, self.lease.share, bytes));
    }

    fn set(&mut self, ledger: &mut Ledger, share: Share, bytes: usize) {
        let (_, held) = &mut *self.account.held.lock();
        *held = *held + bytes - self.lease.bytes;
        self.lease.set(ledger, share, bytes);
    }
}

impl Drop for MessageLease {
    fn drop(&mut self) {
        self.lease.budget.change(|ledger| {
            self.set(ledger, self.lease.share, 0);
            self.account.held.lock().0 -= 1;
        });
        self.account.freed.notify_one();
    }
}
