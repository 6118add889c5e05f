//! What the kernels ask of a vector. In all of these, a row's first column is its highest bit.

use std::ops::{BitAnd, BitOr, BitXor};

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

/// A set of cells, in registers.
pub trait Bits: Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> {
    fn empty() -> Self;
    fn without(self, other: Self) -> Self;
    fn meets(self, other: Self) -> bool;

    #[inline(always)]
    fn is_empty(self) -> bool {
        !self.meets(self)
    }
}

/// An `f64` in each lane.
pub trait Reals: Copy {
    /// The first of `reals`, as many as there are lanes.
    fn load_reals(reals: &[f64]) -> Self;
    fn store_reals(self, reals: &mut [f64]);
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// Where this is NaN, it gives the `other`.
    fn lesser(self, other: Self) -> Self;
    /// The lanes of both in turn.
    fn interleave_lanes(self, other: Self) -> [Self; 2];
}

/// A row of 64 cells in each lane.
pub trait Rows: Bits + Reals {
    const LANES: usize;

    /// The first [`Self::LANES`] of `rows`.
    fn load_rows(rows: &[u64]) -> Self;
    fn store_rows(self, rows: &mut [u64]);
    fn add_lanes(self, other: Self) -> Self;
    /// Moves each cell one column left or right, or one lane up or down.
    fn shift_lanes(self, direction: Direction) -> Self;
    fn shift_right(self, columns: i32) -> Self;

    // AVX-512 has one instruction for each of these, but the compiler's own grouping takes two.

    #[inline(always)]
    fn with_both(self, first: Self, second: Self) -> Self {
        self | first | second
    }

    #[inline(always)]
    fn with_within(self, other: Self, mask: Self) -> Self {
        (self | other) & mask
    }

    #[inline(always)]
    fn within_without(self, mask: Self, other: Self) -> Self {
        (self & mask).without(other)
    }
}
