//! The shortest of the safest paths: A* from the goals to the source, over the steps that keep to the levels.
//!
//! A level that is not below the ceiling is unknown, and counts as the ceiling. That lets the path cross cells that cost
//! nothing without their being flooded first. It is still exact, as the steps of a whole path add up to the ceiling.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::goals::Goals;
use super::window::{PIECE, Window};
use crate::grid::{Position, Step};
use crate::query::Moves;
use crate::solution::Path;
use crate::solver::limits::Stopped;
use crate::solver::meter::Meter;

/// Sums that differ by less than this part are taken for equal, as only rounding tells them apart.
const SLACK: f64 = 1e-10;
/// In place of a step: the path ends here, at a goal or on the window's rim.
const GOAL: u8 = 8;
const RIM: u8 = 9;

/// The length of the whole path at best, the part of that still to go, a cell, and its step toward the goal.
pub type Queue = BinaryHeap<Reverse<(u64, u64, u32, u8)>>;

pub struct Tracing<'a, 'm> {
    /// A cell that has been taken has its step toward the goal in place of its cost.
    pub window: &'a mut Window,
    /// And it has NaN in place of its level.
    pub levels: &'a mut [f64],
    pub queue: &'a mut Queue,
    pub meter: &'a mut Meter<'m>,
}

impl Tracing<'_, '_> {
    /// Gives nothing if a shorter path may leave the window. A backward path ends at the source.
    pub fn run(&mut self, source: Position, goals: &Goals, is_backward: bool) -> Result<Option<Path>, Stopped> {
        let (area, ceiling, metric) = (self.window.area, goals.ceiling, self.window.metric);
        let known = |level: f64| if level > ceiling { ceiling } else { level };
        self.queue.clear();
        let on_rim = Step::STRAIGHT.into_iter().flat_map(|side| area.rim(side)).map(|cell| (cell, 0.0, RIM));
        for (cell, surcharge, kind) in goals.surcharges().map(|(cell, more)| (cell, more, GOAL)).chain(on_rim) {
            if self.window.costs[cell].is_finite() && known(self.levels[cell]) + surcharge <= ceiling * (1.0 + SLACK) {
                self.push(source, area.position(cell), 0, kind)?;
            }
        }
        for taken in 1.. {
            let Reverse((whole, to_go, cell, onward)) = self.queue.pop().expect("the levels came from the source");
            let (cell, at) = (cell as usize, area.position(cell as usize));
            let level = known(std::mem::replace(&mut self.levels[cell], f64::NAN));
            if taken % (PIECE / 4) == 0 {
                self.meter.limits.checkpoint()?;
            }
            if level.is_nan() {
                continue;
            }
            let cost = std::mem::replace(&mut self.window.costs[cell], onward.into());
            if at == source {
                break;
            }
            let mut tight = 0;
            self.window.for_each_step(cell, |step, next| {
                let cost = metric.cost_of_step(step, self.window.costs[next].into(), cost.into());
                tight |= if known(self.levels[next]) + cost * (1.0 - SLACK) <= level { step.bit() } else { 0 };
            });
            for step in Step::ALL.into_iter().filter(|step| tight & step.bit() != 0) {
                self.push(source, step.from(at), whole - to_go + step.length(), step.opposite() as u8)?;
            }
        }
        self.trace(source, is_backward)
    }

    fn push(&mut self, source: Position, at: Position, length: u64, onward: u8) -> Result<(), Stopped> {
        let to_go = at.length_to(source, self.window.moves != Moves::Four);
        self.meter
            .push_onto_heap(self.queue, Reverse((length + to_go, to_go, self.window.area.cell(at) as u32, onward)))
    }

    fn trace(&mut self, source: Position, is_backward: bool) -> Result<Option<Path>, Stopped> {
        let (mut at, mut letters) = (source, Vec::new());
        while let Some(&step) = Step::ALL.get(self.window.costs[self.window.area.cell(at)] as usize) {
            if letters.len() == letters.capacity() {
                let more = (letters.len() / 2).max(64);
                self.meter.limits.hold_result(more)?;
                letters.reserve_exact(more);
            }
            if letters.len() % PIECE == PIECE - 1 {
                self.meter.limits.checkpoint()?;
            }
            letters.push(if is_backward { step.opposite() } else { step }.letter() as u8);
            at = step.from(at);
        }
        let is_whole = self.window.costs[self.window.area.cell(at)] as u8 == GOAL;
        let (start, end) = if is_backward { (at, source) } else { (source, at) };
        if is_backward {
            letters.reverse();
        }
        let letters = String::from_utf8(letters).expect("the letters are ASCII");
        Ok(is_whole.then_some(Path { start, end, damage: 0, letters }))
    }
}
