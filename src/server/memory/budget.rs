//! The ledger behind its lock, with the queues that wait on it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::freeing::free;
use super::ledger::{Ledger, Use};
use super::shares::Shares;
use crate::server::error::Error;

const MAX_UNSENT: usize = 4 << 20;

pub struct Budget {
    pub(super) shares: Shares,
    pub(super) workers: usize,
    ledger: Mutex<Ledger>,
    /// These locks are fair, so each is a queue. Only its holder watches the ledger.
    pub(super) queues: [tokio::sync::Mutex<()>; 2],
    pub(super) changed: Notify,
    /// The streams, and the unary calls, that have been waiting for a while.
    pub(super) waiting: [AtomicUsize; 2],
    /// The bytes held by calls whose clients have stopped sending or reading.
    pub(super) stalled: AtomicUsize,
    peak: AtomicUsize,
}

impl Budget {
    pub fn new(total: usize, workers: usize, max_calls: usize) -> Self {
        let (queues, changed, waiting, stalled, peak) = Default::default();
        let shares = Shares::of(total);
        let ledger = Mutex::new(Ledger::new(shares, max_calls));
        Self { shares, workers, ledger, queues, changed, waiting, stalled, peak }
    }

    /// The least budget that admits a message of this size and leaves room to answer it.
    pub fn least_for(message_size: usize) -> usize {
        2 * message_size.max(1 << 20)
    }

    /// The part of the budget in use, in the order of [`Use::LABELS`], and the part of the searches' that is spare.
    pub fn in_use(&self) -> ([usize; Use::LABELS.len()], usize) {
        let ledger = self.ledger.lock();
        let [mut used, _] = ledger.held;
        used[Use::Searches as usize] += ledger.spare_bytes;
        (used, ledger.spare_bytes)
    }

    /// With this much answered and unsent, a stream works only on the request that its client needs next.
    pub fn max_unsent(&self) -> usize {
        MAX_UNSENT.min(self.shares.unsent)
    }

    /// Refuses what could not have `needed` bytes even with the server to itself.
    pub fn check_fits(&self, purpose: Use, needed: usize) -> Result<(), Error> {
        let limit = if purpose == Use::SharedGrids { self.shares.kept } else { self.shares.total };
        if needed > limit { Err(Error::NeverFits { limit }) } else { Ok(()) }
    }

    /// The most that was in use at any change since this was last asked, or 0 if nothing has changed.
    pub fn take_peak(&self) -> usize {
        self.peak.swap(0, Relaxed)
    }

    pub fn drop_spares(&self) {
        let mut ledger = self.ledger.lock();
        ledger.spare_bytes = 0;
        let spares = std::mem::take(&mut ledger.spares);
        drop((ledger, spares));
    }

    /// Every change goes through here, which wakes the queues and drops the spares that no longer fit.
    pub(super) fn change<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> T {
        let mut ledger = self.ledger.lock();
        let before = (ledger.held, ledger.wanted);
        let outcome = change(&mut ledger);
        let (mut surplus, spare_bytes) = (Vec::new(), ledger.spare_bytes);
        while (ledger.spare_bytes > self.shares.total.saturating_sub(ledger.used())
            || ledger.spares.len() > 2 * self.workers)
            && let Some(oldest) = ledger.spares.pop_front()
        {
            ledger.spare_bytes -= oldest.bytes();
            surplus.push(oldest);
        }
        let is_news = ledger.wanted != [None; 2] && before != (ledger.held, ledger.wanted);
        self.peak.fetch_max(ledger.held.as_flattened().iter().sum(), Relaxed);
        let surplus_bytes = spare_bytes - ledger.spare_bytes;
        drop(ledger);
        if is_news {
            self.changed.notify_waiters();
        }
        free(surplus, surplus_bytes);
        outcome
    }
}
