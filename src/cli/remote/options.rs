//! Where the server is, and how to be let in.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

use crate::certificates::{cause_of, read_pem};
use crate::proto::CONNECTION_WINDOW;
use crate::server::duration;
use crate::text::shown;
use crate::tokens::Tokens;

#[derive(clap::Args)]
#[command(next_help_heading = "Solving through a server")]
pub struct RemoteOptions {
    /// Solve on this server, such as http://127.0.0.1:50051
    #[arg(long, value_name = "URL")]
    #[allow(clippy::doc_markdown)]
    pub server: Option<String>,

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

    /// Send the token without TLS, though the server is not on this machine
    #[arg(long, requires = "server")]
    insecure_token: bool,

    /// How long to keep trying once a stream has broken
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = duration)]
    pub retry_for: Duration,
}

impl RemoteOptions {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.tls_ca, &self.tls_cert, &self.tls_key, &self.token_file].into_iter().flatten()
    }
}

pub fn authorization(options: &RemoteOptions) -> anyhow::Result<Option<AsciiMetadataValue>> {
    let tokens = options.token_file.as_deref().map(Tokens::read_some).transpose()?;
    Ok(tokens.as_ref().and_then(Tokens::first).map(|token| format!("Bearer {token}").parse()).transpose()?)
}

pub fn endpoint(server: &str, options: &RemoteOptions) -> anyhow::Result<Endpoint> {
    let has_tls_flag = options.tls_ca.is_some() || options.tls_cert.is_some();
    let (scheme, address) = server.split_once("://").unwrap_or((if has_tls_flag { "https" } else { "http" }, server));
    let endpoint = Endpoint::from_shared(format!("{scheme}://{address}"))?
        .initial_connection_window_size(CONNECTION_WINDOW)
        .connect_timeout(Duration::from_secs(10))
        .http2_keep_alive_interval(Duration::from_secs(20));
    match scheme {
        "http" if has_tls_flag => bail!("the TLS flags need an https:// address"),
        "http"
            if options.token_file.is_some()
                && !options.insecure_token
                && !endpoint.uri().host().is_some_and(is_loopback) =>
        {
            bail!("the token would cross the network in the clear (use https://, or else --insecure-token)")
        }
        "http" => return Ok(endpoint),
        "https" => {}
        _ => bail!("expected http:// or https://"),
    }
    let read = |flag: &str, path: &PathBuf| read_pem(path).with_context(|| format!("{flag} {}", shown(path.display())));
    let mut tls = match &options.tls_ca {
        Some(path) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read("--tls-ca", path)?)),
        None => ClientTlsConfig::new().with_native_roots(),
    };
    if let (Some(cert), Some(key)) = (&options.tls_cert, &options.tls_key) {
        tls = tls.identity(Identity::from_pem(read("--tls-cert", cert)?, read("--tls-key", key)?));
    }
    let endpoint = endpoint.tls_config(tls.timeout(Duration::from_secs(10)));
    endpoint.map_err(|error| cause_of(&error).map_or_else(|| error.into(), |cause| anyhow!("--tls-cert: {cause}")))
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.to_canonical().is_loopback())
}
