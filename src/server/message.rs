//! gRPC's framing of a message, and the lease that goes with its bytes.

use bytes::Bytes;

use super::memory::Lease;

/// A flag for compression and a length come before each message.
pub const PREFIX_LENGTH: usize = 5;

struct Leased {
    content: Vec<u8>,
    _lease: Lease,
}

impl AsRef<[u8]> for Leased {
    fn as_ref(&self) -> &[u8] {
        &self.content
    }
}

/// The lease ends with the last slice of the bytes.
pub fn leased(content: Vec<u8>, lease: Lease) -> Bytes {
    Bytes::from_owner(Leased { content, _lease: lease })
}

/// Makes room for `length` more bytes of a reply, and begins it if it is empty.
pub fn extend_reply(reply: &mut Vec<u8>, length: usize) -> &mut Vec<u8> {
    reply.reserve(length + PREFIX_LENGTH.saturating_sub(reply.len()));
    reply.resize(reply.len().max(PREFIX_LENGTH), 0);
    reply
}

/// Takes the reply's lease from that of its `job`.
pub fn finish_reply(mut reply: Vec<u8>, job: &mut Lease) -> Bytes {
    let length = (reply.len() - PREFIX_LENGTH) as u32;
    reply[1..PREFIX_LENGTH].copy_from_slice(&length.to_be_bytes());
    let lease = job.split_results(reply.capacity());
    leased(reply, lease)
}
