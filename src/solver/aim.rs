//! The least that the rest of a walk can cost: the cheapest cell's cost, times the way to the goals with nothing in it.
//!
//! A search that adds this to its levels leaves out what lies away from the goals, as A* does. It finds the same levels
//! on every safest walk, so the path does not depend on how low the bound is.

use crate::grid::{Position, Step};
use crate::query::{Metric, Moves};
use crate::question::Question;

/// The default is a bound of 0.
#[derive(Clone, Copy, Default)]
pub struct Aim {
    /// The rows and the columns of the rectangle around the goals.
    first: [f64; 2],
    last: [f64; 2],
    /// What a step costs down and across, and how much less a diagonal costs than both.
    straight: [f64; 2],
    saved: f64,
}

impl Aim {
    /// For walks to any of `goals`, on which no cell costs less than `cheapest`, but a free start.
    pub fn new(question: &Question, goals: &[Position], cheapest: f32) -> Self {
        let (pricing, cheapest) = (question.pricing(), f64::from(cheapest));
        let [down, across, diagonal] =
            [Step::Down, Step::Right, Step::DownRight].map(|step| pricing.cost_of_step(step, cheapest, cheapest));
        let saved = if question.moves == Moves::Four { 0.0 } else { down + across - diagonal };
        // By distance, a step onto a free start costs less, so that one is not counted.
        let margin = f64::from(question.free_start && question.metric == Metric::Distance);
        let places = || goals.iter().map(|goal| [goal.row as f64, goal.column as f64]);
        let first = [0, 1].map(|axis| places().map(|place| place[axis]).fold(f64::MAX, lesser) - margin);
        let last = [0, 1].map(|axis| places().map(|place| place[axis]).fold(0.0, greater) + margin);
        Self { first, last, straight: [down, across], saved }
    }

    /// The same, for positions that count from `origin`.
    pub fn counted_from(self, origin: Position) -> Self {
        let shift = |[row, column]: [f64; 2]| [row - origin.row as f64, column - origin.column as f64];
        Self { first: shift(self.first), last: shift(self.last), ..self }
    }

    pub fn is_above_zero(&self) -> bool {
        self.straight[0] > 0.0
    }

    /// The bound at a cell, which may be outside the grid.
    #[inline(always)]
    pub fn rest(&self, row: f64, column: f64) -> f64 {
        let gap = |line: f64, axis: usize| greater(greater(self.first[axis] - line, line - self.last[axis]), 0.0);
        let (down, across) = (gap(row, 0), gap(column, 1));
        down * self.straight[0] + across * self.straight[1] - lesser(down, across) * self.saved
    }
}

/// One instruction, where `f64::min` also minds NaN.
#[inline(always)]
fn lesser(one: f64, other: f64) -> f64 {
    if one < other { one } else { other }
}

#[inline(always)]
fn greater(one: f64, other: f64) -> f64 {
    if one > other { one } else { other }
}
