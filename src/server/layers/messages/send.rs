//! Sends a call's replies and its status.
//!
//! hyper stops polling a body whose client does not read, so no timer inside that body would fire. hyper's body is
//! therefore only the end of a short pipe, and a task that watches the clock feeds it from tonic's.

use std::sync::Arc;

use axum::body::Body;
use bytes::{Buf, Bytes};
use futures_util::{FutureExt, StreamExt, stream};
use http::{Extensions, HeaderMap};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Status};

use crate::server::codec::{Handoff, PREFIX_LENGTH, Reply};
use crate::server::error::Error;
use crate::server::layers::deadline::Deadline;
use crate::server::layers::record::CallRecord;
use crate::server::state::State;

/// The most that leaves the budget for HTTP/2's buffers at a time.
const PIECE: usize = 64 << 10;

/// The trailers, or an error with which to reset the stream.
type Ending = Result<Frame<Bytes>, h2::Error>;

/// The body that hyper sends: the reply in `handoff` for each of the empty messages in `from_tonic`.
pub fn body(state: &'static State, from_tonic: Body, handoff: Arc<Handoff>, call: Extensions) -> Body {
    let ((pieces, piece_receiver), (ending, ending_receiver)) = (mpsc::channel(1), oneshot::channel());
    let sender = Sender { state, pieces, is_mid_message: false };
    let mut sending = Box::pin(sender.run(from_tonic, handoff, call).map(|end| drop(ending.send(end))));
    // One small reply never has to wait, and so needs no task.
    if (&mut sending).now_or_never().is_none() {
        tokio::spawn(sending);
    }
    let pieces = ReceiverStream::new(piece_receiver).map(|piece| Ok(Frame::data(piece)));
    let end = ending_receiver.map(|end| end.unwrap_or_else(|_| trailers(&state.fail(&Error::Bug))));
    Body::new(StreamBody::new(pieces.chain(stream::once(end))))
}

struct Sender {
    state: &'static State,
    pieces: mpsc::Sender<Bytes>,
    is_mid_message: bool,
}

impl Sender {
    async fn run(mut self, from_tonic: Body, handoff: Arc<Handoff>, call: Extensions) -> Ending {
        let (state, pieces) = (self.state, self.pieces.clone());
        let deadline: Deadline = call.get().copied().unwrap_or_default();
        let outcome = tokio::select! {
            biased;
            () = pieces.closed() => Err(Error::Cancelled),
            error = deadline.passed(state) => Err(error),
            status = self.send_all(from_tonic, &handoff) => status,
        };
        let status = outcome.unwrap_or_else(|error| state.fail(&error));
        if let Some(record) = call.get::<Arc<CallRecord>>() {
            record.code.get_or_init(|| status.code());
        }
        drop((call, handoff));
        // Trailers after half a message would read as corruption. Clients map these endings to the same codes.
        match status.code() {
            _ if !self.is_mid_message => trailers(&status),
            // The one reset that means this would also say that nothing was processed. The connection is about to close.
            Code::Unavailable => pieces.closed().map(|()| Err(h2::Reason::CANCEL.into())).await,
            Code::ResourceExhausted => Err(h2::Reason::ENHANCE_YOUR_CALM.into()),
            _ => Err(h2::Reason::CANCEL.into()),
        }
    }

    /// Returns the service's status.
    async fn send_all(&mut self, mut from_tonic: Body, handoff: &Handoff) -> Result<Status, Error> {
        while let Some(Ok(frame)) = from_tonic.frame().await {
            if let Some(trailers) = frame.trailers_ref() {
                return Status::from_header_map(trailers).ok_or(Error::Bug);
            }
            let reply = handoff.reply.lock().take().ok_or(Error::Bug)?;
            timeout(self.state.config.stall_timeout, self.send(reply)).await.map_err(|_| Error::StalledReading)??;
        }
        Err(Error::Bug)
    }

    async fn send(&mut self, reply: Reply) -> Result<(), Error> {
        let mut prefix = [0; PREFIX_LENGTH];
        prefix[1..].copy_from_slice(&(reply.bytes.len() as u32).to_be_bytes());
        let mut rest = Buf::chain(&prefix[..], &reply.bytes[..]);
        while rest.has_remaining() {
            // A copy, since a slice would keep the whole reply alive after its lease had ended.
            self.pieces.send(rest.copy_to_bytes(rest.remaining().min(PIECE))).await.map_err(|_| Error::Cancelled)?;
            self.is_mid_message = rest.has_remaining();
        }
        Ok(())
    }
}

fn trailers(status: &Status) -> Ending {
    let mut trailers = HeaderMap::new();
    status.add_header(&mut trailers).map(|()| Frame::trailers(trailers)).map_err(|_| h2::Reason::INTERNAL_ERROR.into())
}
