//! The way through a maze: a plain breadth-first search, on a byte for each cell.
//!
//! In a corridor a vector gains only a cell or two at a time, so this is faster than the other searches. It first looks
//! for a safe walk. Each cell has to wait for the one before it, so both ends search at once, which keeps the CPU busy.
//! If that fails, the side with the shorter *shore*, its cells beside unsafe ones, takes another level, until some unsafe
//! cells lie beside both. Every safest walk crosses one of those, and both shores know their steps.

use super::board;
use super::ends::Ends;
use super::maze_cells::{FOUND, MazeCells};
use super::maze_side::{Entry, Exits, Progress, STRETCH, Side, SideBuffers};
use crate::grid::Step;
use crate::solution::Path;
use crate::solver::context::Context;
use crate::solver::limits::{Limits, Stopped};
use crate::solver::meter::Meter;

/// The cells between two checkpoints.
const CHECKED: usize = 1 << 16;
/// The steps that are traced at a time.
const PIECE: usize = 1 << 12;
/// The unsafe cells beside both sides that can be sorted between two checkpoints.
const MAX_CROSSINGS: usize = 1 << 16;
/// What marks the cells that the goal's side has found.
const GOALS: u8 = FOUND + 4;

#[derive(Default)]
pub struct MazeBuffers {
    maze: MazeCells,
    sides: [SideBuffers; 2],
    /// The seeds of a level, or the crossings.
    spare: Vec<Entry>,
}

struct Search<'a, 'm> {
    cells: &'a mut [u8],
    stride: usize,
    exits: Exits,
    spare: &'a mut Vec<Entry>,
    meter: &'a mut Meter<'m>,
}

/// Finds none if there is no route, or if this is no maze.
pub fn find(context: &mut Context<'_>, buffers: &mut MazeBuffers, ends: Ends) -> Result<Option<Path>, Stopped> {
    let (Context { cpu, map, meter, .. }, MazeBuffers { maze, sides: [one, other], spare }) = (context, buffers);
    cpu.run_plain(
        #[inline(always)]
        || {
            // Where unsafe cells make the maze, nearly every cell is on a shore. So the first try does without them.
            let mut with_unsafe = map.grid().has_walls();
            let found = loop {
                if !maze.lay_out(map.grid(), ends, with_unsafe, meter)? {
                    return Ok(None);
                }
                let mut near = Side::new(one, maze.index(ends.start), FOUND, meter)?;
                let mut far = Side::new(other, maze.index(ends.goal), GOALS, meter)?;
                let mut search = Search {
                    stride: maze.stride,
                    exits: Exits::new(maze.offsets()),
                    cells: &mut maze.cells,
                    spare,
                    meter,
                };
                match search.meet(&mut near, &mut far)? {
                    Progress::Met(middle) => break Some((0, middle)),
                    // On the board, the usual search finds levels faster.
                    Progress::RanOut if board::holds(map.grid()) => break None,
                    Progress::RanOut if with_unsafe => break search.by_levels(near, far)?,
                    Progress::RanOut => with_unsafe = true,
                    _ => break None,
                }
            };
            let Some((levels, middle)) = found else { return Ok(None) };
            let letters = trace(maze, ends, middle, meter.limits)?;
            Ok(Some(Path { start: ends.start, end: ends.goal, damage: ends.damage + levels, letters }))
        },
    )
}

impl Search<'_, '_> {
    /// Looks for a step on a shortest safe walk.
    ///
    /// The sides do not keep in step, so the walk could be a step too long. But all walks between two cells of a grid
    /// are even, or all are odd.
    #[inline(always)]
    fn meet(&mut self, near: &mut Side<'_>, far: &mut Side<'_>) -> Result<Progress, Stopped> {
        let (cells, mut taken) = (&mut *self.cells, 0);
        while near.end_stretch(self.meter)? && far.end_stretch(self.meter)? {
            for _ in 0..STRETCH {
                match near.advance(cells, &self.exits) {
                    Progress::GoesOn => {}
                    progress => return Ok(progress),
                }
                match far.advance(cells, &self.exits) {
                    Progress::GoesOn => {}
                    Progress::Met(entry) => return Ok(Progress::Met(self.turned_around(entry))),
                    progress => return Ok(progress),
                }
            }
            taken += STRETCH;
            if taken.is_multiple_of(CHECKED) {
                self.meter.limits.checkpoint()?;
            }
        }
        Ok(Progress::NoMaze)
    }

    /// The levels that it takes from one end to the other, and a step on the shortest such walk.
    #[inline(always)]
    fn by_levels<'a>(&mut self, mut side: Side<'a>, mut other: Side<'a>) -> Result<Option<(u32, Entry)>, Stopped> {
        for side in [&mut side, &mut other] {
            if !side.flood(&[], self.cells, &self.exits, self.meter)? {
                return Ok(None);
            }
        }
        for level in 1.. {
            if other.shore().map(<[_]>::len) < side.shore().map(<[_]>::len) {
                std::mem::swap(&mut side, &mut other);
            }
            let (Some(shore @ [_, ..]), Some(other_shore)) = (side.shore(), other.shore()) else { break };
            if !self.list_crossings(shore, side.mark)? {
                break;
            } else if let Some(middle) = self.best_crossing(other_shore, side.mark)? {
                return Ok(Some((level, if side.mark == GOALS { middle } else { self.turned_around(middle) })));
            }
            side.take_shore(self.spare);
            if !side.flood(self.spare, self.cells, &self.exits, self.meter)? {
                break;
            }
        }
        Ok(None)
    }

    /// Lists and marks the unsafe cells that lead from `shore` to the other side. Returns false if they are too many.
    #[inline(always)]
    fn list_crossings(&mut self, shore: &[Entry], mark: u8) -> Result<bool, Stopped> {
        let other_mark = if mark == GOALS { FOUND } else { GOALS };
        self.spare.clear();
        for piece in shore.chunks(CHECKED / 4) {
            self.meter.limits.checkpoint()?;
            for &entry in piece {
                let mut set = entry.way();
                while set != 0 {
                    let next = self.exits.first(entry, set);
                    if self.steps_onto(next, other_mark) != 0 && self.cells[next.cell() as usize] < FOUND {
                        self.cells[next.cell() as usize] = mark + next.way() as u8;
                        self.meter.push(self.spare, next)?;
                    }
                    set &= set - 1;
                }
            }
            if self.spare.len() > MAX_CROSSINGS {
                return Ok(false);
            }
        }
        self.spare.sort_unstable_by_key(|crossing| crossing.cell());
        Ok(true)
    }

    /// The step from the other side's `shore` onto the crossing that makes the shortest walk.
    #[inline(always)]
    fn best_crossing(&mut self, shore: &[Entry], mark: u8) -> Result<Option<Entry>, Stopped> {
        let Some(nearest) = self.spare.iter().map(|crossing| crossing.steps()).min() else { return Ok(None) };
        // Most of a shore is far from any crossing, and a small table tells that sooner than the cells do.
        let (mut may_touch, slot) = ([false; 1 << 14], |entry: Entry| entry.cell() as usize / 64 % (1 << 14));
        for &crossing in &*self.spare {
            (0..4).for_each(|step| may_touch[slot(self.exits.first(crossing, 1 << step))] = true);
        }
        let (mut fewest, mut best) = (u32::MAX, None);
        for piece in shore.chunks(CHECKED / 4) {
            if nearest + piece[0].steps() >= fewest {
                break;
            }
            self.meter.limits.checkpoint()?;
            for &entry in piece.iter().filter(|&&entry| may_touch[slot(entry)]) {
                let mut set = self.steps_onto(entry, mark);
                while set != 0 {
                    let next = self.exits.first(entry, set);
                    let index = self.spare.binary_search_by_key(&next.cell(), |crossing| crossing.cell());
                    let steps = self.spare[index.expect("the sides touch only at crossings")].steps() + entry.steps();
                    if steps < fewest {
                        (fewest, best) = (steps, Some(next));
                    }
                    set &= set - 1;
                }
            }
        }
        Ok(best)
    }

    /// The set of steps from a cell onto those with this `mark`.
    #[inline(always)]
    fn steps_onto(&self, from: Entry, mark: u8) -> u32 {
        let (cell, stride) = (from.cell() as usize, self.stride);
        let around = &self.cells[cell - stride..=cell + stride];
        let neighbours = [around[0], around[2 * stride], around[stride - 1], around[stride + 1]];
        let differences = u32::from_le_bytes(neighbours) & 0xFCFC_FCFC ^ u32::from_le_bytes([mark; 4]);
        // Only a byte that is 0 borrows its high bit, and the product gathers those bits.
        (!((differences >> 1 | 0x8080_8080) - 0x0101_0101) >> 7 & 0x0101_0101).wrapping_mul(0x1020_4080) >> 28
    }

    #[inline(always)]
    fn turned_around(&self, entry: Entry) -> Entry {
        self.exits.first(entry, 1 << (entry.way() ^ 1))
    }
}

/// The path through the step at which the sides met. Both halves are followed at once, from there outward.
#[inline(always)]
fn trace(maze: &MazeCells, ends: Ends, middle: Entry, limits: &mut dyn Limits) -> Result<String, Stopped> {
    let (ends, offsets) = ([ends.start, ends.goal].map(|at| maze.index(at)), maze.offsets());
    let mut at = [middle.cell().wrapping_sub(offsets[middle.way() as usize]), middle.cell()];
    let mut halves = [vec![Step::ALL[middle.way() as usize].letter() as u8], Vec::new()];
    let mut held = 0;
    while at != ends {
        let (mut pieces, mut lengths) = ([[0; PIECE]; 2], [0; 2]);
        for _ in 0..PIECE {
            for side in 0..2 {
                if at[side] != ends[side] {
                    // The goal's side found its cells against the direction of the path.
                    let step = usize::from(maze.cells[at[side] as usize]) % 4;
                    pieces[side][lengths[side] % PIECE] = Step::STRAIGHT[step ^ side].letter() as u8;
                    lengths[side] += 1;
                    at[side] = at[side].wrapping_sub(offsets[step]);
                }
            }
            if at == ends {
                break;
            }
        }
        // The halves grow by doubling. A search that is refused starts again, so this asks in steps that grow.
        let needed = 2 * (halves[0].len() + halves[1].len() + lengths[0] + lengths[1]);
        if needed > held {
            let more = (needed - held).max(held / 2);
            limits.hold_result(more)?;
            held += more;
        }
        limits.checkpoint()?;
        (0..2).for_each(|side| halves[side].extend_from_slice(&pieces[side][..lengths[side]]));
    }
    let [mut letters, rest] = halves;
    letters.reverse();
    letters.extend(rest);
    Ok(String::from_utf8(letters).expect("the letters are ASCII"))
}
