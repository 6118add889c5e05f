//! Memory whose size the input decides. It is bounded, and a lack of it is an error instead of an abort.

use std::hint::black_box;
use std::io::{self, BufRead, ErrorKind};

use bytesize::ByteSize;

use crate::grid::{GridError, GridErrorKind};

/// Fails with [`ErrorKind::FileTooLarge`] rather than let `bytes` grow past `limit`.
pub fn append(bytes: &mut Vec<u8>, more: &[u8], limit: usize) -> io::Result<()> {
    let room = limit.saturating_sub(bytes.len());
    if more.len() > room {
        let limit = ByteSize(limit as u64);
        let message = format!("found more text in one piece than the limit of {limit} (raise --max-cells)");
        return Err(io::Error::new(ErrorKind::FileTooLarge, message));
    }
    if bytes.capacity() - bytes.len() < more.len() {
        let growth = bytes.len().clamp(more.len(), room);
        bytes.try_reserve_exact(growth).map_err(|_| out_of_memory(bytes.len() + growth))?;
    }
    bytes.extend_from_slice(more);
    Ok(())
}

/// Replaces `line` with the next line and its LF. At the end it is empty.
pub fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>, limit: usize) -> io::Result<()> {
    line.clear();
    read_until(reader, line, limit, |bytes| memchr::memchr(b'\n', bytes).map(|at| at + 1)).map(drop)
}

/// Appends to `bytes` until `find_end` says how much of a piece is the last. Returns false if the input ends first.
pub fn read_until(
    reader: &mut impl BufRead,
    bytes: &mut Vec<u8>,
    limit: usize,
    mut find_end: impl FnMut(&[u8]) -> Option<usize>,
) -> io::Result<bool> {
    loop {
        let piece = reader.fill_buf()?;
        if piece.is_empty() {
            return Ok(false);
        }
        let end = find_end(piece);
        let length = end.unwrap_or(piece.len());
        append(bytes, &piece[..length], limit)?;
        reader.consume(length);
        if end.is_some() {
            return Ok(true);
        }
    }
}

/// Its pages cost nothing until they are written, so a header cannot claim memory for data that never comes.
pub fn zeroed(length: usize) -> io::Result<Vec<u8>> {
    bytemuck::try_zeroed_vec(length).map_err(|()| out_of_memory(length))
}

/// Fails unless `bytes` can be had, for what is about to allocate them in a way that would abort.
pub fn check_room(bytes: usize) -> io::Result<()> {
    if bytes > 1 << 16 { zeroed(bytes + (1 << 20)).map(black_box).map(drop) } else { Ok(()) }
}

/// What is not UTF-8 is replaced, as it may be only in a title.
pub fn into_text(bytes: Vec<u8>) -> io::Result<String> {
    String::from_utf8(bytes).or_else(|error| {
        // A bad byte becomes three, in a string that grows by doubling.
        check_room(6 * error.as_bytes().len())?;
        Ok(String::from_utf8_lossy(error.as_bytes()).into_owned())
    })
}

pub fn copy(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut copy = Vec::new();
    append(&mut copy, bytes, usize::MAX).map(|()| copy)
}

pub fn is_out_of_memory(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::OutOfMemory)
        || error.downcast_ref::<GridError>().is_some_and(|error| error.kind() == GridErrorKind::OutOfMemory)
}

pub fn out_of_memory(bytes: usize) -> io::Error {
    io::Error::new(
        ErrorKind::OutOfMemory,
        format!("reading it needs {}, more memory than there is", ByteSize(bytes as u64)),
    )
}
