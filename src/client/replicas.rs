//! The servers behind a client's addresses, and the connections to them.
//!
//! Calls go only to replicas that have answered. The others are probed beside them, so a silent one holds nobody up.
//! Each stream has a connection to itself while it lasts, so no limit on a connection's streams can hold one up.

use std::collections::HashMap;
use std::error::Error as _;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::net::{TcpStream, lookup_host};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Streaming};
use tower::ServiceExt;

use super::error::{Error, Hint};
use super::http_status::with_grpc_status;
use super::options::{MIN_SILENCE, Options, RETRY_FOR, host, invalid, is_tls, max_silence, unreachable};
use crate::proto::safe_walk_service_client::SafeWalkServiceClient;
use crate::proto::{API_HEADER, SolveBatchRequest, SolveBatchResponse};

/// A server that was never reached is more likely a wrong address than a restart.
const FIRST_CONTACT: Duration = Duration::from_secs(2);
/// How long a name's addresses are kept.
const BETWEEN_LOOKUPS: Duration = Duration::from_secs(5);
/// How long a replica that has failed is left alone, while another answers.
const BETWEEN_PROBES: Duration = Duration::from_secs(1);
const MAX_IDLE_CONNECTIONS: usize = 32;
const TOO_OLD: &str = "the server is too old, and may ignore part of a question: upgrade it";

pub struct Replicas {
    /// One for each address that was given.
    endpoints: Vec<Endpoint>,
    authorization: Option<AsciiMetadataValue>,
    retry_for: Option<Duration>,
    was_reached: AtomicBool,
    turn: AtomicUsize,
    /// The replicas that the last lookup found, and when that was.
    found: Mutex<Option<(Instant, Vec<Replica>)>>,
    states: watch::Sender<HashMap<Replica, State>>,
    idle: Mutex<Vec<(Replica, Channel)>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Replica {
    endpoint: usize,
    socket: SocketAddr,
}

enum State {
    Probed,
    Answering,
    Failed(Instant, Error),
}

impl Replicas {
    pub fn new(addresses: &[&str], options: &Options) -> Result<Self, Error> {
        let (endpoints, authorization) = (options.endpoints(addresses)?, options.authorization()?);
        let (was_reached, turn, found, states, idle) = Default::default();
        Ok(Self { endpoints, authorization, retry_for: options.retry_for, was_reached, turn, found, states, idle })
    }

    /// How long to keep trying.
    pub fn retry_for(&self) -> Duration {
        self.retry_for.unwrap_or(if self.was_reached.load(Relaxed) { RETRY_FOR } else { FIRST_CONTACT })
    }

    /// The replica whose turn it is, among those that have answered. A lone one needs no probe.
    pub async fn pick(self: &Arc<Self>) -> Result<Replica, Error> {
        let known = self.found.lock().clone().filter(|(when, _)| when.elapsed() < BETWEEN_LOOKUPS);
        let replicas = if let Some((_, replicas)) = known { replicas } else { self.look_up().await? };
        if let [only] = replicas[..] {
            return Ok(only);
        }
        self.start_probes(&replicas);
        let mut states = self.states.subscribe();
        let is_decided = |states: &HashMap<_, _>| {
            !answering(&replicas, states).is_empty() || states.values().all(|state| matches!(state, State::Failed(..)))
        };
        // Giving up here stops no probe, so a caller that retries finds the replicas that have answered since.
        drop(timeout(MIN_SILENCE, states.wait_for(is_decided)).await);
        let states = states.borrow();
        let answering = answering(&replicas, &states);
        if let Some(turn) = self.turn.fetch_add(1, Relaxed).checked_rem(answering.len()) {
            return Ok(answering[turn]);
        }
        let failure = |&replica: &Replica| match states.get(&replica) {
            Some(State::Failed(_, error)) => error.clone(),
            _ => self.silent(replica),
        };
        // Report a refusal before a failure to connect, since it tells the user more.
        Err(replicas
            .iter()
            .map(failure)
            .min_by_key(|error| error.hint() == Some(Hint::Address))
            .expect("there are some"))
    }

    /// Opens a stream that sends `messages`.
    pub async fn open(
        &self,
        replica: Replica,
        messages: UnboundedReceiver<SolveBatchRequest>,
    ) -> Result<(Channel, Streaming<SolveBatchResponse>), Error> {
        let limit = max_silence(self.retry_for).min(self.retry_for().max(MIN_SILENCE));
        let opened = timeout(limit, self.call(replica, messages)).await.unwrap_or_else(|_| Err(self.silent(replica)));
        opened.inspect_err(|error| self.note_failure(replica, error))
    }

    pub fn put_back(&self, replica: Replica, channel: Channel) {
        let mut idle = self.idle.lock();
        idle.push((replica, channel));
        let surplus = idle.len().saturating_sub(MAX_IDLE_CONNECTIONS);
        idle.drain(..surplus);
    }

    pub fn close_idle(&self) {
        self.idle.lock().clear();
    }

    /// Errors such as a bad token come from every replica, so they do not mark this one as failed.
    pub fn note_failure(&self, replica: Replica, error: &Error) {
        if error.may_pass() {
            self.set(replica, State::Failed(Instant::now(), error.clone()));
            self.idle.lock().retain(|(to, _)| *to != replica);
        }
    }

    fn start_probes(self: &Arc<Self>, replicas: &[Replica]) {
        self.states.send_modify(|states| {
            states.retain(|replica, _| replicas.contains(replica));
            let pause = if answering(replicas, states).is_empty() { Duration::ZERO } else { BETWEEN_PROBES };
            for &replica in replicas {
                let is_due = |state: &State| matches!(state, State::Failed(when, _) if when.elapsed() >= pause);
                if states.get(&replica).is_none_or(is_due) {
                    states.insert(replica, State::Probed);
                    tokio::spawn(Arc::clone(self).probe(replica));
                }
            }
        });
    }

    /// A probe is a stream with no messages.
    async fn probe(self: Arc<Self>, replica: Replica) {
        let (_, nothing) = unbounded_channel();
        match self.open(replica, nothing).await {
            Ok((channel, mut replies)) => {
                drop(timeout(MIN_SILENCE, replies.message()).await);
                self.put_back(replica, channel);
            }
            Err(error) if error.may_pass() => return,
            Err(_) => {}
        }
        self.set(replica, State::Answering);
    }

    fn set(&self, replica: Replica, state: State) {
        self.states.send_modify(|states| drop(states.insert(replica, state)));
    }

    async fn call(
        &self,
        replica: Replica,
        messages: UnboundedReceiver<SolveBatchRequest>,
    ) -> Result<(Channel, Streaming<SolveBatchResponse>), Error> {
        let (channel, mut request) =
            (self.connect(replica).await?, tonic::Request::new(UnboundedReceiverStream::new(messages)));
        if let Some(authorization) = &self.authorization {
            request.metadata_mut().insert("authorization", authorization.clone());
        }
        let client = SafeWalkServiceClient::new(channel.clone().map_response(with_grpc_status));
        let response = client.max_decoding_message_size(usize::MAX).solve_batch(request).await.map_err(|status| {
            self.was_reached.fetch_or(status.metadata().contains_key(API_HEADER.0), Relaxed);
            status.source().map_or_else(|| Error::of_status(&status), |source| self.unreachable(replica, source))
        });
        let (headers, replies, _) = response?.into_parts();
        self.was_reached.store(true, Relaxed);
        let api = |text: &str| text.parse::<u32>().ok();
        if headers.get(API_HEADER.0).and_then(|value| api(value.to_str().ok()?)) < api(API_HEADER.1) {
            return Err(Error::new(Code::Unimplemented, TOO_OLD));
        }
        Ok((channel, replies))
    }

    async fn connect(&self, replica: Replica) -> Result<Channel, Error> {
        let take =
            |idle: &mut Vec<(Replica, Channel)>| Some(idle.remove(idle.iter().rposition(|(to, _)| *to == replica)?));
        if let Some((_, channel)) = take(&mut self.idle.lock()) {
            return Ok(channel);
        }
        let connector = tower::service_fn(move |_| async move {
            let socket = TcpStream::connect(replica.socket).await?;
            socket.set_nodelay(true).map(|()| TokioIo::new(socket))
        });
        let connecting = self.endpoints[replica.endpoint].connect_with_connector(connector);
        connecting.await.map_err(|error| self.unreachable(replica, &error))
    }

    fn silent(&self, replica: Replica) -> Error {
        self.unreachable(replica, &io::Error::from(io::ErrorKind::TimedOut))
    }

    fn unreachable(&self, replica: Replica, error: &(dyn std::error::Error + 'static)) -> Error {
        unreachable(&self.endpoints[replica.endpoint], error)
    }

    /// Never empty.
    async fn look_up(&self) -> Result<Vec<Replica>, Error> {
        let (mut replicas, mut failure) = (Vec::new(), invalid("the name has no address"));
        for (index, endpoint) in self.endpoints.iter().enumerate() {
            let port = endpoint.uri().port_u16().unwrap_or(if is_tls(endpoint) { 443 } else { 80 });
            match lookup_host((host(endpoint), port)).await {
                Ok(sockets) => replicas.extend(sockets.map(|socket| Replica { endpoint: index, socket })),
                Err(error) => failure = unreachable(endpoint, &error),
            }
        }
        let mut found = self.found.lock();
        if !replicas.is_empty() {
            *found = Some((Instant::now(), replicas));
        }
        // If the name server is away, what it last said is the best guess.
        found.as_ref().map(|(_, replicas)| replicas.clone()).ok_or(failure)
    }
}

fn answering(replicas: &[Replica], states: &HashMap<Replica, State>) -> Vec<Replica> {
    replicas.iter().copied().filter(|replica| matches!(states.get(replica), Some(State::Answering))).collect()
}
