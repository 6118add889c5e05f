//! Messages as bytes with their lease, and how they get past tonic's buffers.
//!
//! tonic would copy each message into a buffer that no lease covers, and keep that buffer while the stream is idle.
//! So tonic is shown an empty message in its place, and the real one crosses between this codec and the `messages`
//! layer in a [`Handoff`].

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use tonic::Status;
use tonic::codec::{BufferSettings, Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};

use super::memory::{Account, Lease};

/// A flag for compression and a length come before each message.
pub const PREFIX_LENGTH: usize = 5;

/// An undecoded request message. Its lease ends with the last slice of its bytes.
#[derive(Clone)]
pub struct Message {
    pub bytes: Bytes,
    pub account: Arc<Account>,
}

/// An encoded response message.
pub struct Reply {
    pub bytes: Vec<u8>,
    pub _lease: Lease,
}

tokio::task_local! {
    /// The current call's. The generated server makes its codec with no arguments, so this is how that finds it.
    pub static HANDOFF: Arc<Handoff>;
}

/// The messages for which tonic's latest empty ones stand.
#[derive(Default)]
pub struct Handoff {
    pub request: Mutex<Option<Result<Message, Status>>>,
    pub reply: Mutex<Option<Reply>>,
}

#[derive(Clone)]
pub struct HandoffCodec(Arc<Handoff>);

impl Default for HandoffCodec {
    fn default() -> Self {
        Self(HANDOFF.get())
    }
}

impl Codec for HandoffCodec {
    type Encode = Reply;
    type Decode = Message;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        self.clone()
    }

    fn decoder(&mut self) -> Self {
        self.clone()
    }
}

impl Decoder for HandoffCodec {
    type Item = Message;
    type Error = Status;

    fn decode(&mut self, _empty: &mut DecodeBuf<'_>) -> Result<Option<Message>, Status> {
        self.0.request.lock().take().transpose()
    }

    fn buffer_settings(&self) -> BufferSettings {
        one_message_at_a_time()
    }
}

impl Encoder for HandoffCodec {
    type Item = Reply;
    type Error = Status;

    fn encode(&mut self, reply: Reply, _empty: &mut EncodeBuf<'_>) -> Result<(), Status> {
        *self.0.reply.lock() = Some(reply);
        Ok(())
    }

    fn buffer_settings(&self) -> BufferSettings {
        one_message_at_a_time()
    }
}

fn one_message_at_a_time() -> BufferSettings {
    BufferSettings::new(PREFIX_LENGTH, PREFIX_LENGTH)
}
