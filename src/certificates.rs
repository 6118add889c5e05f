//! PEM files, and plain words for the faults that home-made certificates often have.

use std::error::Error;
use std::io;

use tokio_rustls::rustls::{self, CertificateError};

use crate::text::shown;

/// Editors on Windows begin a file with a byte order mark.
pub fn without_byte_order_mark(pem: &[u8]) -> &[u8] {
    pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem)
}

/// What was wrong with a certificate, if that is among the sources of `error`.
pub fn fault_in<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a CertificateError> {
    // An `io::Error` does not list what it wraps as its source.
    let source = |&error: &&'a (dyn Error + 'static)| match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => error.source(),
    };
    match std::iter::successors(Some(error), source).find_map(|error| error.downcast_ref())? {
        rustls::Error::InvalidCertificate(fault) => Some(fault),
        _ => None,
    }
}

pub fn cause_of(error: &(dyn Error + 'static)) -> Option<&'static str> {
    let CertificateError::Other(other) = fault_in(error)? else { return None };
    match other.0.downcast_ref()? {
        webpki::Error::UnsupportedCertVersion => {
            Some("the certificate is X.509 v1; issue a v3 one, by giving it a subjectAltName")
        }
        webpki::Error::CaUsedAsEndEntity => {
            Some("the peer presents a CA certificate as its own; issue it one with basicConstraints=CA:FALSE")
        }
        _ => None,
    }
}

pub fn explained(error: &(dyn Error + 'static)) -> String {
    cause_of(error).map_or_else(|| shown(error), str::to_owned)
}
