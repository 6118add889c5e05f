//! Holds a call's DATA frames back from `h2` until the call asks for more, and merges them meanwhile.
//!
//! `h2` keeps each unread frame apart, at 250 bytes and a share of a read buffer, so a window of tiny frames would take
//! twenty times its size. Here it takes its size.
//!
//! The filter has one rule. It may merge a stream's DATA, it delays that only for an admitted call and by at most one
//! window, and `h2` comes to the same conclusions as it would without it. Every other frame goes to `h2` at once and in
//! order, so `h2` alone judges the protocol. `fuzz.rs` checks the rule.

#[cfg(any(test, feature = "__fuzz"))]
pub mod fuzz;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, VecDeque};

use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::Reason;
use http::{HeaderMap, HeaderValue, header};

use super::frame::{
    ACK, CONTINUATION, DATA, END_HEADERS, END_STREAM, HEAD, HEADERS, Head, PUSH_PROMISE, RST_STREAM, SETTINGS, frame,
    is_oversized,
};
use super::held::Held;
use super::stream_header::StreamHeader;

/// What a stream may send before its call has read any of it.
pub const STREAM_WINDOW: u32 = 1 << 20;
/// The same, until the client has acknowledged our settings.
const FIRST_WINDOW: u32 = 65_535;
pub const STREAMS_A_CONNECTION: u32 = 256;

/// If this much of a frame is yet to arrive, it is read into a buffer of its own, which spares a copy.
const LARGE: usize = 32 << 10;
/// After so many frames that were not merged, the calls get a turn to read them. Otherwise they would pile up in `h2`.
const FRAMES_A_TURN: usize = 256;
/// `h2` does not tell us of a stream that it refuses, so beyond this many, those without a call are forgotten.
const MAX_TRACKED: usize = 2 * STREAMS_A_CONNECTION as usize;

#[derive(Default)]
pub struct Filter {
    pub stream_header: StreamHeader,
    /// Frames of our own, for the client.
    pub outgoing: BytesMut,
    output: Output,
    /// The streams on which the client may still send.
    streams: HashMap<u32, Stream>,
    newest_stream: u32,
    /// The highest stream that was forgotten. One up to this may be open though it is not in `streams`.
    forgotten: u32,
    /// The streams whose calls were waiting when data arrived.
    due: Vec<u32>,
    are_settings_acknowledged: bool,
    /// The frame that is arriving has a buffer of its own.
    is_in_large: bool,
    /// The frames of this turn that went straight to `h2`.
    passed: usize,
}

/// What `h2` has yet to read.
#[derive(Default)]
struct Output {
    ready: VecDeque<Bytes>,
    /// Nothing may come between the frames of a block of headers, so during one, the frames that we release wait here.
    after_headers: Option<VecDeque<Bytes>>,
}

#[derive(Default)]
struct Stream {
    held: Held,
    /// The part of the window that `h2` cannot have given back: data that the call has not read, and held padding.
    unread: usize,
    /// All its data so far, and what its request announced. `h2` must see an excess at once.
    length: u64,
    content_length: Option<u64>,
    reader: Reader,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Reader {
    #[default]
    NotAdmitted,
    Busy,
    Waiting,
}

impl Filter {
    /// Takes the whole frames from `received`, until the turn is over.
    pub fn receive(&mut self, received: &mut BytesMut) {
        while !self.is_turn_over() {
            if is_oversized(received) {
                // `h2` ends the connection as soon as it sees the length.
                self.output.ready.push_back(received.split().freeze());
            }
            let Some(head) = Head::read(received) else { break };
            if let missing @ 1.. = (HEAD + head.length).saturating_sub(received.len()) {
                if missing >= LARGE && !self.is_in_large {
                    // With room for the next head, so that a large frame after it need not be copied at all.
                    let mut own = BytesMut::with_capacity(HEAD + head.length + HEAD);
                    own.extend_from_slice(received);
                    (*received, self.is_in_large) = (own, true);
                }
                break;
            }
            if self.hold(head, received).is_none() {
                self.pass(head, received.split_to(HEAD + head.length).freeze());
            }
            self.is_in_large = false;
        }
        while let Some(id) = self.due.pop() {
            self.release(id);
        }
    }

    /// Fills `buffer` with what `h2` may see.
    pub fn deliver(&mut self, buffer: &mut impl BufMut) {
        let ready = &mut self.output.ready;
        while let Some(next) = ready.front_mut().filter(|_| buffer.has_remaining_mut()) {
            buffer.put(next.take(buffer.remaining_mut()));
            ready.pop_front_if(|next| next.is_empty());
        }
        if ready.is_empty() {
            ready.shrink_to(2 * FRAMES_A_TURN);
        }
    }

    /// Whether the connection's task must yield before it receives more.
    pub fn is_turn_over(&self) -> bool {
        self.passed >= FRAMES_A_TURN
    }

    pub fn end_turn(&mut self) {
        self.passed = 0;
    }

    /// From now on, the stream's data waits for [`Self::ask`].
    pub fn admit(&mut self, id: u32, headers: &HeaderMap) {
        if id <= self.forgotten || self.streams.contains_key(&id) {
            let stream = self.streams.entry(id).or_default();
            // `h2` reads an empty one as 0, and lets no other through that is not a number.
            let number = |value: &HeaderValue| value.to_str().ok().and_then(|text| text.parse().ok()).unwrap_or(0);
            stream.content_length = headers.get(header::CONTENT_LENGTH).map(number);
            stream.reader = Reader::Busy;
        }
    }

    /// The call has read `bytes`, which `h2` may now grant again.
    pub fn count_read(&mut self, id: u32, bytes: usize) {
        if let Some(stream) = self.streams.get_mut(&id) {
            stream.unread = stream.unread.saturating_sub(bytes);
        }
    }

    /// The call has read all that `h2` had.
    pub fn ask(&mut self, id: u32) {
        if let Some(stream) = self.streams.get_mut(&id).filter(|stream| stream.reader == Reader::Busy) {
            stream.reader = Reader::Waiting;
            self.release(id);
        }
    }

    /// The call reads no more, or the client sends no more. From now on the stream's frames pass.
    pub fn close(&mut self, id: u32) {
        self.release(id);
        self.streams.remove(&id);
    }

    /// Has `h2` drop all that it holds for a stream, which hyper has no way to ask for, and tells the client why.
    pub fn reset(&mut self, id: u32, reason: Reason) {
        let reset = |reason: Reason| frame(RST_STREAM, 0, id, &[&u32::from(reason).to_be_bytes()]);
        self.close(id);
        self.output.for_released().push_back(reset(Reason::CANCEL));
        self.outgoing.extend_from_slice(&reset(reason));
    }

    pub fn has_frames_ready(&self) -> bool {
        !self.output.ready.is_empty()
    }

    /// Takes the first frame of `received`, if it is one that may wait.
    fn hold(&mut self, head: Head, received: &mut BytesMut) -> Option<()> {
        if head.kind != DATA || head.has(END_STREAM) || self.output.after_headers.is_some() {
            return None;
        }
        let window = if self.are_settings_acknowledged { STREAM_WINDOW } else { FIRST_WINDOW } as usize;
        let (stream, end) = (self.streams.get_mut(&head.stream)?, HEAD + head.length);
        let padding = head.padding(&received[HEAD..end])?;
        stream.length += (head.length - padding) as u64;
        let is_breach =
            stream.unread + head.length > window || stream.content_length.is_some_and(|most| stream.length > most);
        if stream.reader == Reader::NotAdmitted || is_breach {
            stream.unread += head.length - padding;
            return None;
        }
        stream.unread += head.length;
        self.due.extend((stream.reader == Reader::Waiting && stream.held.is_empty()).then_some(head.stream));
        let data = HEAD + padding.min(1)..end - padding.saturating_sub(1);
        if self.is_in_large {
            stream.held.push(received.split_to(end).freeze().slice(data), padding);
        } else {
            stream.held.merge(&received[data], padding);
            received.advance(end);
        }
        Some(())
    }

    /// Sends a frame on to `h2`, behind any held data that it must not overtake.
    fn pass(&mut self, head: Head, mut frame: Bytes) {
        match head.kind {
            HEADERS if head.stream > self.newest_stream => self.open(head),
            DATA if !head.has(END_STREAM) => self.release(head.stream),
            DATA | HEADERS | RST_STREAM => self.close(head.stream),
            SETTINGS => self.are_settings_acknowledged |= head.has(ACK),
            _ => {}
        }
        self.passed += 1;
        let is_of_headers = matches!(head.kind, HEADERS | PUSH_PROMISE | CONTINUATION);
        if matches!(head.kind, HEADERS | CONTINUATION) && head.has(END_HEADERS) {
            frame = self.stream_header.add_to(head, &frame[HEAD..]).unwrap_or(frame);
        }
        let Output { ready, after_headers } = &mut self.output;
        ready.push_back(frame);
        if is_of_headers && !head.has(END_HEADERS) {
            after_headers.get_or_insert_default();
        } else if let Some(released) = after_headers.take() {
            ready.extend(released);
        }
    }

    fn open(&mut self, head: Head) {
        if self.streams.len() >= MAX_TRACKED {
            self.streams.retain(|_, stream| stream.reader != Reader::NotAdmitted);
            self.forgotten = self.newest_stream;
        }
        self.newest_stream = head.stream;
        if !head.has(END_STREAM) {
            self.streams.insert(head.stream, Stream::default());
        }
    }

    fn release(&mut self, id: u32) {
        if let Some(stream) = self.streams.get_mut(&id).filter(|stream| !stream.held.is_empty()) {
            stream.unread = stream.unread.saturating_sub(stream.held.release(id, self.output.for_released()));
            stream.reader = Reader::Busy;
        }
    }
}

impl Output {
    fn for_released(&mut self) -> &mut VecDeque<Bytes> {
        self.after_headers.as_mut().unwrap_or(&mut self.ready)
    }
}
