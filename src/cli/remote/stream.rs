//! One `SolveBatch` stream, which is opened again where it broke.

use std::collections::VecDeque;
use std::error::Error;
use std::time::{Duration, Instant};

use prost::Message;
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::Channel;
use tonic::{Code, Status};

use super::failure::{describe, describe_first};
use crate::proto::safe_walk_service_client::SafeWalkServiceClient;
use crate::proto::{API_HEADER, Grid, SolveBatchRequest, SolveRequest, SolveResult};

const MESSAGE_BYTES: usize = 64 << 10;
/// A server that was never reached is more likely a wrong address than a restart.
const FIRST_CONTACT: Duration = Duration::from_secs(1);
/// A proxy reports a lost replica with the same codes as a real fault has, so those get only this many tries.
const DOUBTFUL_TRIES: u32 = 5;
const TOO_OLD: &str = "the server is too old, and may ignore part of a question: upgrade it";

/// Some requests, never none, and who waits for their results.
pub struct Job {
    requests: Vec<SolveRequest>,
    results: Vec<SolveResult>,
    done: oneshot::Sender<Ended>,
}

/// The results so far, and what kept the others from coming.
pub type Ended = (Vec<SolveResult>, anyhow::Result<()>);

pub struct Server {
    pub channel: Channel,
    pub is_tls: bool,
    pub authorization: Option<AsciiMetadataValue>,
    pub shared_grid: Option<Grid>,
    pub retry_for: Duration,
}

struct Stream {
    server: Server,
    jobs: mpsc::UnboundedReceiver<Job>,
    /// Sent and not wholly answered, in order.
    pending: VecDeque<Job>,
    was_reached: bool,
    /// Absent unless the stream has broken since the last result.
    outage: Option<Outage>,
}

struct Outage {
    began: Instant,
    tries: u32,
    doubtful_tries: u32,
}

/// Answers `jobs` until there are no more.
pub async fn run(server: Server, jobs: mpsc::UnboundedReceiver<Job>) {
    let mut stream = Stream { server, jobs, pending: VecDeque::new(), was_reached: false, outage: None };
    loop {
        if stream.pending.is_empty() {
            let Some(job) = stream.jobs.recv().await else { return };
            stream.pending.push_back(job);
        }
        match stream.exchange().await {
            Err(status) if !stream.pending.is_empty() => match stream.pause_after(&status) {
                Some(pause) => tokio::time::sleep(pause).await,
                // Results come in order, so the failure belongs to the oldest job.
                None if stream.was_reached => stream.end_oldest(Err(describe(&status))),
                None => stream.end_oldest(Err(describe_first(&status, stream.server.is_tls))),
            },
            _ => {}
        }
    }
}

impl Stream {
    /// Opens the stream, sends what has no result yet, and goes on until the stream or the jobs end.
    async fn exchange(&mut self) -> Result<(), Status> {
        let (messages, receiver) = mpsc::unbounded_channel();
        // If the stream has ended, the replies say why.
        let send = |message| drop(messages.send(message));
        send(SolveBatchRequest { requests: Vec::new(), shared_grid: self.server.shared_grid.clone() });
        self.pending.iter().flat_map(Job::messages).for_each(send);

        let mut request = tonic::Request::new(UnboundedReceiverStream::new(receiver));
        if let Some(authorization) = &self.server.authorization {
            request.metadata_mut().insert("authorization", authorization.clone());
        }
        let mut client = SafeWalkServiceClient::new(self.server.channel.clone()).max_decoding_message_size(usize::MAX);
        let (headers, mut replies, _) = client.solve_batch(request).await?.into_parts();
        self.was_reached = true;
        let api = |text: &str| text.parse::<u32>().ok();
        if headers.get(API_HEADER.0).and_then(|value| api(value.to_str().ok()?)) < api(API_HEADER.1) {
            return Err(Status::unimplemented(TOO_OLD));
        }
        loop {
            tokio::select! {
                job = self.jobs.recv() => {
                    let Some(job) = job else { break };
                    job.messages().into_iter().for_each(send);
                    self.pending.push_back(job);
                }
                reply = replies.message() => {
                    let reply = reply?.ok_or_else(|| Status::internal("the stream ended early"))?;
                    reply.results.into_iter().try_for_each(|result| self.accept(result))?;
                }
            }
        }
        // An end in good order, so that the server does not count the call as cancelled.
        drop(messages);
        drop(tokio::time::timeout(FIRST_CONTACT, replies.message()).await);
        Ok(())
    }

    fn accept(&mut self, result: SolveResult) -> Result<(), Status> {
        let job = self.pending.front_mut().ok_or_else(|| Status::internal("there are more results than requests"))?;
        job.results.push(result);
        self.outage = None;
        if job.results.len() == job.requests.len() {
            self.end_oldest(Ok(()));
        }
        Ok(())
    }

    fn end_oldest(&mut self, end: anyhow::Result<()>) {
        if let Some(Job { results, done, .. }) = self.pending.pop_front() {
            drop(done.send((results, end)));
        }
    }

    /// How long to wait before the next try, if one is worth making.
    fn pause_after(&mut self, status: &Status) -> Option<Duration> {
        let outage = self.outage.get_or_insert_with(|| Outage { began: Instant::now(), tries: 0, doubtful_tries: 0 });
        // A status that the server did not send has the connection's error as its source.
        let patience = match status.code() {
            _ if status.source().is_some() && !self.was_reached => self.server.retry_for.min(FIRST_CONTACT),
            Code::Unavailable => self.server.retry_for,
            Code::Cancelled | Code::Internal | Code::Unknown if outage.doubtful_tries < DOUBTFUL_TRIES => {
                outage.doubtful_tries += 1;
                self.server.retry_for
            }
            _ => Duration::ZERO,
        };
        outage.tries += 1;
        (outage.began.elapsed() < patience).then(|| Duration::from_millis(25 << outage.tries.min(5)))
    }
}

impl Job {
    pub fn new(requests: Vec<SolveRequest>) -> (Self, oneshot::Receiver<Ended>) {
        let (done, ended) = oneshot::channel();
        (Self { requests, results: Vec::new(), done }, ended)
    }

    /// The requests that have no result yet.
    fn messages(&self) -> Vec<SolveBatchRequest> {
        let (mut messages, mut bytes) = (Vec::<SolveBatchRequest>::new(), 0);
        for request in self.requests[self.results.len()..].iter().cloned() {
            let length = request.encoded_len();
            bytes += length;
            match messages.last_mut() {
                Some(message) if bytes <= MESSAGE_BYTES => message.requests.push(request),
                _ => {
                    bytes = length;
                    messages.push(SolveBatchRequest { requests: vec![request], shared_grid: None });
                }
            }
        }
        messages
    }
}
