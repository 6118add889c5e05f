//! The certificate and the tokens in force, which are read again while the server runs.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use anyhow::ensure;
use http::HeaderValue;
use parking_lot::{Mutex, RwLock};
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::CertificateDer;

use super::config::Config;
use super::transport::tls::Tls;
use crate::text::shown;
use crate::tokens::Tokens;

const EXPIRY_NOTICE: Duration = Duration::from_hours(14 * 24);
const BETWEEN_NOTICES: Duration = Duration::from_hours(24);

pub struct Credentials {
    tls: RwLock<Option<Tls>>,
    tokens: RwLock<Option<Tokens>>,
    last_notice: Mutex<Option<Instant>>,
    /// Tells the connections that the TLS files have changed.
    pub tls_changes: watch::Sender<()>,
}

impl Credentials {
    pub fn read(config: &Config) -> anyhow::Result<Self> {
        let (tls, tokens) = (Tls::read(config)?, config.token_file.as_deref().map(Tokens::read_some).transpose()?);
        let (last_notice, tls_changes) = Default::default();
        let credentials = Self { tls: tls.into(), tokens: tokens.into(), last_notice, tls_changes };
        credentials.warn(true);
        Ok(credentials)
    }

    /// It blocks while it reads. Files that have not changed are logged only if the operator `has_asked`.
    pub fn reload(&self, config: &Config, has_asked: bool) {
        let tls_files = [&config.tls_cert, &config.tls_key, &config.tls_client_ca].map(Option::as_deref);
        let is_new_tls = replace(&self.tls, "the TLS files", &tls_files, || Tls::read(config), has_asked);
        self.tls_changes.send_if_modified(|()| is_new_tls);
        let file = config.token_file.as_deref();
        let is_new_tokens =
            replace(&self.tokens, "the tokens", &[file], || file.map(Tokens::read).transpose(), has_asked);
        if is_new_tokens && self.tokens.read().as_ref().is_some_and(|tokens| tokens.first().is_none()) {
            tracing::warn!("--token-file holds no token, so every call is refused");
        }
        self.warn(is_new_tls || has_asked);
    }

    pub fn acceptor(&self) -> Option<TlsAcceptor> {
        self.tls.read().as_ref().map(|tls| tls.acceptor.clone())
    }

    pub fn expiry(&self) -> Option<SystemTime> {
        self.tls.read().as_ref().map(|tls| tls.expiry)
    }

    pub fn admit(&self, authorization: Option<&HeaderValue>) -> bool {
        self.tokens.read().as_ref().is_none_or(|tokens| authorization.is_some_and(|offered| tokens.admit(offered)))
    }

    /// Whether a client that presented `chain` would still be let in.
    pub fn trust(&self, chain: &[CertificateDer<'_>]) -> bool {
        self.tls.read().as_ref().is_none_or(|tls| tls.trusts(chain))
    }

    fn warn(&self, is_new: bool) {
        let (Some(tls), mut last_notice) = (&*self.tls.read(), self.last_notice.lock()) else { return };
        if is_new && tls.is_authority {
            tracing::warn!(
                "--tls-cert is a CA certificate, which some clients refuse as a server's own; \
                 issue one with basicConstraints=CA:FALSE"
            );
        }
        let left = tls.expiry.duration_since(SystemTime::now()).unwrap_or_default();
        if left <= EXPIRY_NOTICE && (is_new || last_notice.is_none_or(|at| at.elapsed() >= BETWEEN_NOTICES)) {
            *last_notice = Some(Instant::now());
            let (expiry, when) = (
                humantime::format_rfc3339_seconds(tls.expiry),
                if left.is_zero() { "has expired" } else { "expires soon" },
            );
            tracing::warn!(%expiry, "the TLS certificate {when}; replace --tls-cert");
        }
    }
}

/// Returns whether what is in force has changed.
fn replace<T: PartialEq>(
    in_force: &RwLock<Option<T>>,
    what: &str,
    files: &[Option<&Path>],
    read: impl FnOnce() -> anyhow::Result<Option<T>>,
    has_asked: bool,
) -> bool {
    let check = |path: &&Path| {
        // Opening a pipe could wait for ever.
        ensure!(path.is_file() || !path.exists(), "{} is not a regular file", shown(path.display()));
        Ok(())
    };
    match files.iter().flatten().try_for_each(check).and_then(|()| read()) {
        Ok(found) if found != *in_force.read() => {
            *in_force.write() = found;
            tracing::info!("reloaded {what}");
            return true;
        }
        Ok(Some(_)) if has_asked => tracing::info!("reloaded {what}, which had not changed"),
        Ok(_) => {}
        Err(error) => tracing::warn!(error = format!("{error:#}"), "cannot reload {what}, so those in force stay"),
    }
    false
}
