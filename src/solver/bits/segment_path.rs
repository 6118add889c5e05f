//! The shortest path across safe cells by four moves: A* over the segments at which a way forks.
//!
//! Through a given series of segments, a walk is shortest if it steps sideways only when it must. So following a way
//! from one fork to the next takes a few instructions a row, however wide that is. The search looks at a window around
//! the ends, and starts again with a larger one if a walk outside could be shorter.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::ends::Ends;
use super::segments::{Laid, Segments, Window};
use crate::grid::{Grid, Step};
use crate::solution::Path;
use crate::solver::context::Context;
use crate::solver::limits::Stopped;
use crate::solver::meter::Meter;

/// A floor that takes more work than this for each of its segments is better left to another search.
const MAX_WORK: usize = 32;
/// The work between two checkpoints.
const STRETCH: usize = 1 << 15;

#[derive(Default)]
pub struct SegmentBuffers {
    segments: Segments,
    walks: Walks,
}

#[derive(Default)]
struct Walks {
    /// The first stands for none.
    all: Vec<Walk>,
    /// By segment, the latest walk to it.
    latest: Vec<u32>,
    /// A walk's estimate of the whole length, above its number with the bits flipped. So the newest wins a tie.
    waiting: BinaryHeap<Reverse<u64>>,
}

/// A walk from the goal, which has just entered a segment.
#[derive(Clone, Copy, Default)]
struct Walk {
    segment: u32,
    row: i32,
    cell: i32,
    steps: u32,
    /// The segment before.
    through: u32,
    /// The walk to the last fork.
    parent: u32,
    /// The previous walk to the same segment.
    earlier: u32,
}

struct Search<'a, 'm> {
    laid: Laid<'a>,
    walks: &'a mut Walks,
    meter: &'a mut Meter<'m>,
    stride: i32,
    start: Walk,
    work: usize,
}

enum Outcome {
    Found(usize),
    LargerWindow,
    GaveUp,
}

/// The words of 64 cells that a search lays out at the least.
pub fn first_words(grid: &Grid, ends: Ends) -> usize {
    Window::new(grid, ends, first_margin(ends)).size_in_words()
}

fn first_margin(ends: Ends) -> usize {
    16 + ends.start.steps_to(ends.goal) / 4
}

/// Finds none if no safe cells join the ends, or if that takes too much work.
pub fn find(context: &mut Context<'_>, buffers: &mut SegmentBuffers, ends: Ends) -> Result<Option<Path>, Stopped> {
    let (Context { cpu, map, meter, .. }, mut margin) = (context, first_margin(ends));
    cpu.run_plain(
        #[inline(always)]
        || loop {
            let window = Window::new(map.grid(), ends, margin);
            let Some(laid) = buffers.segments.lay_out(map.grid(), &window, ends, meter)? else { return Ok(None) };
            let [start, goal] = [ends.start, ends.goal].map(|at| {
                let (row, cell) = (window.row(at), window.number(at));
                Walk { segment: laid.at_or_after(cell) as u32, row, cell, ..Walk::default() }
            });
            let mut search = Search { laid, walks: &mut buffers.walks, meter, stride: window.stride(), start, work: 0 };
            match search.run(goal, window.steps_outside(map.grid(), ends))? {
                Outcome::Found(last) => {
                    let letters = search.trace(last)?;
                    return Ok(Some(Path { start: ends.start, end: ends.goal, damage: ends.damage, letters }));
                }
                Outcome::LargerWindow => margin *= 4,
                Outcome::GaveUp => return Ok(None),
            }
        },
    )
}

impl Search<'_, '_> {
    #[inline(always)]
    fn run(&mut self, goal: Walk, steps_outside: Option<usize>) -> Result<Outcome, Stopped> {
        let (Walks { all, latest, waiting }, bounds) = (&mut *self.walks, self.laid.bounds);
        latest.clear();
        self.meter.lengthen(latest, bounds.len())?;
        waiting.clear();
        all.clear();
        self.meter.push(all, Walk::default())?;
        self.add(goal)?;
        let mut next_checkpoint = STRETCH;
        while let Some(Reverse(key)) = self.walks.waiting.pop() {
            let number = !key as u32;
            let walk = self.walks.all[number as usize];
            if steps_outside.is_some_and(|outside| (key >> 32) as usize > outside) {
                break;
            } else if walk.segment == self.start.segment {
                return Ok(Outcome::Found(number as usize));
            } else if self.is_beaten(walk, number) {
                continue;
            }
            let [first, end] = bounds[walk.segment as usize];
            for down in [-1, 1] {
                let offset = down * self.stride;
                let mut next = self.laid.at_or_after(first + offset);
                while bounds[next][0] < end + offset {
                    if next as u32 != walk.through
                        && let Some(longer) = self.follow(Walk { parent: number, ..walk }, next, down)
                    {
                        self.add(longer)?;
                    }
                    next += 1;
                    if self.work >= next_checkpoint {
                        if self.work > MAX_WORK * bounds.len() {
                            return Ok(Outcome::GaveUp);
                        }
                        self.meter.limits.checkpoint()?;
                        next_checkpoint = (self.work + 1).next_multiple_of(STRETCH);
                    }
                }
            }
        }
        Ok(if steps_outside.is_some() { Outcome::LargerWindow } else { Outcome::GaveUp })
    }

    /// Goes on through `next` as far as a fork, the start's segment or a checkpoint. Gives none at a dead end.
    #[inline(always)]
    fn follow(&mut self, mut walk: Walk, mut next: usize, down: i32) -> Option<Walk> {
        let (bounds, offset) = (self.laid.bounds, down * self.stride);
        loop {
            let (here, [first, end]) = (walk.segment as usize, bounds[next]);
            let cell = (walk.cell + offset).max(first).min(end - 1);
            walk.steps += 1 + cell.abs_diff(walk.cell + offset);
            (walk.row, walk.cell, walk.through, walk.segment) = (walk.row + down, cell, walk.segment, next as u32);
            self.work += 1;
            next = self.laid.at_or_after(first + offset);
            let turns_back = bounds[here - 1][1] + offset > first || bounds[here + 1][0] + offset < end;
            let forks = turns_back || bounds[next + 1][0] < end + offset;
            if forks || walk.segment == self.start.segment || self.work.is_multiple_of(STRETCH) {
                return Some(walk);
            } else if bounds[next][0] >= end + offset {
                return None;
            }
        }
    }

    /// Whether a walk that came after number `since` gets to the same cell in no more steps.
    #[inline(always)]
    fn is_beaten(&mut self, walk: Walk, since: u32) -> bool {
        let mut number = self.walks.latest[walk.segment as usize];
        while number > since {
            let other = self.walks.all[number as usize];
            if other.steps + other.cell.abs_diff(walk.cell) <= walk.steps {
                return true;
            }
            (number, self.work) = (other.earlier, self.work + 1);
        }
        false
    }

    #[inline(always)]
    fn add(&mut self, walk: Walk) -> Result<(), Stopped> {
        if self.is_beaten(walk, 0) {
            return Ok(());
        }
        let Walks { all, latest, waiting } = &mut *self.walks;
        let (number, rows) = (all.len() as u32, walk.row - self.start.row);
        let estimate = walk.steps + rows.unsigned_abs() + (walk.cell - rows * self.stride).abs_diff(self.start.cell);
        self.meter
            .push(all, Walk { earlier: std::mem::replace(&mut latest[walk.segment as usize], number), ..walk })?;
        self.meter.push_onto_heap(waiting, Reverse(u64::from(estimate) << 32 | u64::from(!number)))
    }

    /// Goes back through the segments of a walk, from the start to the goal.
    #[inline(always)]
    fn trace(&mut self, last: usize) -> Result<String, Stopped> {
        let (all, bounds) = (&self.walks.all, self.laid.bounds);
        let mut walk = all[last];
        let steps = (walk.steps + walk.cell.abs_diff(self.start.cell)) as usize;
        self.meter.limits.hold_result(steps)?;
        let mut pen = Pen::new(steps, self.start.cell, bounds[walk.segment as usize]);
        while walk.parent != 0 {
            let (parent, mut next) = (all[walk.parent as usize], walk.through as usize);
            let step = if parent.row < walk.row { Step::Up } else { Step::Down };
            let offset = step.offset().0 as i32 * self.stride;
            for _ in 1..parent.row.abs_diff(walk.row) {
                pen.enter(bounds[next], step, offset);
                next = self.laid.at_or_after(bounds[next][0] + offset);
            }
            pen.enter(bounds[parent.segment as usize], step, offset);
            if walk.steps as usize / STRETCH != parent.steps as usize / STRETCH {
                self.meter.limits.checkpoint()?;
            }
            walk = parent;
        }
        Ok(pen.finish(walk.cell))
    }
}

/// Draws a shortest path through a series of segments with few turns. It holds back its latest vertical run, and shifts
/// that whole run sideways for as long as it fits.
struct Pen {
    letters: Vec<u8>,
    /// In the latest segment: where the run would be without any shift, and where it can be.
    unshifted: i32,
    room: [i32; 2],
    segment: [i32; 2],
    step: Step,
    length: usize,
}

impl Pen {
    fn new(steps: usize, cell: i32, segment: [i32; 2]) -> Self {
        Self { letters: Vec::with_capacity(steps), unshifted: cell, room: segment, segment, step: Step::Up, length: 0 }
    }

    #[inline(always)]
    fn enter(&mut self, segment @ [first, end]: [i32; 2], step: Step, offset: i32) {
        let narrowed = |room: [i32; 2]| [first.max(room[0] + offset), end.min(room[1] + offset)];
        let mut room = narrowed(self.room);
        if step != self.step || room[0] >= room[1] {
            self.write();
            room = narrowed(self.segment);
        }
        (self.unshifted, self.room, self.segment) = (self.unshifted + offset, room, segment);
        (self.step, self.length) = (step, self.length + 1);
    }

    fn finish(mut self, goal: i32) -> String {
        if !(self.room[0]..self.room[1]).contains(&goal) {
            self.write();
        }
        self.room = [goal, goal + 1];
        self.write();
        String::from_utf8(self.letters).expect("the letters are ASCII")
    }

    #[inline(always)]
    fn write(&mut self) {
        let cell = self.unshifted.max(self.room[0]).min(self.room[1] - 1);
        let sideways = if cell > self.unshifted { Step::Left } else { Step::Right };
        for (step, length) in [(sideways, cell.abs_diff(self.unshifted) as usize), (self.step, self.length)] {
            self.letters.resize(self.letters.len() + length, step.letter() as u8);
        }
        (self.unshifted, self.length) = (cell, 0);
    }
}
