//! Solves through a server, on a few long-lived streams, each of which resumes by itself.

use std::error::Error;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail, ensure};
use parking_lot::{Condvar, Mutex};
use prost::Message;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};
use tonic::{Code, Status, Streaming};

use super::engine::Problem;
use crate::proto::safe_walk_service_client::SafeWalkServiceClient;
use crate::proto::solve_result::Outcome;
use crate::proto::{self, SolveBatchRequest, SolveBatchResponse, SolveRequest};
use crate::server::{CONNECTION_WINDOW, Tokens, duration};
use crate::text::shown;
use crate::{Grid, Position, Solution};

/// Enough to keep a server busy across a slow link, and few enough that it can hold a shared grid for each.
pub const STREAMS: usize = 4;
const MESSAGE_BYTES: usize = 64 << 10;
/// A server that was never reached is more likely a wrong address than a restart.
const FIRST_CONTACT: Duration = Duration::from_secs(1);
/// A proxy reports a lost replica with the same codes as a real fault has, so those get only this many tries.
const DOUBTFUL_TRIES: u32 = 5;

#[derive(clap::Args)]
#[command(next_help_heading = "Solving through a server")]
pub struct RemoteOptions {
    /// Solve on this server, such as http://127.0.0.1:50051
    #[arg(long, value_name = "URL")]
    #[allow(clippy::doc_markdown)]
    server: Option<String>,

    /// Trust this authority (PEM) instead of the system's
    #[arg(long, value_name = "FILE", requires = "server")]
    tls_ca: Option<PathBuf>,

    /// Present this client certificate (PEM)
    #[arg(long, value_name = "FILE", requires_all = ["server", "tls_key"])]
    tls_cert: Option<PathBuf>,

    /// The client certificate's private key (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// Send the first token in this file
    #[arg(long, value_name = "FILE", requires = "server")]
    token_file: Option<PathBuf>,

    /// How long to keep trying once a stream has broken
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = duration)]
    retry_for: Duration,
}

pub struct Remote {
    runtime: Runtime,
    channel: Channel,
    url: String,
    authorization: Option<AsciiMetadataValue>,
    shared_grid: Option<proto::Grid>,
    retry_for: Duration,
    was_reached: AtomicBool,
    /// The streams that no worker is using. Each is opened when it is first needed.
    idle: Mutex<Vec<Option<Stream>>>,
    returned: Condvar,
}

struct Stream {
    messages: mpsc::UnboundedSender<SolveBatchRequest>,
    replies: Streaming<SolveBatchResponse>,
}

impl Remote {
    pub fn new(options: &RemoteOptions, shared: Option<&Grid>) -> anyhow::Result<Option<Self>> {
        let Some(server) = &options.server else { return Ok(None) };
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let url = shown(server);
        let endpoint = endpoint(server, options).with_context(|| format!("--server {url}"))?;
        let tokens = options.token_file.as_deref().map(Tokens::read).transpose()?;
        Ok(Some(Self {
            channel: runtime.block_on(async { endpoint.connect_lazy() }),
            runtime,
            url,
            authorization: tokens.map(|tokens| format!("Bearer {}", tokens.first()).parse()).transpose()?,
            shared_grid: shared.map(to_wire),
            retry_for: options.retry_for,
            was_reached: AtomicBool::new(false),
            idle: Mutex::new((0..STREAMS).map(|_| None).collect()),
            returned: Condvar::new(),
        }))
    }

    pub fn solve(&self, problems: &[&Problem], solutions: &mut Vec<Solution>) -> anyhow::Result<()> {
        let mut idle = self.idle.lock();
        self.returned.wait_while(&mut idle, |idle| idle.is_empty());
        let mut stream = idle.pop().flatten();
        drop(idle);
        let solved = self.runtime.block_on(self.solve_resuming(&mut stream, problems, solutions));
        self.idle.lock().push(stream.filter(|_| solved.is_ok()));
        self.returned.notify_one();
        solved.with_context(|| self.url.clone())
    }

    /// Ends the streams in good order, so that the server does not count them as cancelled.
    pub fn close(&self) {
        for Stream { messages, mut replies } in self.idle.lock().iter_mut().filter_map(Option::take) {
            drop(messages);
            drop(self.runtime.block_on(async { tokio::time::timeout(FIRST_CONTACT, replies.message()).await }));
        }
    }

    async fn solve_resuming(
        &self,
        stream: &mut Option<Stream>,
        problems: &[&Problem],
        solutions: &mut Vec<Solution>,
    ) -> anyhow::Result<()> {
        let (mut failures, mut doubts, mut first_failure) = (0, 0, Instant::now());
        while solutions.len() < problems.len() {
            let before = solutions.len();
            let Err(status) = self.exchange(stream, problems, solutions).await? else { break };
            *stream = None;
            if failures == 0 || solutions.len() > before {
                (failures, doubts, first_failure) = (0, 0, Instant::now());
            }
            // A status that the server did not send has the connection's error as its source.
            let is_disconnected = status.source().is_some();
            let patience = match status.code() {
                _ if is_disconnected && !self.was_reached.load(Relaxed) => self.retry_for.min(FIRST_CONTACT),
                Code::Unavailable => self.retry_for,
                Code::Cancelled | Code::Internal | Code::Unknown if doubts < DOUBTFUL_TRIES => {
                    doubts += 1;
                    self.retry_for
                }
                _ => Duration::ZERO,
            };
            if first_failure.elapsed() >= patience {
                return Err(describe(&status));
            }
            failures += 1;
            tokio::time::sleep(Duration::from_millis(25 << failures.min(5))).await;
        }
        Ok(())
    }

    /// Sends the problems that have no solution yet. The inner error is the stream's; the outer is final.
    async fn exchange(
        &self,
        stream: &mut Option<Stream>,
        problems: &[&Problem],
        solutions: &mut Vec<Solution>,
    ) -> anyhow::Result<Result<(), Status>> {
        let stream = match stream {
            Some(stream) => stream,
            None => match self.open().await {
                Ok(opened) => stream.insert(opened),
                Err(status) => return Ok(Err(status)),
            },
        };
        // If the stream has ended, the replies say why.
        for message in pack(&problems[solutions.len()..]) {
            drop(stream.messages.send(message));
        }
        while solutions.len() < problems.len() {
            let reply = match stream.replies.message().await {
                Ok(Some(reply)) => reply,
                Ok(None) => return Ok(Err(Status::internal("the stream ended early"))),
                Err(status) => return Ok(Err(status)),
            };
            ensure!(solutions.len() + reply.results.len() <= problems.len(), "there are more results than requests");
            for result in reply.results {
                solutions.push(from_wire(result.outcome, problems[solutions.len()])?);
            }
        }
        Ok(Ok(()))
    }

    async fn open(&self) -> Result<Stream, Status> {
        let (messages, receiver) = mpsc::unbounded_channel();
        // Some proxies send no headers until they have a message, so there is always a first one.
        drop(messages.send(SolveBatchRequest { requests: Vec::new(), shared_grid: self.shared_grid.clone() }));
        let mut request = tonic::Request::new(UnboundedReceiverStream::new(receiver));
        if let Some(authorization) = &self.authorization {
            request.metadata_mut().insert("authorization", authorization.clone());
        }
        let mut client = SafeWalkServiceClient::new(self.channel.clone()).max_decoding_message_size(usize::MAX);
        let replies = client.solve_batch(request).await?.into_inner();
        self.was_reached.store(true, Relaxed);
        Ok(Stream { messages, replies })
    }
}

fn endpoint(server: &str, options: &RemoteOptions) -> anyhow::Result<Endpoint> {
    let has_tls_flag = options.tls_ca.is_some() || options.tls_cert.is_some();
    let (scheme, address) = server.split_once("://").unwrap_or((if has_tls_flag { "https" } else { "http" }, server));
    let endpoint = Endpoint::from_shared(format!("{scheme}://{address}"))?
        .initial_connection_window_size(CONNECTION_WINDOW)
        .connect_timeout(Duration::from_secs(10))
        .http2_keep_alive_interval(Duration::from_secs(20));
    match scheme {
        "http" if has_tls_flag => bail!("the TLS flags need an https:// address"),
        "http" => return Ok(endpoint),
        "https" => {}
        _ => bail!("expected http:// or https://"),
    }
    let read =
        |flag: &str, path: &PathBuf| std::fs::read(path).with_context(|| format!("{flag} {}", shown(path.display())));
    let mut tls = match &options.tls_ca {
        Some(path) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read("--tls-ca", path)?)),
        None => ClientTlsConfig::new().with_native_roots(),
    };
    if let (Some(cert), Some(key)) = (&options.tls_cert, &options.tls_key) {
        tls = tls.identity(Identity::from_pem(read("--tls-cert", cert)?, read("--tls-key", key)?));
    }
    Ok(endpoint.tls_config(tls.timeout(Duration::from_secs(10)))?)
}

fn pack(problems: &[&Problem]) -> Vec<SolveBatchRequest> {
    let position = |at: Position| Some(proto::Position { row: at.row as i32, column: at.column as i32 });
    let (mut messages, mut bytes) = (Vec::<SolveBatchRequest>::new(), 0);
    for Problem { grid, walk } in problems {
        let (grid, start, goal) = (grid.as_ref().map(to_wire), position(walk.start), position(walk.goal));
        let request = SolveRequest { grid, health: None, start, goal, include_path: walk.include_path };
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

fn to_wire(grid: &Grid) -> proto::Grid {
    let (bits, walls) = grid.to_bits();
    let (row_count, column_count) = (grid.rows() as i32, grid.columns() as i32);
    proto::Grid {
        row_count,
        column_count,
        encoding: Some(proto::grid::Encoding::Bits(bits)),
        walls: walls.unwrap_or_default(),
    }
}

fn from_wire(outcome: Option<Outcome>, problem: &Problem) -> anyhow::Result<Solution> {
    match outcome.context("a result is empty")? {
        Outcome::Error(error) => Err(describe(&Status::new(error.code.into(), error.message))),
        Outcome::Response(response) if response.no_route => Ok(Solution::NO_ROUTE),
        Outcome::Response(response) => {
            let is_sound = response.min_health > 0 && response.path.bytes().all(|letter| b"UDLR".contains(&letter));
            ensure!(is_sound, "a result is malformed");
            Ok(Solution {
                damage: Some(response.min_health as u32 - 1),
                path: problem.walk.include_path.then_some(response.path),
            })
        }
    }
}

fn describe(status: &Status) -> anyhow::Error {
    let root = std::iter::successors(status.source(), |&error| error.source()).last();
    anyhow!("{:?}: {:.300}", status.code(), root.map_or_else(|| shown(status.message()), shown))
}
