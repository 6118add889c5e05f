//! Adds a header to each request that names its HTTP/2 stream, because hyper does not tell a call which stream it is.
//!
//! The header joins the last frame of the client's block. In a frame of its own it would follow a malformed request,
//! where `h2` expects no more, and so turn that stream's error into the connection's.

use std::hash::{BuildHasher, RandomState};
use std::io::Write;

use bytes::Bytes;
use http::{HeaderMap, header};

use super::frame::{HEADERS, Head, MAX_FRAME, PRIORITY, frame};

/// In HPACK: a literal that is never indexed, with the name `via`.
const NAME: [u8; 2] = [0x1F, 0x2D];
const DIGITS: usize = 20;
/// If a block stops in the middle of a field, `h2` takes our bytes for the rest of it. No number and no Huffman string
/// can end like this, so that block fails as it would have.
const END: [u8; 4] = [0xFF; 4];
const VALUE_LENGTH: usize = DIGITS + END.len();
const ENCODED_LENGTH: usize = NAME.len() + 1 + VALUE_LENGTH;
/// What the header adds to the size of a request's headers, as HTTP/2 counts it.
pub const SIZE: u32 = ("via".len() + VALUE_LENGTH + 32) as u32;

pub struct StreamHeader {
    /// A request whose frame has no room for our header must not be able to bring its own.
    secret: u32,
}

impl Default for StreamHeader {
    fn default() -> Self {
        Self { secret: RandomState::new().hash_one(()) as u32 }
    }
}

impl StreamHeader {
    /// The frame that ends a block of headers, with ours. `None` if it is malformed or has no room.
    pub fn add_to(&self, head: Head, payload: &[u8]) -> Option<Bytes> {
        let padding = head.padding(payload)?;
        let priority = if head.kind == HEADERS && head.has(PRIORITY) { 5 } else { 0 };
        if padding + priority > payload.len() || payload.len() + ENCODED_LENGTH > MAX_FRAME as usize {
            return None;
        }
        let mut digits = [0; DIGITS];
        write!(&mut digits[..], "{:0DIGITS$}", u64::from(self.secret) << 32 | u64::from(head.stream)).ok()?;
        let (block, zeros) = payload.split_at(payload.len() - padding.saturating_sub(1));
        Some(frame(head.kind, head.flags, head.stream, &[block, &NAME, &[VALUE_LENGTH as u8], &digits, &END, zeros]))
    }

    /// The stream that a request's `headers` name.
    pub fn read(&self, headers: &HeaderMap) -> Option<u32> {
        let digits = headers.get_all(header::VIA).iter().next_back()?.as_bytes().strip_suffix(&END)?;
        let value: u64 = str::from_utf8(digits).ok()?.parse().ok()?;
        (value >> 32 == u64::from(self.secret)).then_some(value as u32)
    }
}
