//! The little of HTTP/2's framing that the filter needs (RFC 9113, sections 4 and 6).

use bytes::{Buf, Bytes};

pub const HEAD: usize = 9;
/// The largest payload that the server announces.
pub const MAX_FRAME: u32 = 128 << 10;
/// The most padding in one frame, with the byte that gives its length.
pub const MAX_PADDING: usize = 256;

pub const DATA: u8 = 0;
pub const HEADERS: u8 = 1;
pub const RST_STREAM: u8 = 3;
pub const SETTINGS: u8 = 4;
pub const PUSH_PROMISE: u8 = 5;
pub const CONTINUATION: u8 = 9;

pub const ACK: u8 = 1;
pub const END_STREAM: u8 = 1;
pub const END_HEADERS: u8 = 4;
pub const PADDED: u8 = 8;
pub const PRIORITY: u8 = 0x20;

#[derive(Clone, Copy)]
pub struct Head {
    pub length: usize,
    pub kind: u8,
    pub flags: u8,
    pub stream: u32,
}

impl Head {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let mut head = bytes.get(..HEAD)?;
        let (length, kind, flags) = (head.get_uint(3) as usize, head.get_u8(), head.get_u8());
        Some(Self { length, kind, flags, stream: head.get_u32() & (u32::MAX >> 1) })
    }

    pub fn to_bytes(self) -> [u8; HEAD] {
        let mut head = [0, 0, 0, self.kind, self.flags, 0, 0, 0, 0];
        head[..3].copy_from_slice(&(self.length as u32).to_be_bytes()[1..]);
        head[5..].copy_from_slice(&self.stream.to_be_bytes());
        head
    }

    pub fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// The padding in `payload`, with the byte that gives its length. `None` if it does not fit.
    pub fn padding(self, payload: &[u8]) -> Option<usize> {
        let padding =
            if self.has(PADDED) && self.kind != CONTINUATION { usize::from(*payload.first()?) + 1 } else { 0 };
        (padding <= payload.len()).then_some(padding)
    }
}

/// Whether `bytes` begin a frame that is longer than the server allows.
pub fn is_oversized(bytes: &[u8]) -> bool {
    bytes.get(..3).is_some_and(|mut length| length.get_uint(3) > MAX_FRAME.into())
}

/// A whole frame, whose payload is `parts`.
pub fn frame(kind: u8, flags: u8, stream: u32, parts: &[&[u8]]) -> Bytes {
    let length = parts.iter().map(|part| part.len()).sum();
    let mut frame = Vec::with_capacity(HEAD + length);
    frame.extend(Head { length, kind, flags, stream }.to_bytes());
    for part in parts {
        frame.extend_from_slice(part);
    }
    frame.into()
}
