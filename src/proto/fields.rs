//! Steps over the fields of a protobuf message without decoding or allocating.

use std::ops::Range;

use prost::encoding::{DecodeContext, WireType, decode_varint, skip_field};

pub struct Field {
    pub number: usize,
    /// Whether it has a length of its own, as messages, strings and bytes do.
    pub is_delimited: bool,
    /// Whether it is a number of 32 or 64 bits.
    pub is_fixed: bool,
    /// Its value, if it is a varint.
    pub varint: Option<u64>,
    pub content: Range<usize>,
}

/// The fields in order. If the message is malformed, the last item is `None`.
pub fn fields(message: &[u8]) -> impl Iterator<Item = Option<Field>> {
    let mut offset = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let field = (offset < message.len()).then(|| field_at(message, offset))?;
            offset = field.as_ref().map_or(message.len(), |field| field.content.end);
            Some(field)
        },
    )
}

#[inline(always)]
fn field_at(message: &[u8], offset: usize) -> Option<Field> {
    let mut rest = &message[offset..];
    let key = u32::try_from(varint(&mut rest)?).ok()?;
    let (number, wire_type) = (key >> 3, key & 7);
    let value = if wire_type == 0 { Some(varint(&mut rest)?) } else { None };
    let length = match wire_type {
        0 => 0,
        1 => 8,
        2 => usize::try_from(varint(&mut rest)?).ok()?,
        3 => group_length(number, rest)?,
        5 => 4,
        _ => return None,
    };
    let start = message.len() - rest.len();
    (number > 0 && length <= rest.len()).then(|| Field {
        number: number as usize,
        is_delimited: wire_type == 2,
        is_fixed: matches!(wire_type, 1 | 5),
        varint: value,
        content: start..start + length,
    })
}

/// Our schema has no groups, but one is an unknown field like any other.
#[cold]
fn group_length(number: u32, bytes: &[u8]) -> Option<usize> {
    let mut rest = bytes;
    skip_field(WireType::StartGroup, number, &mut rest, DecodeContext::default()).ok()?;
    Some(bytes.len() - rest.len())
}

#[inline(always)]
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    // Most varints are one or two bytes: keys, and the lengths of small requests.
    let (value, rest) = match **bytes {
        [] => return None,
        [low @ ..0x80, ref rest @ ..] => (low.into(), rest),
        [low, high @ ..0x80, ref rest @ ..] => (u64::from(low - 0x80) | u64::from(high) << 7, rest),
        _ => return decode_varint(bytes).ok(),
    };
    *bytes = rest;
    Some(value)
}
