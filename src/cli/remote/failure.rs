//! Says why a call failed, and which flag may mend it.

use std::error::Error;
use std::io;

use anyhow::anyhow;
use tokio_rustls::rustls::CertificateError;
use tonic::{Code, Status};

use crate::certificates::{cause_of, explained, fault_in};
use crate::text::shown;

pub fn describe(status: &Status) -> anyhow::Error {
    anyhow!("{:?}: {:.300}", status.code(), root_of(status).map_or_else(|| shown(status.message()), explained))
}

/// For a server that has not yet let a call in.
pub fn describe_first(status: &Status, is_tls: bool) -> anyhow::Error {
    let advice = match root_of(status) {
        None if status.code() == Code::Unauthenticated => "give one of the server's tokens with --token-file",
        Some(root) if fault_in(root) == Some(&CertificateError::UnknownIssuer) => {
            "give the server's authority with --tls-ca"
        }
        Some(root) if cause_of(root).is_some() || is_absent(root) => return describe(status),
        Some(_) if is_tls => "check that the server uses TLS under this name, and whether it needs --tls-cert",
        Some(_) => "if the server uses TLS, its address begins with https://",
        None => return describe(status),
    };
    anyhow!("{} ({advice})", describe(status))
}

/// The connection's own error. A status that the server sent has none.
fn root_of(status: &Status) -> Option<&(dyn Error + 'static)> {
    std::iter::successors(status.source(), |&error| error.source()).last()
}

/// Whether no server answered at all, as opposed to one that hung up.
fn is_absent(root: &(dyn Error + 'static)) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionReset, InvalidData, UnexpectedEof};
    let kind = root.downcast_ref().map(io::Error::kind);
    kind.is_some_and(|kind| !matches!(kind, BrokenPipe | ConnectionReset | InvalidData | UnexpectedEof))
}
