//! The DATA frames that wait for one stream's call, merged where they are small.

use std::collections::VecDeque;

use bytes::Bytes;

use super::frame::{DATA, Head, MAX_PADDING, PADDED};

/// Frames are merged up to this size, beside which `h2`'s cost for each is small.
const MERGED: usize = 16 << 10;

#[derive(Default)]
pub struct Held {
    /// The data and the padding of each frame. Padding counts in flow control, so `h2` must get as much of it.
    frames: Vec<(Bytes, usize)>,
    /// The frame after those, which may still grow.
    last: Option<(Vec<u8>, usize)>,
}

impl Held {
    pub fn is_empty(&self) -> bool {
        self.frames.is_empty() && self.last.is_none()
    }

    /// Copies a frame, into the last one if it fits.
    pub fn merge(&mut self, data: &[u8], padding: usize) {
        match &mut self.last {
            Some(last) if last.0.len() + data.len() <= MERGED && last.1 + padding <= MAX_PADDING => {
                last.0.extend_from_slice(data);
                last.1 += padding;
            }
            _ => {
                self.finish_last();
                self.last = Some((data.to_vec(), padding));
            }
        }
    }

    /// Keeps a frame that has a buffer of its own.
    pub fn push(&mut self, data: Bytes, padding: usize) {
        self.finish_last();
        self.frames.push((data, padding));
    }

    /// Moves the frames to `queue`, and returns how much padding they have.
    pub fn release(&mut self, stream: u32, queue: &mut VecDeque<Bytes>) -> usize {
        self.finish_last();
        let mut all_padding = 0;
        for (data, padding) in std::mem::take(&mut self.frames) {
            let flags = if padding > 0 { PADDED } else { 0 };
            let head = Head { length: data.len() + padding, kind: DATA, flags, stream }.to_bytes();
            let zeros = padding.checked_sub(1);
            queue.push_back(head.into_iter().chain(zeros.map(|zeros| zeros as u8)).collect());
            queue.push_back(data);
            queue.extend(zeros.map(|zeros| Bytes::from_static(&[0; MAX_PADDING][..zeros])));
            all_padding += padding;
        }
        all_padding
    }

    fn finish_last(&mut self) {
        self.frames.extend(self.last.take().map(|(data, padding)| (data.into_boxed_slice().into(), padding)));
    }
}
