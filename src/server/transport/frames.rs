//! Holds a stream's DATA frames back from `h2` until its call asks for more, and merges them meanwhile.
//!
//! `h2` keeps each unread frame apart, at 250 bytes and a share of a read buffer, so a window of tiny frames would take
//! twenty times its size. Here it takes its size. Flow control is untouched, as `h2` grants more only for what it has
//! seen and the call has read.

use std::collections::{HashMap, VecDeque};
use std::io;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::Reason;

/// Added to each request, because hyper does not tell a call which stream it is.
pub const STREAM_HEADER: &str = "safewalk-stream";
/// What a stream may send before its call has read any of it.
pub const STREAM_WINDOW: u32 = 1 << 20;
pub const MAX_FRAME: u32 = 128 << 10;

const HEAD: usize = 9;
const MERGED: usize = 16 << 10;
/// A frame of this size is read into a buffer of its own and held in that, which spares copying it.
const LARGE: usize = 32 << 10;
/// With each frame counted as at least [`MERGED`]. Only padded frames or a breach of flow control make this much.
const MAX_HELD: usize = 4 * STREAM_WINDOW as usize;

const DATA: u8 = 0;
const HEADERS: u8 = 1;
const RST_STREAM: u8 = 3;
const CONTINUATION: u8 = 9;
const END_STREAM: u8 = 1;
const END_HEADERS: u8 = 4;
const PADDED: u8 = 8;

#[derive(Default)]
pub struct Frames {
    /// For `h2` to read.
    ready: VecDeque<Bytes>,
    streams: HashMap<u32, Stream>,
    /// The streams whose held frames may go.
    due: Vec<u32>,
    /// Nothing may come between the frames of one block of headers.
    is_in_headers: bool,
    /// The frame that is arriving has a buffer of its own.
    is_in_large: bool,
    /// Streams that `h2` has yet to hear are reset.
    resets: Vec<u32>,
    /// Frames of our own, for the client.
    pub outgoing: BytesMut,
}

#[derive(Default)]
struct Stream {
    /// Whole frames. The last may still grow.
    held: Vec<Vec<u8>>,
    reader: Reader,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Reader {
    /// The call has not begun, or has ended, so frames pass.
    #[default]
    Absent,
    Busy,
    Waiting,
}

impl Frames {
    /// Takes from `received` all but the start of a frame.
    pub fn receive(&mut self, received: &mut BytesMut) -> io::Result<()> {
        while let Some(mut head) = received.get(..HEAD) {
            let (length, kind, flags) = (head.get_uint(3) as usize, head.get_u8(), head.get_u8());
            let id = head.get_u32() & (u32::MAX >> 1);
            if length > MAX_FRAME as usize {
                return Err(io::ErrorKind::InvalidData.into());
            }
            let arrived = &received[HEAD..received.len().min(HEAD + length)];
            let (taken, missing) = (arrived.len(), length - arrived.len());
            if self.is_in_large {
                if missing > 0 {
                    break;
                }
                self.is_in_large = false;
                let next = BytesMut::from(&received[HEAD + length..]);
                received.truncate(HEAD + length);
                self.stream(id).push(std::mem::replace(received, next).into())?;
                continue;
            }
            if kind == DATA && missing == 0 {
                self.stream(id).merge(id, flags, arrived)?;
                received.advance(HEAD + length);
                continue;
            }
            if kind == DATA && missing >= LARGE {
                // With room for the next head, so that a large frame after it need not be copied at all.
                let mut own = BytesMut::with_capacity(HEAD + length + HEAD);
                own.extend_from_slice(received);
                (*received, self.is_in_large) = (own, true);
            } else if kind == DATA && taken > 0 && flags & PADDED == 0 {
                // The rest is taken for a frame of its own, so that nothing is copied to make room for it.
                self.stream(id).merge(id, 0, arrived)?;
                received.truncate(HEAD);
                set_length(received, missing);
            }
            if missing > 0 {
                break;
            }
            // Trailers and resets come after the data.
            if matches!(kind, HEADERS | RST_STREAM) {
                self.release(id);
            }
            let mut frame = received.split_to(HEAD + length);
            if matches!(kind, HEADERS | CONTINUATION) {
                self.is_in_headers = flags & END_HEADERS == 0;
                frame[4] &= !END_HEADERS;
            }
            self.ready.push_back(frame.freeze());
            if matches!(kind, HEADERS | CONTINUATION) && !self.is_in_headers {
                self.ready.push_back(stream_header(id));
            }
        }
        Ok(())
    }

    /// Fills `buffer` with what `h2` may see.
    pub fn deliver(&mut self, buffer: &mut impl BufMut) {
        if !self.is_in_headers {
            while let Some(id) = self.due.pop() {
                self.release(id);
            }
            self.ready.extend(self.resets.drain(..).map(|id| reset(id, Reason::CANCEL).into()));
        }
        while let Some(next) = self.ready.front_mut().filter(|_| buffer.has_remaining_mut()) {
            buffer.put(next.take(buffer.remaining_mut()));
            self.ready.pop_front_if(|next| next.is_empty());
        }
    }

    /// From now on, the stream's data waits for [`Self::ask`].
    pub fn claim(&mut self, id: u32) {
        self.streams.entry(id).or_default().reader = Reader::Busy;
    }

    /// The call has read all that `h2` had. Returns whether there is more to deliver.
    pub fn ask(&mut self, id: u32) -> bool {
        self.set_reader(id, Reader::Waiting)
    }

    /// Returns whether there is more to deliver.
    pub fn leave(&mut self, id: u32) -> bool {
        let is_due = self.set_reader(id, Reader::Absent);
        if !is_due {
            self.streams.remove(&id);
        }
        is_due
    }

    /// Has `h2` drop all that it holds for a stream, which hyper has no way to ask for, and tells the client why.
    pub fn reset(&mut self, id: u32, reason: Reason) {
        self.resets.push(id);
        self.outgoing.extend_from_slice(&reset(id, reason));
    }

    fn set_reader(&mut self, id: u32, reader: Reader) -> bool {
        let Some(stream) = self.streams.get_mut(&id) else { return false };
        let is_news = std::mem::replace(&mut stream.reader, reader) == Reader::Busy;
        self.due.extend((is_news && !stream.held.is_empty()).then_some(id));
        !stream.held.is_empty()
    }

    /// The stream, for which data has arrived.
    fn stream(&mut self, id: u32) -> &mut Stream {
        let stream = self.streams.entry(id).or_default();
        self.due.extend((stream.held.is_empty() && stream.reader != Reader::Busy).then_some(id));
        stream
    }

    fn release(&mut self, id: u32) {
        let Some(stream) = self.streams.get_mut(&id).filter(|stream| !stream.held.is_empty()) else { return };
        self.ready.extend(stream.held.drain(..).map(Bytes::from));
        if stream.reader == Reader::Absent {
            self.streams.remove(&id);
        } else {
            stream.reader = Reader::Busy;
        }
    }
}

impl Stream {
    fn merge(&mut self, id: u32, flags: u8, mut data: &[u8]) -> io::Result<()> {
        // Padding counts in flow control, so a padded frame stays as it is.
        if flags & PADDED != 0 {
            return self.push(frame(DATA, flags, id, &[data]));
        }
        loop {
            let mut take = |most: usize| data.split_off(..data.len().min(most)).unwrap_or_default();
            if let Some(last) = self.held.last_mut().filter(|last| last[4] == 0 && last.len() < MERGED) {
                last.reserve_exact(MERGED - last.len());
                last.extend_from_slice(take(MERGED - last.len()));
                let length = last.len() - HEAD;
                set_length(last, length);
            } else {
                self.push(frame(DATA, 0, id, &[take(MERGED - HEAD)]))?;
            }
            if data.is_empty() {
                self.held.last_mut().expect("there is a frame")[4] = flags & END_STREAM;
                return Ok(());
            }
        }
    }

    fn push(&mut self, frame: Vec<u8>) -> io::Result<()> {
        if let Some(last) = self.held.last_mut().filter(|last| last.len() < MERGED) {
            last.shrink_to_fit();
        }
        self.held.push(frame);
        let held: usize = self.held.iter().map(|frame| frame.len().max(MERGED)).sum();
        if held > MAX_HELD { Err(io::ErrorKind::InvalidData.into()) } else { Ok(()) }
    }
}

/// Ends a block of headers with one more. HPACK takes a literal that is not indexed whatever came before.
fn stream_header(id: u32) -> Bytes {
    let (name, value) = (STREAM_HEADER.as_bytes(), id.to_string());
    frame(CONTINUATION, END_HEADERS, id, &[&[0, name.len() as u8], name, &[value.len() as u8], value.as_bytes()]).into()
}

fn set_length(frame: &mut [u8], length: usize) {
    frame[..3].copy_from_slice(&(length as u32).to_be_bytes()[1..]);
}

fn reset(id: u32, reason: Reason) -> Vec<u8> {
    frame(RST_STREAM, 0, id, &[&u32::from(reason).to_be_bytes()])
}

fn frame(kind: u8, flags: u8, id: u32, parts: &[&[u8]]) -> Vec<u8> {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    let mut frame = Vec::with_capacity(HEAD + length.max(64));
    frame.put_uint(length as u64, 3);
    frame.put_slice(&[kind, flags]);
    frame.put_u32(id);
    for part in parts {
        frame.put_slice(part);
    }
    frame
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `h2` sees after `frames` have arrived in pieces of seven bytes.
    fn pass(filter: &mut Frames, frames: &[Vec<u8>]) -> Vec<u8> {
        let (mut received, mut seen) = (BytesMut::new(), Vec::new());
        for piece in frames.concat().chunks(7) {
            received.extend_from_slice(piece);
            filter.receive(&mut received).unwrap();
        }
        filter.deliver(&mut seen);
        seen
    }

    #[test]
    fn a_busy_streams_frames_wait_merged_while_others_pass() {
        let mut filter = Frames::default();
        filter.claim(1);
        let (crumbs, other) = (vec![frame(DATA, 0, 1, &[b"x"]); MERGED], frame(DATA, 0, 3, &[b"other"]));
        assert_eq!(pass(&mut filter, &[crumbs.concat(), other.clone(), frame(DATA, END_STREAM, 1, &[])]), other);
        assert!(filter.ask(1));
        let merged = [frame(DATA, 0, 1, &[&vec![b'x'; MERGED - HEAD]]), frame(DATA, END_STREAM, 1, &[&[b'x'; HEAD]])];
        assert!(pass(&mut filter, &[]) == merged.concat());
        assert!(!filter.leave(1) && filter.streams.is_empty());
    }

    #[test]
    fn held_data_keeps_its_padding_and_goes_before_a_reset_but_not_inside_headers() {
        let mut filter = Frames::default();
        filter.claim(1);
        let data = [frame(DATA, 0, 1, &[b"a"]), frame(DATA, PADDED, 1, &[&[1, b'b', 0]]), frame(DATA, 0, 1, &[b"c"])];
        let ended = [data.concat(), reset(1, Reason::CANCEL)];
        assert_eq!(pass(&mut filter, &ended), ended.concat());

        let begun = frame(HEADERS, 0, 3, &[&[0x83]]);
        assert_eq!(pass(&mut filter, &[data.concat(), begun.clone()]), begun);
        assert!(filter.ask(1) && pass(&mut filter, &[]).is_empty());
        let rest = [frame(CONTINUATION, 0, 3, &[&[0x84]]), stream_header(3).into(), data.concat()];
        assert_eq!(pass(&mut filter, &[frame(CONTINUATION, END_HEADERS, 3, &[&[0x84]])]), rest.concat());
    }

    #[test]
    fn a_large_frame_is_held_in_the_buffer_that_it_was_read_into_and_keeps_its_place() {
        let mut filter = Frames::default();
        filter.claim(1);
        let large = |flags| frame(DATA, flags, 1, &[&vec![0; 2 * LARGE]]);
        let frames = [frame(DATA, 0, 1, &[b"a"]), large(PADDED), frame(DATA, 0, 1, &[b"b"]), large(END_STREAM)];
        assert!(pass(&mut filter, &frames[..3]).is_empty());

        let mut received = BytesMut::from(&frames[3][..100]);
        filter.receive(&mut received).unwrap();
        let buffer = received.as_ptr();
        received.extend_from_slice(&frames[3][100..]);
        filter.receive(&mut received).unwrap();
        assert_eq!(filter.streams[&1].held.last().unwrap().as_ptr(), buffer);
        assert!(filter.ask(1) && pass(&mut filter, &[]) == frames.concat());
    }

    #[test]
    fn a_breach_of_flow_control_is_an_error() {
        let mut filter = Frames::default();
        filter.claim(1);
        let flood = frame(DATA, 0, 1, &[&vec![0; MERGED]]).repeat(MAX_HELD / MERGED);
        assert!(filter.receive(&mut flood[..].into()).is_err());

        let (mut filter, mut received) = (Frames::default(), BytesMut::new());
        filter.claim(1);
        let flood = frame(DATA, 0, 1, &[&vec![0; MAX_FRAME as usize]]).repeat(MAX_HELD / MAX_FRAME as usize);
        assert!(flood.chunks(1000).any(|piece| {
            received.extend_from_slice(piece);
            filter.receive(&mut received).is_err()
        }));
    }
}
