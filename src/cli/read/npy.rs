//! numpy's `.npy`: one grid, or a stack of them.

use std::io::{self, Read, Seek, SeekFrom};

use anyhow::{anyhow, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::input::{Input, Seekable};
use super::layer::{Layer, LayerBuilder};
use super::row_major::RowMajor;
use super::rules::Rules;
use super::value::Value;
use crate::text::shown;

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// numpy itself reads no longer header unless it is told to.
const MAX_HEADER: u32 = 10_000;
/// A multiple of every item's size.
const PIECE_BYTES: usize = 1 << 16;
const NOT_NUMBERS: &str = "the array's type is not bool, an integer or a float of up to 64 bits";

#[derive(Clone, Copy)]
pub struct Format {
    /// Present for a stack.
    pub count: Option<usize>,
    pub rows: usize,
    pub columns: usize,
    pub is_bool: bool,
    header_bytes: u64,
    is_column_major: bool,
    is_big_endian: bool,
    item_size: usize,
    /// From an item's bits, the least significant lowest.
    decode: fn(u64) -> f64,
    /// A narrow float's 0.7 is less than 0.7, so what it is compared with is rounded as it was.
    round: fn(f64) -> f64,
}

pub fn read_grid(mut input: Input, rules: &Rules) -> anyhow::Result<Layer> {
    let format = Format::of(&mut input, rules)?;
    ensure!(format.count.is_none(), "found a stack of grids, expected one (for a stack, use `safewalk batch`)");
    let rules = format.rules(rules);
    if format.is_column_major {
        return format.read_cells(format.in_rows(format.whole_file(input)?)?, &rules);
    }
    let mut reader = input.into_reader();
    io::copy(&mut reader.by_ref().take(format.header_bytes), &mut io::sink())?;
    format.read_cells(reader, &rules)
}

/// The header's parser trusts its length and recurses at each bracket, so both are bounded first.
fn header_bytes(input: &mut Input) -> anyhow::Result<Vec<u8>> {
    let mut peek = |length| {
        while input.head.len() < length {
            ensure!(input.peek_more()?, "the .npy header is cut short");
        }
        Ok(<[u8; 6]>::try_from(&input.head[MAGIC.len()..][..6])?)
    };
    let (start, length) = match peek(MAGIC.len() + 6)? {
        [1, _, low, high, ..] => (MAGIC.len() + 4, u32::from_le_bytes([low, high, 0, 0])),
        [_, _, length @ ..] => (MAGIC.len() + 6, u32::from_le_bytes(length)),
    };
    ensure!(length <= MAX_HEADER, "the .npy header is too long");
    peek(start + length as usize)?;
    let mut bytes = input.head[..start + length as usize].to_vec();
    ensure!(bytes.iter().filter(|byte| b"([{".contains(byte)).count() <= 4, NOT_NUMBERS);
    // numpy reads Python 2's `3L` and the native order `=`, and the parser does not.
    for at in start + 1..bytes.len() {
        match bytes[at - 1..=at] {
            [b'0'..=b'9', b'L'] => bytes[at] = b' ',
            [b'\'', b'='] => bytes[at] = if cfg!(target_endian = "big") { b'>' } else { b'<' },
            _ => {}
        }
    }
    Ok(bytes)
}

impl Format {
    pub fn of(input: &mut Input, rules: &Rules) -> anyhow::Result<Self> {
        let bytes = header_bytes(input)?;
        let header =
            NpyHeader::from_reader(&bytes[..]).map_err(|error| anyhow!("bad .npy header: {:.100}", shown(error)))?;
        let (count, rows, columns) = match *header.shape() {
            [rows, columns] => (None, rows as usize, columns as usize),
            [count, rows, columns] => (Some(count as usize), rows as usize, columns as usize),
            ref shape => bail!("found an array of {} dimensions, expected 2, or 3 for a stack", shape.len()),
        };
        rules.check_size(rows, columns)?;
        let DType::Plain(item) = header.dtype() else { bail!(NOT_NUMBERS) };
        let decode: fn(u64) -> f64 = match (item.type_char(), item.size_field()) {
            // Pillow's True is 255.
            (TypeChar::Bool, 1) => |bits| u8::from(bits != 0).into(),
            (TypeChar::Uint, 1 | 2 | 4 | 8) => |bits| bits as f64,
            (TypeChar::Int, 1) => |bits| (bits as i8).into(),
            (TypeChar::Int, 2) => |bits| (bits as i16).into(),
            (TypeChar::Int, 4) => |bits| (bits as i32).into(),
            (TypeChar::Int, 8) => |bits| bits as i64 as f64,
            (TypeChar::Float, 2) => |bits| half::f16::from_bits(bits as u16).into(),
            (TypeChar::Float, 4) => |bits| f32::from_bits(bits as u32).into(),
            (TypeChar::Float, 8) => f64::from_bits,
            _ => bail!(NOT_NUMBERS),
        };
        let round: fn(f64) -> f64 = match (item.type_char(), item.size_field()) {
            (TypeChar::Float, 2) => |number| half::f16::from_f64(number).into(),
            (TypeChar::Float, 4) => |number| (number as f32).into(),
            _ => |number| number,
        };
        Ok(Self {
            count,
            rows,
            columns,
            is_bool: item.type_char() == TypeChar::Bool,
            header_bytes: bytes.len() as u64,
            is_column_major: header.order() == Order::Fortran,
            is_big_endian: item.endianness() == Endianness::Big,
            item_size: item.size_field() as usize,
            decode,
            round,
        })
    }

    /// What `rules` mean for items of this type.
    pub fn rules(self, rules: &Rules) -> Rules {
        if self.is_bool { rules.without_threshold() } else { rules.rounded(self.round) }
    }

    pub fn grid_bytes(self) -> usize {
        self.rows * self.columns * self.item_size
    }

    /// The file, once it is known to have every cell.
    pub fn whole_file(self, input: Input) -> anyhow::Result<Box<dyn Seekable>> {
        let expected = (self.grid_bytes() as u64).saturating_mul(self.count.unwrap_or(1) as u64);
        let mut file = input.into_seekable(expected.saturating_add(self.header_bytes))?;
        let found = file.seek(SeekFrom::End(0))?.saturating_sub(self.header_bytes);
        ensure!(found >= expected, cut_short(found, expected));
        Ok(file)
    }

    /// The cells of a whole file, grid after grid and row after row.
    pub fn in_rows<'a>(self, mut file: impl Seekable + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
        file.seek(SeekFrom::Start(self.header_bytes))?;
        let shape = self.count.map_or([self.rows, 1, self.columns], |count| [count, self.rows, self.columns]);
        Ok(if self.is_column_major { Box::new(RowMajor::new(file, shape, self.item_size)?) } else { Box::new(file) })
    }

    /// Reads one grid, whose cells come row after row.
    pub fn read_cells(self, cells: impl Read, rules: &Rules) -> anyhow::Result<Layer> {
        let (mut layer, expected) = (LayerBuilder::new(rules), self.grid_bytes());
        let (mut cells, mut piece) = (cells, Vec::with_capacity(expected.min(PIECE_BYTES)));
        for done in (0..expected).step_by(PIECE_BYTES) {
            piece.clear();
            let length = (expected - done).min(PIECE_BYTES);
            let found = cells.by_ref().take(length as u64).read_to_end(&mut piece)?;
            ensure!(found == length, cut_short((done + found) as u64, expected as u64));
            for item in piece.chunks_exact(self.item_size) {
                layer.push(self.value(item))?;
                if layer.position().column == self.columns {
                    layer.end_row()?;
                }
            }
        }
        layer.finish()
    }

    #[inline]
    fn value(self, item: &[u8]) -> Value<'static> {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.is_big_endian { item.iter().fold(0, append) } else { item.iter().rfold(0, append) };
        Value::Number((self.decode)(bits))
    }
}

fn cut_short(found: u64, expected: u64) -> String {
    format!("the file ends after {found} of {expected} bytes of cells, so it is cut short")
}
