//! A computation that is written once, for any set of instructions.

use super::block::{Block, EACH_ROW};
use super::vector::{Direction, Rows};

/// All that it calls with a vector must be `#[inline(always)]`.
pub trait Kernel {
    type Output;

    /// `W` is the widest vector that the CPU has.
    fn run<V: Vector, W: Rows>(self) -> Self::Output;
}

/// 256 bits: four rows of 64 cells, a tile of 16 x 16, or 16 numbers that are called *words*.
pub trait Vector: Rows {
    fn load(block: &Block) -> Self;
    fn block(self) -> Block;

    /// Moves each cell of a tile one step, dropping those that leave it.
    fn step(self, direction: Direction) -> Self;
    /// The cells that [`Self::step`] drops, where they land in the next tile.
    fn spill(self, direction: Direction) -> Self;

    #[inline(always)]
    fn with_neighbours(self) -> Self {
        let sideways = self | self.step(Direction::Left) | self.step(Direction::Right);
        sideways | self.step(Direction::Up) | self.step(Direction::Down)
    }

    fn max_words(self, other: Self) -> Self;
    /// Subtracts word by word, but not below 0.
    fn sub_words(self, other: Self) -> Self;
    /// The words of both in turn, in the order that they have in memory.
    fn interleave_words(self, other: Self) -> [Self; 2];
}

impl Vector for Block {
    #[inline(always)]
    fn load(block: &Self) -> Self {
        *block
    }

    #[inline(always)]
    fn block(self) -> Self {
        self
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
        zip_words(self, other, u16::max)
    }

    #[inline(always)]
    fn sub_words(self, other: Self) -> Self {
        zip_words(self, other, u16::saturating_sub)
    }

    #[inline(always)]
    fn interleave_words(self, other: Self) -> [Self; 2] {
        let both: [[u16; 16]; 2] = bytemuck::cast([self, other]);
        bytemuck::cast::<[u16; 32], _>(std::array::from_fn(|word| both[word % 2][word / 2]))
    }
}

#[inline(always)]
fn zip_words(one: Block, other: Block, each: impl Fn(u16, u16) -> u16) -> Block {
    let [one, other]: [[u16; 16]; 2] = bytemuck::cast([one, other]);
    bytemuck::cast::<[u16; 16], _>(std::array::from_fn(|word| each(one[word], other[word])))
}
