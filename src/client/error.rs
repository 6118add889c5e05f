//! Why a problem has no solution.

use std::error::Error as _;
use std::io;

use tokio_rustls::rustls::CertificateError;
use tonic::{Code, Status};

use crate::certificates::{cause_of, explained, fault_in};
use crate::grid::{GridError, GridErrorKind};
use crate::query::{QueryError, QueryErrorKind};
use crate::text::shown;

/// A problem has no answer, a server refused it, or none could be asked.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{code:?}: {message}")]
pub struct Error {
    code: Code,
    message: String,
    hint: Option<Hint>,
}

/// What is likely to mend an [`Error`]. Each program has its own words for that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hint {
    /// The server needs one of its tokens.
    Token,
    /// The token would cross a network without TLS.
    InsecureToken,
    /// The server's certificate is from an authority that is not trusted.
    Authority,
    /// The client's certificate or key cannot be used.
    Identity,
    /// The server hung up on plain HTTP/2, so it may use TLS.
    UseTls,
    /// The server hung up on TLS. It may use none, have another name, or need a client certificate.
    CheckTls,
    /// Nothing answers at the address.
    Address,
    /// This process has too little memory for the problem.
    Memory,
}

impl Error {
    /// An error of the caller's own, in the same form.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None }
    }

    /// The gRPC status, which in this process is the one that a server would give.
    #[must_use]
    pub fn code(&self) -> Code {
        self.code
    }

    /// The cause.
    #[must_use]
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What is likely to mend it, where the message cannot say.
    #[must_use]
    pub fn hint(&self) -> Option<Hint> {
        self.hint
    }

    /// Whether another try, perhaps on another replica, may succeed.
    pub(super) fn may_pass(&self) -> bool {
        matches!(self.code, Code::Unavailable | Code::Cancelled | Code::Internal | Code::Unknown)
    }

    pub(super) fn hinting(self, hint: Hint) -> Self {
        Self { hint: Some(hint), ..self }
    }

    pub(super) fn out_of_memory() -> Self {
        Self::new(Code::ResourceExhausted, "this takes more memory than there is").hinting(Hint::Memory)
    }

    pub(super) fn closed() -> Self {
        Self::new(Code::Cancelled, "the call was stopped, or the client or the shared grid is closed")
    }

    /// For a status that the server sent, or that tonic made of a broken connection.
    pub(super) fn of_status(status: &Status) -> Self {
        let Some(source) = status.source() else {
            let error = Self::new(status.code(), format!("{:.300}", shown(status.message())));
            return if status.code() == Code::Unauthenticated { error.hinting(Hint::Token) } else { error };
        };
        // A reset of just this stream has a code of its own.
        let code = if status.code() == Code::ResourceExhausted { status.code() } else { Code::Unavailable };
        Self::new(code, format!("{:.300}", explained(root_of(source))))
    }

    /// For a connection to `address` on which no call was let in.
    pub(super) fn of_connection(error: &(dyn std::error::Error + 'static), address: &str, is_tls: bool) -> Self {
        use io::ErrorKind::{BrokenPipe, ConnectionReset, InvalidData, UnexpectedEof};

        let root = root_of(error);
        let has_hung_up =
            |error: &io::Error| matches!(error.kind(), BrokenPipe | ConnectionReset | InvalidData | UnexpectedEof);
        let hint = match root.downcast_ref() {
            _ if fault_in(root) == Some(&CertificateError::UnknownIssuer) => Some(Hint::Authority),
            _ if cause_of(root).is_some() => None,
            Some(error) if !has_hung_up(error) => Some(Hint::Address),
            _ => Some(if is_tls { Hint::CheckTls } else { Hint::UseTls }),
        };
        Self {
            code: Code::Unavailable,
            message: format!("cannot reach {}: {:.300}", shown(address), explained(root)),
            hint,
        }
    }
}

impl From<QueryError> for Error {
    fn from(error: QueryError) -> Self {
        match error.kind() {
            QueryErrorKind::OutOfMemory => Self::out_of_memory(),
            _ if error.is_about_resources() => Self::new(Code::ResourceExhausted, error.to_string()),
            _ => Self::new(Code::InvalidArgument, error.to_string()),
        }
    }
}

impl From<GridError> for Error {
    fn from(error: GridError) -> Self {
        match error.kind() {
            GridErrorKind::OutOfMemory => Self::out_of_memory(),
            _ => Self::new(Code::InvalidArgument, error.to_string()),
        }
    }
}

fn root_of<'a>(error: &'a (dyn std::error::Error + 'static)) -> &'a (dyn std::error::Error + 'static) {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error)
}
