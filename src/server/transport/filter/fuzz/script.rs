//! Turns any bytes into what a client sends and what the calls do. Most frames are well formed, so that scripts get far.

use std::collections::HashMap;

use bytes::Bytes;

use crate::server::transport::filter::FIRST_WINDOW;
use crate::server::transport::frame::{
    ACK, CONTINUATION, DATA, END_HEADERS, END_STREAM, HEADERS, Head, MAX_FRAME, PADDED, PRIORITY, RST_STREAM, SETTINGS,
    frame,
};

const MAX_BYTES: usize = 6 << 20;
/// In HPACK: POST, http and the path /.
const REQUEST: &[u8] = &[0x83, 0x86, 0x84];
const PRIORITY_FRAME: u8 = 2;
const PING: u8 = 6;
const WINDOW_UPDATE: u8 = 8;

pub enum Step {
    /// Bytes that arrive together, which may begin and end anywhere in a frame.
    Arrive(Bytes),
    Admit(u32),
    /// The call reads until it has to wait.
    Read(u32),
    Respond(u32),
    /// The call ends, and what is left is only discarded.
    Leave(u32),
    ReadAll,
}

pub struct Script {
    pub steps: Vec<Step>,
    pub max_streams: u32,
}

struct Writer<'a> {
    choices: &'a [u8],
    steps: Vec<Step>,
    unsent: Vec<u8>,
    written: usize,
    open: Vec<u32>,
    next_stream: u32,
    /// What each stream has used of its window, and whether any of that is padding.
    sent: HashMap<u32, (usize, bool)>,
}

impl Script {
    pub fn new(choices: &[u8]) -> Self {
        let (steps, unsent, written, open, sent) = Default::default();
        let mut writer = Writer { choices, steps, unsent, written, open, next_stream: 1, sent };
        let max_streams = writer.pick(&[2, 3, 1000]);
        writer.write(SETTINGS, 0, 0, &[]);
        if writer.byte() < 200 {
            writer.write(SETTINGS, ACK, 0, &[]);
        }
        while !writer.choices.is_empty() && writer.written < MAX_BYTES && writer.next_stream < 1000 {
            writer.step();
        }
        writer.cut(0);
        Self { steps: writer.steps, max_streams }
    }
}

impl Writer<'_> {
    fn step(&mut self) {
        let id = self.stream();
        match self.byte() {
            _ if self.open.is_empty() => self.request(),
            0..24 => self.request(),
            24..110 => self.data(id, 0),
            110..120 => self.data(id, END_STREAM),
            120..124 => self.headers(id, END_STREAM, b"\0\x01t\x01v"),
            124..128 => self.write(RST_STREAM, 0, id, &[&8_u32.to_be_bytes()]),
            128..134 => self.write(PING, 0, 0, &[&[id as u8; 8]]),
            134..138 => {
                let more = self.pick(&[1, 1000, u32::MAX >> 1]);
                self.write(WINDOW_UPDATE, 0, id, &[&more.to_be_bytes()]);
            }
            138..140 => {
                let parent = self.stream();
                self.write(PRIORITY_FRAME, 0, id, &[&parent.to_be_bytes(), &[1]]);
            }
            140..170 => {
                let kept = self.pick(&[0, 1, 5, 9, 10, 100, 40_000, 100_000]);
                self.cut(kept);
            }
            170..205 => self.act(Step::Admit(id)),
            205..235 => self.act(Step::Read(id)),
            235..245 => self.act(Step::Respond(id)),
            245..251 => self.act(Step::Leave(id)),
            251..255 => {
                let (kind, flags, id) = (self.byte() % 12, self.byte(), self.pick(&[id, id, 0, 2, id + 2]));
                let payload = self.bytes(12);
                if kind != DATA || self.fits(id, payload.len(), flags & PADDED != 0) {
                    self.write(kind, flags, id, &[&payload]);
                }
            }
            255 => {
                let head = Head { length: MAX_FRAME as usize + 1, kind: self.byte() % 4, flags: 0, stream: id };
                self.unsent.extend(head.to_bytes());
            }
        }
    }

    fn request(&mut self) {
        let mut block = REQUEST.to_vec();
        match self.byte() {
            0..16 => block.extend(b"\0\x0aconnection\x05close"),
            16..32 => block.extend(b"\x40\x03via\x05proxy"),
            32..48 => block.extend(b"\x0f\x0d\x0210"),
            48..56 => {
                // Around the limit on the size of headers, 16384.
                let length = 16_200 + usize::from(self.byte() % 64) - 127;
                block.extend([0, 1, b'x', 0x7F, length as u8 | 0x80, (length >> 7) as u8]);
                block.resize(block.len() + length + 127, b'x');
            }
            56..62 => {
                // A field that is cut short, with a plain or a Huffman string.
                block.extend(self.pick(&[&[0][..], &[0, 1, b'x'], &[0x5C], &[0x01]]));
                block.push(self.byte() & 0x9F);
                block.extend(self.bytes(3));
            }
            62..66 => block.extend(self.bytes(8)),
            // Only changes of the table's size can fill a frame and stay under that limit.
            66 => block = [&vec![0x20; MAX_FRAME as usize - 3 - usize::from(self.byte() % 64)], REQUEST].concat(),
            _ => {}
        }
        let (id, flags) = (self.next_stream, self.pick(&[0, 0, 0, 0, 0, END_STREAM]));
        self.next_stream += 2;
        self.open.push(id);
        self.headers(id, flags, &block);
        if self.byte() < 160 {
            self.act(Step::Admit(id));
        }
    }

    fn headers(&mut self, id: u32, flags: u8, block: &[u8]) {
        match self.byte() {
            0..24 => self.write(HEADERS, flags | END_HEADERS | PADDED | PRIORITY, id, &[&[2], &[0; 5], block, &[0; 2]]),
            24..64 => {
                let (first, rest) = block.split_at(usize::from(self.byte()) % (block.len() + 1));
                self.write(HEADERS, flags, id, &[first]);
                match self.byte() {
                    0..60 => self.act(Step::ReadAll),
                    60..70 => self.step(),
                    _ => {}
                }
                self.write(CONTINUATION, END_HEADERS, id, &[rest]);
            }
            _ => self.write(HEADERS, flags | END_HEADERS, id, &[block]),
        }
    }

    fn data(&mut self, id: u32, flags: u8) {
        let (length, count) = self.pick(&[
            (0, 1),
            (1, 1),
            (10, 1),
            (0, 40),
            (1, 300),
            (300, 100),
            (9000, 3),
            (16_384, 2),
            (50_000, 1),
            (MAX_FRAME as usize, 1),
            (MAX_FRAME as usize, 7),
        ]);
        let zeros = self.pick(&[None, None, None, None, Some(0), Some(3), Some(255)]);
        for _ in 0..if flags == 0 { count } else { 1 } {
            let data: Vec<_> = (self.written..self.written + length).map(|at| (at % 251) as u8).collect();
            match zeros {
                Some(zeros) if self.fits(id, length + 1 + usize::from(zeros), true) => {
                    self.write(DATA, flags | PADDED, id, &[&[zeros], &data, &vec![0; zeros.into()]]);
                }
                _ if self.fits(id, length, false) => self.write(DATA, flags, id, &[&data]),
                _ => {}
            }
        }
    }

    /// `h2` grants padding again unasked. So that no grant can matter, a stream with padding keeps to its window.
    fn fits(&mut self, id: u32, length: usize, is_padded: bool) -> bool {
        let sent = self.sent.entry(id).or_default();
        let then = (sent.0 + length, sent.1 || is_padded);
        let fits = !then.1 || then.0 <= FIRST_WINDOW as usize;
        if fits {
            *sent = then;
        }
        fits
    }

    fn write(&mut self, kind: u8, flags: u8, id: u32, parts: &[&[u8]]) {
        let frame = frame(kind, flags, id, parts);
        self.written += frame.len();
        self.unsent.extend_from_slice(&frame);
        if kind == RST_STREAM || matches!(kind, DATA | HEADERS) && flags & END_STREAM != 0 {
            self.open.retain(|&open| open != id);
        }
    }

    fn act(&mut self, step: Step) {
        let kept = self.pick(&[0, 0, 0, 3]);
        self.cut(kept);
        self.steps.push(step);
    }

    /// Sends all but the last `kept` bytes.
    fn cut(&mut self, kept: usize) {
        let kept = self.unsent.split_off(self.unsent.len().saturating_sub(kept));
        self.steps.push(Step::Arrive(std::mem::replace(&mut self.unsent, kept).into()));
    }

    /// Nearly always one that is open.
    fn stream(&mut self) -> u32 {
        match self.byte() {
            choice @ 4.. if !self.open.is_empty() => self.open[usize::from(choice) % self.open.len()],
            choice => self.next_stream.saturating_sub(2 * u32::from(choice % 4)).max(1),
        }
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[usize::from(self.byte()) % options.len()]
    }

    fn bytes(&mut self, most: u8) -> Vec<u8> {
        (0..self.byte() % (most + 1)).map(|_| self.byte()).collect()
    }

    fn byte(&mut self) -> u8 {
        self.choices.split_off_first().copied().unwrap_or(100)
    }
}
