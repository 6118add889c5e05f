//! One bit a cell, stored just as the wire's `bits`, so that those need no copy.

use bytes::Bytes;

use super::error::{Fault, GridError};
use super::memory::{self, OutOfMemory};
use super::packing::Packing;
use super::position::Position;

/// A 1 in each byte.
const ONES: u64 = 0x0101_0101_0101_0101;

#[derive(Clone, Debug)]
pub(crate) struct Plane {
    pub(super) bytes: Bytes,
    row_length: usize,
}

impl Plane {
    /// Takes `bytes` that are known to be well formed.
    pub(super) fn new(bytes: impl Into<Bytes>, columns: usize) -> Self {
        Self { bytes: bytes.into(), row_length: columns.div_ceil(8) }
    }

    #[inline(always)]
    pub(super) fn from_bits(field: &'static str, rows: usize, columns: usize, bits: Bytes) -> Result<Self, GridError> {
        check_length(Packing::Bits, rows, columns, bits.len()).map_err(|fault| fault.in_field(field))?;
        let row_length = columns.div_ceil(8);
        let padding = (1u8 << (row_length * 8 - columns)) - 1;
        let strays = || bits.chunks_exact(row_length).map(|row| row[row_length - 1] & padding);
        if padding != 0
            && bits[row_length - 1..].iter().step_by(row_length).fold(0, |all, last| all | last) & padding != 0
            && let Some((row, stray)) = strays().enumerate().find(|&(_, stray)| stray != 0)
        {
            let column = (row_length - 1) * 8 + stray.leading_zeros() as usize;
            return Err(Fault::Padding { at: Position { row, column } }.in_field(field));
        }
        Ok(Self::new(bits, columns))
    }

    pub(super) fn from_cells(
        field: &'static str,
        rows: usize,
        columns: usize,
        cells: &[u8],
    ) -> Result<Self, GridError> {
        check_length(Packing::Cells, rows, columns, cells.len()).map_err(|fault| fault.in_field(field))?;
        let mut all = 0;
        let plane = Self::pack(rows, columns, cells, |eight| {
            all |= eight;
            eight
        })?;
        if all & !ONES != 0
            && let Some(index) = cells.iter().position(|&cell| cell > 1)
        {
            let at = Position::new(index / columns, index % columns);
            return Err(Fault::Value { at, found: cells[index], could_be_damage: field == "cells" }.in_field(field));
        }
        Ok(plane)
    }

    /// The cells whose `damage` is above 0.
    pub(super) fn from_damage(rows: usize, columns: usize, damage: &[u8]) -> Result<Self, GridError> {
        check_length(Packing::Cells, rows, columns, damage.len()).map_err(|fault| fault.in_field("damage"))?;
        // Any of a byte's low bits carries into its high one.
        Ok(Self::pack(rows, columns, damage, |eight| (((eight & (0x7F * ONES)) + 0x7F * ONES) | eight) >> 7 & ONES)?)
    }

    /// `to_flags` turns each byte of a word into 0 or 1.
    fn pack(
        rows: usize,
        columns: usize,
        cells: &[u8],
        mut to_flags: impl FnMut(u64) -> u64,
    ) -> Result<Self, OutOfMemory> {
        let row_length = columns.div_ceil(8);
        let (mut bits, padding) = (memory::zeroed(rows * row_length)?, 8 * row_length - columns);
        for (packed, row) in bits.chunks_exact_mut(row_length).zip(cells.chunks_exact(columns)) {
            for (byte, &eight) in packed.iter_mut().zip(row.as_chunks().0) {
                *byte = pack_eight(to_flags(u64::from_le_bytes(eight)));
            }
            if padding > 0 {
                let fewer = || row.iter().fold(0, |word, &cell| word >> 8 | u64::from(cell) << 56);
                let last_eight = row.last_chunk().copied().map_or_else(fewer, u64::from_le_bytes);
                packed[row_length - 1] = pack_eight(to_flags(last_eight)) << padding;
            }
        }
        Ok(Self::new(bits, columns))
    }

    pub(super) fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    pub(super) fn detached(&self) -> Result<Self, OutOfMemory> {
        Ok(Self { bytes: memory::copy(&self.bytes)?, ..*self })
    }

    #[inline]
    pub fn is_set(&self, at: Position) -> bool {
        let (index, bit) = self.locate(at);
        self.bytes[index] & bit != 0
    }

    /// A cell's byte, and its bit in that.
    #[inline]
    pub(super) fn locate(&self, at: Position) -> (usize, u8) {
        (at.row * self.row_length + at.column / 8, 0x80 >> (at.column % 8))
    }

    /// `costs` belong to a row's cells from `first` on. Sets each to `value` if its cell's bit is set.
    #[inline(always)]
    pub(super) fn mark(&self, first: Position, costs: &mut [f32], value: f32) {
        for (costs, column) in costs.chunks_mut(32).zip((first.column..).step_by(32)) {
            let set = (word_at(&self.bytes, first.row * self.row_length + column / 8) << (column % 8) >> 32) as u32;
            let mark =
                |(index, cost): (usize, &mut f32)| *cost = if set & (1 << 31 >> index) == 0 { *cost } else { value };
            // With a constant length, the loop compiles to a few vector instructions.
            match costs.first_chunk_mut::<32>() {
                _ if set == 0 => {}
                Some(whole) => whole.iter_mut().enumerate().for_each(mark),
                None => costs.iter_mut().enumerate().for_each(mark),
            }
        }
    }

    /// A byte for each cell.
    pub(super) fn unpack(&self, columns: usize) -> Vec<u8> {
        let mut cells = Vec::with_capacity(self.bytes.len() / self.row_length * columns + 7);
        for row in self.bytes.chunks(self.row_length) {
            let end = cells.len() + columns;
            cells.extend(row.iter().flat_map(|byte| [7, 6, 5, 4, 3, 2, 1, 0].map(|shift| byte >> shift & 1)));
            cells.truncate(end);
        }
        cells
    }

    /// As [`Grid::block_around`](super::Grid::block_around), for a cell that is not at an edge.
    #[inline(always)]
    pub(super) fn block_around(&self, at: Position) -> u64 {
        let (first, shift) = ((at.row - 1) * self.row_length + (at.column - 1) / 8, 61 - (at.column - 1) % 8);
        let mut block = 0;
        for row in 0..3 {
            block = block << 3 | word_at(&self.bytes, first + row * self.row_length) >> shift & 0b111;
        }
        block
    }

    /// Gives this [`Self::word`] of a row.
    #[inline(always)]
    pub(super) fn words(&self, word: usize) -> impl Fn(usize) -> u64 {
        let (bytes, row_length) = (&self.bytes[..], self.row_length);
        #[inline(always)]
        move |row| word_at(bytes, row * row_length + word * 8)
    }

    /// Columns `64 * word..` of `row`. Past the row's end come bits of the next row, which the caller masks.
    #[inline(always)]
    pub(super) fn word(&self, row: usize, word: usize) -> u64 {
        word_at(&self.bytes, row * self.row_length + word * 8)
    }
}

pub(super) fn check_length(packing: Packing, rows: usize, columns: usize, found: usize) -> Result<(), Fault> {
    if found == packing.length(rows, columns) { Ok(()) } else { Err(Fault::Length { packing, rows, columns, found }) }
}

/// The mask of a word's first `count` columns.
#[inline(always)]
pub(crate) fn first_columns(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { !(u64::MAX >> count) }
}

/// Eight bytes from `offset`, the first highest, with zeros past the end.
#[inline(always)]
fn word_at(bytes: &[u8], offset: usize) -> u64 {
    #[cold]
    fn near_end(bytes: &[u8], offset: usize) -> u64 {
        match bytes.last_chunk() {
            Some(&last) => u64::from_be_bytes(last).unbounded_shl(8 * (offset + 8 - bytes.len()).min(8) as u32),
            None => (offset..offset + 8)
                .fold(0, |word, index| word << 8 | u64::from(bytes.get(index).copied().unwrap_or(0))),
        }
    }
    match bytes.get(offset..offset + 8).and_then(<[u8]>::first_chunk) {
        Some(whole) => u64::from_be_bytes(*whole),
        None => near_end(bytes, offset),
    }
}

/// Gathers eight bytes of 0 or 1 into one, the lowest first: the product lines their bits up in the top byte.
fn pack_eight(cells: u64) -> u8 {
    (cells.wrapping_mul(0x8040_2010_0804_0201) >> 56) as u8
}
