//! Inflates a message on a worker.

use std::io::{self, Read};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;

use super::error::Error;
use super::memory::{Lease, QUICK_MESSAGE};
use super::state::State;
use crate::pool::{Checkpoint, Lane};

/// The most by which deflate can shrink anything.
const MAX_RATIO: usize = 1032;
/// The bytes inflated between two checkpoints.
const STRETCH: u64 = 256 << 10;

/// What to lease for a message of `length` that begins with `start`. It cannot wait for more once it holds a lease.
pub fn expected_length(start: &[u8], length: usize) -> usize {
    if start.len() == length { claimed_length(start) } else { length.saturating_mul(MAX_RATIO) }
}

/// What the last gzip member says of its length. It is a good guess, but only a guess.
fn claimed_length(compressed: &[u8]) -> usize {
    let claim = compressed.last_chunk().map_or(0, |length| u32::from_le_bytes(*length) as usize);
    claim.min(compressed.len().saturating_mul(MAX_RATIO))
}

pub async fn inflate(state: &'static State, compressed: Vec<u8>, mut lease: Lease) -> Result<(Vec<u8>, Lease), Error> {
    let (claimed, limit) = (claimed_length(&compressed), state.config.max_message_size);
    let compressed = Arc::new(compressed);
    // The second pass is for a message that is longer than it claims, and the third for one far longer.
    let (mut capacity, mut is_quick) =
        (if claimed <= limit { claimed } else { 0 }, claimed.max(compressed.len()) <= QUICK_MESSAGE);
    loop {
        lease.reserve(compressed.len() + capacity)?;
        let (lane, most) = if is_quick { (Lane::First, limit.min(QUICK_MESSAGE)) } else { (Lane::Long, limit) };
        let input = Arc::clone(&compressed);
        let job = state.pool.spawn(lane, move |checkpoint| {
            let mut content = Vec::with_capacity(capacity);
            (inflate_into(&mut content, &input, most, checkpoint), content, lease)
        });
        let (length, mut content, returned) = job.await.map_err(|_| Error::Bug)?;
        lease = returned;
        match length {
            Err(Error::MessageTooLarge { .. }) if most < limit => is_quick = false,
            Ok(length) if length > content.len() => capacity = length,
            length => {
                drop(compressed);
                content.shrink_to_fit();
                lease.shrink_to(length?);
                return Ok((content, lease));
            }
        }
    }
}

/// Fills `content` up to its capacity, and returns the whole length. The rest is only counted, so a bomb takes no memory.
fn inflate_into(
    content: &mut Vec<u8>,
    compressed: &[u8],
    limit: usize,
    checkpoint: &Checkpoint<'_>,
) -> Result<usize, Error> {
    let (mut decoder, mut length) = (MultiGzDecoder::new(WhileWanted { rest: compressed, checkpoint }), 0);
    while checkpoint.is_wanted() {
        let step = match (content.capacity() - content.len()) as u64 {
            0 => io::copy(&mut (&mut decoder).take(STRETCH), &mut io::sink()).map(|count| count as usize),
            free => (&mut decoder).take(free.min(STRETCH)).read_to_end(content),
        };
        match step.map_err(|error| Error::undecodable(format_args!("bad gzip: {error}")))? {
            0 => return Ok(length),
            count if length + count > limit => return Err(Error::MessageTooLarge { limit }),
            count => length += count,
        }
    }
    Err(Error::Cancelled)
}

/// Input that ends when its call does. The decoder can read any amount of it without giving a byte back.
struct WhileWanted<'a> {
    rest: &'a [u8],
    checkpoint: &'a Checkpoint<'a>,
}

impl Read for WhileWanted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.checkpoint.is_wanted() { self.rest.read(buffer) } else { Err(io::Error::other(Error::Cancelled)) }
    }
}
