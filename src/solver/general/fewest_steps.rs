//! The path with the fewest steps that a health survives, and of those one with the least damage.
//!
//! This is A* on steps, back from the goals to the start. A cell may be reached again by a longer walk, but only with
//! less damage, and a walk is dropped once the levels show that it cannot arrive alive.

use super::cells::{CellId, View, WALL};
use super::levels::{TOO_MUCH, UNREACHED};
use super::nearest_first::NearestFirst;
use crate::grid::{Position, Step};
use crate::question::Question;
use crate::solution::Path;
use crate::solver::failure::Failure;

/// The walks that are kept before the search gives up: a few seconds' work, and 1 GiB.
const MAX_WALKS: usize = 1 << 27;

/// A walk from a cell to a goal. Of two with as many steps, the lesser is the safer, and then the straighter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Walk {
    damage: u32,
    diagonals: u32,
    link: Link,
    cell: CellId,
    steps: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    /// The first step, or none at a goal.
    step: Option<Step>,
    /// Where the rest of the walk is in the trail.
    rest: u32,
}

#[derive(Default)]
pub struct Walks {
    /// For each cell, the damage of the safest walk from it so far, and where a walk from it is in `layer`.
    seen: Vec<(u32, u32)>,
    /// Walks by their estimate, modulo 3: their steps, plus those that remain at least.
    waiting: [Vec<Walk>; 3],
    /// The walks with the current estimate and the current number of steps, one for each cell; and those one longer.
    layer: Vec<Walk>,
    next_layer: Vec<Walk>,
    trail: Vec<Link>,
}

pub struct FewestSteps<'s, 'a, 'm> {
    pub view: &'s mut View<'a, 'm>,
    pub buffers: &'s mut Walks,
    pub question: &'s Question,
}

impl FewestSteps<'_, '_, '_> {
    /// Some walk must have less damage than `health`.
    pub fn run<const STEPS: usize>(mut self, health: Option<u32>) -> Result<Path, Failure> {
        // First try with no limit on damage, which reaches no cell twice. If that path survives, it is the answer.
        let path = self.within::<STEPS>(None)?;
        if health.is_some_and(|health| path.damage >= health.into()) {
            return self.within::<STEPS>(health);
        }
        Ok(path)
    }

    fn within<const STEPS: usize>(&mut self, health: Option<u32>) -> Result<Path, Failure> {
        let Walks { seen, waiting, layer, next_layer, trail } = &mut *self.buffers;
        waiting.iter_mut().chain([layer, next_layer]).for_each(Vec::clear);
        seen.clear();
        trail.clear();
        let (question, start) = (self.question, self.view.cell(self.question.start())?);
        let mut goals = NearestFirst::new(question.goals(), |goal| remaining::<STEPS>(goal, question.start()).into())?;
        let mut estimate = 0;
        loop {
            if self.buffers.waiting.iter().all(Vec::is_empty) {
                estimate = goals.next_distance().expect("some walk survives") as u32;
            }
            let bucket = estimate as usize % 3;
            while goals.next_distance() == Some(estimate.into())
                && let Some(goal) = goals.pop()
            {
                let (cell, link) = (self.view.cell(goal)?, Link { step: None, rest: 0 });
                if self.view.cells.levels[cell as usize] != WALL {
                    let walk = Walk {
                        damage: self.view.cells.costs[cell as usize].into(),
                        diagonals: 0,
                        link,
                        cell,
                        steps: 0,
                    };
                    self.view.meter.push(&mut self.buffers.waiting[bucket], walk)?;
                }
            }
            self.buffers.waiting[bucket].sort_unstable_by_key(|walk| std::cmp::Reverse(walk.steps));
            while self.gather_layer(bucket)? {
                for index in 0..self.buffers.layer.len() {
                    let walk = self.buffers.layer[index];
                    if walk.cell == start && health.is_none_or(|health| walk.damage < health) {
                        return self.trace(walk);
                    }
                    self.extend::<STEPS>(walk, estimate, health)?;
                }
                if health.is_some() && self.buffers.trail.len() > MAX_WALKS {
                    return Err(Failure::TooHard);
                }
            }
            estimate += 1;
        }
    }

    /// Takes the walks of `bucket` with the fewest steps, and keeps the best from each cell. False if there are none.
    fn gather_layer(&mut self, bucket: usize) -> Result<bool, Failure> {
        let Walks { seen, waiting, layer, next_layer, .. } = &mut *self.buffers;
        let Some(&Walk { steps, .. }) = next_layer.first().or(waiting[bucket].last()) else { return Ok(false) };
        let missing = self.view.cells.levels.len() - seen.len();
        self.view.meter.reserve(seen, missing, self.view.cells.levels.capacity())?;
        seen.extend(std::iter::repeat_n((UNREACHED, 0), missing));
        layer.clear();
        while let Some(walk) = next_layer.pop().or_else(|| waiting[bucket].pop_if(|walk| walk.steps == steps)) {
            self.view.meter.step(1)?;
            let (least, index) = &mut seen[walk.cell as usize];
            if let Some(rival) = layer.get_mut(*index as usize).filter(|rival| rival.cell == walk.cell) {
                *rival = walk.min(*rival);
            } else if walk.damage < *least {
                *index = layer.len() as u32;
                self.view.meter.push(layer, walk)?;
            }
        }
        Ok(true)
    }

    fn extend<const STEPS: usize>(&mut self, walk: Walk, estimate: u32, health: Option<u32>) -> Result<(), Failure> {
        let Walks { seen, waiting, next_layer, trail, .. } = &mut *self.buffers;
        // With no limit, a longer walk is never of use.
        seen[walk.cell as usize].0 = if health.is_some() { walk.damage } else { 0 };
        let rest = trail.len() as u32;
        self.view.meter.push(trail, walk.link)?;
        // A level is the least that the rest of the way can cost.
        let fatal_level = health.map_or(WALL, |health| health.saturating_sub(walk.damage).min(WALL));
        let (steps, cells) = (self.view.steps::<STEPS>(walk.cell, |level| level < fatal_level)?, &*self.view.cells);
        let at = cells.position(walk.cell);
        for (step, cell) in steps {
            let damage = (walk.damage + u32::from(cells.costs[cell as usize])).min(TOO_MUCH);
            if seen.get(cell as usize).is_some_and(|&(least, _)| least <= damage) {
                continue;
            }
            let (diagonals, steps) = (walk.diagonals + u32::from(step.is_diagonal()), walk.steps + 1);
            let later = steps + remaining::<STEPS>(step.from(at), self.question.start());
            let list = if later == estimate { &mut *next_layer } else { &mut waiting[later as usize % 3] };
            self.view.meter.push(
                list,
                Walk { damage, diagonals, link: Link { step: Some(step.opposite()), rest }, cell, steps },
            )?;
        }
        Ok(())
    }

    fn trace(&mut self, Walk { damage, mut link, steps, .. }: Walk) -> Result<Path, Failure> {
        let (mut letters, mut end) = (self.view.meter.letters(steps as usize)?, self.question.start());
        while let Some(step) = link.step {
            self.view.meter.step(1)?;
            letters.push(step.letter());
            (end, link) = (step.from(end), self.buffers.trail[link.rest as usize]);
        }
        Ok(Path { start: self.question.start(), end, damage: damage.into(), letters })
    }
}

fn remaining<const STEPS: usize>(at: Position, start: Position) -> u32 {
    let (rows, columns) = (at.row.abs_diff(start.row), at.column.abs_diff(start.column));
    (if STEPS == 8 { rows.max(columns) } else { rows + columns }) as u32
}
