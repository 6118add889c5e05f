//! The next step from every cell, given each cell's least damage.
//!
//! A step is *tight* if it lowers that damage by all that the step costs, and the safest walks are those of tight steps
//! alone. Dijkstra's algorithm on length, outward from the goals over those steps, finds the shortest of them.

use super::context::Context;
use super::failure::Failure;
use super::meter::Meter;
use super::real::SLACK;
use crate::grid::{Grid, Position, Step};
use crate::query::{Metric, Moves};
use crate::question::Question;
use crate::solution::Flow;

/// The columns whose tight steps are found together.
const STRIP: usize = 254;

#[derive(Default)]
pub struct FlowBuffers {
    /// For each cell, the set of steps to the cells from which a tight step leads back.
    tight: Vec<u8>,
    /// The cells that have their next step, in the order of their lengths.
    order: Vec<u32>,
    /// Those lengths modulo 256, as no two that are compared differ by more than a step.
    lengths: Vec<u8>,
}

/// A row of a strip, with the cell on either side. Infinity stands for what is outside the grid.
struct Line {
    damages: [f64; STRIP + 2],
    costs: [f64; STRIP + 2],
}

impl FlowBuffers {
    /// `damage_of` gives the least damage that each value of the `field` stands for.
    pub fn find<T: Copy>(
        &mut self,
        Context { cpu, map, meter, .. }: &mut Context<'_>,
        question: &Question,
        field: &[T],
        damage_of: impl Fn(T) -> f64,
    ) -> Result<Flow, Failure> {
        meter.refill(&mut self.tight, field.len(), 0)?;
        cpu.run_plain(
            #[inline(always)]
            || self.mark_tight_steps(map.grid(), question, field, damage_of, meter),
        )?;
        self.spread(map.grid(), question, meter)
    }

    #[inline(always)]
    fn mark_tight_steps<T: Copy>(
        &mut self,
        grid: &Grid,
        question: &Question,
        field: &[T],
        damage_of: impl Fn(T) -> f64,
        meter: &mut Meter<'_>,
    ) -> Result<(), Failure> {
        let ((rows, columns), pricing, mut costs) = (grid.size(), question.pricing(), Vec::new());
        let steps = if question.moves == Moves::Four { &Step::STRAIGHT[..] } else { &Step::ALL };
        for left in (0..columns).step_by(STRIP) {
            let (width, first) = (STRIP.min(columns - left), left.saturating_sub(1));
            let (count, skipped) = (columns.min(left + STRIP + 1) - first, first + 1 - left);
            let mut lines = [const { Line::OUTSIDE }; 3];
            // Each row is marked once the one below it is read.
            for below in 0..=rows {
                let line = &mut lines[below % 3];
                if below < rows {
                    costs.clear();
                    grid.append_costs(Position::new(below, first), count, &mut costs);
                    line.costs[skipped..].iter_mut().zip(&costs).for_each(|(to, &cost)| *to = cost.into());
                    let values = &field[below * columns + first..][..count];
                    line.damages[skipped..].iter_mut().zip(values).for_each(|(to, &value)| *to = damage_of(value));
                } else {
                    *line = Line::OUTSIDE;
                }
                let Some(row) = below.checked_sub(1) else { continue };
                let (here, tight) = (&lines[row % 3], &mut self.tight[row * columns + left..][..width]);
                for &step in steps {
                    let there = &lines[(row + 3).wrapping_add_signed(step.offset().0) % 3];
                    let shares =
                        if pricing.metric == Metric::Cells { [0.0, 1.0] } else { [pricing.half_length(step); 2] };
                    here.mark(there, step, shares, question.moves == Moves::Eight && step.is_diagonal(), tight);
                }
                meter.step(width)?;
            }
        }
        Ok(())
    }

    /// Steps have only two lengths, so two places in the one list of finished cells serve as the priority queue.
    fn spread(&mut self, grid: &Grid, question: &Question, meter: &mut Meter<'_>) -> Result<Flow, Failure> {
        let (Self { tight, order, lengths }, columns) = (self, grid.columns());
        let (cells, has_list) = (tight.len(), question.goal_list.is_some());
        let (mut next_steps, mut nearest) = (meter.result(cells)?, meter.result(usize::from(has_list) * cells)?);
        meter.fill_up(&mut next_steps, cells, Flow::NO_ROUTE)?;
        meter.fill_up(&mut nearest, usize::from(has_list) * cells, -1)?;
        order.clear();
        lengths.clear();
        meter.reserve(order, cells, 0)?;
        meter.reserve(lengths, cells, 0)?;
        for (index, &goal) in question.goals().iter().enumerate() {
            let cell = goal.row * columns + goal.column;
            if grid.damage(goal).is_some() && next_steps[cell] == Flow::NO_ROUTE {
                next_steps[cell] = Flow::AT_GOAL;
                nearest.get_mut(cell).into_iter().for_each(|nearest| *nearest = index as i32);
                order.push(cell as u32);
                lengths.push(0);
            }
            meter.step(1)?;
        }

        let offsets = Step::ALL.map(|step| step.offset().0 * columns as isize + step.offset().1);
        let letters = Step::ALL.map(|step| step.opposite().letter() as u8);
        // For straight steps and for diagonals, the first cell from which they have not been taken.
        let mut places = [0, if question.moves == Moves::Four { usize::MAX } else { 0 }];
        loop {
            let after = |kind: usize, step: Step| Some(lengths.get(places[kind])?.wrapping_add(step.length() as u8));
            let (kind, length) = match (after(0, Step::Up), after(1, Step::UpLeft)) {
                (Some(straight), Some(diagonal)) if (diagonal.wrapping_sub(straight) as i8) < 0 => (1, diagonal),
                (Some(straight), _) => (0, straight),
                (None, Some(diagonal)) => (1, diagonal),
                (None, None) => return Ok(Flow { columns, next_steps, nearest_goal: has_list.then_some(nearest) }),
            };
            let cell = order[places[kind]] as usize;
            places[kind] += 1;
            let mut steps = tight[cell] & 0xF << (4 * kind);
            while steps != 0 {
                let step = steps.trailing_zeros() as usize % 8;
                let next = cell.wrapping_add_signed(offsets[step]);
                steps &= steps - 1;
                if next_steps[next] == Flow::NO_ROUTE {
                    next_steps[next] = letters[step];
                    if has_list {
                        nearest[next] = nearest[cell];
                    }
                    order.push(next as u32);
                    lengths.push(length);
                }
            }
            meter.step(1)?;
        }
    }
}

impl Line {
    const OUTSIDE: Self = Self { damages: [f64::INFINITY; _], costs: [f64::INFINITY; _] };

    /// Adds `step`, which leads to the line `there`, to each cell's `tight` set if the step back is tight. That costs
    /// these `shares` of this cell and of the other.
    #[inline(always)]
    #[expect(clippy::needless_bitwise_bool, reason = "a loop without branches is vectorised")]
    fn mark(&self, there: &Self, step: Step, shares: [f64; 2], minds_corners: bool, tight: &mut [u8]) {
        let (beside, [own, other]) = ((1 + step.offset().1) as usize % 3, shares.map(|share| share * (1.0 - SLACK)));
        for (column, tight) in tight.iter_mut().enumerate().take(STRIP) {
            let (from, to) = (column + 1, column + beside);
            let back = self.damages[from] + (own * self.costs[from] + other * there.costs[to]);
            let is_blocked = minds_corners & (self.costs[to] + there.costs[from] == f64::INFINITY);
            *tight |= u8::from((back <= there.damages[to]) & (back < f64::INFINITY) & !is_blocked) * step.bit();
        }
    }
}
