//! A client's settings, and the endpoints that they make of its addresses.

use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use tonic::Code;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

use super::error::{Error, Hint};
use crate::certificates::{explained, without_byte_order_mark};
use crate::proto::CONNECTION_WINDOW;
use crate::text::shown;

pub const RETRY_FOR: Duration = Duration::from_secs(30);
/// A server always gets this long to show that it is alive.
pub const MIN_SILENCE: Duration = Duration::from_secs(1);

/// How to be let in by a server, and how long to wait for one. Its `Debug` hides the token and the key.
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

impl Options {
    /// One for each address, and at least one.
    pub(super) fn endpoints(&self, addresses: &[&str]) -> Result<Vec<Endpoint>, Error> {
        // gRPC's own way to write a list is `ipv4:a,b`.
        let bare = |address| {
            ["dns:///", "ipv4:", "ipv6:"].iter().fold(address, |rest: &str, way| rest.trim_start_matches(way))
        };
        let addresses = addresses.iter().flat_map(|list| bare(list).split(','));
        let endpoints: Vec<_> = addresses.map(|address| endpoint(address.trim(), self)).collect::<Result<_, _>>()?;
        if endpoints.is_empty() { Err(invalid("found no address, expected at least one")) } else { Ok(endpoints) }
    }

    pub(super) fn authorization(&self) -> Result<Option<AsciiMetadataValue>, Error> {
        let header = |token: &String| {
            let value = token.trim().is_ascii().then(|| format!("Bearer {}", token.trim()).parse().ok()).flatten();
            value.ok_or_else(|| invalid("token: found a character that no header can carry, or more than one line"))
        };
        self.token.as_ref().map(header).transpose()
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hidden = |is_given: bool| is_given.then_some(format_args!("<hidden>"));
        formatter
            .debug_struct("Options")
            .field("token", &hidden(self.token.is_some()))
            .field("insecure_token", &self.insecure_token)
            .field("tls_ca", &hidden(self.tls_ca.is_some()))
            .field("tls_identity", &hidden(self.tls_identity.is_some()))
            .field("retry_for", &self.retry_for)
            .finish()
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

/// How long a server may take to show that it is alive.
pub fn max_silence(retry_for: Option<Duration>) -> Duration {
    (retry_for.unwrap_or(RETRY_FOR) / 2).clamp(MIN_SILENCE, RETRY_FOR / 2)
}

pub fn host(endpoint: &Endpoint) -> &str {
    endpoint.uri().host().unwrap_or_default().trim_matches(['[', ']'])
}

pub fn is_tls(endpoint: &Endpoint) -> bool {
    endpoint.uri().scheme_str() == Some("https")
}

pub fn unreachable(endpoint: &Endpoint, error: &(dyn std::error::Error + 'static)) -> Error {
    Error::of_connection(error, endpoint.uri().authority().map_or("", |name| name.as_str()), is_tls(endpoint))
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidArgument, message)
}
