//! Memory whose size the input decides. It is bounded, and a lack of it is an error instead of an abort.

use std::io::{self, BufRead, ErrorKind};

use bytesize::ByteSize;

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

fn out_of_memory(bytes: usize) -> io::Error {
    io::Error::new(
        ErrorKind::OutOfMemory,
        format!("reading it needs {}, more memory than there is", ByteSize(bytes as u64)),
    )
}
