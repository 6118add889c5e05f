//! What a worker does for a call: decode, solve and encode.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use prost::Message as _;

use super::codec::{Message, Reply};
use super::error::Error;
use super::limits::{Halt, JobLimits, LARGE_RESULT, REPLY_BYTES};
use super::memory::{Lease, Workspace};
use super::metrics::Tally;
use super::requests::{Request, Requests, shared_grid_parts};
use super::state::State;
use crate::grid::Grid;
use crate::pool::{JobHandle, Lane};
use crate::proto::solve_result::Outcome;
use crate::proto::{self, SolveError, SolveRequest, SolveResponse, SolveResult, convert};
use crate::solver::{Map, SharedGrid, Solver};

/// A job hands back the rest of its requests after this long, so that other calls get their turn.
pub const TIME_SLICE: Duration = Duration::from_millis(2);
/// Requests of this size hold few enough cells to be solved within a few milliseconds, as a rule.
const SHORT_JOB_BYTES: usize = 16 << 10;
/// A request of this size has too few goals to be worth counting.
const FEW_GOALS_BYTES: usize = 1 << 10;
/// The protobuf key of `SolveBatchResponse.results`.
const RESULTS_KEY: u8 = 1 << 3 | 2;

pub struct Worker<'a> {
    state: &'static State,
    solver: Solver,
    limits: JobLimits<'a>,
}

/// A stream's shared grid.
pub struct LeasedGrid {
    grid: SharedGrid,
    pub bytes: usize,
    _lease: Lease,
}

/// What became of a job's requests.
pub struct Turn {
    pub answers: Answers,
    pub took: Duration,
    /// Why the next request was not answered, unless the job merely used up its turn.
    pub halt: Option<Halt>,
}

#[derive(Default)]
pub struct Answers {
    pub replies: Vec<Reply>,
    pub tally: Tally,
}

pub fn lane_for(input_bytes: usize) -> Lane {
    if input_bytes <= SHORT_JOB_BYTES { Lane::Short } else { Lane::Long }
}

/// Queues `job`, with the workspace that it has waited for, if any.
pub fn start<T: Send + 'static>(
    state: &'static State,
    lane: Lane,
    workspace: Option<Workspace>,
    job: impl FnOnce(&mut Worker<'_>) -> T + Send + 'static,
) -> JobHandle<T> {
    let queued = Instant::now();
    state.pool.spawn(lane, move |checkpoint| {
        state.metrics.count_queue_wait(queued.elapsed());
        let Workspace { solver, lease } = workspace.unwrap_or_else(|| state.budget.workspace());
        let mut worker = Worker {
            state,
            solver: solver.on(state.config.cpu),
            limits: JobLimits::new(&state.budget, checkpoint, lease),
        };
        let outcome = job(&mut worker);
        state.budget.put_back(Workspace { solver: worker.solver, lease: worker.limits.lease });
        outcome
    })
}

/// Runs `job` on `message`, again and again until it has had the memory and the lane that it needs.
pub async fn run<T: Send + 'static>(
    state: &'static State,
    message: Message,
    job: fn(&mut Worker<'_>, &Bytes) -> Result<T, Halt>,
) -> Result<T, Error> {
    let (mut lane, mut workspace) = (lane_for(message.bytes.len()), None);
    loop {
        let bytes = message.bytes.clone();
        match start(state, lane, workspace.take(), move |worker| job(worker, &bytes)).await.map_err(|_| Error::Bug)? {
            Ok(done) => return Ok(done),
            Err(Halt::Failed(error)) => return Err(error),
            Err(Halt::Slow) => lane = Lane::Long,
            Err(Halt::Short { needed }) => {
                workspace = Some(Arc::clone(&message.account).wait_for_workspace(needed).await?);
            }
        }
    }
}

/// Answers the one request of `Solve`.
pub fn solve(worker: &mut Worker<'_>, message: &Bytes) -> Result<Reply, Halt> {
    let mut tally = Tally::default();
    let response = worker.answer(&Request { bytes: message.clone(), message_bytes: message.len() }, None, &mut tally);
    worker.state.metrics.count_problems(&tally);
    Ok(worker.reply(response?.encode_to_vec()))
}

/// Answers requests of a stream, in order, for one turn.
pub fn solve_batch(worker: &mut Worker<'_>, requests: &Requests, shared: Option<&LeasedGrid>) -> Turn {
    let (began, mut tally, mut halt) = (Instant::now(), Tally::default(), None);
    let (mut replies, mut small, mut reply_bytes) = (Vec::new(), Vec::new(), 0);
    for request in requests.iter() {
        let outcome = match worker.answer(&request, shared, &mut tally) {
            Ok(response) => Outcome::Response(response),
            Err(Halt::Failed(error)) if error.is_about_one_request() => {
                worker.state.metrics.count_error(&error);
                Outcome::Error(SolveError { code: error.code().into(), message: error.to_string() })
            }
            Err(other) => {
                halt = Some(other);
                break;
            }
        };
        let is_large = matches!(&outcome, Outcome::Response(response) if response.path.len() + response.field.len() > LARGE_RESULT);
        let mut large = Vec::new();
        append_result(if is_large { &mut large } else { &mut small }, outcome);
        if is_large || small.len() + LARGE_RESULT > REPLY_BYTES {
            reply_bytes += small.len() + large.len();
            worker.add_replies(&mut replies, [std::mem::take(&mut small), large]);
        }
        // Reading the clock costs a thirtieth of a small problem, so a long job does so less often.
        let is_due = || (tally.total() < 64 || tally.total().is_multiple_of(8)) && began.elapsed() > TIME_SLICE;
        if reply_bytes > worker.state.budget.max_unsent() / 8 || is_due() {
            break;
        }
    }
    worker.add_replies(&mut replies, [small]);
    Turn { answers: Answers { replies, tally }, took: began.elapsed(), halt }
}

/// Lays out the shared grid of a stream's first message.
pub fn share(worker: &mut Worker<'_>, message: &Bytes) -> Result<LeasedGrid, Halt> {
    worker.attempt(|worker| {
        worker.limits.begin_request(message.len(), message.len(), worker.solver.bytes())?;
        let mut grid = proto::Grid::default();
        for part in shared_grid_parts(message) {
            grid.merge(part).map_err(Error::undecodable)?;
        }
        let grid = worker.unpack("shared_grid", grid)?;
        let bytes = SharedGrid::bytes_for(&grid);
        let lease = worker.limits.lease_shared_grid(bytes)?;
        let grid = SharedGrid::within(&grid, &mut worker.limits).map_err(|stopped| worker.limits.reason(stopped))?;
        Ok(LeasedGrid { grid, bytes, _lease: lease })
    })
}

fn append_result(reply: &mut Vec<u8>, outcome: Outcome) {
    let result = SolveResult { outcome: Some(outcome) };
    let length = result.encoded_len();
    reply.reserve(1 + prost::length_delimiter_len(length) + length);
    reply.push(RESULTS_KEY);
    result.encode_length_delimited(reply).expect("a vector grows");
}

impl Worker<'_> {
    fn answer(
        &mut self,
        request: &Request,
        shared: Option<&LeasedGrid>,
        tally: &mut Tally,
    ) -> Result<SolveResponse, Halt> {
        let answer = self.attempt(|worker| worker.decode_and_solve(request, shared));
        match &answer {
            Ok(response) if response.no_route => tally.no_route += 1,
            Ok(_) => tally.route += 1,
            Err(Halt::Failed(error)) if error.is_about_one_request() => tally.error += 1,
            Err(_) => {}
        }
        answer
    }

    fn decode_and_solve(&mut self, request: &Request, shared: Option<&LeasedGrid>) -> Result<SolveResponse, Halt> {
        let input = request.message_bytes + shared.map_or(0, |shared| shared.bytes);
        self.limits.begin_request(request.bytes.len(), input, self.solver.bytes())?;
        if request.bytes.len() > FEW_GOALS_BYTES {
            self.limits.hold_goals(convert::bytes_for_goals(&request.bytes).map_err(Error::Invalid)?)?;
        }
        let request = SolveRequest::decode(request.bytes.clone()).map_err(Error::undecodable)?;
        #[cfg(test)]
        super::faults::inject(&request, &self.limits)?;
        let question = convert::question(&request).map_err(Error::Invalid)?;
        let own = request.grid.map(|grid| self.unpack("grid", grid)).transpose()?;
        let map = own.as_ref().map(Map::Plain).or(shared.map(|shared| Map::Shared(&shared.grid))).ok_or_else(|| {
            Error::Invalid("grid: found none, expected one (only a stream with a shared_grid may leave it out)".into())
        })?;
        let (needed, limit) = (map.size().0 * map.size().1 * size_of::<i32>(), self.state.config.max_message_size);
        if request.include_field && needed > limit {
            return Err(Error::FieldTooLarge { needed, limit }.into());
        }
        let solution = self.solver.solve_within(map, question.query, question.goals.as_deref(), &mut self.limits);
        let solution = solution.map_err(|stopped| self.limits.reason(stopped))?.map_err(Error::Query)?;
        Ok(convert::response(solution, &question))
    }

    /// Runs `work`, with a panic as its failure. If memory is short, tries once more without the buffers that earlier
    /// problems left, so that what it then asks for is its own need.
    fn attempt<T>(&mut self, work: impl Fn(&mut Self) -> Result<T, Halt>) -> Result<T, Halt> {
        let had_buffers = self.solver.bytes() > 0;
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or(Err(Error::Bug.into()));
        let is_short = matches!(outcome, Err(Halt::Short { .. } | Halt::Failed(Error::NeverFits { .. })));
        if !matches!(outcome, Ok(_) | Err(Halt::Failed(Error::Invalid(_) | Error::Query(_)))) {
            self.solver = Solver::new().on(self.state.config.cpu);
        }
        if is_short && had_buffers { self.attempt(work) } else { outcome }
    }

    // Inlined, as are the conversions, because copying a grid from result to result costs as much as checking it.
    #[inline(always)]
    fn unpack(&mut self, field: &str, grid: proto::Grid) -> Result<Grid, Halt> {
        let most = convert::bytes_to_unpack(&grid);
        self.limits.hold_decoded(most)?;
        let grid = convert::grid(field, grid, self.state.config.max_cells, &mut || self.limits.check().is_ok());
        let grid = grid.map_err(Error::Invalid)?;
        self.limits.hold_decoded(grid.bytes().min(most))?;
        Ok(grid)
    }

    fn add_replies(&mut self, replies: &mut Vec<Reply>, encoded: impl IntoIterator<Item = Vec<u8>>) {
        replies.extend(encoded.into_iter().filter(|bytes| !bytes.is_empty()).map(|bytes| self.reply(bytes)));
    }

    fn reply(&mut self, bytes: Vec<u8>) -> Reply {
        Reply { _lease: self.limits.lease.split_results(bytes.capacity()), bytes }
    }
}
