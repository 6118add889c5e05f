//! The certificate and the tokens in force, which are read again while the server runs.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use anyhow::ensure;
use http::HeaderMap;
use parking_lot::{Mutex, RwLock};
use tokio_rustls::TlsAcceptor;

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
}

impl Credentials {
    pub fn read(config: &Config) -> anyhow::Result<Self> {
        let (tls, tokens) = (Tls::read(config)?, read_tokens(config)?);
        let credentials = Self { tls: tls.into(), tokens: tokens.into(), last_notice: Mutex::default() };
        credentials.warn(true);
        Ok(credentials)
    }

    /// It blocks while it reads. Files that have not changed are logged only if the operator `has_asked`.
    pub fn reload(&self, config: &Config, has_asked: bool) {
        let tls_files = [&config.tls_cert, &config.tls_key, &config.tls_client_ca].map(Option::as_deref);
        let is_new_tls = replace(&self.tls, "the TLS files", &tls_files, || Tls::read(config), has_asked);
        replace(&self.tokens, "the tokens", &[config.token_file.as_deref()], || read_tokens(config), has_asked);
        self.warn(is_new_tls || has_asked);
    }

    pub fn acceptor(&self) -> Option<TlsAcceptor> {
        self.tls.read().as_ref().map(|tls| tls.acceptor.clone())
    }

    pub fn expiry(&self) -> Option<SystemTime> {
        self.tls.read().as_ref().map(|tls| tls.expiry)
    }

    pub fn admit(&self, headers: &HeaderMap) -> bool {
        self.tokens.read().as_ref().is_none_or(|tokens| tokens.admit(headers))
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

fn read_tokens(config: &Config) -> anyhow::Result<Option<Tokens>> {
    config.token_file.as_deref().map(Tokens::read).transpose()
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
