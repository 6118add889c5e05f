//! What one job may use: the memory of its lease, and time until its call ends.

use std::time::{Duration, Instant};

use super::error::Error;
use super::memory::{Budget, Lease, Use};
use crate::pool::{Checkpoint, Lane};
use crate::solver::{Limits, Receipt, Stopped};

/// A job begins a new reply before its small results pass this size.
pub const REPLY_BYTES: usize = 64 << 10;
/// A result over this size is leased for itself, and gets a reply of its own.
pub const LARGE_RESULT: usize = REPLY_BYTES / 4;
/// What every job holds for its reply, which grows by doubling.
const REPLY_ROOM: usize = 2 * REPLY_BYTES;
/// A request below this size is decoded without a lease, since a worker holds only one at a time.
const SMALL_REQUEST: usize = 16 << 10;
/// Most small requests are quick, but a search for the fewest steps need not be.
pub const MAX_SHORT_JOB: Duration = Duration::from_millis(5);

/// Why a job did not answer a request.
pub enum Halt {
    Failed(Error),
    /// It may be tried again with a workspace of this size.
    Short {
        needed: usize,
    },
    /// It took too long for the short lane, and is to be tried again in the long one.
    Slow,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub struct JobLimits<'a> {
    budget: &'static Budget,
    checkpoint: &'a Checkpoint<'a>,
    pub lease: Lease,
    began: Instant,
    needs: Needs,
    halt: Option<Halt>,
}

/// The memory that the current request takes.
#[derive(Default)]
struct Needs {
    /// Its message and its shared grid, which have leases of their own.
    input: usize,
    goals: usize,
    decoded: usize,
    buffers: usize,
    result: usize,
}

impl<'a> JobLimits<'a> {
    pub fn new(budget: &'static Budget, checkpoint: &'a Checkpoint<'a>, lease: Lease) -> Self {
        Self { budget, checkpoint, lease, began: Instant::now(), needs: Needs::default(), halt: None }
    }

    /// Prepares to decode a request of `length`, which copies any text in it, for a solver that has `buffers`.
    pub fn begin_request(&mut self, length: usize, input: usize, buffers: usize) -> Result<(), Halt> {
        self.check()?;
        self.needs = Needs { input, buffers, ..Needs::default() };
        self.hold_decoded(length)
    }

    pub fn hold_goals(&mut self, bytes: usize) -> Result<(), Halt> {
        self.needs.goals = bytes;
        self.hold()
    }

    pub fn hold_decoded(&mut self, bytes: usize) -> Result<(), Halt> {
        self.needs.decoded = if bytes < SMALL_REQUEST { 0 } else { bytes };
        self.hold()
    }

    pub fn lease_shared_grid(&mut self, bytes: usize) -> Result<Lease, Halt> {
        self.budget.check_fits(Use::SharedGrids, bytes)?;
        self.needs.result = bytes;
        self.hold()?;
        Ok(self.lease.split_shared_grid(bytes)?)
    }

    /// Fails once the call has ended.
    pub fn check(&self) -> Result<(), Error> {
        if self.checkpoint.go_on() { Ok(()) } else { Err(Error::Cancelled) }
    }

    /// Why the solver was stopped.
    pub fn reason(&mut self, Stopped: Stopped) -> Halt {
        self.halt.take().unwrap_or(Halt::Failed(Error::Bug))
    }

    fn hold(&mut self) -> Result<(), Halt> {
        let Needs { input, goals, decoded, buffers, result } = self.needs;
        let needed = REPLY_ROOM + goals + decoded + buffers + if result > LARGE_RESULT { result } else { 0 };
        self.budget.check_fits(Use::Searches, input + needed)?;
        if self.lease.try_grow(needed) { Ok(()) } else { Err(Halt::Short { needed }) }
    }

    fn stop_on(&mut self, outcome: Result<(), Halt>) -> Result<(), Stopped> {
        self.halt = outcome.err();
        if self.halt.is_some() { Err(Stopped) } else { Ok(()) }
    }
}

impl Limits for JobLimits<'_> {
    fn checkpoint(&mut self) -> Result<(), Stopped> {
        let is_slow = self.checkpoint.lane == Lane::Short && self.began.elapsed() > MAX_SHORT_JOB;
        self.stop_on(if is_slow { Err(Halt::Slow) } else { self.check().map_err(Halt::from) })
    }

    fn hold_buffers(&mut self, bytes: usize) -> Result<(), Stopped> {
        self.needs.buffers = bytes;
        let held = self.hold();
        self.stop_on(held)
    }

    fn hold_result(&mut self, bytes: usize) -> Result<(), Stopped> {
        // A result and its encoding exist together for a moment.
        self.needs.result += 2 * bytes;
        let held = self.hold();
        self.stop_on(held)
    }

    fn hold_index(&mut self, bytes: usize) -> Option<Receipt> {
        Some(Box::new(self.budget.lease_index(bytes)?))
    }
}
