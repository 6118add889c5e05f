//! The rules of the memory budget: who may have how much. Nothing here waits.

use std::collections::VecDeque;

use crate::solver::Solver;

/// The largest message and the largest job that may use the allowance.
pub const QUICK_MESSAGE: usize = 3 << 19;
const QUICK_JOB: usize = 32 << 20;
/// The part of each call's 2 MiB that its HTTP/2 buffers leave, with the gaps that frames of odd sizes make in the heap.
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Budget,
    /// Room beside the budget, through which a quick request passes the queues.
    Allowance,
}

#[derive(Default)]
pub struct Ledger {
    pub total: usize,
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
    /// Its stream's later messages, which cannot be freed before it has run.
    pub read_ahead: usize,
}

impl Use {
    pub const LABELS: [&str; 6] = ["requests", "inflated_requests", "shared_grids", "indexes", "searches", "results"];

    /// Shared grids and indexes have none, as they never wait.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Requests | Self::InflatedRequests => Some(Kind::Messages),
            Self::Searches | Self::Results => Some(Kind::Work),
            Self::SharedGrids | Self::Indexes => None,
        }
    }
}

impl Ledger {
    pub fn new(total: usize, max_calls: usize) -> Self {
        let allowance = [QUICK_MESSAGE + max_calls * ALLOWANCE_A_CALL, QUICK_JOB / 4 + total / 16];
        Self { total, allowance, ..Self::default() }
    }

    pub fn place(&self, Claim { kind, bytes, is_next, is_quick, read_ahead }: Claim) -> Option<Source> {
        let fits = match kind {
            Kind::Messages => self.has_input_room(bytes) && self.used() + bytes <= self.total,
            Kind::Work => {
                // Jobs leave room for a message that only they keep waiting.
                let promised = self.wanted[Kind::Messages as usize].filter(|&bytes| self.has_input_room(bytes));
                let overdraft = if self.of(Use::Searches) == 0 { read_ahead } else { 0 };
                self.used() + promised.unwrap_or(0) + bytes <= self.total + overdraft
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
            Kind::Messages => self.kept() + bytes > self.total / 2,
            Kind::Work => is_next && self.of(Use::Searches) == 0 && self.input() + bytes > self.total + read_ahead,
        }
    }

    /// For input that cannot wait: a shared grid, an index, or what a message inflates to beyond its lease.
    pub fn has_room_for(&self, purpose: Use, bytes: usize) -> bool {
        let may_keep = self.kept() + bytes <= max_kept(self.total);
        self.used() + bytes <= self.total
            && match purpose {
                Use::SharedGrids => may_keep,
                Use::Indexes => may_keep && self.of(Use::Indexes) + bytes <= self.total / 8,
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
        self.input() + bytes <= self.total / 2
    }

    fn input(&self) -> usize {
        self.of(Use::Requests) + self.of(Use::InflatedRequests) + self.kept()
    }

    fn of(&self, purpose: Use) -> usize {
        self.held[Source::Budget as usize][purpose as usize]
    }
}

/// Shared grids and indexes leave room for messages.
pub fn max_kept(total: usize) -> usize {
    total / 8 * 3
}

/// A connection that holds this much gets no more for now: half of what all may have.
pub fn connection_share(kind: Kind, total: usize) -> usize {
    if kind == Kind::Messages { total / 4 } else { total / 2 }
}
