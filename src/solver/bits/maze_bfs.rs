//! The way through a maze: a plain breadth-first search, on a byte for each cell.
//!
//! In a corridor a vector gains only a cell or two at a time, so this is faster than the other searches. It first looks
//! for a safe walk. Each cell has to wait for the one before it, so both ends search at once, which keeps the CPU busy.
//! If that fails, the end that has run out of cells searches alone, a level at a time.

use super::board;
use super::ends::Ends;
use super::maze_cells::{FOUND, MazeCells};
use crate::grid::Step;
use crate::solution::Path;
use crate::solver::context::Context;
use crate::solver::limits::{Limits, Stopped};
use crate::solver::meter::Meter;

/// The cells that may be waiting on either side. A grid that needs more is no maze.
const MAX_WAITING: usize = 1 << 11;
/// The cells between two checkpoints.
const STRETCH: usize = 1 << 16;
/// The steps that are traced at a time.
const PIECE: usize = 1 << 12;
/// The cells that may be waiting for the next level.
const MAX_RIM: usize = 1 << 22;

#[derive(Default)]
pub struct MazeBuffers {
    maze: MazeCells,
    waiting: Vec<[Entry; MAX_WAITING]>,
    /// The cells from which unsafe ones lead to this level and to the next, in order of their steps.
    rims: [Vec<Entry>; 2],
}

/// A cell, and the step that leads to it. The search by levels adds the count of steps, and in a rim has a set of exits
/// in place of the step.
#[derive(Clone, Copy, Default)]
struct Entry {
    cell: u32,
    step: u32,
}

/// One step, in an entry's count.
const COUNTED: u32 = 16;

struct Side<'a, const IS_GOALS: bool> {
    waiting: &'a mut [Entry; MAX_WAITING],
    taken: usize,
    added: usize,
}

enum Outcome {
    GoesOn,
    /// A step from one of the start's cells to one of the goal's.
    Met(Entry),
    RanOut {
        is_goals: bool,
    },
    NoMaze,
}

/// Finds none if there is no route, or if this is no maze.
pub fn find(context: &mut Context<'_>, buffers: &mut MazeBuffers, ends: Ends) -> Result<Option<Path>, Stopped> {
    let Context { cpu, map, meter, .. } = context;
    while buffers.waiting.len() < 2 {
        meter.reserve(&mut buffers.waiting, 1, 2)?;
        buffers.waiting.push([Entry::default(); MAX_WAITING]);
    }
    let path =
        |levels, letters| Some(Path { start: ends.start, end: ends.goal, damage: ends.damage + levels, letters });
    cpu.run_plain(
        #[inline(always)]
        || {
            buffers.maze.lay_out::<false>(map.grid(), ends, meter)?;
            let is_from_goal = match buffers.meet(ends, meter.limits)? {
                Outcome::Met(middle) => return Ok(path(0, buffers.trace(ends, middle, meter.limits)?)),
                // On the board, the usual search finds levels faster.
                Outcome::RanOut { is_goals } if !board::holds(map.grid()) => is_goals,
                _ => return Ok(None),
            };
            buffers.maze.lay_out::<true>(map.grid(), ends, meter)?;
            let Some((levels, last)) = buffers.by_levels(ends, is_from_goal, meter)? else { return Ok(None) };
            Ok(path(levels, buffers.trace(ends, last, meter.limits)?))
        },
    )
}

impl MazeBuffers {
    /// Looks for a step on a shortest safe walk.
    ///
    /// The sides do not keep in step, so the walk could be a step too long. But all walks between two cells of a grid
    /// are even, or all are odd.
    #[inline(always)]
    fn meet(&mut self, ends: Ends, limits: &mut dyn Limits) -> Result<Outcome, Stopped> {
        let ([start, goal], offsets) = ([ends.start, ends.goal].map(|at| self.maze.index(at)), self.maze.offsets());
        let (cells, [one, other]) = (&mut self.maze.cells[..], &mut self.waiting[..]) else {
            return Ok(Outcome::NoMaze);
        };
        // No step leads to an end, so none is kept from leading back.
        (one[0], other[0]) = (Entry { cell: start, step: 4 }, Entry { cell: goal, step: 4 });
        let mut from_start = Side::<false> { waiting: one, taken: 0, added: 1 };
        let mut from_goal = Side::<true> { waiting: other, taken: 0, added: 1 };
        loop {
            match from_start.advance(cells, &offsets) {
                Outcome::GoesOn => {}
                outcome => return Ok(outcome),
            }
            match from_goal.advance(cells, &offsets) {
                Outcome::GoesOn => {}
                outcome => return Ok(outcome),
            }
            if from_start.taken.is_multiple_of(STRETCH) {
                limits.checkpoint()?;
            }
        }
    }

    /// The levels that it takes from one end to the other, and the last step.
    #[inline(always)]
    fn by_levels(
        &mut self,
        ends: Ends,
        is_from_goal: bool,
        meter: &mut Meter<'_>,
    ) -> Result<Option<(u32, Entry)>, Stopped> {
        let ([start, goal], offsets) = ([ends.start, ends.goal].map(|at| self.maze.index(at)), self.maze.offsets());
        let (from, to, found) = if is_from_goal { (goal, start, FOUND + 4) } else { (start, goal, FOUND) };
        let (cells, waiting, [rim, next_rim]) = (&mut self.maze.cells[..], &mut self.waiting[0], &mut self.rims);
        let (mut taken, mut added, mut level, mut from_rim, mut to_rim) = (0_usize, 1, 0, 0, 0);
        let end_of_rim = Entry { cell: 0, step: u32::MAX };
        waiting[0] = Entry { cell: from, step: 4 };
        meter.lengthen(rim, 1)?;
        rim[0] = end_of_rim;
        // A stretch cannot fill the queue or the rim, or overflow a count of steps.
        while added - taken < MAX_WAITING / 2 && to_rim < MAX_RIM && taken < (u32::MAX / COUNTED / 2) as usize {
            meter.lengthen(next_rim, to_rim + MAX_WAITING / 8 + 1)?;
            let (mut is_complete, mut seed, room) = (false, rim[from_rim], &mut next_rim[..]);
            for _ in 0..MAX_WAITING / 8 {
                let step = waiting[taken % MAX_WAITING].step;
                if taken == added || step > seed.step {
                    is_complete = seed.step == end_of_rim.step;
                    if is_complete {
                        break;
                    }
                    add_exits(
                        waiting,
                        &mut added,
                        seed.cell,
                        seed.step % COUNTED,
                        (seed.step | (COUNTED - 1)) + 1,
                        &offsets,
                    );
                    from_rim += 1;
                    seed = rim[from_rim];
                    continue;
                }
                let (cell, count, step) = (waiting[taken % MAX_WAITING].cell, step - step % COUNTED, step % COUNTED);
                let byte = u32::from(cells[cell as usize]);
                taken += 1;
                if cell == to {
                    return Ok(Some((level, Entry { cell, step }.toward_goal(is_from_goal, &offsets))));
                } else if byte < FOUND.into() {
                    cells[cell as usize] = found + step as u8 % 4;
                    if byte >= 16 {
                        room[to_rim] = Entry { cell, step: count + byte / 16 };
                        to_rim += 1;
                    }
                    add_exits(waiting, &mut added, cell, (byte % 16) & !(1 << (step ^ 1)), count + COUNTED, &offsets);
                }
            }
            if is_complete && to_rim == 0 {
                break;
            } else if is_complete {
                next_rim[to_rim] = end_of_rim;
                std::mem::swap(rim, next_rim);
                (level, from_rim, to_rim) = (level + 1, 0, 0);
            }
            meter.limits.checkpoint()?;
        }
        Ok(None)
    }

    /// The path through the step at which the sides met. Both halves are followed at once, from there outward.
    #[inline(always)]
    fn trace(&self, ends: Ends, middle: Entry, limits: &mut dyn Limits) -> Result<String, Stopped> {
        let (ends, offsets) = ([ends.start, ends.goal].map(|at| self.maze.index(at)), self.maze.offsets());
        let mut at = [middle.cell.wrapping_sub(offsets[middle.step as usize]), middle.cell];
        let mut halves = [vec![Step::ALL[middle.step as usize].letter() as u8], Vec::new()];
        while at != ends {
            let (mut pieces, mut lengths) = ([[0; PIECE]; 2], [0; 2]);
            for _ in 0..PIECE {
                for side in 0..2 {
                    if at[side] != ends[side] {
                        // The goal's side found its cells against the direction of the path.
                        let step = usize::from(self.maze.cells[at[side] as usize]) % 4;
                        pieces[side][lengths[side] % PIECE] = Step::STRAIGHT[step ^ side].letter() as u8;
                        lengths[side] += 1;
                        at[side] = at[side].wrapping_sub(offsets[step]);
                    }
                }
                if at == ends {
                    break;
                }
            }
            limits.hold_result(2 * (lengths[0] + lengths[1])).and_then(|()| limits.checkpoint())?;
            (0..2).for_each(|side| halves[side].extend_from_slice(&pieces[side][..lengths[side]]));
        }
        let [mut letters, rest] = halves;
        letters.reverse();
        letters.extend(rest);
        Ok(String::from_utf8(letters).expect("the letters are ASCII"))
    }
}

impl Entry {
    /// Turns the step around if the goal's side took it.
    #[inline(always)]
    fn toward_goal(self, is_goals: bool, offsets: &[u32; 4]) -> Self {
        let turned = Self { cell: self.cell.wrapping_sub(offsets[self.step as usize % 4]), step: self.step ^ 1 };
        if is_goals { turned } else { self }
    }
}

impl<const IS_GOALS: bool> Side<'_, IS_GOALS> {
    #[inline(always)]
    fn advance(&mut self, cells: &mut [u8], offsets: &[u32; 4]) -> Outcome {
        if !(1..MAX_WAITING - 4).contains(&(self.added - self.taken)) {
            return if self.added == self.taken { Outcome::RanOut { is_goals: IS_GOALS } } else { Outcome::NoMaze };
        }
        let entry @ Entry { cell, step } = self.waiting[self.taken % MAX_WAITING];
        self.taken += 1;
        let byte = cells[cell as usize];
        if byte >= FOUND {
            return if (byte & 4 != 0) == IS_GOALS {
                Outcome::GoesOn
            } else {
                Outcome::Met(entry.toward_goal(IS_GOALS, offsets))
            };
        }
        cells[cell as usize] = FOUND + 4 * u8::from(IS_GOALS) + step as u8 % 4;
        add_exits(self.waiting, &mut self.added, cell, u32::from(byte) & !(1 << (step ^ 1)), 0, offsets);
        Outcome::GoesOn
    }
}

/// Queues the cells that the set of `exits` leads to, with a `count` of steps.
#[inline(always)]
fn add_exits(
    waiting: &mut [Entry; MAX_WAITING],
    added: &mut usize,
    cell: u32,
    mut exits: u32,
    count: u32,
    offsets: &[u32; 4],
) {
    // Most cells have one exit. A dead end has none, and that takes no branch.
    loop {
        let step = exits.trailing_zeros() % 4;
        waiting[*added % MAX_WAITING] = Entry { cell: cell.wrapping_add(offsets[step as usize]), step: count + step };
        *added += usize::from(exits != 0);
        exits &= exits.wrapping_sub(1);
        if exits == 0 {
            return;
        }
    }
}
