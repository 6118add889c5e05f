//! Everything that can go wrong with a call or a request, and the status code of each.

use bytesize::ByteSize;
use tonic::Code;

use crate::proto::decode::Fault;
use crate::query::QueryError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("the message is over the limit of {}: send less in one, or raise --max-message-size", size(*.limit))]
    MessageTooLarge { limit: usize },
    #[error("the message has over {limit} {what}: send fewer in one")]
    TooMany { limit: usize, what: &'static str },
    #[error("this takes more than the {} of memory that the server can give it: raise --memory-budget", size(*.limit))]
    NeverFits { limit: usize },
    #[error(
        "the {what} takes {}, over the limit of {} for a message: raise --max-message-size", size(*.needed), size(*.limit)
    )]
    ResultTooLarge { what: &'static str, needed: usize, limit: usize },
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error("a message took longer to arrive than --stall-timeout allows")]
    StalledSending,
    #[error("results waited unread for longer than --stall-timeout allows: read while you send")]
    StalledReading,
    #[error("the server's --memory-budget is in use: retry shortly")]
    NoMemory,
    #[error(
        "this call held memory that others were waiting for, while its client had stalled: retry, and keep reading"
    )]
    Preempted,
    #[error("the authority of this connection's certificate is no longer trusted: connect again")]
    Revoked,
    #[error("the server has --max-calls in progress: retry shortly")]
    TooManyCalls,
    #[error("the server is shutting down: retry")]
    ShuttingDown,
    #[error("the call's deadline passed")]
    DeadlineExceeded,
    #[error("the call was cancelled")]
    Cancelled,
    #[error("a token is required and is missing or wrong: send \"authorization: Bearer TOKEN\"")]
    Unauthenticated,
    #[error("{0}")]
    Unimplemented(&'static str),
    #[error("undecodable message: {0}")]
    Undecodable(String),
    #[error("this request hit a bug in the server")]
    Bug,
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Malformed(_) => Self::undecodable(fault),
            Fault::Unknown { .. } => Self::Invalid(fault.to_string()),
        }
    }
}

impl Error {
    pub fn undecodable(cause: impl std::fmt::Display) -> Self {
        Self::Undecodable(cause.to_string())
    }

    pub fn code(&self) -> Code {
        match self {
            Self::Query(error) if error.is_about_resources() => Code::ResourceExhausted,
            Self::Invalid(_) | Self::Query(_) => Code::InvalidArgument,
            Self::MessageTooLarge { .. }
            | Self::ResultTooLarge { .. }
            | Self::TooMany { .. }
            | Self::NeverFits { .. }
            | Self::StalledSending
            | Self::StalledReading => Code::ResourceExhausted,
            Self::NoMemory | Self::Preempted | Self::Revoked | Self::TooManyCalls | Self::ShuttingDown => {
                Code::Unavailable
            }
            Self::DeadlineExceeded => Code::DeadlineExceeded,
            Self::Cancelled => Code::Cancelled,
            Self::Unauthenticated => Code::Unauthenticated,
            Self::Unimplemented(_) => Code::Unimplemented,
            Self::Undecodable(_) | Self::Bug => Code::Internal,
        }
    }

    /// Whether a stream reports this as one request's result and goes on.
    pub fn is_about_one_request(&self) -> bool {
        matches!(
            self,
            Self::Invalid(_) | Self::Query(_) | Self::ResultTooLarge { .. } | Self::NeverFits { .. } | Self::Bug
        )
    }

    /// The limit behind a refusal, as a metric label.
    pub fn refusal(&self) -> Option<&'static str> {
        Some(match self {
            Self::MessageTooLarge { .. } | Self::ResultTooLarge { .. } => "message_size",
            Self::TooMany { .. } => "request_count",
            Self::NeverFits { .. } => "never_fits",
            Self::StalledSending | Self::StalledReading => "stall",
            Self::NoMemory | Self::Preempted => "memory",
            Self::Revoked => "handshake",
            Self::TooManyCalls => "calls",
            Self::ShuttingDown => "shutdown",
            Self::Unauthenticated => "token",
            _ => return None,
        })
    }
}

fn size(bytes: usize) -> String {
    format!("{} ({bytes} bytes)", ByteSize(bytes as u64))
}
