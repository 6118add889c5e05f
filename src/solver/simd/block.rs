//! 256 bits as they lie in memory, which is also the portable vector.

use std::array;
use std::ops::{BitAnd, BitOr, BitXor};

use super::vector::{Bits, Direction, Rows};

/// The side of the tile that a block holds, in cells.
pub const TILE: usize = 16;

/// Four 64-bit lanes. As a tile, it keeps four rows of 16 cells in each, the topmost lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct Block(pub [u64; 4]);

/// The lowest bit of each of a lane's four tile rows.
pub(super) const EACH_ROW: u64 = 0x0001_0001_0001_0001;

impl Block {
    /// A tile's first rows, by their number.
    pub const FIRST_ROWS: [Self; TILE + 1] = {
        let mut masks = [Self([0; 4]); TILE + 1];
        let mut row = 0;
        while row < TILE {
            masks[row + 1] = masks[row];
            masks[row + 1].0[row / 4] |= 0xFFFF << (row % 4 * TILE);
            row += 1;
        }
        masks
    };

    /// A tile's first columns, by their number.
    pub const FIRST_COLUMNS: [Self; TILE + 1] = {
        let mut masks = [Self([0; 4]); TILE + 1];
        let mut count = 0;
        while count <= TILE {
            masks[count] = Self([(0xFFFF_0000 >> count & 0xFFFF) * EACH_ROW; 4]);
            count += 1;
        }
        masks
    };

    #[inline(always)]
    pub fn row(&self, row: usize) -> u64 {
        self.0[row / 4] >> (row % 4 * TILE) & 0xFFFF
    }

    /// Where the word that is tile row `row` lies in memory.
    pub const fn word_index(row: usize) -> usize {
        if cfg!(target_endian = "big") { row ^ 3 } else { row }
    }

    pub const fn of_words(word: u16) -> Self {
        Self([word as u64 * EACH_ROW; 4])
    }

    #[inline(always)]
    pub(super) fn map(self, each: impl Fn(u64) -> u64) -> Self {
        Self(array::from_fn(|lane| each(self.0[lane])))
    }

    #[inline(always)]
    pub(super) fn zip(self, other: Self, each: impl Fn(u64, u64) -> u64) -> Self {
        Self(array::from_fn(|lane| each(self.0[lane], other.0[lane])))
    }

    /// The tile that holds one cell.
    pub fn cell(row: usize, column: usize) -> Self {
        let mut block = Self::default();
        block.0[row / 4] = 1 << (row % 4 * TILE + (TILE - 1 - column));
        block
    }

    #[inline(always)]
    pub fn has(&self, row: usize, column: usize) -> bool {
        self.0[row / 4] >> (row % 4 * TILE + (TILE - 1 - column)) & 1 != 0
    }

    /// Cuts a tile's worth of rows of 64 cells into tiles, from left to right.
    #[inline(always)]
    pub fn cut(row: impl Fn(usize) -> u64) -> impl Iterator<Item = Self> {
        let mut tiles = [Self::default(); 4];
        for lane in 0..4 {
            let pieces = transpose([row(4 * lane), row(4 * lane + 1), row(4 * lane + 2), row(4 * lane + 3)]);
            for (tile, piece) in tiles.iter_mut().zip(pieces) {
                tile.0[lane] = piece;
            }
        }
        tiles.into_iter()
    }
}

/// Turns four rows of 64 cells into one lane for each of four tiles, from left to right.
#[inline(always)]
fn transpose([first, second, third, fourth]: [u64; 4]) -> [u64; 4] {
    // Deals out alternate pieces of `width` bits: the higher of each pair, then the lower.
    let deal = |upper_row: u64, lower_row: u64, width: u32, low: u64| {
        (upper_row >> width & low | lower_row & !low, upper_row & low | (lower_row & low) << width)
    };
    let (left_odd, right_odd) = deal(first, third, 32, 0xFFFF_FFFF);
    let (left_even, right_even) = deal(second, fourth, 32, 0xFFFF_FFFF);
    let left = deal(left_odd, left_even, 16, 0x0000_FFFF_0000_FFFF);
    let right = deal(right_odd, right_even, 16, 0x0000_FFFF_0000_FFFF);
    [left.0, left.1, right.0, right.1]
}

impl Bits for Block {
    #[inline(always)]
    fn empty() -> Self {
        Self([0; 4])
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        self.zip(other, |a, b| a & !b)
    }

    #[inline(always)]
    fn meets(self, other: Self) -> bool {
        let [a, b, c, d] = (self & other).0;
        a | b | c | d != 0
    }
}

impl Rows for Block {
    const LANES: usize = 4;

    #[inline(always)]
    fn load_rows(rows: &[u64]) -> Self {
        Self([rows[0], rows[1], rows[2], rows[3]])
    }

    #[inline(always)]
    fn store_rows(self, rows: &mut [u64]) {
        rows[..4].copy_from_slice(&self.0);
    }

    #[inline(always)]
    fn add_lanes(self, other: Self) -> Self {
        self.zip(other, u64::wrapping_add)
    }

    #[inline(always)]
    fn shift_right(self, columns: i32) -> Self {
        self.map(|lane| lane >> columns)
    }

    #[inline(always)]
    fn shift_lanes(self, direction: Direction) -> Self {
        let [a, b, c, d] = self.0;
        match direction {
            Direction::Up => Self([b, c, d, 0]),
            Direction::Down => Self([0, a, b, c]),
            Direction::Left => self.map(|lane| lane << 1),
            Direction::Right => self.map(|lane| lane >> 1),
        }
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident::$method:ident),*) => {$(
        impl $operator for Block {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, u64::$method)
            }
        }
    )*};
}
lane_by_lane!(BitAnd::bitand, BitOr::bitor, BitXor::bitxor);
