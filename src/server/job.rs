//! What a worker does for a call: decode, solve and encode.

use std::collections::VecDeque;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use bytes::Bytes;
use prost::Message;

use super::budget::{Lease, Shortage, Use, Workspace};
use super::failure::Failure;
use super::metrics::Tally;
use super::outbox::{PIECE, Replies};
use super::overseer::{Halt, LARGE_RESULT, Overseer, RESULTS_ROOM};
use super::requests::Requests;
use super::wire;
use crate::proto::solve_result::Outcome;
use crate::proto::{SolveError, SolveRequest, SolveResponse, SolveResult};
use crate::{QueryError, SharedGrid, Solver, proto};

/// A job hands back the rest of its requests after this long, so that other calls get their turn.
pub const TIME_SLICE: Duration = Duration::from_millis(2);
/// The protobuf key of `SolveBatchResponse.results`.
const RESULTS_KEY: u8 = 1 << 3 | 2;

/// A stream's shared grid and the lease for it.
pub struct Resident {
    grid: SharedGrid,
    lease: Lease,
}

impl Resident {
    pub fn bytes(&self) -> usize {
        self.lease.bytes()
    }
}

/// What became of a job's requests.
pub struct Progress {
    pub replies: Replies,
    pub answered: usize,
    pub took: Duration,
    pub unanswered: VecDeque<Requests>,
    /// Why the next request was not answered, unless the job merely used up its turn.
    pub halt: Option<Halt>,
}

/// Answers the one request of `Solve`.
pub fn solve(overseer: Overseer, request: Bytes) -> Result<Replies, Halt> {
    let mut worker = Worker::new(overseer, None);
    let answered = worker.overseer.results.resize(RESULTS_ROOM).map_err(Halt::from).and_then(|()| {
        let response = worker.answer(request.len(), request)?;
        worker.replies.begin_message();
        Ok(worker.replies.append(|bytes| response.encode(bytes))?)
    });
    let replies = worker.finish();
    answered.map(|()| replies)
}

/// Answers requests of a stream, in order, for one turn.
pub fn solve_batch(overseer: Overseer, mut unanswered: VecDeque<Requests>, shared: Option<&Resident>) -> Progress {
    let began = Instant::now();
    let mut worker = Worker::new(overseer, shared);
    let halt = worker.take_turn(&mut unanswered, began).err();
    let answered = (worker.tally.route + worker.tally.no_route + worker.tally.error) as usize;
    Progress { replies: worker.finish(), answered, took: began.elapsed(), unanswered, halt }
}

/// Lays out the shared grid of a stream's first message.
pub fn share(mut overseer: Overseer, message: &Requests) -> Result<Resident, Halt> {
    let budget = &overseer.service.budget;
    overseer.begin_request(message.bytes(), message.bytes())?;
    let mut grid = proto::Grid::default();
    for part in message.shared_grid_parts() {
        grid.merge(part).map_err(Failure::undecodable)?;
    }
    let grid = overseer.unpack("shared_grid", grid)?;
    let (needed, limit) = (SharedGrid::bytes_for(&grid), budget.ceiling(Use::SharedGrids));
    if needed > limit {
        return Err(Failure::NeverFits { needed, limit }.into());
    }
    let lease = budget.lease(Use::SharedGrids, needed).map_err(|shortage| match shortage {
        Shortage::Passing => Halt::Short(shortage),
        // The streams that hold the other grids may stay open for ever.
        Shortage::Lasting => Failure::NoMemory.into(),
    })?;
    let grid = SharedGrid::within(&grid, &mut overseer).map_err(|stopped| overseer.reason(stopped))?;
    Ok(Resident { grid, lease })
}

struct Worker<'a> {
    solver: Solver,
    overseer: Overseer,
    shared: Option<&'a Resident>,
    replies: Replies,
    tally: Tally,
}

impl<'a> Worker<'a> {
    fn new(mut overseer: Overseer, shared: Option<&'a Resident>) -> Self {
        let budget = &overseer.service.budget;
        let Workspace { solver, lease } = budget.workspace();
        overseer.scratch = lease;
        let replies = Replies::new(budget.empty_lease(Use::Results));
        Self { solver, overseer, shared, replies, tally: Tally::default() }
    }

    fn finish(self) -> Replies {
        let Self { solver, overseer, mut replies, tally, .. } = self;
        overseer.service.metrics.count_problems(&tally);
        overseer.service.budget.keep(Workspace { solver, lease: overseer.scratch });
        replies.lease = overseer.results;
        replies.lease.shrink_to(replies.bytes.capacity());
        replies
    }

    fn take_turn(&mut self, unanswered: &mut VecDeque<Requests>, began: Instant) -> Result<(), Halt> {
        self.overseer.results.resize(RESULTS_ROOM)?;
        while let Some(requests) = unanswered.front_mut() {
            let Some((request, length)) = requests.first() else {
                unanswered.pop_front();
                continue;
            };
            let has_replies = !self.replies.bytes.is_empty();
            if has_replies && (self.replies.bytes.len() + LARGE_RESULT > PIECE || began.elapsed() > TIME_SLICE) {
                break;
            }
            let outcome = match self.answer(requests.message_bytes, request) {
                Ok(response) => Outcome::Response(response),
                Err(Halt::Failed(failure)) if failure.is_about_one_request() => {
                    self.overseer.service.metrics.count_failure(&failure);
                    Outcome::Error(SolveError { code: failure.code().into(), message: failure.to_string() })
                }
                Err(halt) => return Err(halt),
            };
            let is_large = matches!(&outcome, Outcome::Response(response) if response.path.len() > LARGE_RESULT);
            if !has_replies || is_large {
                self.replies.begin_message();
            }
            self.replies.append(|bytes| {
                bytes.push(RESULTS_KEY);
                SolveResult { outcome: Some(outcome) }.encode_length_delimited(bytes)
            })?;
            requests.advance(length);
        }
        Ok(())
    }

    fn answer(&mut self, message_bytes: usize, request: Bytes) -> Result<SolveResponse, Halt> {
        let answer = catch_unwind(AssertUnwindSafe(|| self.try_to_answer(message_bytes, request)))
            .unwrap_or(Err(Failure::Bug.into()));
        match &answer {
            Ok(response) if response.no_route => self.tally.no_route += 1,
            Ok(_) => self.tally.route += 1,
            Err(Halt::Failed(failure)) if failure.is_about_one_request() => self.tally.error += 1,
            Err(_) => {}
        }
        // Buffers are not to be trusted after a panic, and not to be held while memory is short.
        if !matches!(answer, Ok(_) | Err(Halt::Failed(Failure::Invalid(_)))) {
            drop(mem::take(&mut self.solver));
            self.overseer.scratch.shrink_to(0);
        }
        answer
    }

    fn try_to_answer(&mut self, message_bytes: usize, request: Bytes) -> Result<SolveResponse, Halt> {
        let Self { solver, overseer, shared, .. } = self;
        overseer.begin_request(request.len(), message_bytes + shared.map_or(0, Resident::bytes))?;
        let request = SolveRequest::decode(request).map_err(Failure::undecodable)?;
        #[cfg(test)]
        super::tests::inject_fault(&request, overseer)?;
        let (query, health) = wire::query(&request)?;
        let outside = |error: QueryError| Failure::Invalid(error.to_string());
        let solution = match (request.grid, shared) {
            (Some(grid), _) => {
                let grid = overseer.unpack("grid", grid)?;
                solver.solve_within(
                    crate::solver::Map::Plain(&grid),
                    query.resolve(grid.rows(), grid.columns()).map_err(outside)?,
                    overseer,
                )
            }
            (None, Some(Resident { grid, .. })) => solver.solve_within(
                crate::solver::Map::Shared(grid),
                query.resolve(grid.rows, grid.columns).map_err(outside)?,
                overseer,
            ),
            (None, None) => {
                let message = "grid: found none, expected one (only a stream with a shared_grid may leave it out)";
                return Err(Failure::Invalid(message.into()).into());
            }
        };
        Ok(wire::response(solution.map_err(|stopped| overseer.reason(stopped))?, health))
    }
}
