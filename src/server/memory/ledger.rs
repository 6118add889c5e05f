//! The rules of the memory budget: who may have how much. Nothing here waits.

use std::collections::VecDeque;

use super::shares::Shares;
use crate::solver::Solver;

/// The largest message and the largest job that may use the allowance.
pub const QUICK_MESSAGE: usize = 3 << 19;
const QUICK_JOB: usize = 32 << 20;
/// Quick jobs get this much beyond their share, so that they run under a small budget too.
const MIN_JOB_ALLOWANCE: usize = 8 << 20;
/// The bound on the process gives each call 2 MiB. Its HTTP/2 window and buffers take the rest.
const ALLOWANCE_A_CALL: usize = 640 << 10;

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

/// Each has its own queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Messages,
    /// Searches and their unsent results.
    Work,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Budget,
    /// Room beside the budget, through which a quick request passes the queues.
    Allowance,
}

#[derive(Default)]
pub struct Ledger {
    shares: Shares,
    /// By [`Kind`].
    allowance: [usize; 2],
    /// By [`Source`] and by [`Use`].
    pub held: [[usize; Use::LABELS.len()]; 2],
    /// What the first in each [`Kind`]'s queue is waiting for.
    pub wanted: [Option<usize>; 2],
    /// Solvers kept between jobs, because fresh pages are slow. They count as free, and go when their room is needed.
    pub spares: VecDeque<Solver>,
    pub spare_bytes: usize,
}

/// What someone asks of the ledger.
#[derive(Clone, Copy)]
pub struct Claim {
    pub kind: Kind,
    pub bytes: usize,
    /// Whether nobody is ahead in the queue, and its connection is within its share.
    pub is_next: bool,
    /// Whether its call holds next to nothing else, and needs this only briefly.
    pub is_quick: bool,
    /// The bytes of its stream's later messages, which cannot be freed before this job has run.
    pub read_ahead: usize,
}

impl Use {
    pub const LABELS: [&str; 6] = ["requests", "inflated_requests", "shared_grids", "indexes", "searches", "results"];

    /// The queue for this use. Shared grids and indexes have none, as they never wait.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Requests | Self::InflatedRequests => Some(Kind::Messages),
            Self::Searches | Self::Results => Some(Kind::Work),
            Self::SharedGrids | Self::Indexes => None,
        }
    }
}

impl Ledger {
    pub fn new(shares: Shares, max_calls: usize) -> Self {
        let allowance = [QUICK_MESSAGE + max_calls * ALLOWANCE_A_CALL, MIN_JOB_ALLOWANCE + shares.quick_jobs];
        Self { shares, allowance, ..Self::default() }
    }

    pub fn place(&self, Claim { kind, bytes, is_next, is_quick, read_ahead }: Claim) -> Option<Source> {
        let fits = match kind {
            Kind::Messages => self.has_input_room(bytes) && self.used() + bytes <= self.shares.total,
            Kind::Work => {
                // If only jobs keep a message waiting, new jobs must leave room for it.
                let promised = self.wanted[Kind::Messages as usize].filter(|&bytes| self.has_input_room(bytes));
                let overdraft = if self.of(Use::Searches) == 0 { read_ahead } else { 0 };
                self.used() + promised.unwrap_or(0) + bytes <= self.shares.total + overdraft
            }
        };
        let [requests, inflated, .., searches, results] = self.held[Source::Allowance as usize];
        let (taken, most) = [(requests + inflated, QUICK_MESSAGE), (searches + results, QUICK_JOB)][kind as usize];
        let is_allowed = is_quick && bytes <= most && taken + bytes <= self.allowance[kind as usize];
        if fits && is_next { Some(Source::Budget) } else { is_allowed.then_some(Source::Allowance) }
    }

    /// Whether only the end of other calls could make room. Shared grids may stay for ever, and with no search running,
    /// the input belongs to calls that wait behind this job.
    pub fn is_hopeless(&self, Claim { kind, bytes, is_next, read_ahead, .. }: Claim) -> bool {
        match kind {
            Kind::Messages => self.kept() + bytes > self.shares.input,
            Kind::Work => {
                is_next && self.of(Use::Searches) == 0 && self.input() + bytes > self.shares.total + read_ahead
            }
        }
    }

    /// For input that cannot wait: a shared grid, an index, or what a message inflates to beyond its lease.
    pub fn has_room_for(&self, purpose: Use, bytes: usize) -> bool {
        let may_keep = self.kept() + bytes <= self.shares.kept;
        self.used() + bytes <= self.shares.total
            && match purpose {
                Use::SharedGrids => may_keep,
                Use::Indexes => may_keep && self.of(Use::Indexes) + bytes <= self.shares.indexes,
                _ => true,
            }
    }

    pub fn kept(&self) -> usize {
        self.of(Use::SharedGrids) + self.of(Use::Indexes)
    }

    pub fn used(&self) -> usize {
        self.held[Source::Budget as usize].iter().sum()
    }

    /// The latest spare solver, if its size `suits`.
    pub fn take_spare(&mut self, suits: impl FnOnce(&Self, usize) -> bool) -> Option<Solver> {
        let bytes = self.spares.back().map(Solver::bytes).filter(|&bytes| suits(self, bytes))?;
        self.spare_bytes -= bytes;
        self.spares.pop_back()
    }

    fn has_input_room(&self, bytes: usize) -> bool {
        self.input() + bytes <= self.shares.input
    }

    fn input(&self) -> usize {
        self.of(Use::Requests) + self.of(Use::InflatedRequests) + self.kept()
    }

    fn of(&self, purpose: Use) -> usize {
        self.held[Source::Budget as usize][purpose as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    /// A budget of 64 MiB, of which so many are held.
    fn holding(held: &[(Use, usize)]) -> Ledger {
        let mut ledger = Ledger::new(Shares::of(64 * MIB), 4);
        for &(purpose, mebibytes) in held {
            ledger.held[Source::Budget as usize][purpose as usize] = mebibytes * MIB;
        }
        ledger
    }

    fn claim(kind: Kind, mebibytes: usize) -> Claim {
        Claim { kind, bytes: mebibytes * MIB, is_next: true, is_quick: false, read_ahead: 0 }
    }

    /// The largest claim that the budget grants, in MiB.
    fn most(ledger: &Ledger, claim: impl Fn(usize) -> Claim) -> usize {
        (0..100).take_while(|&mebibytes| ledger.place(claim(mebibytes)) == Some(Source::Budget)).last().unwrap()
    }

    #[test]
    fn input_gets_at_most_half_and_work_whatever_is_free() {
        let ledger =
            holding(&[(Use::Requests, 4), (Use::InflatedRequests, 3), (Use::SharedGrids, 2), (Use::Indexes, 1)]);
        assert_eq!(most(&ledger, |size| claim(Kind::Messages, size)), 22);
        assert_eq!(most(&ledger, |size| claim(Kind::Work, size)), 54);
        assert_eq!(most(&holding(&[(Use::Results, 60)]), |size| claim(Kind::Messages, size)), 4);
    }

    #[test]
    fn work_leaves_room_for_a_message_that_only_work_keeps_waiting() {
        let mut ledger = holding(&[(Use::Requests, 10), (Use::Searches, 40)]);
        for (wanted, left) in [(10, 4), (30, 14)] {
            ledger.wanted[Kind::Messages as usize] = Some(wanted * MIB);
            assert_eq!(most(&ledger, |size| claim(Kind::Work, size)), left);
        }
    }

    #[test]
    fn only_a_search_that_runs_alone_may_exceed_the_budget_by_what_its_stream_read_ahead() {
        let behind = |size| Claim { read_ahead: 8 * MIB, ..claim(Kind::Work, size) };
        assert_eq!(most(&holding(&[(Use::Requests, 10)]), behind), 62);
        assert_eq!(most(&holding(&[(Use::Requests, 10), (Use::Searches, 1)]), behind), 53);
    }

    #[test]
    fn only_a_small_quick_claim_passes_the_queue_and_only_while_the_allowance_lasts() {
        let mut ledger = holding(&[]);
        let late = |kind, size, is_quick| Claim { is_next: false, is_quick, ..claim(kind, size) };
        assert_eq!(ledger.place(late(Kind::Messages, 1, false)), None);
        assert_eq!(ledger.place(late(Kind::Messages, 1, true)), Some(Source::Allowance));
        assert_eq!(ledger.place(late(Kind::Messages, 2, true)), None);
        assert_eq!(ledger.place(late(Kind::Work, 12, true)), Some(Source::Allowance));
        ledger.held[Source::Allowance as usize][Use::Results as usize] = 1;
        assert_eq!(ledger.place(late(Kind::Work, 12, true)), None);
        assert_eq!(ledger.used(), 0);
    }

    #[test]
    fn a_wait_is_hopeless_if_only_the_end_of_other_calls_could_make_room() {
        let with_grids = holding(&[(Use::SharedGrids, 24), (Use::Requests, 8)]);
        assert_eq!([8, 9].map(|size| with_grids.is_hopeless(claim(Kind::Messages, size))), [false, true]);
        assert_eq!([32, 33].map(|size| with_grids.is_hopeless(claim(Kind::Work, size))), [false, true]);
        assert!(!with_grids.is_hopeless(Claim { is_next: false, ..claim(Kind::Work, 33) }));
        assert!(!holding(&[(Use::Requests, 32), (Use::Searches, 1)]).is_hopeless(claim(Kind::Work, 33)));
    }

    #[test]
    fn what_is_kept_leaves_room_for_messages() {
        let ledger = holding(&[(Use::SharedGrids, 10), (Use::Indexes, 5)]);
        let fits = |purpose, sizes: [usize; 2]| sizes.map(|size| ledger.has_room_for(purpose, size * MIB));
        assert_eq!(fits(Use::SharedGrids, [9, 10]), [true, false]);
        assert_eq!(fits(Use::Indexes, [3, 4]), [true, false]);
        assert_eq!(fits(Use::InflatedRequests, [49, 50]), [true, false]);
    }
}
