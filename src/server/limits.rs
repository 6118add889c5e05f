//! What one job may use: the memory of its lease, and time until its call ends.

use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

use super::error::Error;
use super::memory::{Lease, QUICK_MESSAGE, QUICK_RESULTS, Use};
use crate::pool::Checkpoint;
use crate::solver::{Failure, Limits, Receipt, Stopped};

/// A job begins a new reply before its small results pass this size.
pub const REPLY_BYTES: usize = 63 << 10;
/// A result over this size is leased for itself, and gets a reply of its own.
pub const LARGE_RESULT: usize = REPLY_BYTES / 4;
/// What every job holds for its reply, which grows by doubling.
const REPLY_ROOM: usize = 2 * REPLY_BYTES;
/// A request below this size is decoded without a lease, since a worker holds only one at a time.
const SMALL_REQUEST: usize = 16 << 10;
/// The CPU time after which a job no longer counts as quick.
pub const MAX_QUICK_JOB: Duration = Duration::from_millis(8);
/// Asking for a thread's CPU time is a system call, which shorter jobs are spared.
const UNTIMED: Duration = Duration::from_millis(1);
/// Windows counts a thread's CPU time in steps, so it may charge a job this much more than it used.
const CLOCK_STEP: Duration = Duration::from_millis(if cfg!(windows) { 16 } else { 0 });

/// Why a job did not answer a request.
pub enum Halt {
    Failed(Error),
    /// It may be tried again with a workspace of this size.
    OutOfMemory {
        needed: usize,
    },
    /// It was tried on the standby thread and proved not to be quick. It is to wait for a worker.
    NotQuick,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub struct JobLimits<'a> {
    pub checkpoint: &'a Checkpoint<'a>,
    pub lease: Lease,
    began: Instant,
    cpu_time: Option<ThreadTime>,
    /// The job cannot have used up its CPU time before this much has passed.
    next_look: Duration,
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
    pub fn new(checkpoint: &'a Checkpoint<'a>, lease: Lease) -> Self {
        let (cpu_time, needs, halt) = Default::default();
        Self { checkpoint, lease, began: Instant::now(), cpu_time, next_look: UNTIMED, needs, halt }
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
        self.lease.budget().check_fits(Use::SharedGrids, bytes)?;
        self.needs.result = bytes;
        self.hold()?;
        Ok(self.lease.lease_to_keep(Use::SharedGrids, bytes, bytes).ok_or(Error::NoMemory)?)
    }

    /// Leases `more` bytes for a shared grid that already `has` some. Filling a large layer makes the job long.
    pub fn lease_growth(&mut self, has: usize, more: usize) -> Result<Lease, Halt> {
        self.lease.budget().check_fits(Use::SharedGrids, has + more)?;
        (more <= QUICK_MESSAGE || self.checkpoint.become_long()).then_some(()).ok_or(Halt::NotQuick)?;
        Ok(self.lease.lease_to_keep(Use::SharedGrids, more, 0).ok_or(Error::NoMemory)?)
    }

    /// Fails once the call has ended.
    pub fn check(&self) -> Result<(), Error> {
        if self.checkpoint.is_wanted() { Ok(()) } else { Err(Error::Cancelled) }
    }

    /// Why the solver was stopped.
    pub fn reason(&mut self, failure: impl Into<Failure>) -> Halt {
        let own = if failure.into() == Failure::OutOfMemory { Error::NoMemory } else { Error::Bug };
        self.halt.take().unwrap_or(own.into())
    }

    fn hold(&mut self) -> Result<(), Halt> {
        let Needs { input, goals, decoded, buffers, result } = self.needs;
        let needed = REPLY_ROOM + goals + decoded + buffers + if result > LARGE_RESULT { result } else { 0 };
        self.lease.budget().check_fits(Use::Searches, input + needed)?;
        let is_quick = self.checkpoint.is_quick() && result <= QUICK_RESULTS;
        if self.lease.try_grow(needed, is_quick) { Ok(()) } else { Err(Halt::OutOfMemory { needed }) }
    }

    /// Other threads' turns on the CPU do not count.
    fn has_used_its_time(&mut self) -> bool {
        let passed = self.began.elapsed();
        if passed < self.next_look {
            return false;
        }
        let used = self.cpu_time.get_or_insert_with(ThreadTime::now).elapsed().saturating_sub(CLOCK_STEP) + UNTIMED;
        self.next_look = passed + MAX_QUICK_JOB.saturating_sub(used);
        used >= MAX_QUICK_JOB
    }

    fn check_time(&mut self) -> Result<(), Halt> {
        let is_over = self.checkpoint.is_quick() && self.has_used_its_time();
        if is_over && !self.checkpoint.become_long() {
            return Err(Halt::NotQuick);
        }
        if is_over { self.hold() } else { Ok(self.check()?) }
    }

    fn stop_on(&mut self, outcome: Result<(), Halt>) -> Result<(), Stopped> {
        self.halt = outcome.err();
        if self.halt.is_some() { Err(Stopped) } else { Ok(()) }
    }
}

impl Limits for JobLimits<'_> {
    fn checkpoint(&mut self) -> Result<(), Stopped> {
        let checked = self.check_time();
        self.stop_on(checked)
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
        // Building an index takes too long for a quick job.
        self.checkpoint.become_long().then_some(())?;
        Some(Box::new(self.lease.lease_to_keep(Use::Indexes, bytes, 0)?))
    }
}
