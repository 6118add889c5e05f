//! The 256-bit vector that every kernel is generic in, and its portable form.

use std::array;
use std::ops::{BitAnd, BitOr, BitXor};

/// The side of a tile, in cells.
pub const TILE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::Up, Self::Down, Self::Left, Self::Right];

    #[inline(always)]
    pub fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }
}

/// Runs `$body` once for each direction. Unlike a loop, this is sure to make `$direction` a constant.
macro_rules! each_direction {
    ($direction:ident => $body:expr) => {{
        each_direction!(@ $direction => $body; Up Down Left Right);
    }};
    (@ $direction:ident => $body:expr; $($name:ident)*) => {
        $({
            let $direction = $crate::solver::simd::Direction::$name;
            $body;
        })*
    };
}
pub(crate) use each_direction;

/// Four 64-bit lanes, as they lie in memory.
///
/// The board keeps one row in each lane. A tile keeps four rows of 16 cells in each, the topmost lowest.
/// In both, a row's first column is its highest bit. The sweeps keep a number, or *word*, in place of each tile row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct Block(pub [u64; 4]);

/// The lowest bit of each of a lane's four tile rows.
const EACH_ROW: u64 = 0x0001_0001_0001_0001;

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

    /// The tile that holds one cell.
    pub fn cell(row: usize, column: usize) -> Self {
        let mut block = Self::default();
        block.0[row / 4] = 1 << (row % 4 * TILE + (TILE - 1 - column));
        block
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> u64 {
        self.0[row / 4] >> (row % 4 * TILE) & 0xFFFF
    }

    #[inline(always)]
    pub fn has(&self, row: usize, column: usize) -> bool {
        self.0[row / 4] >> (row % 4 * TILE + (TILE - 1 - column)) & 1 != 0
    }

    /// Where the word that is tile row `row` lies in memory.
    pub const fn word_index(row: usize) -> usize {
        if cfg!(target_endian = "big") { row ^ 3 } else { row }
    }

    pub const fn of_words(word: u16) -> Self {
        Self([word as u64 * EACH_ROW; 4])
    }

    #[inline(always)]
    fn zip_words(self, other: Self, each: impl Fn(u16, u16) -> u16) -> Self {
        let [ours, theirs]: [[u16; TILE]; 2] = bytemuck::cast([self, other]);
        bytemuck::cast::<[u16; TILE], _>(array::from_fn(|word| each(ours[word], theirs[word])))
    }

    #[inline(always)]
    fn map(self, each: impl Fn(u64) -> u64) -> Self {
        Self(array::from_fn(|lane| each(self.0[lane])))
    }

    #[inline(always)]
    fn zip(self, other: Self, each: impl Fn(u64, u64) -> u64) -> Self {
        Self(array::from_fn(|lane| each(self.0[lane], other.0[lane])))
    }
}

/// A [`Block`] in registers: a set of cells.
pub trait Vector: Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> {
    fn load(block: &Block) -> Self;
    fn block(self) -> Block;
    fn without(self, other: Self) -> Self;
    fn meets(self, other: Self) -> bool;

    /// Board: adds lane by lane.
    fn add_lanes(self, other: Self) -> Self;
    /// Board: moves each cell one column left or right, or one lane up or down.
    fn shift_lanes(self, direction: Direction) -> Self;

    /// Tile: moves each cell one step, dropping those that leave the tile.
    fn step(self, direction: Direction) -> Self;
    /// Tile: the cells that [`Self::step`] drops, where they land in the next tile.
    fn spill(self, direction: Direction) -> Self;

    /// Sweeps: the greater, word by word.
    fn max_words(self, other: Self) -> Self;
    /// Sweeps: subtracts word by word, but not below 0.
    fn sub_words(self, other: Self) -> Self;
    /// Sweeps: the words of both in turn, in the order that they have in memory.
    fn interleave_words(self, other: Self) -> [Self; 2];

    #[inline(always)]
    fn empty() -> Self {
        Self::load(&Block([0; 4]))
    }

    #[inline(always)]
    fn is_empty(self) -> bool {
        !self.meets(self)
    }
}

impl Vector for Block {
    #[inline(always)]
    fn load(block: &Block) -> Self {
        *block
    }

    #[inline(always)]
    fn block(self) -> Block {
        self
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

    #[inline(always)]
    fn add_lanes(self, other: Self) -> Self {
        self.zip(other, u64::wrapping_add)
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

    #[inline(always)]
    fn step(self, direction: Direction) -> Self {
        match direction {
            Direction::Up => self.zip(self.shift_lanes(direction), |lane, below| lane >> 16 | below << 48),
            Direction::Down => self.zip(self.shift_lanes(direction), |lane, above| lane << 16 | above >> 48),
            Direction::Left => self.map(|lane| lane << 1 & !EACH_ROW),
            Direction::Right => self.map(|lane| (lane & !EACH_ROW) >> 1),
        }
    }

    #[inline(always)]
    fn spill(self, direction: Direction) -> Self {
        match direction {
            Direction::Up => Self([0, 0, 0, self.0[0] << 48]),
            Direction::Down => Self([self.0[3] >> 48, 0, 0, 0]),
            Direction::Left => self.map(|lane| lane >> 15 & EACH_ROW),
            Direction::Right => self.map(|lane| (lane & EACH_ROW) << 15),
        }
    }

    #[inline(always)]
    fn max_words(self, other: Self) -> Self {
        self.zip_words(other, u16::max)
    }

    #[inline(always)]
    fn sub_words(self, other: Self) -> Self {
        self.zip_words(other, u16::saturating_sub)
    }

    #[inline(always)]
    fn interleave_words(self, other: Self) -> [Self; 2] {
        let both: [[u16; TILE]; 2] = bytemuck::cast([self, other]);
        bytemuck::cast::<[u16; 2 * TILE], _>(array::from_fn(|word| both[word % 2][word / 2]))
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
