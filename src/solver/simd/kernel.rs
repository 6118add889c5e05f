//! A computation that is written once, for any set of instructions.

use super::block::Block;
use super::vector::{Direction, Rows, Tile};

/// All that it calls with a vector must be `#[inline(always)]`.
pub trait Kernel {
    type Output;

    /// `W` is the widest vector that the CPU has.
    fn run<V: Vector, W: Rows>(self) -> Self::Output;
}

/// 256 bits: four rows of 64 cells, a tile of 16 x 16, eight rows of 32, or 16 numbers that are called *words*.
pub trait Vector: Rows + Tile<Square = Block> {
    /// As [`Tile::step`], for rows of 32.
    fn step_wide(self, direction: Direction) -> Self;
    /// As [`Tile::spill`], for rows of 32.
    fn spill_wide(self, direction: Direction) -> Self;

    fn max_words(self, other: Self) -> Self;
    /// Subtracts word by word, but not below 0.
    fn sub_words(self, other: Self) -> Self;
    /// The words of both in turn, in the order that they have in memory.
    fn interleave_words(self, other: Self) -> [Self; 2];
}

impl Vector for Block {
    #[inline(always)]
    fn step_wide(self, direction: Direction) -> Self {
        self.step_by(32, direction)
    }

    #[inline(always)]
    fn spill_wide(self, direction: Direction) -> Self {
        self.spill_by(32, direction)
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
