//! Counts of what the open cells cost. An edit keeps them exact, so an edited grid is of the same kind as a fresh one.

use super::cells::CostRange;
use super::real::is_whole;

#[derive(Clone, Copy)]
pub struct Census {
    open: i64,
    above_one: i64,
    /// Those that are no whole number up to 255.
    real: i64,
    /// The sums of the costs' bits and of their squares, which tell whether all the costs are the same.
    sum: i64,
    squares: i128,
    /// The cheapest cost that was ever counted.
    cheapest: f32,
}

impl Census {
    pub const EMPTY: Self = Self { open: 0, above_one: 0, real: 0, sum: 0, squares: 0, cheapest: f32::MAX };

    /// Counts so many more `cells` of one `cost`, or fewer if that is negative. A wall is not counted.
    #[inline(always)]
    pub fn count(&mut self, cost: f32, cells: i64) {
        let (cells, cost) = (cells * i64::from(cost.is_finite()), cost.abs());
        let bits = i64::from(cost.to_bits());
        self.open += cells;
        self.above_one += cells * i64::from(cost > 1.0);
        self.real += cells * i64::from(!is_whole(cost));
        self.sum += cells * bits;
        self.squares += i128::from(cells) * i128::from(bits * bits);
        self.cheapest = if cells > 0 && cost < self.cheapest { cost } else { self.cheapest };
    }

    pub fn is_binary(self) -> bool {
        self.above_one == 0
    }

    pub fn is_real_valued(self) -> bool {
        self.real > 0
    }

    pub fn range(self) -> CostRange {
        let mean = self.sum.checked_div(self.open).unwrap_or(0);
        // The mean of the squares is the square of the mean only if all are the same.
        if self.sum == mean * self.open && self.squares == i128::from(mean) * i128::from(self.sum) {
            CostRange { cheapest: f32::from_bits(mean as u32), is_even: mean > 0 }
        } else {
            CostRange { cheapest: self.cheapest, is_even: false }
        }
    }
}
