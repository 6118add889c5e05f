//! A request's body, for every service: it asks the connection for data only as the call reads.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http::HeaderValue;
use http_body::{Body as _, Frame};
use http_body_util::BodyExt;
use tokio::time::{sleep, timeout};
use tonic::Status;
use tonic::body::Body;

use super::state::State;
use super::transport::peer::Peer;

/// How long input is still discarded once a shutdown has ended the streams.
const LAST_DISCARD: Duration = Duration::from_millis(500);

pub struct Input {
    state: &'static State,
    peer: Arc<Peer>,
    stream: u32,
    /// Absent once it has ended.
    body: Option<Body>,
    /// The call's token. It is checked again as more input arrives, in case it was removed.
    pub token: Option<HeaderValue>,
}

impl Input {
    pub fn new(state: &'static State, peer: Arc<Peer>, stream: u32, body: Body) -> Self {
        Self { state, peer, stream, body: Some(body), token: None }
    }
}

impl http_body::Body for Input {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Some(body) = &mut self.body else { return Poll::Ready(None) };
        let polled = Pin::new(body).poll_frame(context);
        match &polled {
            Poll::Pending => self.peer.change_filter(|filter| filter.ask(self.stream)),
            Poll::Ready(Some(Ok(frame))) if let Some(data) = frame.data_ref().filter(|data| !data.is_empty()) => {
                self.peer.filter.lock().count_read(self.stream, data.len());
                if self.token.as_ref().is_some_and(|token| !self.state.credentials.admit(Some(token))) {
                    return Poll::Ready(Some(Err(Status::unauthenticated("the token was removed"))));
                }
            }
            Poll::Ready(Some(Ok(_))) => {}
            Poll::Ready(_) => self.body = None,
        }
        polled
    }
}

/// What is left is read on and discarded for a bounded time.
///
/// Dropping it would reset the stream, and a proxy then passes on that reset in place of our status. And a client that
/// writes everything before it reads would never get as far as the status.
impl Drop for Input {
    fn drop(&mut self) {
        self.peer.change_filter(|filter| filter.close(self.stream));
        let (Some(mut body), state) = (self.body.take().filter(|body| !body.is_end_stream()), self.state) else {
            return;
        };
        let Ok(permit) = state.permits.discards.try_acquire() else { return };
        tokio::spawn(timeout(state.config.stall_timeout, async move {
            let _permit = permit;
            tokio::select! {
                () = async { while let Some(Ok(_)) = body.frame().await {} } => {}
                () = async { state.shutdown.streams_ending.cancelled().await; sleep(LAST_DISCARD).await } => {}
            }
        }));
    }
}
