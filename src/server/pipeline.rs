//! Spreads a stream's requests over the workers, and passes their replies on in request order.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use super::budget::Retries;
use super::crew::{Crew, lane_for};
use super::failure::Failure;
use super::intake::Input;
use super::job::{self, Progress, Resident, TIME_SLICE};
use super::outbox::Replies;
use super::overseer::Halt;
use super::requests::{Allowance, Requests};

/// Handing over a job costs as much as several small problems, so jobs are as large as a time slice allows.
const MAX_JOB_REQUESTS: usize = 4096;
const MAX_JOB_BYTES: usize = 384 << 10;
/// With this much answered and unsent, only the request that is next in order is worked on.
const MAX_UNSENT_BYTES: usize = 4 << 20;
const MAX_UNSENT_PARTS: usize = 256;

/// A run of consecutive requests.
enum Part {
    Waiting(Requests),
    Running(oneshot::Receiver<Progress>),
    Answered(Replies),
}

pub struct Pipeline<'a> {
    crew: &'a Crew,
    shared: Option<Arc<Resident>>,
    /// In request order. Those that are not waiting are near the front.
    parts: VecDeque<Part>,
    running: usize,
    /// The requests that the next job gets, learnt from how long the last one took.
    pace: usize,
    retries: Retries,
    /// Set while memory is short.
    paused_until: Option<Instant>,
    end: Option<Result<(), Failure>>,
}

impl<'a> Pipeline<'a> {
    pub fn new(crew: &'a Crew) -> Self {
        let (parts, retries) = Default::default();
        Self { crew, shared: None, parts, running: 0, pace: 256, retries, paused_until: None, end: None }
    }

    /// Returns how the stream ends, once every reply before that end has been passed on.
    pub async fn run(
        mut self,
        mut inputs: mpsc::UnboundedReceiver<Input>,
        replies: mpsc::Sender<Replies>,
    ) -> Result<(), Failure> {
        let mut arrived = Vec::new();
        loop {
            self.start_jobs();
            if self.parts.is_empty()
                && let Some(end) = self.end
            {
                return end;
            }
            tokio::select! {
                biased;
                room = replies.reserve(), if matches!(self.parts.front(), Some(Part::Answered(_))) => {
                    if let Some(Part::Answered(next)) = self.parts.pop_front() {
                        room.map_err(|_| Failure::Cancelled)?.send(next);
                    }
                }
                (index, progress) = std::future::poll_fn(|context| poll_jobs(&mut self.parts, self.running, context)) => {
                    self.record(index, progress);
                }
                count = inputs.recv_many(&mut arrived, MAX_JOB_REQUESTS), if self.end.is_none() => {
                    if count == 0 {
                        return Err(Failure::Bug);
                    }
                    arrived.drain(..).for_each(|input| self.accept(input));
                }
                () = async { sleep_until(self.paused_until.unwrap_or_else(Instant::now)).await }, if self.paused_until.is_some() => {
                    self.paused_until = None;
                }
            }
        }
    }

    fn accept(&mut self, input: Input) {
        match input {
            // A few bytes can now be a lot of work.
            Input::Shared(shared) => (self.shared, self.pace) = (Some(shared), 4),
            Input::Requests(requests) => self.parts.extend((!requests.is_empty()).then_some(Part::Waiting(requests))),
            Input::End(end) => self.end = Some(end),
        }
    }

    fn start_jobs(&mut self) {
        // One job more than there are workers, so that none is idle while we hand over the next.
        while self.running <= self.crew.service.config.workers.get() && self.paused_until.is_none() {
            let Some(index) = self.parts.iter().position(|part| matches!(part, Part::Waiting(_))) else { return };
            if index > 0 && self.has_enough_unsent() {
                return;
            }
            let requests = self.take_requests(index);
            let bytes: usize = requests.iter().map(Requests::bytes).sum();
            let lane = lane_for(bytes + self.shared.as_deref().map_or(0, Resident::bytes));
            let shared = self.shared.clone();
            let job = self.crew.start(lane, move |overseer| job::solve_batch(overseer, requests, shared.as_deref()));
            self.parts.insert(index, Part::Running(job));
            self.running += 1;
        }
    }

    fn has_enough_unsent(&self) -> bool {
        let unsent = self.parts.iter().filter_map(|part| match part {
            Part::Answered(replies) => Some(replies.bytes.len().max(MAX_UNSENT_BYTES / MAX_UNSENT_PARTS)),
            _ => None,
        });
        unsent.sum::<usize>() >= MAX_UNSENT_BYTES.min(self.crew.service.budget.total() / 16)
    }

    /// Removes one job's worth of requests from `index` on, joining small messages and splitting large ones.
    fn take_requests(&mut self, index: usize) -> VecDeque<Requests> {
        let mut allowance = Allowance { requests: self.pace, bytes: MAX_JOB_BYTES };
        let mut taken = VecDeque::new();
        while !allowance.is_spent()
            && let Some(Part::Waiting(requests)) = self.parts.get_mut(index)
        {
            taken.push_back(requests.take(&mut allowance));
            if requests.is_empty() {
                self.parts.remove(index);
            }
        }
        taken
    }

    /// Replaces the job at `index` by what it answered and what it left.
    fn record(&mut self, mut index: usize, progress: Option<Progress>) {
        self.parts.remove(index);
        self.running -= 1;
        let Some(Progress { replies, answered, took, unanswered, halt }) = progress else {
            return self.end_before(index, Failure::Bug);
        };
        if answered > 0 {
            let in_half_a_slice = answered as f64 * TIME_SLICE.div_duration_f64(took) / 2.0;
            self.pace = (in_half_a_slice as usize).clamp(1, MAX_JOB_REQUESTS.min(8 * self.pace));
            self.retries = Retries::default();
            self.parts.insert(index, Part::Answered(replies));
            index += 1;
        }
        match halt {
            None => {}
            Some(Halt::Failed(failure)) => return self.end_before(index, failure),
            Some(Halt::Short(shortage)) => match self.retries.after(shortage) {
                Ok(retry_at) => self.paused_until = Some(retry_at),
                Err(failure) => return self.end_before(index, failure),
            },
        }
        for requests in unanswered.into_iter().rev() {
            self.parts.insert(index, Part::Waiting(requests));
        }
    }

    fn end_before(&mut self, index: usize, failure: Failure) {
        self.parts.truncate(index);
        self.running = self.parts.iter().filter(|part| matches!(part, Part::Running(_))).count();
        self.end = Some(Err(failure));
    }
}

/// Finds a job that has ended. One that panicked has no progress to show.
fn poll_jobs(parts: &mut VecDeque<Part>, running: usize, context: &mut Context<'_>) -> Poll<(usize, Option<Progress>)> {
    let jobs = parts.iter_mut().enumerate().filter_map(|(index, part)| match part {
        Part::Running(job) => Some((index, job)),
        _ => None,
    });
    for (index, job) in jobs.take(running) {
        if let Poll::Ready(progress) = Pin::new(job).poll(context) {
            return Poll::Ready((index, progress.ok()));
        }
    }
    Poll::Pending
}
