//! The servers behind a client's addresses, and the connections to them.
//!
//! Each stream has a connection to itself while it lasts, so no limit on a connection's streams can hold one up.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::net::{TcpStream, lookup_host};
use tonic::Code;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};

use super::error::{Error, Hint};
use crate::certificates::{explained, without_byte_order_mark};
use crate::proto::CONNECTION_WINDOW;
use crate::text::shown;

const RETRY_FOR: Duration = Duration::from_secs(30);
/// A server that was never reached is more likely a wrong address than a restart.
const FIRST_CONTACT: Duration = Duration::from_secs(2);
/// How long a name's addresses are kept, and how long a replica that has failed is tried last.
const MEMORY: Duration = Duration::from_secs(5);
const MAX_IDLE_CONNECTIONS: usize = 32;

/// How to be let in by a server, and how long to wait for one. It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// One from the server's `--token-file`.
    pub token: Option<String>,
    /// Sends the token without TLS to an address that is not loopback, which is otherwise refused.
    pub insecure_token: bool,
    /// The authority to trust instead of the system's, as PEM. It turns TLS on.
    pub tls_ca: Option<Vec<u8>>,
    /// The client's certificate and its private key, as PEM. They turn TLS on.
    pub tls_identity: Option<(Vec<u8>, Vec<u8>)>,
    /// How long to keep trying while the server is away, busy or frozen. By default that is 30 s, or 2 s if it has
    /// never been reached.
    pub retry_for: Option<Duration>,
}

pub struct Replicas {
    /// One for each address that was given.
    endpoints: Vec<Endpoint>,
    pub authorization: Option<AsciiMetadataValue>,
    retry_for: Option<Duration>,
    pub was_reached: AtomicBool,
    turn: AtomicUsize,
    /// With the time of the lookup.
    found: Mutex<Option<(Instant, Vec<Replica>)>>,
    failures: Mutex<HashMap<Replica, Instant>>,
    idle: Mutex<Vec<(Replica, Channel)>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Replica {
    endpoint: usize,
    socket: SocketAddr,
}

impl Replicas {
    pub fn new(addresses: &[&str], options: Options) -> Result<Self, Error> {
        // gRPC's own way to write a list is `ipv4:a,b`.
        let bare = |address| {
            ["dns:///", "ipv4:", "ipv6:"].iter().fold(address, |rest: &str, way| rest.trim_start_matches(way))
        };
        let addresses = addresses.iter().flat_map(|list| bare(list).split(','));
        let endpoints: Vec<_> =
            addresses.map(|address| endpoint(address.trim(), &options)).collect::<Result<_, _>>()?;
        if endpoints.is_empty() {
            return Err(invalid("found no address, expected at least one"));
        }
        let authorization = options.token.map(|token| format!("Bearer {}", token.trim())).map(|value| {
            let value = value.is_ascii().then(|| value.parse::<AsciiMetadataValue>().ok()).flatten();
            value.ok_or_else(|| invalid("token: found a character that no header can carry, or more than one line"))
        });
        let (was_reached, turn, found, failures, idle) = Default::default();
        let (authorization, retry_for) = (authorization.transpose()?, options.retry_for);
        Ok(Self { endpoints, authorization, retry_for, was_reached, turn, found, failures, idle })
    }

    pub fn patience(&self) -> Duration {
        self.retry_for.unwrap_or(if self.was_reached.load(Relaxed) { RETRY_FOR } else { FIRST_CONTACT })
    }

    /// How long a server may take to show that it is alive.
    pub fn max_silence(&self) -> Duration {
        max_silence(self.retry_for)
    }

    /// All replicas, in the order in which to try them. Each call begins with the next.
    pub async fn in_turn(&self) -> Result<Vec<Replica>, Error> {
        let known = self.found.lock().clone().filter(|(when, _)| when.elapsed() < MEMORY);
        let mut replicas = if let Some((_, replicas)) = known { replicas } else { self.look_up().await? };
        let turn = self.turn.fetch_add(1, Relaxed) % replicas.len();
        replicas.rotate_left(turn);
        let mut failures = self.failures.lock();
        failures.retain(|_, when| when.elapsed() < MEMORY);
        replicas.sort_by_key(|replica| failures.get(replica).copied());
        Ok(replicas)
    }

    pub async fn connect(&self, replica: Replica) -> Result<Channel, Error> {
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

    pub fn put_back(&self, replica: Replica, channel: Channel) {
        let mut idle = self.idle.lock();
        idle.push((replica, channel));
        let surplus = idle.len().saturating_sub(MAX_IDLE_CONNECTIONS);
        idle.drain(..surplus);
    }

    pub fn close_idle(&self) {
        self.idle.lock().clear();
    }

    pub fn note_failure(&self, replica: Replica) {
        self.failures.lock().insert(replica, Instant::now());
        self.idle.lock().retain(|(to, _)| *to != replica);
    }

    pub fn unreachable(&self, replica: Replica, error: &(dyn std::error::Error + 'static)) -> Error {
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

fn endpoint(address: &str, options: &Options) -> Result<Endpoint, Error> {
    let has_tls_option = options.tls_ca.is_some() || options.tls_identity.is_some();
    let (scheme, rest) = address.split_once("://").unwrap_or((if has_tls_option { "https" } else { "http" }, address));
    let endpoint = Endpoint::from_shared(format!("{scheme}://{rest}")).ok().filter(|endpoint| {
        let has_good_port =
            endpoint.uri().port_u16().is_some() || !rest.rsplit(']').next().is_some_and(|end| end.contains(':'));
        matches!(scheme, "http" | "https") && !host(endpoint).is_empty() && has_good_port
    });
    let unexpected =
        || invalid(format!("found the address '{}', expected host:port, with or without https://", shown(address)));
    let silence = max_silence(options.retry_for);
    let endpoint = endpoint
        .ok_or_else(unexpected)?
        .initial_connection_window_size(CONNECTION_WINDOW)
        .http2_keep_alive_interval(silence / 3)
        .keep_alive_timeout(silence / 3 * 2);
    if is_tls(&endpoint) {
        let pem = |bytes| without_byte_order_mark(bytes);
        let mut tls = match &options.tls_ca {
            Some(authority) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem(authority))),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        if let Some((certificate, key)) = &options.tls_identity {
            tls = tls.identity(Identity::from_pem(pem(certificate), pem(key)));
        }
        let unusable = |error: tonic::transport::Error| {
            let cause = explained(std::error::Error::source(&error).unwrap_or(&error));
            invalid(cause).hinting(if options.tls_identity.is_some() { Hint::Identity } else { Hint::Authority })
        };
        return endpoint.clone().tls_config(tls.domain_name(host(&endpoint))).map_err(unusable);
    }
    let is_loopback = host(&endpoint).eq_ignore_ascii_case("localhost")
        || host(&endpoint).parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback());
    if has_tls_option {
        Err(invalid("certificates need an https:// address"))
    } else if options.token.is_some() && !options.insecure_token && !is_loopback {
        Err(invalid("the token would cross the network in the clear").hinting(Hint::InsecureToken))
    } else {
        Ok(endpoint)
    }
}

fn max_silence(retry_for: Option<Duration>) -> Duration {
    (retry_for.unwrap_or(RETRY_FOR) / 2).clamp(Duration::from_secs(1), RETRY_FOR / 2)
}

fn host(endpoint: &Endpoint) -> &str {
    endpoint.uri().host().unwrap_or_default().trim_matches(['[', ']'])
}

fn is_tls(endpoint: &Endpoint) -> bool {
    endpoint.uri().scheme_str() == Some("https")
}

fn unreachable(endpoint: &Endpoint, error: &(dyn std::error::Error + 'static)) -> Error {
    Error::of_connection(error, endpoint.uri().authority().map_or("", |name| name.as_str()), is_tls(endpoint))
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidArgument, message)
}
