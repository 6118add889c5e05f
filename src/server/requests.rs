//! Finds the requests in a `SolveBatchRequest` without decoding them.
//!
//! Decoding is the workers' job. It must also wait until the requests are counted, because a few bytes of
//! empty ones decode into a hundred times their size.

use std::ops::Range;

use bytes::Bytes;

use super::failure::Failure;

pub const MAX_REQUESTS: usize = 100_000;
const REQUESTS_FIELD: usize = 1;
const SHARED_GRID_FIELD: usize = 2;

/// Part of a well-formed message, from one field's start to another's end.
#[derive(Clone)]
pub struct Requests {
    fields: Bytes,
    /// The length of the whole message, all of which stays in memory for as long as any part does.
    pub message_bytes: usize,
}

impl Requests {
    /// Checks `message`. Returns its requests, and whether it has a shared grid.
    pub fn scan(message: Bytes) -> Result<(Self, bool), Failure> {
        let (mut requests, mut others, mut has_shared_grid, mut offset) = (0, 0, false, 0);
        while offset < message.len() {
            let field = field_at(&message, offset).ok_or_else(|| Failure::undecodable("it is no SolveBatchRequest"))?;
            let (count, name) = match field.number {
                REQUESTS_FIELD => (&mut requests, "requests"),
                _ => (&mut others, "fields that are not requests"),
            };
            *count += 1;
            if *count > MAX_REQUESTS {
                return Err(Failure::TooMany(name));
            }
            has_shared_grid |= field.number == SHARED_GRID_FIELD;
            offset = field.content.end;
        }
        Ok((Self { message_bytes: message.len(), fields: message }, has_shared_grid))
    }

    pub fn bytes(&self) -> usize {
        self.fields.len()
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// Protobuf lets a message come in parts that are to be merged.
    pub fn shared_grid_parts(&self) -> impl Iterator<Item = Bytes> {
        self.fields().filter(|field| field.number == SHARED_GRID_FIELD).map(|field| self.fields.slice(field.content))
    }

    /// The next request and the length up to its end, if there is one.
    pub fn first(&self) -> Option<(Bytes, usize)> {
        let content = self.fields().find(|field| field.number == REQUESTS_FIELD)?.content;
        Some((self.fields.slice(content.clone()), content.end))
    }

    /// Drops `length` bytes, as given by [`Self::first`].
    pub fn advance(&mut self, length: usize) {
        bytes::Buf::advance(&mut self.fields, length);
    }

    /// Splits off requests until `allowance` is spent.
    pub fn take(&mut self, allowance: &mut Allowance) -> Self {
        let mut end = 0;
        for field in self.fields() {
            allowance.requests -= usize::from(field.number == REQUESTS_FIELD);
            allowance.bytes = allowance.bytes.saturating_sub(field.content.end - end);
            end = field.content.end;
            if allowance.is_spent() {
                break;
            }
        }
        Self { fields: self.fields.split_to(end), ..*self }
    }

    fn fields(&self) -> impl Iterator<Item = Field> {
        let mut offset = 0;
        std::iter::from_fn(move || field_at(&self.fields, offset).inspect(|field| offset = field.content.end))
    }
}

/// How much more a job may be given.
pub struct Allowance {
    pub requests: usize,
    pub bytes: usize,
}

impl Allowance {
    pub fn is_spent(&self) -> bool {
        self.requests == 0 || self.bytes == 0
    }
}

struct Field {
    number: usize,
    content: Range<usize>,
}

fn field_at(message: &[u8], offset: usize) -> Option<Field> {
    let mut rest = &message[offset..];
    let key = varint(&mut rest)?;
    let number = key >> 3;
    let length = match (number, key & 7) {
        (0, _) => return None,
        (_, 2) => varint(&mut rest)?,
        (REQUESTS_FIELD | SHARED_GRID_FIELD, _) => return None,
        // The other wire types can only be fields of a later release.
        (_, 0) => varint(&mut rest).map(|_| 0)?,
        (_, 1) => 8,
        (_, 5) => 4,
        _ => return None,
    };
    let start = message.len() - rest.len();
    (length <= rest.len()).then(|| Field { number, content: start..start + length })
}

fn varint(bytes: &mut &[u8]) -> Option<usize> {
    if bytes.is_empty() { None } else { prost::decode_length_delimiter(bytes).ok() }
}
