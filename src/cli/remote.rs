//! Where the server is, and how to be let in.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow};

use crate::client::{Client, Error, Hint, Options};
use crate::server::duration;
use crate::text::shown;
use crate::tokens::Tokens;

#[derive(clap::Args)]
#[command(next_help_heading = "Solving through a server")]
pub struct RemoteOptions {
    /// Solve on this server, such as http://127.0.0.1:50051. Commas part several replicas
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

    /// Send the token without TLS, though the server is not on this machine
    #[arg(long, requires = "server")]
    insecure_token: bool,

    /// How long to keep trying once a stream has broken [default: 30s, or 2s if the server was never reached]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    retry_for: Option<Duration>,
}

impl RemoteOptions {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.tls_ca, &self.tls_cert, &self.tls_key, &self.token_file].into_iter().flatten()
    }

    pub fn client(&self) -> anyhow::Result<Client> {
        let Some(server) = &self.server else { return Ok(Client::local()) };
        let read = |flag: &str, path: &Option<PathBuf>| {
            let read =
                |path: &PathBuf| std::fs::read(path).with_context(|| format!("{flag} {}", shown(path.display())));
            path.as_ref().map(read).transpose()
        };
        let tokens = self.token_file.as_deref().map(Tokens::read_some).transpose()?;
        let options = Options {
            token: tokens.as_ref().and_then(Tokens::first).map(str::to_owned),
            insecure_token: self.insecure_token,
            tls_ca: read("--tls-ca", &self.tls_ca)?,
            tls_identity: read("--tls-cert", &self.tls_cert)?.zip(read("--tls-key", &self.tls_key)?),
            retry_for: self.retry_for,
        };
        Client::connect(&[server], options).map_err(|error| anyhow!("--server: {}{}", error.message(), advice(&error)))
    }
}

pub fn describe(error: &Error) -> anyhow::Error {
    anyhow!("{error}{}", advice(error))
}

fn advice(error: &Error) -> &'static str {
    match error.hint() {
        Some(Hint::Token) => " (give one of the server's tokens with --token-file)",
        Some(Hint::InsecureToken) => " (use https://, or else --insecure-token)",
        Some(Hint::Authority) => " (give the server's authority with --tls-ca)",
        Some(Hint::Identity) => " (check --tls-cert and --tls-key)",
        Some(Hint::UseTls) => " (if the server uses TLS, its address begins with https://)",
        Some(Hint::CheckTls) => " (check that the server uses TLS under this name, and whether it needs --tls-cert)",
        Some(Hint::Address) => " (check the address, and that `safewalk serve` is running there)",
        Some(Hint::Memory) => " (use a smaller grid, or ask for less)",
        None => "",
    }
}
