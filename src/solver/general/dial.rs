//! Dial's algorithm: Dijkstra's, with a bucket for each level in place of a heap. It finds levels in linear time.
//!
//! A cell costs the same from every side, so the level that it gets when it is first reached is final. The goals search
//! too, and each cell belongs to the side that reaches it first. So an end that is shut in floods nothing else.

use super::buckets::Buckets;
use super::cells::{CellId, GOAL, View, WALL};
use super::levels::{Levels, TOO_MUCH, Task, UNREACHED};
use crate::solver::failure::Failure;

/// The highest level for the goals' side, so that its marks cannot be mistaken for the start's levels.
const MAX_FROM_GOALS: u64 = 1 << 30;

/// The queues of the sources' side and of the goals'.
pub type Queues = [Buckets<CellId>; 2];

struct Dial<'d, 'a, 'm> {
    view: &'d mut View<'a, 'm>,
    queues: &'d mut Queues,
    /// The least damage of the walks found so far.
    best: u64,
    /// The level of the last cell that the sources' side followed.
    last: u64,
}

/// Gives up after `effort` cells.
pub fn search<const STEPS: usize>(
    view: &mut View<'_, '_>,
    queues: &mut Queues,
    task: Task<'_>,
    effort: usize,
) -> Result<Levels, Failure> {
    for queue in &mut *queues {
        queue.clear(view.meter);
    }
    let mut dial = Dial { view, queues, best: task.ceiling.into(), last: 0 };
    for (ends, is_back) in [(task.goals, true), (task.sources, false)] {
        for &end in ends {
            let cell = dial.view.cell(end)?;
            match dial.view.cells.levels[cell as usize] {
                UNREACHED if is_back => dial.reach::<true>(cell, 0)?,
                level if level > WALL && !is_back => dial.reach::<false>(cell, 0)?,
                _ => {}
            }
        }
    }
    let mut spent = [0, task.goals.len()];
    loop {
        let [ahead, back] = dial.queues.each_mut().map(|queue| queue.least(dial.view.meter));
        let back = if task.goals.is_empty() { 0 } else { back };
        if ahead.saturating_add(back) >= dial.best {
            let floor = dial.last.max(dial.best.saturating_sub(back));
            return Ok(Levels { damage: dial.best as u32, floor: floor as u32 });
        } else if spent[0] + spent[1] > effort {
            return Err(Failure::GaveUp);
        }
        // The search for a path has more dead ends among the goals' cells, so those get the smaller share.
        let turn = 4 + spent[0] / 8;
        if 2 * spent[1] < spent[0] && !task.goals.is_empty() && back < MAX_FROM_GOALS {
            spent[1] += dial.follow::<STEPS, true>(turn, ahead)?;
        } else {
            spent[0] += dial.follow::<STEPS, false>(turn, back)?;
        }
    }
}

impl Dial<'_, '_, '_> {
    /// Follows about `most` cells of one side, while the other is at the level `other`. Returns how many.
    fn follow<const STEPS: usize, const IS_BACK: bool>(&mut self, most: usize, other: u64) -> Result<usize, Failure> {
        let wanted = |level| if IS_BACK { level < WALL || level == UNREACHED } else { level > WALL };
        let mut count = 0;
        loop {
            let level = self.queues[usize::from(IS_BACK)].least(self.view.meter);
            let goes_on = |count, best| count < most && level.saturating_add(other) < best;
            if !goes_on(count, self.best) || (IS_BACK && level >= MAX_FROM_GOALS) {
                return Ok(count);
            } else if !IS_BACK {
                self.last = level;
            }
            while goes_on(count, self.best)
                && let Some(cell) = self.queues[usize::from(IS_BACK)].pop_oldest()
            {
                count += 1;
                for (_, next) in self.view.steps::<STEPS>(cell, wanted)? {
                    self.reach::<IS_BACK>(next, level as u32)?;
                }
            }
        }
    }

    /// Steps from the level `before` onto a `cell` that is free, or is the other side's.
    #[inline(always)]
    fn reach<const IS_BACK: bool>(&mut self, cell: CellId, before: u32) -> Result<(), Failure> {
        let level = (before + u32::from(self.view.cells.costs[cell as usize])).min(TOO_MUCH);
        let known = &mut self.view.cells.levels[cell as usize];
        if *known != UNREACHED {
            let [to, from] = if IS_BACK { [*known, before] } else { [level, GOAL - *known] }.map(u64::from);
            self.best = self.best.min(to + from).min(TOO_MUCH.into());
            return Ok(());
        }
        *known = if IS_BACK { GOAL - before } else { level };
        self.queues[usize::from(IS_BACK)].push(level.into(), cell, self.view.meter)
    }
}
