//! numpy's `.npy`: one grid, or a stack of them.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use anyhow::{Context, anyhow, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::cells::{Layer, Rules, Value};
use super::input::Input;
use crate::grid::Grid;
use crate::text::shown;

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// numpy itself reads no longer header unless it is told to.
const MAX_HEADER: u32 = 10_000;
const NOT_NUMBERS: &str = "the array's type is not bool, an integer or a float of up to 64 bits";

#[derive(Clone, Copy)]
struct Format {
    rows: usize,
    columns: usize,
    is_column_major: bool,
    is_big_endian: bool,
    item_size: usize,
    is_float: bool,
    /// From an item's bits, the least significant lowest.
    decode: fn(u64) -> f64,
}

/// One grid's bytes, to be unpacked by a worker.
pub struct Packed {
    format: Format,
    bytes: Vec<u8>,
    is_thresholded: bool,
}

/// A 3-D array, read a few grids at a time.
pub struct Stack {
    pub name: String,
    pub count: usize,
    format: Format,
    file: File,
    data_start: u64,
    is_thresholded: bool,
}

pub fn read_grid(mut input: impl Read, rules: Rules) -> anyhow::Result<Grid> {
    let (format, count) = read_header(&mut input, rules)?;
    ensure!(count.is_none(), "found a stack of grids, expected one (for a stack, use `safewalk batch`)");
    let mut bytes = Vec::new();
    input.take(format.grid_bytes() as u64).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() == format.grid_bytes(),
        "the file ends after {} of {} bytes of cells",
        bytes.len(),
        format.grid_bytes()
    );
    Packed { format, bytes, is_thresholded: false }.unpack(rules)
}

/// Returns the number of grids too, if the array is a stack.
fn read_header(input: &mut impl Read, rules: Rules) -> anyhow::Result<(Format, Option<usize>)> {
    let header = NpyHeader::from_reader(&header_bytes(input)?[..]);
    let header = header.map_err(|error| anyhow!("bad .npy header: {:.100}", shown(error)))?;
    let (count, rows, columns) = match *header.shape() {
        [rows, columns] => (None, rows as usize, columns as usize),
        [count, rows, columns] => (Some(count as usize), rows as usize, columns as usize),
        ref shape => bail!("found an array of {} dimensions, expected 2, or 3 for a stack", shape.len()),
    };
    rules.check_size(rows, columns)?;
    let DType::Plain(item) = header.dtype() else { bail!(NOT_NUMBERS) };
    let decode: fn(u64) -> f64 = match (item.type_char(), item.size_field()) {
        (TypeChar::Bool | TypeChar::Uint, 1 | 2 | 4 | 8) => |bits| bits as f64,
        (TypeChar::Int, 1) => |bits| (bits as i8).into(),
        (TypeChar::Int, 2) => |bits| (bits as i16).into(),
        (TypeChar::Int, 4) => |bits| (bits as i32).into(),
        (TypeChar::Int, 8) => |bits| bits as i64 as f64,
        (TypeChar::Float, 2) => |bits| half::f16::from_bits(bits as u16).into(),
        (TypeChar::Float, 4) => |bits| f32::from_bits(bits as u32).into(),
        (TypeChar::Float, 8) => f64::from_bits,
        _ => bail!(NOT_NUMBERS),
    };
    let (item_size, is_float) = (item.size_field() as usize, item.type_char() == TypeChar::Float);
    let (is_column_major, is_big_endian) = (header.order() == Order::Fortran, item.endianness() == Endianness::Big);
    Ok((Format { rows, columns, is_column_major, is_big_endian, item_size, is_float, decode }, count))
}

/// The header's parser trusts its length and recurses at each bracket, so both are bounded first.
fn header_bytes(input: &mut impl Read) -> anyhow::Result<Vec<u8>> {
    let mut bytes = vec![0; MAGIC.len() + 6];
    input.read_exact(&mut bytes).context("the .npy header is cut short")?;
    let remaining = match bytes[MAGIC.len()..] {
        [1, _, low, high, ..] => u32::from_le_bytes([low, high, 0, 0]).saturating_sub(2),
        [_, _, a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
        _ => 0,
    };
    ensure!(remaining <= MAX_HEADER, "the .npy header is too long");
    input.take(remaining.into()).read_to_end(&mut bytes)?;
    ensure!(bytes.iter().filter(|byte| b"([{".contains(byte)).count() <= 4, NOT_NUMBERS);
    Ok(bytes)
}

impl Format {
    fn grid_bytes(self) -> usize {
        self.rows * self.columns * self.item_size
    }

    fn value(self, item: &[u8]) -> Value {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.is_big_endian { item.iter().fold(0, append) } else { item.iter().rfold(0, append) };
        Value::Number((self.decode)(bits))
    }
}

impl Packed {
    pub fn unpack(&self, rules: Rules) -> anyhow::Result<Grid> {
        let Format { rows, columns, is_column_major, item_size, is_float, .. } = self.format;
        // A narrow float's 0.7 is less than 0.7, so the threshold is rounded as the cells were.
        let threshold = rules.threshold.map(|threshold| match (is_float, item_size) {
            (true, 2) => half::f16::from_f64(threshold).into(),
            (true, 4) => (threshold as f32).into(),
            _ => threshold,
        });
        let rules = Rules { threshold, ..rules };
        let mut layer = if self.is_thresholded { Layer::thresholded(rules) } else { Layer::new(rules) };
        for row in 0..rows {
            for column in 0..columns {
                let index = if is_column_major { column * rows + row } else { row * columns + column };
                layer.push(self.format.value(&self.bytes[index * item_size..][..item_size]))?;
            }
            layer.end_row()?;
        }
        layer.finish()
    }
}

impl Stack {
    pub fn open(mut input: Input, rules: Rules) -> anyhow::Result<Self> {
        let name = input.name.clone();
        let open = || {
            ensure!(input.head == MAGIC, "expected a .npy stack, as FILE is one");
            // A column-major stack has each grid spread over the whole file, so a pipe is saved first.
            let mut file = if let Some(file) = input.file.take() {
                file
            } else {
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut input.into_reader(), &mut copy).map(|_| copy)?
            };
            file.rewind()?;
            let (format, count) = read_header(&mut file, rules)?;
            let count = count.context(
                "found one grid, but FILE and --walls must both be 3-D stacks (`safewalk solve` takes single grids)",
            )?;
            let data_start = file.stream_position()?;
            let whole = (file.metadata()?.len() - data_start) / format.grid_bytes() as u64;
            ensure!(whole >= count as u64, "the file is cut short: it has the bytes of {whole} of its {count} grids");
            let mut stack = Self { name: name.clone(), count, format, file, data_start, is_thresholded: false };
            stack.is_thresholded = rules.threshold.is_some() && stack.has_other_values()?;
            Ok(stack)
        };
        open().with_context(|| name.clone())
    }

    pub fn shape(&self) -> [usize; 3] {
        [self.count, self.format.rows, self.format.columns]
    }

    pub fn grid_bytes(&self) -> usize {
        self.format.grid_bytes()
    }

    pub fn read(&mut self, grids: std::ops::Range<usize>) -> io::Result<Vec<Packed>> {
        let (format, is_thresholded) = (self.format, self.is_thresholded);
        let mut packed: Vec<_> = grids.clone().map(|_| Packed { format, bytes: Vec::new(), is_thresholded }).collect();
        // In row-major order a grid is one run of bytes. In column-major order each of its cells is.
        let run = if format.is_column_major { format.item_size } else { format.grid_bytes() };
        let mut runs = vec![0; run * grids.len()];
        for part in 0..format.grid_bytes() / run {
            self.file.seek(SeekFrom::Start(self.data_start + ((part * self.count + grids.start) * run) as u64))?;
            self.file.read_exact(&mut runs)?;
            packed.iter_mut().zip(runs.chunks(run)).for_each(|(grid, run)| grid.bytes.extend_from_slice(run));
        }
        Ok(packed)
    }

    fn has_other_values(&mut self) -> io::Result<bool> {
        let (mut items, mut item) = (BufReader::new(&mut self.file), vec![0; self.format.item_size]);
        for _ in 0..self.count * self.format.rows * self.format.columns {
            items.read_exact(&mut item)?;
            if self.format.value(&item).plain().is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
