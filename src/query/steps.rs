//! The steps that a walk may take, and what they cost.

use crate::grid::Step;

/// The steps that a walk may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Moves {
    /// Up, down, left and right.
    #[default]
    Four,
    /// Diagonals too, unless one of the two cells beside the step is a wall.
    Eight,
    /// Diagonals too, even between two walls.
    EightCutting,
}

/// What a walk pays for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// Each cell that it stands on, the start and the goal included.
    #[default]
    Cells,
    /// Each step: its length times the mean damage of the two cells that it joins.
    Distance,
}

/// A metric, with the lengths of the steps.
#[derive(Clone, Copy, Default)]
pub struct Pricing {
    pub metric: Metric,
    /// Half of a step up or down, of one sideways, and of a diagonal.
    pub half_lengths: [f64; 3],
}

impl Pricing {
    /// For cells of this height and width.
    pub fn new(metric: Metric, [height, width]: [f64; 2]) -> Self {
        // Unlike `hypot`, a root gives the same bits on every system.
        let diagonal = (height * height + width * width).sqrt();
        Self { metric, half_lengths: [height, width, diagonal].map(|length| length / 2.0) }
    }

    #[inline(always)]
    pub fn half_length(self, step: Step) -> f64 {
        self.half_lengths[(step as usize / 2).min(2)]
    }

    /// What a walk pays for a step, given the damages of the cell that it leaves and of the one that it enters.
    #[inline(always)]
    pub fn cost_of_step(self, step: Step, left: f64, entered: f64) -> f64 {
        if self.metric == Metric::Cells { left } else { self.half_length(step) * (left + entered) }
    }

    /// What it pays beside its steps, given the damage of its last cell.
    pub fn cost_of_ending(self, damage: f32) -> f64 {
        if self.metric == Metric::Cells { damage.into() } else { 0.0 }
    }
}
