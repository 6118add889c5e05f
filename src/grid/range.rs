//! Finds the cheapest cost of a grid, and whether its floor is even.
#![allow(clippy::float_cmp, clippy::needless_bitwise_bool, reason = "exactly equal, and without a branch")]

use super::cells::{CostRange, Grid};
use super::position::Position;

/// The cells that are compared at a time.
const PIECE: usize = 256;

impl CostRange {
    const WITH_SAFE_CELLS: Self = Self { cheapest: 0.0, is_even: false };
}

impl Grid {
    /// No open cell costs less than this, which is 0 until the [range](Self::cost_range) has been found.
    pub(crate) fn known_cheapest(&self) -> f32 {
        self.cost_range.get().map_or(0.0, |range| range.cheapest)
    }

    /// The first call may read every cell. It tells `progress` of the bytes that it reads, and stops if that fails.
    #[inline]
    pub(crate) fn cost_range<E>(&self, progress: impl FnMut(usize) -> Result<(), E>) -> Result<CostRange, E> {
        match self.cost_range.get() {
            Some(&range) => Ok(range),
            None => self.find_range(progress).map(|range| *self.cost_range.get_or_init(|| range)),
        }
    }

    fn find_range<E>(&self, mut progress: impl FnMut(usize) -> Result<(), E>) -> Result<CostRange, E> {
        let mut has_open_cell = false;
        for span in self.spans() {
            progress(size_of_val(&span))?;
            has_open_cell |= span.open != 0;
            if span.safe != 0 {
                return Ok(CostRange::WITH_SAFE_CELLS);
            }
        }
        Ok(match (self.real_bytes(), self.damage_bytes()) {
            _ if !has_open_cell => CostRange::WITH_SAFE_CELLS,
            // Numbers from 0 up are in the same order as their bits.
            (Some(real), _) => {
                let (least, is_even) =
                    self.least(real.as_chunks().0, u32::from_le_bytes, f32::MAX.to_bits(), progress)?;
                CostRange { cheapest: f32::from_bits(least), is_even }
            }
            (_, Some(damage)) => {
                let (least, is_even) = self.least(damage, |cost| cost, u8::MAX, progress)?;
                CostRange { cheapest: least.into(), is_even }
            }
            _ => CostRange { cheapest: 1.0, is_even: true },
        })
    }

    /// The least cost of the open `cells`, and whether they all have it. Each costs above 0, and up to `most`.
    fn least<C: Copy, T: Copy + Default + Ord, E>(
        &self,
        cells: &[C],
        cost_of: impl Fn(C) -> T,
        most: T,
        mut progress: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<(T, bool), E> {
        // Costs from `low` to `high` cannot change the result, and are skipped. That range starts empty.
        let (mut low, mut high) = (most, T::default());
        let is_news = |cost: T, low, high| (cost > T::default()) & (cost <= most) & ((cost < low) | (cost > high));
        let mut is_even = true;
        for (piece, first) in cells.chunks(PIECE).zip((0..).step_by(PIECE)) {
            progress(size_of_val(piece))?;
            // The fold has no early exit, so it is vectorised.
            if piece.iter().fold(false, |any, &cell| any | is_news(cost_of(cell), low, high)) {
                for (cost, index) in piece.iter().map(|&cell| cost_of(cell)).zip(first..) {
                    if is_news(cost, low, high)
                        && self.damage(Position::new(index / self.columns, index % self.columns)).is_some()
                    {
                        is_even = high == T::default();
                        (low, high) = (low.min(cost), if is_even { cost } else { most });
                    }
                }
            }
        }
        Ok((low, is_even))
    }
}
