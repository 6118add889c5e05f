//! One `SolveBatch` stream, which is opened again where it broke.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{interval_at, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tonic::transport::Channel;
use tonic::{Code, Streaming};

use super::error::Error;
use super::job::{Job, Pending};
use super::replicas::{Replica, Replicas};
use crate::grid::LiveGrid;
use crate::proto::{SolveBatchRequest, SolveBatchResponse};

/// A proxy reports a lost replica with the same codes as a real fault has, so those get only this many tries.
const DOUBTFUL_TRIES: u32 = 5;
/// If the server works this long on requests that nobody waits for, the stream is broken to stop it.
const ABANDONED_WORK: Duration = Duration::from_millis(100);
/// How long a stream may take to end in good order, so that the server does not count it as cancelled.
pub const GOODBYE: Duration = Duration::from_secs(1);

struct Stream {
    replicas: Arc<Replicas>,
    jobs: UnboundedReceiver<Job>,
    pending: Pending,
    /// Absent while the stream is broken.
    call: Option<Call>,
    /// Absent unless the stream has broken since the last result.
    outage: Option<Outage>,
}

struct Call {
    replica: Replica,
    channel: Channel,
    messages: UnboundedSender<SolveBatchRequest>,
    replies: Streaming<SolveBatchResponse>,
}

struct Outage {
    began: Instant,
    tries: u32,
    doubtful_tries: u32,
}

/// Answers `jobs` until there are no more, or the session is `closed`.
pub async fn run(
    replicas: Arc<Replicas>,
    shared_grid: Option<LiveGrid>,
    jobs: UnboundedReceiver<Job>,
    closed: CancellationToken,
) {
    let mut stream = Stream { replicas, jobs, pending: Pending::new(shared_grid), call: None, outage: None };
    closed.run_until_cancelled(stream.answer()).await;
    if let Some(Call { replica, channel, messages, mut replies }) = stream.call.filter(|_| stream.pending.is_empty()) {
        drop(messages);
        if matches!(timeout(GOODBYE, replies.message()).await, Ok(Ok(None))) {
            stream.replicas.put_back(replica, channel);
        }
    }
}

impl Stream {
    async fn answer(&mut self) {
        loop {
            self.pending.drop_abandoned();
            while self.pending.is_empty() {
                let Some(job) = self.jobs.recv().await else { return };
                self.pending.push(job);
                self.outage = None;
            }
            let tried = Instant::now();
            let Err(error) = self.exchange().await else { return };
            // The wait for a server that never answered is part of the outage.
            let broke = if self.call.take().is_some() { Instant::now() } else { tried };
            match error.filter(|_| !self.pending.is_empty()).map(|error| (self.pause_after(&error, broke), error)) {
                Some((Some(pause), _)) => sleep(pause).await,
                // Results come in order, so a refusal fails only the oldest job. An outage fails all jobs.
                Some((None, error)) if error.may_pass() => {
                    std::iter::from_fn(|| self.jobs.try_recv().ok()).for_each(|job| self.pending.push(job));
                    while !self.pending.is_empty() {
                        self.pending.end_first(Some(error.clone()));
                    }
                }
                Some((None, error)) => self.pending.end_first(Some(error)),
                None => {}
            }
        }
    }

    /// Opens a call and serves it until the jobs end. `Err(None)` means that it broke the call to stop abandoned work.
    async fn exchange(&mut self) -> Result<(), Option<Error>> {
        let opened = self.open().await?;
        let Call { replica, messages, replies, .. } = self.call.insert(opened);
        let (mut looks, mut was_abandoned) =
            (interval_at(tokio::time::Instant::now() + ABANDONED_WORK, ABANDONED_WORK), false);
        looks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                job = self.jobs.recv() => {
                    let Some(job) = job else { return Ok(()) };
                    // If the call has ended, the replies say why.
                    job.messages().into_iter().for_each(|message| drop(messages.send(message)));
                    self.pending.push(job);
                }
                reply = replies.message() => {
                    let reply = reply.map_err(|status| Error::of_status(&status));
                    let reply = reply.and_then(|reply| reply.ok_or_else(|| Error::new(Code::Internal, "the stream ended early")));
                    let results = reply.inspect_err(|error| self.replicas.note_failure(*replica, error))?.results;
                    self.outage.take_if(|_| !results.is_empty());
                    results.into_iter().try_for_each(|result| self.pending.accept(result))?;
                }
                _ = looks.tick(), if !self.pending.is_empty() => {
                    let is_abandoned = self.pending.is_first_abandoned();
                    if std::mem::replace(&mut was_abandoned, is_abandoned) && is_abandoned {
                        return Err(None);
                    }
                }
            }
        }
    }

    /// Sends what has no result yet. If a replica that has answered before fails now, the next is tried at once.
    async fn open(&self) -> Result<Call, Error> {
        let (mut replica, mut tried) = (self.replicas.pick().await?, Vec::new());
        loop {
            let (messages, receiver) = unbounded_channel();
            self.pending.messages().for_each(|message| drop(messages.send(message)));
            let error = match self.replicas.open(replica, receiver).await {
                Ok((channel, replies)) => return Ok(Call { replica, channel, messages, replies }),
                Err(error) => error,
            };
            tried.push(replica);
            let next = if error.may_pass() { self.replicas.pick().await.ok() } else { None };
            replica = next.filter(|next| !tried.contains(next)).ok_or(error)?;
        }
    }

    /// How long to wait before the next try, if one is worth making.
    fn pause_after(&mut self, error: &Error, broke: Instant) -> Option<Duration> {
        let outage = self.outage.get_or_insert(Outage { began: broke, tries: 0, doubtful_tries: 0 });
        outage.tries += 1;
        outage.doubtful_tries += u32::from(error.code() != Code::Unavailable);
        let left = self.replicas.retry_for().checked_sub(outage.began.elapsed()).filter(|left| !left.is_zero())?;
        let is_worth_it = error.may_pass() && outage.doubtful_tries <= DOUBTFUL_TRIES;
        is_worth_it.then(|| left.min(Duration::from_millis(12 << outage.tries.min(6))))
    }
}
