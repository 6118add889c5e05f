//! A stream's messages become jobs for the pool, and their results go out in request order.

use std::collections::VecDeque;
use std::future::{pending, poll_fn};
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, Stream, StreamExt, stream};
use tokio::sync::mpsc;

use super::call::Call;
use super::error::Error;
use super::job::{self, TIME_SLICE, Turn};
use super::limits::{Halt, MAX_QUICK_JOB};
use super::memory::Workspace;
use super::requests::{Requests, shared_grid_parts};
use super::shared::Shared;
use crate::pool::{JobHandle, Lane};

/// Handing over a job costs as much as several small problems, so jobs are as large as a time slice allows.
const MAX_JOB_REQUESTS: usize = 4096;
const MAX_JOB_BYTES: usize = 384 << 10;
/// The messages that are taken in at once, if they are ready, so that small ones share a job.
const MAX_MERGED: usize = 256;
/// A reply counts as at least this much, which bounds the number of small ones.
const MIN_REPLY_WEIGHT: usize = 16 << 10;

/// Answers `messages`. Returns how the stream ends, once every reply before that end has been passed on.
pub async fn run(
    call: Arc<Call>,
    mut messages: impl Stream<Item = Result<Bytes, Error>> + Unpin,
    replies: mpsc::Sender<Bytes>,
) -> Result<(), Error> {
    let Some(first) = messages.next().await.transpose()? else { return Ok(()) };
    let (pool, mut batch) = (&call.state.pool, Batch::open(call, first).await?);
    let mut messages = Some(messages.map(Some).chain(stream::iter([None])).ready_chunks(MAX_MERGED));
    loop {
        batch.advance();
        if batch.end.is_some() {
            // Drop the input now, since a half-read message would keep its lease.
            messages = None;
        }
        if batch.is_idle()
            && batch.unsent.is_empty()
            && let Some(end) = batch.end.take()
        {
            return end;
        }
        tokio::select! {
            biased;
            Ok(room) = replies.reserve(), if !batch.unsent.is_empty() => {
                room.send(batch.unsent.pop_front().expect("there is a reply"));
            }
            Some(arrived) = async { messages.as_mut()?.next().await } => batch.accept(arrived),
            () = poll_fn(|context| batch.poll_parts(context)) => {}
            // Wake the pool only after all jobs are queued, since a woken worker may take this thread's CPU.
            () = async { pool.wake(); pending().await } => {}
        }
    }
}

/// Consecutive requests. They are kept until all before them are answered, in case they must be solved again.
struct Part {
    requests: Requests,
    stage: Stage,
}

enum Stage {
    Waiting,
    Running(JobHandle<Turn>),
    /// Its job found no memory. The part waits for memory once it is the oldest.
    OutOfMemory(BoxFuture<'static, Result<Workspace, Error>>),
    Answered(job::Answers),
}

struct Batch {
    call: Arc<Call>,
    /// In request order. Requests that wait for an edit are not among them yet.
    parts: VecDeque<Part>,
    shared: Option<Shared>,
    unsent: VecDeque<Bytes>,
    /// The requests that the next job gets, learnt from how long the last one took.
    pace: usize,
    /// Whether the last job took too long to count as quick.
    is_slow: bool,
    /// Whether no job has ended since the stream last had nothing to do.
    was_idle: bool,
    end: Option<Result<(), Error>>,
}

impl Batch {
    async fn open(call: Arc<Call>, first: Bytes) -> Result<Self, Error> {
        let (requests, has_edits) = Requests::scan(first.clone(), true)?;
        #[cfg(test)]
        assert_ne!(requests.iter().count(), super::faults::KILLS_ITS_STREAM, "on purpose");
        let has_shared_grid = shared_grid_parts(&first).next().is_some();
        let shared = if has_shared_grid { Some(job::run_first(&call, first.clone(), job::share).await?) } else { None };
        let shared = shared.map(Shared::new);
        // On a shared grid, a few bytes can be a lot of work.
        let pace = if has_shared_grid { 4 } else { 256 };
        let mut batch = Self {
            call,
            parts: VecDeque::new(),
            shared,
            unsent: VecDeque::new(),
            pace,
            is_slow: false,
            was_idle: true,
            end: None,
        };
        batch.append(requests, has_edits.then_some(first))?;
        Ok(batch)
    }

    /// `None` is the end of the input.
    fn accept(&mut self, arrived: Vec<Option<Result<Bytes, Error>>>) {
        self.end = arrived.into_iter().find_map(|message| {
            let Some(message) = message else { return Some(Ok(())) };
            let append = |message: Bytes| {
                let (requests, has_edits) = Requests::scan(message.clone(), false)?;
                self.append(requests, has_edits.then_some(message))
            };
            message.and_then(append).err().map(Err)
        });
    }

    /// `edits` is the message of the `requests`, if it has any.
    fn append(&mut self, requests: Requests, edits: Option<Bytes>) -> Result<(), Error> {
        if self.is_idle() {
            (self.was_idle, self.is_slow) = (true, false);
        }
        if let Some(message) = edits {
            let no_grid =
                || Error::Invalid("edits: found some, expected them only on a stream with a shared_grid".into());
            self.shared.as_mut().ok_or_else(no_grid)?.add_edits(message)?;
        }
        match self.shared.as_mut().and_then(Shared::waiting_requests) {
            Some(waiting) => waiting.append(requests),
            None => self.add_part(requests),
        }
        Ok(())
    }

    fn add_part(&mut self, requests: Requests) {
        match self.parts.back_mut() {
            Some(last) if matches!(last.stage, Stage::Waiting) => last.requests.append(requests),
            _ if requests.is_empty() => {}
            _ => self.parts.push_back(Part { requests, stage: Stage::Waiting }),
        }
    }

    /// Whether all that has arrived is answered or applied.
    fn is_idle(&self) -> bool {
        self.parts.is_empty() && !self.shared.as_ref().is_some_and(Shared::has_edits)
    }

    /// Passes on the answers that are next in order, and starts jobs.
    fn advance(&mut self) {
        let is_answered = |part: &mut Part| matches!(part.stage, Stage::Answered(_));
        while let Some(Part { stage: Stage::Answered(answers), .. }) = self.parts.pop_front_if(is_answered) {
            self.call.state.metrics.count_problems(&answers.tally);
            self.call.count_problems(answers.tally.total());
            self.unsent.extend(answers.replies);
        }
        while let Some(index) = self.next_to_start() {
            let requests = self.parts[index].requests.split_to(self.pace, MAX_JOB_BYTES);
            let mut part = Part { requests, stage: Stage::Waiting };
            part.stage = self.start(&part, self.lane(index), None);
            if self.parts[index].requests.is_empty() {
                self.parts[index] = part;
            } else {
                self.parts.insert(index, part);
            }
        }
    }

    fn next_to_start(&self) -> Option<usize> {
        let weigh = |reply: &Bytes| reply.len().max(MIN_REPLY_WEIGHT);
        let (mut next, mut running, mut unsent) = (None, 0, self.unsent.iter().map(weigh).sum::<usize>());
        for (index, part) in self.parts.iter().enumerate() {
            match &part.stage {
                Stage::Waiting => next = next.or(Some(index)),
                Stage::Running(_) => running += 1,
                Stage::OutOfMemory(_) if next.is_none() => return None,
                Stage::OutOfMemory(_) => {}
                Stage::Answered(answers) => unsent += answers.replies.iter().map(weigh).sum::<usize>(),
            }
        }
        // One job more than there are workers, so that none is idle while we hand over the next.
        let has_room = running <= self.call.state.config.workers.get() && unsent < self.call.state.budget.max_unsent();
        next.filter(|&index| has_room || (index == 0 && self.unsent.is_empty()))
    }

    /// The first job of a stream that was idle is assumed to be quick, and goes ahead of busy streams.
    fn lane(&self, index: usize) -> Lane {
        let usual = if self.is_slow { Lane::Long } else { Lane::Quick };
        if index == 0 && self.was_idle { Lane::First } else { usual }
    }

    fn start(&self, part: &Part, lane: Lane, workspace: Option<Workspace>) -> Stage {
        let (requests, shared) = (part.requests.clone(), self.shared.as_ref().map(|shared| Arc::clone(&shared.grid)));
        Stage::Running(job::queue(&self.call, job::lane_for(requests.bytes(), lane), workspace, move |worker| {
            job::solve_batch(worker, &requests, shared.as_ref().map(|grid| grid.read()).as_deref())
        }))
    }

    /// Ready once some part has moved on.
    fn poll_parts(&mut self, context: &mut Context<'_>) -> Poll<()> {
        if let Some(shared) = self.shared.as_mut().filter(|_| self.parts.is_empty()) {
            let lane = if self.was_idle { Lane::First } else { Lane::Quick };
            return shared.poll_edits(&self.call, lane, context).map(|edited| match edited {
                Ok(requests) => self.add_part(requests),
                Err(error) => self.fail_at(0, error),
            });
        }
        for index in 0..self.parts.len() {
            match &mut self.parts[index].stage {
                Stage::Running(job) => match job.poll_unpin(context) {
                    Poll::Ready(Ok(turn)) => self.record(index, turn),
                    Poll::Ready(Err(_)) => self.fail_at(index, Error::Bug),
                    Poll::Pending => continue,
                },
                Stage::OutOfMemory(wait) if index == 0 => match wait.poll_unpin(context) {
                    Poll::Ready(Ok(granted)) => {
                        self.parts[0].stage = self.start(&self.parts[0], self.lane(0), Some(granted));
                    }
                    Poll::Ready(Err(error)) => self.fail_at(0, error),
                    Poll::Pending => {
                        // Later results could not be sent before this one, so their memory would never come back.
                        self.parts.iter_mut().skip(1).for_each(|later| later.stage = Stage::Waiting);
                        return Poll::Pending;
                    }
                },
                _ => continue,
            }
            return Poll::Ready(());
        }
        Poll::Pending
    }

    /// Splits the part at `index` into what its job answered and what it left.
    fn record(&mut self, mut index: usize, Turn { answers, took, was_quick, halt }: Turn) {
        let answered = answers.tally.total();
        // With the full limit here, every second job near that limit would be tried as quick and then restarted.
        (self.was_idle, self.is_slow) = (false, !was_quick && took > MAX_QUICK_JOB / 2);
        if answered > 0 {
            let in_half_a_slice = answered as f64 * TIME_SLICE.div_duration_f64(took) / 2.0;
            self.pace = (in_half_a_slice as usize).clamp(1, MAX_JOB_REQUESTS.min(8 * self.pace));
            let requests = self.parts[index].requests.split_to(answered, usize::MAX);
            self.parts.insert(index, Part { requests, stage: Stage::Answered(answers) });
            index += 1;
        }
        match halt {
            None if self.parts[index].requests.is_empty() => drop(self.parts.remove(index)),
            None => self.parts[index].stage = Stage::Waiting,
            Some(Halt::OutOfMemory { needed }) => {
                self.parts[index].stage =
                    Stage::OutOfMemory(Arc::clone(&self.call.account).wait_for_workspace(needed).boxed());
            }
            Some(Halt::NotQuick) => self.parts[index].stage = self.start(&self.parts[index], Lane::Long, None),
            Some(Halt::Failed(error)) => self.fail_at(index, error),
        }
    }

    fn fail_at(&mut self, index: usize, error: Error) {
        self.parts.truncate(index);
        self.shared.iter_mut().for_each(Shared::cancel_edits);
        self.end = Some(Err(error));
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // Drop the jobs before the grid, since they refer to it.
        self.parts.clear();
        if let Some(shared) = self.shared.take() {
            shared.free();
        }
    }
}
