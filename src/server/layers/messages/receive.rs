//! Reads a call's messages, each only once it has a lease.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use bytes::{Buf, BufMut, Bytes};
use futures_util::stream;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout};

use super::gzip;
use crate::server::codec::{Handoff, Message, PREFIX_LENGTH};
use crate::server::error::Error;
use crate::server::layers::method::Method;
use crate::server::memory::{Account, MessageLease, SMALL_MESSAGE, UNARY_WAIT, Use};
use crate::server::state::State;

const NOT_ONE: Error = Error::Unimplemented("Solve takes exactly one request; SolveBatch takes a stream");

/// The body that tonic reads: an empty message for each one that is put in `handoff`.
pub fn body(state: &'static State, method: Method, is_gzip: bool, body: Body, handoff: Arc<Handoff>) -> Body {
    let account = Account::new(&state.budget, (method == Method::Solve).then_some(UNARY_WAIT));
    let receiver =
        Receiver { state, account, is_gzip, body, unread: Bytes::new(), time_left: state.config.stall_timeout };
    Body::from_stream(stream::unfold(Some((receiver, handoff)), move |open| async move {
        let (mut receiver, handoff) = open?;
        let message = match method {
            Method::Solve => receiver.only_message().await,
            Method::SolveBatch => receiver.next_message().await.transpose()?,
        };
        let goes_on = message.is_ok() && method == Method::SolveBatch;
        *handoff.request.lock() = Some(message.map_err(|error| state.fail(&error)));
        Some((Ok::<_, Infallible>(Bytes::from_static(&[0; PREFIX_LENGTH])), goes_on.then_some((receiver, handoff))))
    }))
}

struct Receiver {
    state: &'static State,
    account: Arc<Account>,
    is_gzip: bool,
    body: Body,
    /// What is left of the latest HTTP/2 frame.
    unread: Bytes,
    /// How much longer the current message may keep us waiting.
    time_left: Duration,
}

struct Leased {
    content: Vec<u8>,
    _lease: MessageLease,
}

impl AsRef<[u8]> for Leased {
    fn as_ref(&self) -> &[u8] {
        &self.content
    }
}

impl Receiver {
    async fn only_message(&mut self) -> Result<Message, Error> {
        if !self.has_more_promptly().await? {
            return Err(NOT_ONE);
        }
        let message = self.message().await?;
        if self.has_more_promptly().await? { Err(NOT_ONE) } else { Ok(message) }
    }

    /// Between its messages, a stream may be idle for as long as it likes.
    async fn next_message(&mut self) -> Result<Option<Message>, Error> {
        let state = self.state;
        self.time_left = state.config.stall_timeout;
        let next = async { if self.has_more().await? { self.message().await.map(Some) } else { Ok(None) } };
        state.shutdown.streams_ending.run_until_cancelled(next).await.unwrap_or(Err(Error::ShuttingDown))
    }

    async fn message(&mut self) -> Result<Message, Error> {
        let ((is_compressed, length), mut content) = (self.prefix().await?, Vec::new());
        self.fill_to(&mut content, length.min(SMALL_MESSAGE)).await?;
        let mut lease = if is_compressed {
            let inflated = gzip::expected_length(&content, length).min(self.state.config.max_message_size);
            self.account.wait_for_message(Use::InflatedRequests, length + inflated).await?
        } else {
            self.account.wait_for_message(Use::Requests, length).await?
        };
        self.fill_to(&mut content, length).await?;
        if is_compressed {
            (content, lease) = gzip::inflate(self.state, content, lease).await?;
        }
        Ok(Message { bytes: Bytes::from_owner(Leased { content, _lease: lease }), account: Arc::clone(&self.account) })
    }

    /// Whether the next message is compressed, and its length.
    async fn prefix(&mut self) -> Result<(bool, usize), Error> {
        let mut bytes = [0; PREFIX_LENGTH];
        self.read(&mut bytes[..], PREFIX_LENGTH).await?;
        let [flag, length @ ..] = bytes;
        let (length, limit) = (u32::from_be_bytes(length) as usize, self.state.config.max_message_size);
        match flag {
            _ if length > limit => Err(Error::MessageTooLarge { limit }),
            1 if !self.is_gzip => Err(Error::undecodable("it is marked as compressed, but grpc-encoding is not gzip")),
            0 | 1 => Ok((flag == 1, length)),
            _ => Err(Error::undecodable("its compression flag is neither 0 nor 1")),
        }
    }

    /// Reads on until `content` has `length` bytes.
    async fn fill_to(&mut self, content: &mut Vec<u8>, length: usize) -> Result<(), Error> {
        let missing = length - content.len();
        content.reserve_exact(missing);
        self.read(content, missing).await
    }

    async fn read(&mut self, mut into: impl BufMut, mut count: usize) -> Result<(), Error> {
        while count > 0 {
            if !self.has_more_promptly().await? {
                return Err(Error::undecodable("the input ends in the middle of it"));
            }
            let available = count.min(self.unread.len());
            into.put_slice(&self.unread[..available]);
            self.unread.advance(available);
            count -= available;
        }
        Ok(())
    }

    /// As [`Self::has_more`], but the wait counts toward the stall timeout.
    async fn has_more_promptly(&mut self) -> Result<bool, Error> {
        if !self.unread.is_empty() {
            return Ok(true);
        }
        let began = Instant::now();
        let has_more = timeout(self.time_left, self.has_more()).await.map_err(|_| Error::StalledSending)?;
        // A message that trickles in may never leave the timer waiting long enough to fire.
        self.time_left = self.time_left.checked_sub(began.elapsed()).ok_or(Error::StalledSending)?;
        has_more
    }

    async fn has_more(&mut self) -> Result<bool, Error> {
        while self.unread.is_empty() {
            let Some(frame) = self.body.frame().await else { return Ok(false) };
            self.unread = frame.map_err(|_| Error::Cancelled)?.into_data().unwrap_or_default();
        }
        Ok(true)
    }
}
