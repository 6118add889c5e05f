//! Reads a call's messages, each only once it has a lease.

use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};
use futures_util::{Stream, stream};
use http::Request;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout};
use tonic::Code;
use tonic::body::Body;

use super::call::Call;
use super::error::Error;
use super::gzip;
use super::memory::{Account, Use};
use super::message::{PREFIX_LENGTH, leased};
use super::state::State;
use super::transport::peer::Peer;

const NOT_ONE: Error = Error::Unimplemented("Solve takes exactly one request; SolveBatch takes a stream");
/// This much of a message is read before it has a lease, so that merely announcing one holds nobody up. Each further
/// stretch shows that its client has not stalled.
const STRETCH: usize = 64 << 10;

pub struct Receiver {
    state: &'static State,
    peer: Arc<Peer>,
    account: Arc<Account>,
    is_gzip: bool,
    body: Body,
    /// What is left of the latest HTTP/2 frame.
    unread: Bytes,
    /// How much longer the current message may keep us waiting.
    time_left: Duration,
}

impl Receiver {
    pub fn new(Call { state, peer, account, .. }: &Call, request: Request<Body>) -> Self {
        let is_gzip = request.headers().get("grpc-encoding").is_some_and(|encoding| encoding == "gzip");
        let (peer, account, time_left) = (Arc::clone(peer), Arc::clone(account), state.config.stall_timeout);
        Self { state, peer, account, is_gzip, body: request.into_body(), unread: Bytes::new(), time_left }
    }

    pub async fn only_message(mut self) -> Result<Bytes, Error> {
        if !self.has_more_promptly().await? {
            return Err(NOT_ONE);
        }
        let (message, account) = (self.message().await?, Arc::clone(&self.account));
        if unless_preempted(&account, None, self.has_more_promptly()).await? { Err(NOT_ONE) } else { Ok(message) }
    }

    /// Between its messages, a stream may be idle for as long as it likes. An error is the last item.
    pub fn messages(self) -> impl Stream<Item = Result<Bytes, Error>> + Unpin {
        let ending = self.state.shutdown.streams_ending.clone();
        let (revoked, time_left) = (self.peer.revoked.clone(), self.time_left);
        let messages = stream::try_unfold(self, move |mut receiver| async move {
            receiver.time_left = time_left;
            Ok(if receiver.has_more().await? { Some((receiver.message().await?, receiver)) } else { None })
        });
        let mut end = Box::pin(async move {
            tokio::select! {
                () = ending.cancelled() => Error::ShuttingDown,
                () = revoked.cancelled() => Error::Revoked,
            }
        });
        let mut messages = Some(Box::pin(messages));
        stream::poll_fn(move |context| {
            let Some(open) = &mut messages else { return Poll::Ready(None) };
            let Poll::Ready(error) = end.as_mut().poll(context) else { return open.as_mut().poll_next(context) };
            messages = None;
            Poll::Ready(Some(Err(error)))
        })
    }

    async fn message(&mut self) -> Result<Bytes, Error> {
        let (is_compressed, length) = self.prefix().await?;
        let mut content = Vec::with_capacity(length.min(STRETCH));
        self.read(&mut content, length.min(STRETCH)).await?;
        let (account, mut since) = (Arc::clone(&self.account), (length > STRETCH).then(Instant::now));
        let mut lease = if is_compressed {
            let inflated = gzip::expected_length(&content, length).min(self.state.config.max_message_size);
            account.wait_for_message(Use::InflatedRequests, length + inflated).await?
        } else {
            account.wait_for_message(Use::Requests, length).await?
        };
        content.reserve_exact(length - content.len());
        while let missing @ 1.. = length - content.len() {
            unless_preempted(&account, since.take(), self.read(&mut content, missing.min(STRETCH))).await?;
        }
        if is_compressed {
            (content, lease) = Box::pin(gzip::inflate(self.state, content, lease)).await?;
        }
        Ok(leased(content, lease))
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
            let is_removed = |status: tonic::Status| status.code() == Code::Unauthenticated;
            let frame =
                frame.map_err(|status| if is_removed(status) { Error::Unauthenticated } else { Error::Cancelled });
            self.unread = frame?.into_data().unwrap_or_default();
        }
        Ok(true)
    }
}

/// Waits for a client that was last heard from `since` then, or else just now.
async fn unless_preempted<T>(
    account: &Account,
    since: Option<Instant>,
    reading: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    tokio::select! {
        biased;
        read = reading => read,
        () = async { account.until_preempted(since.unwrap_or_else(Instant::now)).await } => Err(Error::Preempted),
    }
}
