//! The cells at which a search may end, and the level above which it need not look.

use super::window::Area;
use crate::grid::{Position, memory};
use crate::solver::aim::Aim;
use crate::solver::failure::Failure;

/// A search that aims goes this fraction beyond its ceiling, so that it finds the ties despite rounding.
const MARGIN: f64 = 1e-9;

pub struct Goals {
    /// Those in the window, each with what it costs to end there.
    ends: Vec<(usize, f64)>,
    /// The least such cost, of those outside too.
    cheapest: f64,
    /// A cell at this level or above leads to no better walk than one that is known.
    pub ceiling: f64,
    /// For positions in the window.
    pub aim: Aim,
    /// The cells that have been worked on since the goals were looked at.
    unwatched: usize,
}

impl Goals {
    pub fn new(ends: impl Iterator<Item = (Position, f64)> + Clone, area: Area, aim: Aim) -> Result<Self, Failure> {
        let cheapest = ends.clone().map(|(_, cost)| cost).fold(f64::INFINITY, f64::min);
        let inside = ends.filter(|&(end, _)| area.contains(end)).map(|(end, cost)| (area.cell(end), cost));
        let mut ends = memory::with_capacity(inside.clone().count())?;
        ends.extend(inside);
        Ok(Self { ends, cheapest, ceiling: f64::INFINITY, aim: aim.counted_from(area.origin), unwatched: 0 })
    }

    /// None, so that all levels below `ceiling` are found.
    pub fn below(ceiling: f64) -> Self {
        Self { ends: Vec::new(), cheapest: 0.0, ceiling, aim: Aim::default(), unwatched: 0 }
    }

    /// The least level at which a walk can end that has come to a place of the window at `level`.
    #[inline(always)]
    pub fn estimate(&self, (row, column): (u32, u32), level: f64) -> f64 {
        if self.aim.is_above_zero() { level + self.aim.rest(row.into(), column.into()) } else { level }
    }

    /// A cell with an estimate from this one up need not be followed.
    #[inline(always)]
    pub fn limit(&self) -> f64 {
        if self.aim.is_above_zero() { self.ceiling * (1.0 + MARGIN) } else { self.ceiling }
    }

    /// Says that so many more `cells` were worked on. Many goals are looked at seldom, so that this costs little.
    #[inline(always)]
    pub fn watch(&mut self, levels: &[f64], cells: usize) {
        self.unwatched += cells;
        if self.unwatched >= self.ends.len() {
            self.lower_ceiling(levels);
            self.unwatched = 0;
        }
    }

    /// Each one's cell, and how much more it costs to end there than at the cheapest.
    pub fn surcharges(&self) -> impl Iterator<Item = (usize, f64)> {
        self.ends.iter().map(|&(cell, cost)| (cell, cost - self.cheapest))
    }

    #[inline(always)]
    pub fn lower_ceiling(&mut self, levels: &[f64]) {
        self.ceiling = self.surcharges().map(|(cell, more)| levels[cell] + more).fold(self.ceiling, f64::min);
    }

    pub fn least_damage(&self, levels: &[f64]) -> Option<f64> {
        self.ends.iter().map(|&(cell, cost)| levels[cell] + cost).reduce(f64::min).filter(|least| least.is_finite())
    }
}
