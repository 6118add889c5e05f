//! Holds one job to the memory budget, and stops it when its call has ended.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::budget::{Lease, Shortage, Use};
use super::failure::Failure;
use super::outbox::PIECE;
use super::{Service, wire};
use crate::pool::Lane;
use crate::solver::{Limits, Receipt, Stopped};
use crate::{Grid, proto};

/// What a job leases for its results before it starts. Only a large result needs more.
pub const RESULTS_ROOM: usize = 2 * PIECE;
/// A result over this size has its path leased, and begins a message of its own.
pub const LARGE_RESULT: usize = PIECE / 4;
/// A request below this size is decoded without a lease, since a worker holds only one at a time.
const SMALL_REQUEST: usize = 16 << 10;

/// Why a job did not answer a request.
pub enum Halt {
    Failed(Failure),
    /// It may be tried again.
    Short(Shortage),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<Shortage> for Halt {
    fn from(shortage: Shortage) -> Self {
        Self::Short(shortage)
    }
}

pub struct Overseer {
    pub service: &'static Service,
    is_cancelled: Arc<AtomicBool>,
    lane: Lane,
    pub scratch: Lease,
    pub results: Lease,
    decoded: Lease,
    /// The memory of the current request's message and shared grid, which it cannot do without.
    input_bytes: usize,
    /// The part of `scratch` that earlier problems left, which it may not need.
    inherited_bytes: usize,
    halt: Option<Halt>,
}

impl Overseer {
    pub fn new(service: &'static Service, is_cancelled: Arc<AtomicBool>, lane: Lane) -> Self {
        let [scratch, results, decoded] =
            [Use::Searches, Use::Results, Use::Searches].map(|purpose| service.budget.empty_lease(purpose));
        Self { service, is_cancelled, lane, scratch, results, decoded, input_bytes: 0, inherited_bytes: 0, halt: None }
    }

    /// Prepares to decode `request_bytes`, which copies any text in them. `input_bytes` stay in memory meanwhile.
    pub fn begin_request(&mut self, request_bytes: usize, input_bytes: usize) -> Result<(), Halt> {
        self.check()?;
        (self.input_bytes, self.inherited_bytes) = (input_bytes, self.scratch.bytes());
        self.hold_decoded(request_bytes)
    }

    /// Turns the wire's grid into ours, and keeps a lease for just that.
    pub fn unpack(&mut self, field: &str, grid: proto::Grid) -> Result<Grid, Halt> {
        let is_copied = !matches!(grid.encoding, Some(proto::grid::Encoding::Bits(_)));
        self.hold_decoded(wire::bytes_to_unpack(&grid))?;
        let grid = wire::grid(field, grid, self.service.config.max_cells, &mut || self.check().is_ok())?;
        self.decoded.shrink_to(if is_copied { 2 * grid.bytes() } else { 0 });
        Ok(grid)
    }

    /// Fails once the call has ended. Until then it is where a long job lets short ones pass.
    pub fn check(&self) -> Result<(), Failure> {
        if self.is_cancelled.load(Relaxed) {
            return Err(Failure::Cancelled);
        }
        if self.lane == Lane::Long {
            self.service.pool.let_short_job_pass();
        }
        Ok(())
    }

    /// Why the solver was stopped.
    pub fn reason(&mut self, Stopped: Stopped) -> Halt {
        self.halt.take().unwrap_or(Halt::Failed(Failure::Bug))
    }

    fn hold_decoded(&mut self, bytes: usize) -> Result<(), Halt> {
        let bytes = if bytes < SMALL_REQUEST { 0 } else { bytes };
        self.check_fits(bytes)?;
        Ok(self.decoded.resize(bytes)?)
    }

    /// Fails if the request could not have `bytes` more even with the whole budget to itself.
    fn check_fits(&self, bytes: usize) -> Result<(), Halt> {
        let (needed, limit) = (self.input_bytes + RESULTS_ROOM + bytes, self.service.budget.total());
        if needed > limit { Err(Failure::NeverFits { needed, limit }.into()) } else { Ok(()) }
    }

    fn note(&mut self, outcome: Result<(), Halt>) -> Result<(), Stopped> {
        outcome.map_err(|halt| {
            self.halt = Some(halt);
            Stopped
        })
    }
}

impl Limits for Overseer {
    fn checkpoint(&mut self) -> Result<(), Stopped> {
        self.note(self.check().map_err(Halt::from))
    }

    fn hold_buffers(&mut self, bytes: usize) -> Result<(), Stopped> {
        let held = self.check_fits(self.decoded.bytes() + bytes).and_then(|()| Ok(self.scratch.resize(bytes)?));
        self.note(held)
    }

    fn hold_index(&mut self, bytes: usize) -> Option<Receipt> {
        Some(Box::new(self.service.budget.lease(Use::Indexes, bytes).ok()?))
    }

    fn hold_path(&mut self, steps: usize) -> Result<(), Stopped> {
        if steps <= LARGE_RESULT {
            return Ok(());
        }
        // The path and its encoding exist together for a moment.
        let own_scratch = self.scratch.bytes().saturating_sub(self.inherited_bytes);
        let fits = self.check_fits(self.decoded.bytes() + own_scratch + 2 * steps);
        let held = fits.and_then(|()| Ok(self.results.resize(RESULTS_ROOM + 2 * steps)?));
        self.note(held)
    }
}
