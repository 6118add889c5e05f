//! Sends a call's replies and its status, for every service.
//!
//! hyper stops polling a body whose client does not read, so no timer inside that body would fire. hyper's body is
//! therefore only the end of a short pipe, and a task that watches the clock feeds it.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream};
use h2::Reason;
use http::HeaderMap;
use http_body::{Body as _, Frame};
use http_body_util::{BodyExt, StreamBody};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio::time::{Instant, timeout};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::body::Body;
use tonic::{Code, Status};

use super::call::{Call, Permit, Route};
use super::error::Error;
use crate::text::shown;

/// A reply goes to HTTP/2 in pieces of this size. HTTP/2 holds at most two, outside the budget.
pub const PIECE: usize = 64 << 10;
/// The bytes that HTTP/2 spends on each piece, however small.
const PIECE_OVERHEAD: usize = 512;

/// A copy of part of a reply, since a slice would keep all of it alive after its lease had ended.
struct Piece {
    bytes: Vec<u8>,
    /// A call keeps its permit until its last byte has left.
    _permit: Option<Arc<Permit>>,
    _room: Option<OwnedSemaphorePermit>,
}

struct Sender {
    call: Arc<Call>,
    pieces: mpsc::UnboundedSender<Bytes>,
    room: Arc<Semaphore>,
    is_mid_message: bool,
}

/// The body that hyper sends. Each data frame of `replies` is whole messages.
pub fn body(call: Arc<Call>, replies: Body) -> Body {
    // One small reply never has to wait, and so needs no task.
    if call.route == Route::Solve && replies.size_hint().lower() <= PIECE as u64 {
        call.end_with(Code::Ok);
        let permit = call.permit.clone();
        return Body::new(replies.map_frame(move |frame| frame.map_data(|reply| piece(&reply, permit.clone(), None))));
    }
    let ((pieces, piece_receiver), (ending, ending_receiver)) = (mpsc::unbounded_channel(), oneshot::channel());
    let (state, room) = (call.state, Arc::new(Semaphore::new(2 * (PIECE + PIECE_OVERHEAD))));
    tokio::spawn(Sender { call, pieces, room, is_mid_message: false }.run(replies).map(|end| drop(ending.send(end))));
    let pieces = UnboundedReceiverStream::new(piece_receiver).map(|piece| Ok(Frame::data(piece)));
    let end =
        ending_receiver.map(|end| end.unwrap_or_else(|_| Ok(trailers(&state.fail(&Error::Bug)))).map(Frame::trailers));
    Body::new(StreamBody::new(pieces.chain(stream::once(end))))
}

pub fn trailers(status: &Status) -> HeaderMap {
    let mut trailers = HeaderMap::new();
    status.add_header(&mut trailers).expect("a status without metadata is a valid header");
    trailers
}

fn piece(bytes: &[u8], permit: Option<Arc<Permit>>, room: Option<OwnedSemaphorePermit>) -> Bytes {
    Bytes::from_owner(Piece { bytes: bytes.to_vec(), _permit: permit, _room: room })
}

impl AsRef<[u8]> for Piece {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Sender {
    /// Returns the trailers, or an error with which to reset the stream.
    async fn run(mut self, replies: Body) -> Result<HeaderMap, h2::Error> {
        let (call, pieces) = (Arc::clone(&self.call), self.pieces.clone());
        let outcome = tokio::select! {
            biased;
            () = pieces.closed() => Err(Error::Cancelled),
            error = call.time_up() => Err(error),
            status = self.send_all(replies) => status,
        };
        let is_preempted = matches!(outcome, Err(Error::Preempted));
        let status = outcome.unwrap_or_else(|error| call.state.fail(&error));
        call.end_with(status.code());
        // Trailers after half a message would read as corruption. Clients map these resets to the same codes.
        match status.code() {
            _ if !self.is_mid_message => Ok(trailers(&status)),
            // Only this reset reads as UNAVAILABLE. It also claims that nothing was processed, but a retry is harmless.
            Code::Unavailable if is_preempted => Err(Reason::REFUSED_STREAM.into()),
            // In a shutdown no reset is needed, since the closing connection reads as UNAVAILABLE.
            Code::Unavailable => pieces.closed().map(|()| Err(Reason::CANCEL.into())).await,
            Code::ResourceExhausted => Err(Reason::ENHANCE_YOUR_CALM.into()),
            _ => Err(Reason::CANCEL.into()),
        }
    }

    /// Returns the service's status.
    async fn send_all(&mut self, mut replies: Body) -> Result<Status, Error> {
        while let Some(Ok(frame)) = replies.frame().await {
            if let Some(status) = frame.trailers_ref().and_then(Status::from_header_map) {
                // Reflection's "not found" quotes the name that the client sent.
                return Ok(Status::new(status.code(), format!("{:.300}", shown(status.message()))));
            }
            let reply = frame.into_data().unwrap_or_default();
            timeout(self.call.state.config.stall_timeout, self.send(&reply))
                .await
                .map_err(|_| Error::StalledReading)??;
        }
        Err(Error::Bug)
    }

    async fn send(&mut self, reply: &[u8]) -> Result<(), Error> {
        for (part, count) in reply.chunks(PIECE).zip(1..) {
            let room = tokio::select! {
                biased;
                room = Arc::clone(&self.room).acquire_many_owned((part.len() + PIECE_OVERHEAD) as u32) => room.ok(),
                () = self.call.account.until_preempted(Instant::now()) => return Err(Error::Preempted),
            };
            self.pieces.send(piece(part, self.call.permit.clone(), room)).map_err(|_| Error::Cancelled)?;
            self.is_mid_message = count * PIECE < reply.len();
        }
        Ok(())
    }
}
