//! What a worker does for a call: decode, solve and encode.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use prost::Message;
use prost::encoding::encode_varint;

use super::call::Call;
use super::error::Error;
use super::limits::{Halt, JobLimits, LARGE_RESULT, REPLY_BYTES};
use super::memory::{Lease, QUICK_MESSAGE, Workspace};
use super::message::{extend_reply, finish_reply};
use super::metrics::Tally;
use super::requests::{Request, Requests, edits, shared_grid_parts};
use super::state::State;
use crate::grid::Grid;
use crate::pool::{JobHandle, Lane};
use crate::proto::{self, SolveError, SolveRequest, SolveResponse, convert, decode};
use crate::solver::{Map, SharedGrid, Solver};

/// A job hands back the rest of its requests after this long, so that other calls get their turn.
pub const TIME_SLICE: Duration = Duration::from_millis(2);
/// A request up to this size has so few goals that their memory is not counted.
const FEW_GOALS_BYTES: usize = 1 << 10;
const NO_GRID: &str = "grid: found none, expected one (only a stream with a shared_grid may leave it out)";
/// The protobuf keys of `SolveBatchResponse.results`, and of the two outcomes of a `SolveResult`.
const RESULTS_KEY: u8 = 1 << 3 | 2;
const RESPONSE_KEY: u8 = 1 << 3 | 2;
const ERROR_KEY: u8 = 2 << 3 | 2;

pub struct Worker<'a> {
    state: &'static State,
    solver: Solver,
    limits: JobLimits<'a>,
}

/// A stream's shared grid.
pub struct LeasedGrid {
    grid: SharedGrid,
    came_as_real: bool,
    bytes: usize,
    /// One for the grid, and one for each time that edits made it grow.
    leases: Vec<Lease>,
}

impl LeasedGrid {
    pub fn size(&self) -> (usize, usize) {
        self.grid.grid().size()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

/// What became of a job's requests.
pub struct Turn {
    pub answers: Answers,
    pub took: Duration,
    /// Whether it ran in a quick lane, and kept to its time.
    pub was_quick: bool,
    /// Why the next request was not answered, unless the job merely used up its turn.
    pub halt: Option<Halt>,
}

#[derive(Default)]
pub struct Answers {
    pub replies: Vec<Bytes>,
    pub tally: Tally,
}

/// Any request that is not large is first tried as if it were quick.
pub fn lane_for(request_bytes: usize, quick: Lane) -> Lane {
    if request_bytes <= QUICK_MESSAGE { quick } else { Lane::Long }
}

/// Queues `job`, with the workspace that it has waited for, if any. The caller then wakes the pool.
pub fn queue<T: Send + 'static>(
    call: &Call,
    lane: Lane,
    workspace: Option<Workspace>,
    job: impl FnOnce(&mut Worker<'_>) -> T + Send + 'static,
) -> JobHandle<T> {
    let (state, account, queued) = (call.state, Arc::clone(&call.account), Instant::now());
    state.pool.queue(lane, move |checkpoint| {
        state.metrics.count_queue_wait(queued.elapsed());
        let Workspace { solver, lease } = workspace.unwrap_or_else(|| account.workspace());
        let mut worker =
            Worker { state, solver: solver.on(state.config.cpu), limits: JobLimits::new(checkpoint, lease) };
        let outcome = job(&mut worker);
        Workspace { solver: worker.solver, lease: worker.limits.lease }.put_back();
        outcome
    })
}

/// Runs `job`, again and again until it has had the memory and the lane that it needs.
pub async fn run<T: Send + 'static>(
    call: &Call,
    mut lane: Lane,
    job: impl Fn(&mut Worker<'_>) -> Result<T, Halt> + Clone + Send + 'static,
) -> Result<T, Error> {
    let mut workspace = None;
    loop {
        let queued = queue(call, lane, workspace.take(), job.clone());
        // Waking a worker costs more than a small problem, so calls that arrived together share one wake-up.
        if call.state.open_calls() > 1 {
            tokio::task::yield_now().await;
        }
        call.state.pool.wake();
        match queued.await.map_err(|_| Error::Bug)? {
            Ok(done) => return Ok(done),
            Err(Halt::Failed(error)) => return Err(error),
            Err(Halt::NotQuick) => lane = Lane::Long,
            Err(Halt::OutOfMemory { needed }) => {
                workspace = Some(Arc::clone(&call.account).wait_for_workspace(needed).await?);
            }
        }
    }
}

/// [`run`] for a job about the first `message` of a call.
pub async fn run_first<T: Send + 'static>(
    call: &Call,
    message: Bytes,
    job: fn(&mut Worker<'_>, &Bytes) -> Result<T, Halt>,
) -> Result<T, Error> {
    run(call, lane_for(message.len(), Lane::First), move |worker| job(worker, &message)).await
}

/// Answers the one request of `Solve`.
pub fn solve(worker: &mut Worker<'_>, message: &Bytes) -> Result<Bytes, Halt> {
    let (mut tally, mut reply) = (Tally::default(), Vec::new());
    let answered = worker.answer(Request { message, bytes: message }, None, &mut tally, |response| {
        response.encode_raw(extend_reply(&mut reply, response.encoded_len()));
    });
    worker.state.metrics.count_problems(&tally);
    answered?;
    Ok(finish_reply(reply, &mut worker.limits.lease))
}

/// Answers requests of a stream, in order, for one turn.
pub fn solve_batch(worker: &mut Worker<'_>, requests: &Requests, shared: Option<&LeasedGrid>) -> Turn {
    let (began, mut tally, mut halt) = (Instant::now(), Tally::default(), None);
    let (mut replies, mut small, mut reply_bytes) = (Vec::new(), Vec::new(), 0);
    for request in requests.iter() {
        let mut large = Vec::new();
        let append = |response: &SolveResponse| append_result(&mut small, &mut large, RESPONSE_KEY, response);
        match worker.answer(request, shared, &mut tally, append) {
            Ok(()) => {}
            Err(Halt::Failed(error)) if error.is_about_one_request() => {
                worker.state.metrics.count_error(&error);
                let error = SolveError { code: error.code().into(), message: error.to_string() };
                append_result(&mut small, &mut large, ERROR_KEY, &error);
            }
            Err(other) => {
                halt = Some(other);
                break;
            }
        }
        if !large.is_empty() || small.len() + LARGE_RESULT > REPLY_BYTES {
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
    let was_quick = worker.limits.checkpoint.is_quick() && !matches!(halt, Some(Halt::NotQuick));
    Turn { answers: Answers { replies, tally }, took: began.elapsed(), was_quick, halt }
}

/// Lays out the shared grid of a stream's first message.
pub fn share(worker: &mut Worker<'_>, message: &Bytes) -> Result<LeasedGrid, Halt> {
    worker.attempt(|worker| {
        worker.limits.begin_request(message.len(), message.len(), worker.solver.bytes())?;
        let mut grid = proto::Grid::default();
        for part in shared_grid_parts(message) {
            decode::grid(&part, &part, &mut grid).map_err(Error::from)?;
        }
        let (came_as_real, grid) = (convert::is_real_damage(&grid), worker.unpack("shared_grid", grid)?);
        let bytes = SharedGrid::bytes_for(&grid);
        let lease = worker.limits.lease_shared_grid(bytes)?;
        let grid = SharedGrid::within(&grid, &mut worker.limits).map_err(|failure| worker.limits.reason(failure))?;
        Ok(LeasedGrid { grid, came_as_real, bytes, leases: vec![lease] })
    })
}

/// Applies the edits of `messages`, which have been checked. If a new layer finds no room, the stream ends.
///
/// A job that is stopped may start again, since an edit that is applied twice changes nothing more.
pub fn edit(Worker { limits, .. }: &mut Worker<'_>, shared: &mut LeasedGrid, messages: &[Bytes]) -> Result<(), Halt> {
    let size = shared.size();
    for message in messages {
        let edits = || edits(message, size).flatten();
        let layers = shared.grid.layers_to_add(edits());
        let more = layers.bytes(size);
        let lease = (more > 0).then(|| limits.lease_growth(shared.bytes, more)).transpose()?;
        shared.grid.prepare(layers, limits).map_err(|failure| limits.reason(failure))?;
        shared.leases.extend(lease);
        shared.bytes += more;
        edits().for_each(|edit| shared.grid.set(edit));
    }
    Ok(())
}

/// Encodes a `SolveResult` around its `outcome`, which prost would measure three times.
#[inline(always)]
fn append_result(small: &mut Vec<u8>, large: &mut Vec<u8>, key: u8, outcome: &impl Message) {
    let as_field = |length| 1 + prost::length_delimiter_len(length) + length;
    let length = outcome.encoded_len();
    let reply = extend_reply(if length > LARGE_RESULT { large } else { small }, as_field(as_field(length)));
    for (key, length) in [(RESULTS_KEY, as_field(length)), (key, length)] {
        reply.push(key);
        encode_varint(length as u64, reply);
    }
    outcome.encode_raw(reply);
}

impl Worker<'_> {
    /// Lends the response to `encode`, since returning it would cost a tenth of a small problem.
    fn answer(
        &mut self,
        request: Request<'_>,
        shared: Option<&LeasedGrid>,
        tally: &mut Tally,
        mut encode: impl FnMut(&SolveResponse),
    ) -> Result<(), Halt> {
        let mut encode = |response: &SolveResponse| {
            encode(response);
            *if response.no_route { &mut tally.no_route } else { &mut tally.route } += 1;
        };
        let answered = self.attempt(|worker| worker.decode_and_solve(request, shared, &mut encode));
        if matches!(&answered, Err(Halt::Failed(error)) if error.is_about_one_request()) {
            tally.error += 1;
        }
        answered
    }

    fn decode_and_solve(
        &mut self,
        Request { message, bytes }: Request<'_>,
        shared: Option<&LeasedGrid>,
        encode: &mut dyn FnMut(&SolveResponse),
    ) -> Result<(), Halt> {
        let input = message.len() + shared.map_or(0, |shared| shared.bytes);
        self.limits.begin_request(bytes.len(), input, self.solver.bytes())?;
        if bytes.len() > FEW_GOALS_BYTES {
            self.limits.hold_goals(convert::bytes_for_goals(bytes).map_err(Error::Invalid)?)?;
        }
        let mut request = SolveRequest::default();
        decode::request(message, bytes, &mut request).map_err(Error::from)?;
        #[cfg(test)]
        super::faults::inject(&request, &mut self.limits)?;
        let mut question = convert::question(&request).map_err(Error::Invalid)?;
        let came_as_real =
            request.grid.as_ref().map_or(shared.is_some_and(|it| it.came_as_real), convert::is_real_damage);
        let own;
        let map = match (request.grid, shared) {
            (Some(grid), _) => {
                own = self.unpack("grid", grid)?;
                Map::Plain(&own)
            }
            (None, Some(shared)) => Map::Shared(&shared.grid),
            (None, None) => return Err(Error::Invalid(NO_GRID.into()).into()),
        };
        let limit = self.state.config.max_message_size;
        let check =
            |what, needed| if needed > limit { Err(Error::ResultTooLarge { what, needed, limit }) } else { Ok(()) };
        let cells = map.grid().rows() * map.grid().columns();
        check(if question.include_flow { "flow" } else { "field" }, cells * convert::bytes_a_cell(&question))?;
        let solution = self.solver.answer(map, &mut question, &mut self.limits);
        let solution = solution.map_err(|stopped| self.limits.reason(stopped))?.map_err(Error::Query)?;
        if let Some(reach) = solution.reach() {
            check("reach", size_of_val(reach.values()) + reach.damages().map_or(0, size_of_val))?;
        }
        encode(&convert::response(solution, &question, map.grid(), came_as_real));
        Ok(())
    }

    /// Runs `work`, with a panic as its failure. If memory is short, tries once more without the buffers that earlier
    /// problems left, so that what it then asks for is its own need.
    fn attempt<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T, Halt>) -> Result<T, Halt> {
        let had_buffers = self.solver.bytes() > 0;
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or(Err(Error::Bug.into()));
        let lacks_memory = matches!(outcome, Err(Halt::OutOfMemory { .. } | Halt::Failed(Error::NeverFits { .. })));
        if !matches!(outcome, Ok(_) | Err(Halt::NotQuick | Halt::Failed(Error::Invalid(_) | Error::Query(_)))) {
            self.solver = Solver::new().on(self.state.config.cpu);
        }
        if lacks_memory && had_buffers { self.attempt(work) } else { outcome }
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

    fn add_replies(&mut self, replies: &mut Vec<Bytes>, encoded: impl IntoIterator<Item = Vec<u8>>) {
        let begun = encoded.into_iter().filter(|reply| !reply.is_empty());
        replies.extend(begun.map(|reply| finish_reply(reply, &mut self.limits.lease)));
    }
}
