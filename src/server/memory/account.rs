//! One call's use of the budget: its leases, and its waits for them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until};

use super::budget::Budget;
use super::ledger::{Claim, Kind, Ledger, Source, Use};
use crate::server::error::Error;
use crate::solver::Solver;

/// How long `Solve` waits in either queue. A stream waits for as long as room can come.
const UNARY_WAIT: Duration = Duration::from_secs(2);
/// How long a client may stall while a stream is waiting for memory, and while a `Solve` is.
const MAX_STALL: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(1)];
/// A call must wait this long for memory before a stalled client is preempted for it.
const SHORT_WAIT: Duration = Duration::from_millis(250);
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
/// The bytes charged for each message's bookkeeping, so that empty messages count too.
const MESSAGE_OVERHEAD: usize = 192;
/// A stream holds more input than this only if that is too few messages to keep the workers busy.
const READ_AHEAD: usize = 1 << 20;
/// A call with more unsent results than this does not count as quick.
pub const QUICK_RESULTS: usize = 512 << 10;

/// What a call or a connection holds, by [`Kind`]. It changes only under the ledger's lock.
#[derive(Default)]
pub struct Holdings {
    bytes: [AtomicUsize; 2],
    freed: Notify,
}

pub struct Account {
    budget: &'static Budget,
    is_unary: bool,
    own: Holdings,
    connection: Arc<Holdings>,
    messages: AtomicUsize,
    results: AtomicUsize,
}

/// Memory that is granted until this is dropped.
pub struct Lease {
    account: Arc<Account>,
    source: Source,
    purpose: Use,
    bytes: usize,
}

/// A solver, and the lease for all that its job holds.
pub struct Workspace {
    pub solver: Solver,
    pub lease: Lease,
}

impl Holdings {
    fn of(&self, kind: Kind) -> usize {
        self.bytes[kind as usize].load(Relaxed)
    }

    fn change(&self, kind: Kind, from: usize, to: usize) {
        self.bytes[kind as usize].fetch_add(to.wrapping_sub(from), Relaxed);
    }

    async fn until(&self, condition: impl Fn() -> bool) {
        while let (freed, false) = (self.freed.notified(), condition()) {
            freed.await;
        }
    }
}

impl Account {
    pub fn new(budget: &'static Budget, connection: Arc<Holdings>, is_unary: bool) -> Arc<Self> {
        let (own, messages, results) = Default::default();
        Arc::new(Self { budget, is_unary, own, connection, messages, results })
    }

    /// Waits until the call needs another message, and there is room for one of up to `length`.
    pub async fn wait_for_message(self: &Arc<Self>, purpose: Use, length: usize) -> Result<Lease, Error> {
        let Budget { shares, workers, .. } = *self.budget;
        let mut bytes = (length + MESSAGE_OVERHEAD).min(shares.input);
        if purpose == Use::InflatedRequests {
            // The length may be only a worst case, so it is capped instead of refused.
            bytes = bytes.min(shares.input - self.budget.change(|ledger| ledger.kept())).max(1);
        }
        let may_read = || {
            let (messages, held) = (self.messages.load(Relaxed), self.own.of(Kind::Messages));
            messages == 0 || ((held < READ_AHEAD || messages <= 2 * workers) && held + bytes <= shares.read_ahead)
        };
        self.own.until(may_read).await;
        self.wait(purpose, Kind::Messages, bytes, true).await
    }

    /// Waits for a workspace of `bytes`. Before it waits, the call must drop the work that depends on this job.
    pub async fn wait_for_workspace(self: Arc<Self>, bytes: usize) -> Result<Workspace, Error> {
        let lease = self.wait(Use::Searches, Kind::Work, bytes, false).await?;
        let solver = self.budget.change(|ledger| ledger.take_spare(|_, spare| spare <= bytes));
        Ok(Workspace { solver: solver.unwrap_or_default(), lease })
    }

    /// A workspace for a job that has not waited: a spare one if that overtakes nobody, or else an empty one.
    pub fn workspace(self: &Arc<Self>) -> Workspace {
        self.budget.change(|ledger| {
            let fits = |ledger: &Ledger, bytes| ledger.place(self.claim(ledger, Kind::Work, bytes, false)).is_some();
            let solver = ledger.take_spare(fits).unwrap_or_default();
            Workspace { lease: self.lease(ledger, Source::Budget, Use::Searches, solver.bytes()), solver }
        })
    }

    /// Ends if this call's client, which has stalled `since` then, holds memory that others are waiting for.
    pub async fn until_preempted(&self, since: Instant) {
        // The rest of a message may have arrived while it waited for memory, so its client gets a moment.
        sleep_until((since + MAX_STALL[1]).max(Instant::now() + BETWEEN_LOOKS)).await;
        let Budget { stalled, waiting, shares, .. } = self.budget;
        loop {
            let held = self.own.of(Kind::Messages) + self.own.of(Kind::Work);
            let all_stalled = stalled.fetch_add(held, Relaxed) + held;
            let _counted = scopeguard::guard((), |()| _ = stalled.fetch_sub(held, Relaxed));
            let is_overdue = |(count, most): (&AtomicUsize, _)| count.load(Relaxed) > 0 && since.elapsed() >= most;
            if held > QUICK_RESULTS.min(shares.harmless)
                && all_stalled >= shares.stalled
                && waiting.iter().zip(MAX_STALL).any(is_overdue)
            {
                return;
            }
            sleep(BETWEEN_LOOKS).await;
        }
    }

    async fn wait(self: &Arc<Self>, purpose: Use, kind: Kind, bytes: usize, is_quick: bool) -> Result<Lease, Error> {
        let decide = |is_first: bool| {
            self.budget.change(|ledger| {
                let mut claim = Claim { read_ahead: self.read_ahead(), ..self.claim(ledger, kind, bytes, is_quick) };
                claim.is_next |= is_first;
                let lease = ledger.place(claim).map(|source| Ok(self.lease(ledger, source, purpose, bytes)));
                lease.or_else(|| ledger.is_hopeless(claim).then_some(Err(Error::NoMemory)))
            })
        };
        if let Some(outcome) = decide(false) {
            return outcome;
        }
        // What the call frees meanwhile may let it use the allowance.
        let out_of_turn = async {
            loop {
                let freed = self.own.freed.notified();
                let Some(outcome) = decide(false) else {
                    freed.await;
                    continue;
                };
                return outcome;
            }
        };
        let waiting = async {
            tokio::select! {
                outcome = self.in_turn(kind, bytes, || decide(true)) => outcome,
                outcome = out_of_turn => outcome,
                () = self.wait_limit() => Err(Error::NoMemory),
            }
        };
        Box::pin(waiting).await
    }

    async fn in_turn<T>(&self, kind: Kind, bytes: usize, decide: impl Fn() -> Option<T>) -> T {
        let want = |bytes| self.budget.change(|ledger| ledger.wanted[kind as usize] = bytes);
        loop {
            // A connection that is over its share waits outside the queue, so that others can pass.
            self.connection.until(|| self.is_within_share(kind)).await;
            let _turn = self.budget.queues[kind as usize].lock().await;
            want(Some(bytes));
            let _leave = scopeguard::guard((), |()| want(None));
            while let (changed, true) = (self.budget.changed.notified(), self.is_within_share(kind)) {
                let Some(outcome) = decide() else {
                    changed.await;
                    continue;
                };
                return outcome;
            }
        }
    }

    /// Completes when the call's time to wait is up.
    async fn wait_limit(&self) {
        sleep(SHORT_WAIT).await;
        let waiting = &self.budget.waiting[usize::from(self.is_unary)];
        waiting.fetch_add(1, Relaxed);
        let _counted = scopeguard::guard((), |()| _ = waiting.fetch_sub(1, Relaxed));
        if self.is_unary { sleep(UNARY_WAIT.saturating_sub(SHORT_WAIT)).await } else { std::future::pending().await }
    }

    fn claim(&self, ledger: &Ledger, kind: Kind, bytes: usize, is_quick: bool) -> Claim {
        let is_next = ledger.wanted[kind as usize].is_none() && self.is_within_share(kind);
        let holds_little = match kind {
            Kind::Messages => self.messages.load(Relaxed) == 0,
            Kind::Work => self.results.load(Relaxed) <= QUICK_RESULTS,
        };
        Claim { kind, bytes, is_next, is_quick: is_quick && holds_little, read_ahead: 0 }
    }

    fn is_within_share(&self, kind: Kind) -> bool {
        let shares = &self.budget.shares;
        self.connection.of(kind) < [shares.connection_messages, shares.connection_work][kind as usize]
    }

    fn read_ahead(&self) -> usize {
        if self.messages.load(Relaxed) > 1 { self.own.of(Kind::Messages).min(self.budget.shares.read_ahead) } else { 0 }
    }

    fn lease(self: &Arc<Self>, ledger: &mut Ledger, source: Source, purpose: Use, bytes: usize) -> Lease {
        let mut lease = Lease { account: Arc::clone(self), source, purpose, bytes: 0 };
        lease.set(ledger, source, bytes);
        lease
    }
}

impl Workspace {
    /// Ends a job's lease, and keeps its solver for the next.
    pub fn put_back(mut self) {
        self.lease.budget().change(|ledger| {
            self.lease.set(ledger, Source::Budget, 0);
            ledger.spare_bytes += self.solver.bytes();
            ledger.spares.push_back(self.solver);
        });
    }
}

impl Lease {
    pub fn budget(&self) -> &'static Budget {
        self.account.budget
    }

    /// Grows a job's lease to `bytes`, if there is room now. A job that is no longer quick moves it into the budget.
    pub fn try_grow(&mut self, bytes: usize, is_quick: bool) -> bool {
        (bytes <= self.bytes && (is_quick || self.source == Source::Budget))
            || self.budget().change(|ledger| {
                let (source, held) = (self.source, self.bytes);
                self.book(ledger, source, 0);
                let mut claim = self.account.claim(ledger, Kind::Work, bytes, is_quick);
                // A job that has begun may finish, whoever is waiting.
                claim.is_next |= held > 0 && source == Source::Budget && self.account.is_within_share(Kind::Work);
                let place = ledger.place(claim);
                self.book(ledger, source, held);
                place.inspect(|&place| self.set(ledger, place, bytes)).is_some()
            })
    }

    /// Gives part of a job's lease to its results.
    pub fn split_results(&mut self, bytes: usize) -> Self {
        self.budget().change(|ledger| {
            let results = self.account.lease(ledger, self.source, Use::Results, bytes.min(self.bytes));
            self.set(ledger, self.source, self.bytes - results.bytes);
            results
        })
    }

    /// A lease for a shared grid or an index, which never waits. `own` bytes of this one go toward it.
    pub fn lease_to_keep(&mut self, purpose: Use, bytes: usize, own: usize) -> Option<Self> {
        self.budget().change(|ledger| {
            self.set(ledger, self.source, self.bytes.saturating_sub(own));
            ledger.has_room_for(purpose, bytes).then(|| self.account.lease(ledger, Source::Budget, purpose, bytes))
        })
    }

    /// Makes a message's lease cover `length`, if inflating needs more than was expected. This never waits.
    pub fn reserve(&mut self, length: usize) -> Result<(), Error> {
        let bytes = length + MESSAGE_OVERHEAD;
        self.budget().check_fits(Use::InflatedRequests, bytes)?;
        if bytes <= self.bytes {
            return Ok(());
        }
        self.budget().change(|ledger| {
            let more = bytes - if self.source == Source::Budget { self.bytes } else { 0 };
            ledger
                .has_room_for(self.purpose, more)
                .then(|| self.set(ledger, Source::Budget, bytes))
                .ok_or(Error::NoMemory)
        })
    }

    pub fn shrink_to(&mut self, length: usize) {
        self.budget().change(|ledger| self.set(ledger, self.source, self.bytes.min(length + MESSAGE_OVERHEAD)));
    }

    /// As [`Self::book`], and wakes whoever that may help.
    fn set(&mut self, ledger: &mut Ledger, source: Source, bytes: usize) {
        let Some(kind) = self.purpose.kind().filter(|_| bytes < self.bytes) else {
            return self.book(ledger, source, bytes);
        };
        let was_over_share = !self.account.is_within_share(kind);
        self.book(ledger, source, bytes);
        if was_over_share && self.account.is_within_share(kind) {
            self.account.connection.freed.notify_waiters();
        }
        if kind == Kind::Messages {
            self.account.own.freed.notify_waiters();
        }
    }

    fn book(&mut self, ledger: &mut Ledger, source: Source, bytes: usize) {
        let Account { own, connection, messages, results, .. } = &*self.account;
        ledger.held[self.source as usize][self.purpose as usize] -= self.bytes;
        ledger.held[source as usize][self.purpose as usize] += bytes;
        if let Some(kind) = self.purpose.kind() {
            own.change(kind, self.bytes, bytes);
            connection.change(kind, self.bytes, bytes);
        }
        match self.purpose {
            Use::Results => results.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed),
            Use::Requests | Use::InflatedRequests => {
                messages.fetch_add(usize::from(bytes > 0).wrapping_sub((self.bytes > 0).into()), Relaxed)
            }
            _ => 0,
        };
        (self.source, self.bytes) = (source, bytes);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.budget().change(|ledger| self.set(ledger, self.source, 0));
        }
    }
}
