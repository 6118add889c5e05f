//! The shortest of the safest paths: A* from the goals to the source, over the steps that keep to the levels.
//!
//! A level that is not below the ceiling is unknown, and counts as the ceiling. That lets the path cross cells that cost
//! nothing without their being flooded first. It is still exact, as the steps of a whole path add up to the ceiling.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::goals::Goals;
use super::window::Window;
use crate::grid::{Position, Step};
use crate::query::Moves;
use crate::solution::Path;
use crate::solver::failure::Failure;
use crate::solver::meter::Meter;

/// Sums that differ by less than this part are taken for equal, as only rounding tells them apart.
pub const SLACK: f64 = 1e-10;
/// In place of a step: the path ends here, at a goal or on the window's rim.
const GOAL: u8 = 8;
const RIM: u8 = 9;

/// The length of the whole path at best, the part of that still to go, a cell, and its step toward the goal. They
/// have 40, 40, 40 and 8 bits.
pub type Queue = BinaryHeap<Reverse<u128>>;

pub struct Tracing<'a, 'm> {
    /// Once a cell is finished, its cost is overwritten with its step toward the goal.
    pub window: &'a mut Window,
    /// A finished cell's level is overwritten with NaN.
    pub levels: &'a mut [f64],
    pub queue: &'a mut Queue,
    pub meter: &'a mut Meter<'m>,
}

impl Tracing<'_, '_> {
    /// Gives nothing if a shorter path may leave the window. A backward path ends at the source.
    pub fn run(&mut self, source: Position, goals: &Goals, is_backward: bool) -> Result<Option<Path>, Failure> {
        let (area, ceiling, pricing) = (self.window.area, goals.ceiling, self.window.pricing);
        let known = |level: f64| if level > ceiling { ceiling } else { level };
        self.queue.clear();
        let on_rim = Step::STRAIGHT.into_iter().flat_map(|side| area.rim(side)).map(|cell| (cell, 0.0, RIM));
        for (cell, surcharge, kind) in goals.surcharges().map(|(cell, more)| (cell, more, GOAL)).chain(on_rim) {
            let least = goals.estimate(area.place(cell), known(self.levels[cell])) + surcharge;
            if self.window.costs[cell].is_finite() && least <= ceiling * (1.0 + SLACK) {
                self.push(source, area.position(cell), 0, kind)?;
            }
        }
        loop {
            let Reverse(entry) = self.queue.pop().expect("the levels came from the source");
            let [whole, to_go, cell] = [88, 48, 8].map(|shift| (entry >> shift) as u64 % (1 << 40));
            let (cell, at, onward) = (cell as usize, area.position(cell as usize), entry as u8);
            let level = known(std::mem::replace(&mut self.levels[cell], f64::NAN));
            self.meter.step(2)?;
            if level.is_nan() {
                continue;
            }
            let cost = std::mem::replace(&mut self.window.costs[cell], onward.into());
            if at == source {
                break;
            }
            for step in Step::each_of(self.window.steps_from(area.place(cell))) {
                let next = area.beside(cell, step);
                let cost = pricing.cost_of_step(step, self.window.costs[next].into(), cost.into());
                if known(self.levels[next]) + cost * (1.0 - SLACK) <= level {
                    self.push(source, step.from(at), whole - to_go + step.length(), step.opposite() as u8)?;
                }
            }
        }
        self.trace(source, is_backward)
    }

    #[inline(always)]
    fn push(&mut self, source: Position, at: Position, length: u64, onward: u8) -> Result<(), Failure> {
        let to_go = at.length_to(source, self.window.moves != Moves::Four);
        let [whole, to_go, cell] = [length + to_go, to_go, self.window.area.cell(at) as u64].map(u128::from);
        self.meter.push_onto_heap(self.queue, Reverse(whole << 88 | to_go << 48 | cell << 8 | u128::from(onward)))
    }

    fn trace(&mut self, source: Position, is_backward: bool) -> Result<Option<Path>, Failure> {
        let onward = |at: Position| self.window.costs[self.window.area.cell(at)] as u8;
        let steps = || {
            let first = Step::ALL.get(usize::from(onward(source))).map(|&step| (step, step.from(source)));
            std::iter::successors(first, |&(_, at)| {
                Step::ALL.get(usize::from(onward(at))).map(|&step| (step, step.from(at)))
            })
        };
        let (count, last) =
            steps().try_fold((0, source), |(count, _), (_, at)| self.meter.step(1).map(|()| (count + 1, at)))?;
        if onward(last) == RIM {
            return Ok(None);
        }
        let mut letters = self.meter.result(count)?;
        for (step, _) in steps() {
            letters.push(if is_backward { step.opposite() } else { step }.letter() as u8);
            self.meter.step(1)?;
        }
        if is_backward {
            letters.reverse();
        }
        let (start, end) = if is_backward { (last, source) } else { (source, last) };
        Ok(Some(Path { start, end, damage: 0.0, letters: String::from_utf8(letters).expect("the letters are ASCII") }))
    }
}
