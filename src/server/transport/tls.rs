//! TLS and mutual TLS, from PEM files.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::{self, PemObject};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};

use crate::server::config::Config;
use crate::text::shown;

pub fn acceptor(config: &Config) -> anyhow::Result<Option<TlsAcceptor>> {
    let (Some(cert), Some(key)) = (&config.tls_cert, &config.tls_key) else { return Ok(None) };
    let chain = certificates(cert).with_context(|| format!("--tls-cert {}", shown(cert.display())))?;
    let private_key = private_key(key).with_context(|| format!("--tls-key {}", shown(key.display())))?;
    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier = match &config.tls_client_ca {
        Some(path) => {
            let roots = authorities(path).with_context(|| format!("--tls-client-ca {}", shown(path.display())))?;
            WebPkiClientVerifier::builder_with_provider(Arc::new(roots), Arc::clone(&provider)).build()?
        }
        None => WebPkiClientVerifier::no_client_auth(),
    };
    let mut tls = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(verifier)
        .with_single_cert(chain, private_key)
        .with_context(|| {
            format!("--tls-key {} does not go with --tls-cert {}", shown(key.display()), shown(cert.display()))
        })?;
    tls.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Some(Arc::new(tls).into()))
}

fn certificates(path: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(&std::fs::read(path)?).collect::<Result<_, _>>()?;
    ensure!(!certificates.is_empty(), "the file holds no PEM certificate");
    Ok(certificates)
}

fn private_key(path: &Path) -> anyhow::Result<PrivateKeyDer<'static>> {
    // The parser's own message may quote the file.
    PrivateKeyDer::from_pem_slice(&std::fs::read(path)?)
        .map_err(|_: pem::Error| anyhow!("the file holds no unencrypted PEM private key"))
}

fn authorities(path: &Path) -> anyhow::Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    for certificate in certificates(path)? {
        roots.add(certificate)?;
    }
    Ok(roots)
}
