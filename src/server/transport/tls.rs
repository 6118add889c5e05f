//! TLS and mutual TLS, from PEM files.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, anyhow, ensure};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::{CryptoProvider, aws_lc_rs};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::server::danger::ClientCertVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};
use x509_parser::parse_x509_certificate;

use crate::certificates::{cause_of, without_byte_order_mark};
use crate::server::config::Config;
use crate::text::shown;

pub struct Tls {
    pub acceptor: TlsAcceptor,
    /// Of the server's own certificate.
    pub expiry: SystemTime,
    pub is_authority: bool,
    verifier: Arc<dyn ClientCertVerifier>,
    /// The server's chain, and the authorities of its clients. The key follows from the first.
    certificates: [Vec<CertificateDer<'static>>; 2],
}

impl Tls {
    pub fn read(config: &Config) -> anyhow::Result<Option<Self>> {
        let (Some(cert), Some(key)) = (&config.tls_cert, &config.tls_key) else { return Ok(None) };
        let named = |flag: &str, path: &Path| format!("{flag} {}", shown(path.display()));
        let (cert_name, key_name) = (named("--tls-cert", cert), named("--tls-key", key));
        let chain = certificates(cert).context(cert_name.clone())?;
        let (_, own) =
            parse_x509_certificate(&chain[0]).context("the certificate is damaged").context(cert_name.clone())?;
        let seconds = own.validity().not_after.timestamp().max(0) as u64;
        let (expiry, is_authority) = (UNIX_EPOCH + Duration::from_secs(seconds), own.is_ca());

        let provider = Arc::new(aws_lc_rs::default_provider());
        let (verifier, authorities) = match &config.tls_client_ca {
            Some(path) => client_verifier(path, &provider).context(named("--tls-client-ca", path))?,
            None => (WebPkiClientVerifier::no_client_auth(), Vec::new()),
        };
        let mut tls = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(Arc::clone(&verifier))
            .with_single_cert(chain.clone(), private_key(key).context(key_name.clone())?)
            .map_err(|error| match cause_of(&error) {
                Some(cause) => anyhow!("{cert_name}: {cause}"),
                None => anyhow!("{key_name} does not go with {cert_name}: {error}"),
            })?;
        tls.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Some(Self {
            acceptor: Arc::new(tls).into(),
            expiry,
            is_authority,
            verifier,
            certificates: [chain, authorities],
        }))
    }

    /// An empty `chain` is from a client that was asked for none.
    pub fn trusts(&self, chain: &[CertificateDer<'_>]) -> bool {
        chain
            .split_first()
            .is_none_or(|(own, rest)| self.verifier.verify_client_cert(own, rest, UnixTime::now()).is_ok())
    }
}

impl PartialEq for Tls {
    fn eq(&self, other: &Self) -> bool {
        self.certificates == other.certificates
    }
}

fn certificates(path: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let certificates: Result<Vec<_>, _> =
        CertificateDer::pem_slice_iter(without_byte_order_mark(&std::fs::read(path)?)).collect();
    let certificates = certificates.ok().context("the PEM is damaged or cut short")?;
    ensure!(!certificates.is_empty(), "the file holds no PEM certificate");
    Ok(certificates)
}

fn private_key(path: &Path) -> anyhow::Result<PrivateKeyDer<'static>> {
    // The parser's own message may quote the file.
    PrivateKeyDer::from_pem_slice(without_byte_order_mark(&std::fs::read(path)?))
        .ok()
        .context("the file holds no unencrypted PEM private key")
}

fn client_verifier(
    path: &Path,
    provider: &Arc<CryptoProvider>,
) -> anyhow::Result<(Arc<dyn ClientCertVerifier>, Vec<CertificateDer<'static>>)> {
    let (authorities, mut roots) = (certificates(path)?, RootCertStore::empty());
    authorities.iter().try_for_each(|authority| roots.add(authority.clone()))?;
    Ok((WebPkiClientVerifier::builder_with_provider(Arc::new(roots), Arc::clone(provider)).build()?, authorities))
}
