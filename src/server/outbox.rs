//! Sends a call's replies and its status.
//!
//! hyper stops polling a body whose client does not read, so no timer inside the body would fire. The body is
//! therefore only the end of a short pipe, and the call's own task watches the clock.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use http_body::Frame;
use prost::EncodeError;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tonic::{Code, Status};

use super::budget::Lease;
use super::failure::Failure;
use super::inbox::PREFIX_LENGTH;

/// The most that leaves the budget for HTTP/2's buffers at a time.
pub const PIECE: usize = 64 << 10;

/// Whole gRPC messages, ready to send.
pub struct Replies {
    pub bytes: Vec<u8>,
    pub lease: Lease,
    /// Where the last message's prefix is.
    last_message: usize,
}

impl Replies {
    pub fn new(lease: Lease) -> Self {
        Self { bytes: Vec::new(), lease, last_message: 0 }
    }

    pub fn begin_message(&mut self) {
        self.last_message = self.bytes.len();
        self.bytes.extend([0; PREFIX_LENGTH]);
    }

    /// Lets `encode` add to the last message.
    pub fn append(&mut self, encode: impl FnOnce(&mut Vec<u8>) -> Result<(), EncodeError>) -> Result<(), Failure> {
        encode(&mut self.bytes).map_err(|_| Failure::Bug)?;
        let (prefix, content) = self.bytes[self.last_message..].split_at_mut(PREFIX_LENGTH);
        prefix[1..].copy_from_slice(&(content.len() as u32).to_be_bytes());
        Ok(())
    }
}

pub struct Outbox {
    pieces: mpsc::Sender<Bytes>,
    ending: oneshot::Sender<Result<Status, Status>>,
    stall_timeout: Duration,
    is_mid_message: bool,
}

pub struct ReplyBody {
    pieces: mpsc::Receiver<Bytes>,
    /// A status for the trailers, or one with which to reset the stream.
    ending: Option<oneshot::Receiver<Result<Status, Status>>>,
}

pub fn open(stall_timeout: Duration) -> (Outbox, ReplyBody) {
    let ((pieces, piece_receiver), (ending, ending_receiver)) = (mpsc::channel(1), oneshot::channel());
    let outbox = Outbox { pieces, ending, stall_timeout, is_mid_message: false };
    (outbox, ReplyBody { pieces: piece_receiver, ending: Some(ending_receiver) })
}

impl Outbox {
    pub async fn send(&mut self, replies: Replies) -> Result<(), Failure> {
        if replies.bytes.len() <= PIECE {
            return self.send_piece(replies.bytes.into()).await;
        }
        for piece in replies.bytes.chunks(PIECE) {
            // A slice would keep the whole buffer alive after its lease had ended.
            self.send_piece(Bytes::copy_from_slice(piece)).await?;
            self.is_mid_message = true;
        }
        self.is_mid_message = false;
        Ok(())
    }

    /// Ends once the client has cancelled or is gone.
    pub fn abandoned(&self) -> impl Future<Output = ()> + use<> {
        let pieces = self.pieces.clone();
        async move { pieces.closed().await }
    }

    pub fn finish(self, outcome: &Result<(), Failure>) {
        let ending = match outcome {
            Ok(()) => Ok(Status::ok("")),
            // Trailers after half a message would read as corruption. Clients map these resets to the same codes.
            Err(failure) if self.is_mid_message => Err(Status::from(h2::Error::from(match failure.code() {
                Code::ResourceExhausted => h2::Reason::ENHANCE_YOUR_CALM,
                Code::Unavailable => h2::Reason::REFUSED_STREAM,
                _ => h2::Reason::CANCEL,
            }))),
            Err(failure) => Ok(failure.status()),
        };
        drop(self.ending.send(ending));
    }

    async fn send_piece(&self, piece: Bytes) -> Result<(), Failure> {
        let sent = timeout(self.stall_timeout, self.pieces.send(piece)).await;
        sent.map_err(|_| Failure::StalledReading)?.map_err(|_| Failure::Cancelled)
    }
}

impl http_body::Body for ReplyBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if let Some(piece) = ready!(self.pieces.poll_recv(context)) {
            return Poll::Ready(Some(Ok(Frame::data(piece))));
        }
        let Some(ending) = &mut self.ending else { return Poll::Ready(None) };
        // Only an explicit end is OK. A task that died has sent none.
        let status = ready!(Pin::new(ending).poll(context)).unwrap_or_else(|_| Ok(Failure::Bug.status()));
        self.ending = None;
        let mut trailers = HeaderMap::new();
        Poll::Ready(Some(
            status.and_then(|status| status.add_header(&mut trailers)).map(|()| Frame::trailers(trailers)),
        ))
    }
}
