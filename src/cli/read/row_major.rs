//! Reads an array that is stored in Fortran order as if it were in C order.

use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};

use super::held;

/// Each slice along the first axis is spread over the whole file, so one pass gathers as many as fit in this.
const WINDOW_BYTES: usize = 64 << 20;

pub struct RowMajor<R> {
    file: BufReader<R>,
    start: u64,
    shape: [usize; 3],
    item_size: usize,
    next_slice: usize,
    window: Cursor<Vec<u8>>,
}

impl<R: Read + Seek> RowMajor<R> {
    /// The array begins where `file` stands.
    pub fn new(mut file: R, shape: [usize; 3], item_size: usize) -> io::Result<Self> {
        let start = file.stream_position()?;
        Ok(Self { file: BufReader::new(file), start, shape, item_size, next_slice: 0, window: Cursor::default() })
    }

    fn gather(&mut self, window_bytes: usize) -> io::Result<()> {
        let ([count, rows, columns], item_size) = (self.shape, self.item_size);
        let slice_bytes = rows * columns * item_size;
        let slices = (window_bytes / slice_bytes).clamp(1, count - self.next_slice);
        self.window = Cursor::default();
        let (mut window, mut run) = (held::zeroed(slices * slice_bytes)?, held::zeroed(slices * item_size)?);
        self.file.seek(SeekFrom::Start(self.start + (self.next_slice * item_size) as u64))?;
        for cell in (0..columns).flat_map(|column| (0..rows).map(move |row| row * columns + column)) {
            self.file.read_exact(&mut run)?;
            self.file.seek_relative(((count - slices) * item_size) as i64)?;
            for (slice, item) in run.chunks_exact(item_size).enumerate() {
                window[slice * slice_bytes + cell * item_size..][..item_size].copy_from_slice(item);
            }
        }
        (self.window, self.next_slice) = (Cursor::new(window), self.next_slice + slices);
        Ok(())
    }

    fn read_within(&mut self, buffer: &mut [u8], window_bytes: usize) -> io::Result<usize> {
        if self.window.position() == self.window.get_ref().len() as u64 && self.next_slice < self.shape[0] {
            self.gather(window_bytes)?;
        }
        self.window.read(buffer)
    }
}

impl<R: Read + Seek> Read for RowMajor<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_within(buffer, WINDOW_BYTES)
    }
}

#[test]
fn any_window_gives_the_same_order() {
    let place = |index: u16| index / 12 + 5 * (index / 4 % 3) + 15 * (index % 4);
    let expected: Vec<_> = (0..60).map(place).flat_map(u16::to_le_bytes).collect();
    for window_bytes in [1, 48, 72, 1000] {
        let file = Cursor::new((0..60).flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        let (mut array, mut found, mut piece) = (RowMajor::new(file, [5, 3, 4], 2).unwrap(), Vec::new(), [0; 7]);
        while let length @ 1.. = array.read_within(&mut piece, window_bytes).unwrap() {
            found.extend_from_slice(&piece[..length]);
        }
        assert_eq!(found, expected);
    }
}
