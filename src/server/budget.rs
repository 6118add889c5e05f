//! The memory budget. Whoever holds memory holds a [`Lease`] for it.
//!
//! It cannot deadlock, for two reasons. What clients send gets only a share of it, so what was admitted can be
//! solved. And a search never waits while it holds memory: it gives everything back and is tried again later.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::failure::Failure;
use crate::Solver;

/// How long work waits for memory that no running search is going to free.
pub const PATIENCE: Duration = Duration::from_secs(5);
/// How long a search's claim outlives its latest try.
const CLAIM_LIFE: Duration = Duration::from_secs(2);
/// A search up to this size does not wait for a claim.
const SMALL_SEARCH: usize = 1 << 20;
/// A message up to this size does not queue behind a larger one.
pub const SMALL_MESSAGE: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Requests,
    /// Requests once decompressed.
    Inflated,
    SharedGrids,
    Indexes,
    Searches,
    Results,
}

impl Use {
    pub const LABELS: [&str; 6] = ["requests", "inflated_requests", "shared_grids", "indexes", "searches", "results"];
}

type Ledger = [usize; Use::LABELS.len()];

/// Why memory is not to be had now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shortage {
    /// It will be, once work that is under way ends.
    Passing,
    /// That depends on clients.
    Lasting,
}

pub struct Budget {
    total: usize,
    books: Mutex<Books>,
    /// Kept between jobs because fresh pages are slow, and dropped as soon as anyone is short.
    spare: Mutex<Vec<Workspace>>,
    /// Lets the streams that wait to read go in order of arrival. Each holds a receiver of `waiting`.
    turnstile: tokio::sync::Mutex<()>,
    waiting: watch::Sender<()>,
}

#[derive(Default)]
struct Books {
    ledger: Ledger,
    /// The largest search that lately found no room, and when. Smaller ones leave room for it, or it could starve.
    claim: Option<(usize, Instant)>,
}

impl Books {
    fn claimed(&self) -> usize {
        self.claim.filter(|(_, at)| at.elapsed() < CLAIM_LIFE).map_or(0, |(bytes, _)| bytes)
    }
}

/// A solver and the lease for its buffers.
pub struct Workspace {
    pub solver: Solver,
    pub lease: Lease,
}

pub struct Lease {
    budget: &'static Budget,
    purpose: Use,
    bytes: usize,
}

impl Budget {
    pub fn new(total: usize) -> Self {
        let (books, spare, turnstile, waiting) = Default::default();
        Self { total, books, spare, turnstile, waiting }
    }

    /// The least budget that admits a message of this size and leaves room to answer it.
    pub fn least_for(message_size: usize) -> usize {
        2 * message_size.max(1 << 20)
    }

    pub fn total(&self) -> usize {
        self.total
    }

    /// The bytes in use, in the order of [`Use::LABELS`].
    pub fn in_use(&self) -> Ledger {
        self.books.lock().ledger
    }

    /// The most that can ever be held for `purpose`.
    pub fn ceiling(&self, purpose: Use) -> usize {
        match purpose {
            Use::Requests => self.total / 2,
            Use::Inflated => self.total / 4 * 3,
            // An idle stream may hold its grid for ever, so these leave room for other requests.
            Use::SharedGrids => self.total / 8 * 3,
            Use::Indexes => self.total / 8,
            Use::Searches | Use::Results => self.total,
        }
    }

    pub fn empty_lease(&'static self, purpose: Use) -> Lease {
        Lease { budget: self, purpose, bytes: 0 }
    }

    pub fn lease(&'static self, purpose: Use, bytes: usize) -> Result<Lease, Shortage> {
        let mut lease = self.empty_lease(purpose);
        lease.resize(bytes).map(|()| lease)
    }

    /// A lease for a message of `bytes`, if there is room and it would overtake nobody.
    pub fn admit_now(&'static self, bytes: usize) -> Option<Lease> {
        let may_go = bytes <= SMALL_MESSAGE || self.waiting.receiver_count() == 0;
        may_go.then(|| self.lease(Use::Requests, bytes).ok())?
    }

    /// Waits until a message of `bytes` may be read.
    pub async fn admit(&'static self, bytes: usize) -> Result<Lease, Failure> {
        if let Some(lease) = self.admit_now(bytes) {
            return Ok(lease);
        }
        let _counted = self.waiting.subscribe();
        let _turn = self.turnstile.lock().await;
        loop {
            if let Ok(lease) = self.lease(Use::Requests, bytes) {
                return Ok(lease);
            }
            if self.in_use()[Use::SharedGrids as usize] + bytes > self.ceiling(Use::Requests) {
                return Err(Failure::NoMemory);
            }
            // Only the first in line polls, which spares every release a wake-up.
            sleep(Duration::from_millis(2)).await;
        }
    }

    pub fn workspace(&'static self) -> Workspace {
        let spare = self.spare.lock().pop();
        spare.unwrap_or_else(|| Workspace { solver: Solver::new(), lease: self.empty_lease(Use::Searches) })
    }

    pub fn keep(&self, workspace: Workspace) {
        if workspace.lease.bytes <= SMALL_SEARCH || self.books.lock().claimed() == 0 {
            self.spare.lock().push(workspace);
        }
    }

    fn take(&self, purpose: Use, bytes: usize) -> Result<(), Shortage> {
        let mut books = self.books.lock();
        self.check_share(&books.ledger, purpose, bytes)?;
        let wanted = books.ledger.iter().sum::<usize>() + bytes;
        if wanted - books.ledger[Use::Searches as usize] > self.total {
            return Err(Shortage::Lasting);
        }
        let mut ceiling = self.total;
        if purpose == Use::Searches && bytes > SMALL_SEARCH {
            match books.claimed() {
                claimed if bytes < claimed => ceiling = ceiling.saturating_sub(claimed),
                _ => books.claim = (wanted > ceiling).then(|| (bytes, Instant::now())),
            }
        }
        if wanted > ceiling {
            return Err(Shortage::Passing);
        }
        books.ledger[purpose as usize] += bytes;
        Ok(())
    }

    fn check_share(&self, ledger: &Ledger, purpose: Use, bytes: usize) -> Result<(), Shortage> {
        let [requests, inflated, shared_grids, ..] = *ledger;
        // A message must leave room in proportion to its size, so that large ones cannot shut out small ones.
        let slack = self.ceiling(Use::Requests).checked_sub(shared_grids + bytes);
        let headroom = |slack: usize| bytes.saturating_mul(16).min(self.total / 16).min(slack / 2);
        let fits_with_requests = slack.is_some_and(|slack| requests + inflated + headroom(slack) <= slack);
        let fits = match purpose {
            Use::Requests => fits_with_requests,
            Use::Inflated if inflated > 0 => return if fits_with_requests { Ok(()) } else { Err(Shortage::Passing) },
            // Compressed messages may fill the share, so one at a time is inflated beyond it.
            Use::Inflated => shared_grids + requests + bytes <= self.ceiling(purpose),
            Use::SharedGrids | Use::Indexes => ledger[purpose as usize] + bytes <= self.ceiling(purpose),
            Use::Searches | Use::Results => true,
        };
        if fits { Ok(()) } else { Err(Shortage::Lasting) }
    }
}

impl Lease {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn resize(&mut self, bytes: usize) -> Result<(), Shortage> {
        if bytes <= self.bytes {
            self.shrink_to(bytes);
            return Ok(());
        }
        let (budget, more) = (self.budget, bytes - self.bytes);
        if budget.take(self.purpose, more).is_err() {
            if budget.in_use().iter().sum::<usize>() + more > budget.total {
                let spare = std::mem::take(&mut *budget.spare.lock());
                drop(spare);
            }
            budget.take(self.purpose, more)?;
        }
        self.bytes = bytes;
        Ok(())
    }

    pub fn shrink_to(&mut self, bytes: usize) {
        if bytes < self.bytes {
            self.budget.books.lock().ledger[self.purpose as usize] -= self.bytes - bytes;
            self.bytes = bytes;
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

/// Paces the retries of work that found no memory, and gives up when waiting has no prospect.
#[derive(Default)]
pub struct Retries {
    pause: Duration,
    lasting_since: Option<Instant>,
}

impl Retries {
    /// When to try again.
    pub fn after(&mut self, shortage: Shortage) -> Result<Instant, Failure> {
        let now = Instant::now();
        self.lasting_since = (shortage == Shortage::Lasting).then(|| self.lasting_since.unwrap_or(now));
        if self.lasting_since.is_some_and(|since| now - since > PATIENCE) {
            return Err(Failure::NoMemory);
        }
        self.pause = (2 * self.pause).clamp(Duration::from_millis(2), Duration::from_millis(100));
        Ok(now + self.pause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn budget() -> &'static Budget {
        Box::leak(Box::new(Budget::new(1600)))
    }

    #[test]
    fn spare_buffers_are_given_up_only_when_that_helps() {
        let budget = budget();
        let mut workspace = budget.workspace();
        assert!(workspace.lease.resize(400).is_ok());
        budget.keep(workspace);
        assert!(budget.lease(Use::Requests, 900).is_err());
        assert_eq!(budget.in_use()[Use::Searches as usize], 400);
        assert!(budget.lease(Use::Results, 1500).is_ok());
        assert_eq!(budget.in_use(), Ledger::default());
    }

    #[test]
    fn a_shortage_is_passing_if_searches_cause_it() {
        let budget = budget();
        let _held = [budget.lease(Use::Requests, 600), budget.lease(Use::Searches, 500)];
        assert!(budget.lease(Use::Searches, 1000).err() == Some(Shortage::Passing));
        assert!(budget.lease(Use::Searches, 1001).err() == Some(Shortage::Lasting));
    }

    #[tokio::test(start_paused = true)]
    async fn smaller_searches_make_way_for_one_that_found_no_room_until_it_stops_trying() {
        let budget: &Budget = Box::leak(Box::new(Budget::new(100 << 20)));
        let search = |mebibytes: usize| budget.lease(Use::Searches, mebibytes << 20);
        for large_one_returns in [true, false] {
            let running = search(30);
            assert!(running.is_ok() && search(80).is_err());
            drop(running);
            assert!(search(30).is_err() && search(1).is_ok());
            if large_one_returns {
                assert!(search(80).is_ok());
            } else {
                sleep(CLAIM_LIFE).await;
            }
        }
        assert!(search(30).is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_small_message_overtakes_a_waiting_stream() {
        let budget: &Budget = Box::leak(Box::new(Budget::new(200 << 20)));
        let held = budget.admit_now(50 << 20).unwrap();
        let waiting = tokio::spawn(budget.admit(80 << 20));
        tokio::task::yield_now().await;
        assert!(budget.admit_now(1 << 20).is_none());
        let _small = budget.admit_now(SMALL_MESSAGE).unwrap();
        drop(held);
        assert!(waiting.await.unwrap().is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_lasting_shortage_is_given_up_on() {
        let mut retries = Retries::default();
        for (shortage, is_retried) in [
            (Shortage::Passing, true),
            (Shortage::Passing, true),
            (Shortage::Lasting, true),
            (Shortage::Lasting, false),
        ] {
            assert_eq!(retries.after(shortage).is_ok(), is_retried);
            sleep(2 * PATIENCE).await;
        }
    }
}
