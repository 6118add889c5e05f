//! The shortest of the paths with the least damage.
//!
//! A step is *tight* if it raises the level by just what the cell entered costs, and the safest walks are those of
//! tight steps alone. So this is A* over tight steps, back from the goals to the start.

use super::buckets::Buckets;
use super::cells::{CellId, View, WALL};
use super::nearest_first::NearestFirst;
use crate::grid::{Position, Step};
use crate::question::Question;
use crate::solution::Path;
use crate::solver::failure::Failure;

/// A finished cell's level is replaced by this value plus the step that leads on from it.
const LEADS_ON: u32 = WALL + 1;

#[derive(Clone, Copy)]
pub struct Entry {
    cell: CellId,
    /// The step that leads on from it, or at a goal none of them.
    step: u8,
    /// The steps that were tight from the cell that it leads to.
    siblings: u8,
}

/// By the step that leads on from a cell and by its siblings, the steps back that are of no use. They lead to a sibling,
/// which has a shorter way.
static NEEDLESS: [[u8; 256]; 9] = {
    let (mut table, mut index) = ([[0; 256]; 9], 0);
    while index < 8 * 8 * 8 {
        let (on, back, sibling) = (index / 64, index / 8 % 8, index % 8);
        let (to_next, to_cell, to_sibling) =
            (Step::ALL[on].offset(), Step::ALL[back].offset(), Step::ALL[sibling].offset());
        let mut siblings = 0;
        while siblings < 256 && to_next.0 + to_sibling.0 == to_cell.0 && to_next.1 + to_sibling.1 == to_cell.1 {
            table[on][siblings] |= ((siblings >> sibling & 1) << back) as u8;
            siblings += 1;
        }
        index += 1;
    }
    table
};

/// `damage` is the least.
pub fn search<const STEPS: usize>(
    view: &mut View<'_, '_>,
    queue: &mut Buckets<Entry>,
    question: &Question,
    damage: u32,
) -> Result<Path, Failure> {
    let remaining = |at: Position| at.length_to(question.start(), STEPS == 8);
    let mut goals = NearestFirst::new(question.goals(), remaining)?;
    queue.clear(view.meter);
    loop {
        // The key is a walk's length so far plus what remains at least. Taking the newest keeps a walk going straight.
        let Some(Entry { cell, step, siblings }) = queue.pop_newest() else {
            if !queue.advance(goals.next_distance().unwrap_or(u64::MAX), view.meter) {
                view.meter.step(1)?;
                let goal = view.cell(goals.pop().expect("the levels came from the start"))?;
                if view.cells.levels[goal as usize] == damage {
                    queue.push(
                        queue.key,
                        Entry { cell: goal, step: Step::ALL.len() as u8, siblings: 0 },
                        view.meter,
                    )?;
                }
            }
            continue;
        };
        let level = view.cells.levels[cell as usize];
        if level > damage {
            continue;
        }
        view.cells.levels[cell as usize] = LEADS_ON + u32::from(step);
        // At a dead end this may wrap, to a level that no cell has.
        let (at, before) = (view.cells.position(cell), level.wrapping_sub(view.cells.costs[cell as usize].into()));
        if at == question.start() {
            return trace(view, question.start(), damage, (queue.key / Step::Up.length()) as usize);
        }
        let length = queue.key - remaining(at);
        let mut steps = view.steps::<STEPS>(cell, |level| level == before)?;
        let tight = steps.set;
        if STEPS == 8 {
            steps.set &= !NEEDLESS[usize::from(step)][usize::from(siblings)];
        }
        for (step, cell) in steps {
            let key = length + step.length() + remaining(step.from(at));
            queue.push(key, Entry { cell, step: step.opposite() as u8, siblings: tight }, view.meter)?;
        }
    }
}

fn trace(view: &mut View<'_, '_>, start: Position, damage: u32, most_steps: usize) -> Result<Path, Failure> {
    let (mut letters, mut at) = (view.meter.letters(most_steps)?, start);
    loop {
        view.meter.step(1)?;
        let cell = view.cell(at)?;
        let Some(step) = Step::ALL.get((view.cells.levels[cell as usize] - LEADS_ON) as usize) else {
            return Ok(Path { start, end: at, damage: damage.into(), letters });
        };
        letters.push(step.letter());
        at = step.from(at);
    }
}
