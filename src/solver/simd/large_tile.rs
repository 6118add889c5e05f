//! A tile of 32 x 32 in four vectors. Row `r` is row `r / 4` of vector `r % 4`, so most rows' neighbours need no shift.

use std::ops::{BitAnd, BitOr, BitXor};

use super::block::Block;
use super::kernel::Vector;
use super::vector::{Bits, Direction, Square, Tile};

#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
pub struct LargeBlock([Block; 4]);

#[derive(Clone, Copy)]
pub struct LargeTile<V>([V; 4]);

impl LargeBlock {
    /// The vector, the lane and the bit of a cell.
    #[inline(always)]
    fn locate(row: usize, column: usize) -> (usize, usize, usize) {
        (row % 4, row / 8, row / 4 % 2 * 32 + 31 - column)
    }
}

impl Square for LargeBlock {
    const SIDE: usize = 32;

    fn cell(row: usize, column: usize) -> Self {
        let ((vector, lane, bit), mut square) = (Self::locate(row, column), Self::default());
        square.0[vector].0[lane] = 1 << bit;
        square
    }

    #[inline(always)]
    fn has(&self, row: usize, column: usize) -> bool {
        let (vector, lane, bit) = Self::locate(row, column);
        self.0[vector].0[lane] >> bit & 1 != 0
    }

    #[inline(always)]
    fn cut(row: impl Fn(usize) -> u64) -> impl Iterator<Item = Self> {
        let [mut left, mut right] = [Self::default(); 2];
        for (vector, lane) in (0..16).map(|index| (index % 4, index / 4)) {
            let (upper, lower) = (row(8 * lane + vector), row(8 * lane + vector + 4));
            left.0[vector].0[lane] = upper >> 32 | lower >> 32 << 32;
            right.0[vector].0[lane] = upper << 32 >> 32 | lower << 32;
        }
        [left, right].into_iter()
    }
}

/// Applies `$each` to the four vectors in turn. A closure would not be sure to get the CPU's features.
macro_rules! each_vector {
    ($index:ident => $each:expr) => {
        [
            {
                let $index = 0;
                $each
            },
            {
                let $index = 1;
                $each
            },
            {
                let $index = 2;
                $each
            },
            {
                let $index = 3;
                $each
            },
        ]
    };
}

impl<V: Vector> Bits for LargeTile<V> {
    #[inline(always)]
    fn empty() -> Self {
        Self([V::empty(); 4])
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        Self(each_vector!(index => self.0[index].without(other.0[index])))
    }

    #[inline(always)]
    fn meets(self, other: Self) -> bool {
        let [a, b, c, d] = (self & other).0;
        !(a | b | c | d).is_empty()
    }
}

impl<V: Vector> Tile for LargeTile<V> {
    type Square = LargeBlock;

    #[inline(always)]
    fn load(square: &LargeBlock) -> Self {
        Self(each_vector!(index => V::load(&square.0[index])))
    }

    #[inline(always)]
    fn block(self) -> LargeBlock {
        LargeBlock(each_vector!(index => self.0[index].block()))
    }

    #[inline(always)]
    fn step(self, direction: Direction) -> Self {
        let [a, b, c, d] = self.0;
        Self(match direction {
            Direction::Up => [b, c, d, a.step_wide(direction)],
            Direction::Down => [d.step_wide(direction), a, b, c],
            _ => each_vector!(index => self.0[index].step_wide(direction)),
        })
    }

    #[inline(always)]
    fn spill(self, direction: Direction) -> Self {
        let none = V::empty();
        Self(match direction {
            Direction::Up => [none, none, none, self.0[0].spill_wide(direction)],
            Direction::Down => [self.0[3].spill_wide(direction), none, none, none],
            _ => each_vector!(index => self.0[index].spill_wide(direction)),
        })
    }

    /// Down the vectors and up again, each taking what the one before has just gained.
    #[inline(always)]
    fn spread(self, passable: Self) -> Self {
        let Self(mut rows) = self;
        let mut last = rows[3].step_wide(Direction::Down);
        for (rows, passable) in rows.iter_mut().zip(passable.0) {
            last = (last | *rows | sideways(*rows)) & passable;
            *rows = last;
        }
        last = rows[0].step_wide(Direction::Up);
        for (rows, &passable) in rows.iter_mut().zip(&passable.0).rev() {
            last = (last | *rows | sideways(*rows)) & passable;
            *rows = last;
        }
        Self(rows)
    }
}

#[inline(always)]
fn sideways<V: Vector>(rows: V) -> V {
    rows.step_wide(Direction::Left) | rows.step_wide(Direction::Right)
}

macro_rules! vector_by_vector {
    ($($operator:ident::$method:ident),*) => {$(
        impl<V: Vector> $operator for LargeTile<V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(each_vector!(index => self.0[index].$method(other.0[index])))
            }
        }
    )*};
}
vector_by_vector!(BitAnd::bitand, BitOr::bitor, BitXor::bitxor);
