//! Jump point search: the shortest path across a floor by eight moves. It is A* over only those cells at which a path
//! may have to turn.
//!
//! Of all equally short walks it keeps to those that *sweep* as early as they can: that go diagonally. From
//! each cell of a sweep it *jumps* straight on, in the two directions beside the sweep, and a jump is
//! one look for the next set bit. Any other turn is needed only where an obstacle forces it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::ends::Ends;
use super::jump_planes::{Around, JumpMap, JumpTiles, bit, has};
use super::straighten::Straightener;
use crate::grid::{Position, Step};
use crate::query::Moves;
use crate::solution::Path;
use crate::solver::context::Context;
use crate::solver::failure::Failure;
use crate::solver::tiling::SIDE;

/// A floor that takes more points than this is better left to another search.
const MAX_POINTS: usize = 1 << 24;
/// A jump pauses after about this many cells, so that it does not lay out a whole open map.
const MAX_JUMP: usize = 256;
/// A sweep pauses once it has added this many steps to the estimate.
const MAX_DETOUR: usize = 32;

/// What a step adds to a path's length. A diagonal adds more than a straight one, and at most twice as much.
#[derive(Clone, Copy)]
pub struct Weights {
    straight: u64,
    diagonal: u64,
}

#[derive(Default)]
pub struct JumpBuffers {
    tiles: JumpTiles,
    points: Vec<Point>,
    /// A point's estimate of the whole length, above its number with the bits flipped. So the newest wins a tie.
    waiting: BinaryHeap<Reverse<u128>>,
}

#[derive(Clone, Copy)]
struct Point {
    row: u32,
    column: u32,
    /// The last step to it. The start has none.
    step: Option<Step>,
    /// The point from which one sweep and one jump lead here.
    parent: u32,
}

struct JumpPoints<'a, 'm> {
    map: JumpMap<'a, 'm>,
    weights: Weights,
    points: &'a mut Vec<Point>,
    waiting: &'a mut BinaryHeap<Reverse<u128>>,
    /// The point that is being followed.
    parent: u32,
    /// The cells after which a jump pauses.
    reach: usize,
    /// The estimate at which a sweep pauses.
    limit: u64,
    estimate: u64,
}

/// Finds none if that takes too many points.
pub fn find(
    context: &mut Context<'_>,
    buffers: &mut JumpBuffers,
    ends: Ends,
    moves: Moves,
    weights: Weights,
) -> Result<Option<Path>, Failure> {
    let (JumpBuffers { tiles, points, waiting }, cpu) = (buffers, context.cpu);
    let mut map = JumpMap { tiles, meter: &mut context.meter, cpu, grid: context.map.grid(), ends, moves };
    map.reset()?;
    points.clear();
    waiting.clear();
    let (parent, reach, limit, estimate) = Default::default();
    cpu.run_plain(
        #[inline(always)]
        || JumpPoints { map, weights, points, waiting, parent, reach, limit, estimate }.search(),
    )
}

impl JumpPoints<'_, '_> {
    #[inline(always)]
    fn search(mut self) -> Result<Option<Path>, Failure> {
        let Ends { start, goal, .. } = self.map.ends;
        self.push(start, None, 0)?;
        while let Some(Reverse(key)) = self.waiting.pop().filter(|_| self.points.len() < MAX_POINTS) {
            let (estimate, number) = ((key >> 64) as u64, !key as u32 as usize);
            let (at, step) = (self.points[number].position(), self.points[number].step);
            if at == goal {
                return self.trace(number).map(Some);
            }
            let Some(tile) = self.map.tile(at)?.filter(|tile| !has(&tile.closed, at)) else { continue };
            tile.closed[at.row % SIDE] |= bit(at);
            // Keep the jumps of a short trip short, so that they lay out no distant tiles.
            self.reach = MAX_JUMP.min((estimate / self.weights.straight) as usize);
            self.limit = estimate + MAX_DETOUR.min(self.reach / 4) as u64 * self.weights.straight;
            (self.parent, self.estimate) = (number as u32, estimate);
            let (length, mut steps) =
                (estimate - self.weights.between(at, goal), Self::steps_after(step, self.map.around(at)));
            while steps != 0 {
                self.go(at, Step::ALL[steps.trailing_zeros() as usize % 8], length)?;
                steps &= steps - 1;
            }
            self.map.meter.step(16)?;
        }
        Ok(None)
    }

    /// The set of steps that are worth trying from a cell, after the step `last`.
    #[inline(always)]
    fn steps_after(last: Option<Step>, around: Around) -> u8 {
        let Some(last) = last else { return around.allowed };
        let mut steps = last.bit();
        for side in beside(last) {
            steps |= if last.is_diagonal() { side.bit() } else { Self::forced_on_jump(last, side, around) };
        }
        around.allowed & (steps | if last.is_diagonal() { forced_on_diagonal(last, around) } else { 0 })
    }

    /// A jump turns to a `side` only where the cell before could not have swept there.
    #[inline(always)]
    fn forced_on_jump(last: Step, side: Step, Around { safe, passable, .. }: Around) -> u8 {
        let is_hidden = passable & between(last.opposite(), side).bit() == 0;
        let is_diagonal_needed = is_hidden | (safe & side.bit() == 0);
        u8::from(is_hidden) << side as u8 | u8::from(is_diagonal_needed) << between(last, side) as u8
    }

    /// Makes each direction a constant.
    #[inline(always)]
    fn go(&mut self, from: Position, step: Step, length: u64) -> Result<(), Failure> {
        macro_rules! one_of {
            ($($step:ident)*) => {
                match step {
                    $(Step::$step if Step::$step.is_diagonal() => self.sweep(from, Step::$step, length),
                    Step::$step => self.jump(from, Step::$step, length),)*
                }
            };
        }
        one_of!(Up Down Left Right UpLeft DownRight UpRight DownLeft)
    }

    #[inline(always)]
    fn sweep(&mut self, mut at: Position, step: Step, mut length: u64) -> Result<(), Failure> {
        loop {
            (at, length) = (step.from(at), length + self.weights.diagonal);
            let goal = self.map.ends.goal;
            let Some(tile) = self.map.tile(at)? else { return Ok(()) };
            if has(&tile.closed, at) {
                return Ok(());
            }
            let estimate = length + self.weights.between(at, goal);
            let mut must_stop = !has(&tile.clear, at);
            // No point in the queue can reach this cell by a shorter way, so it is followed at once.
            tile.closed[at.row % SIDE] |= if !must_stop && estimate == self.estimate { bit(at) } else { 0 };
            if must_stop && !has(&tile.safe, at) {
                return Ok(());
            } else if must_stop {
                let around = self.map.around(at);
                if Step::past_corners(!around.passable) & step.opposite().bit() == 0 {
                    return Ok(());
                }
                must_stop = at == goal || forced_on_diagonal(step, around) != 0;
            }
            if must_stop || estimate > self.limit {
                return self.push(at, Some(step), length);
            }
            self.jump(at, beside(step)[0], length)?;
            self.jump(at, beside(step)[1], length)?;
        }
    }

    #[inline(always)]
    fn jump(&mut self, from: Position, step: Step, length: u64) -> Result<(), Failure> {
        let mut steps = 1;
        loop {
            let (at, reach) = (step.times(steps, from), self.reach);
            let Some(tile) = self.map.tile(at)? else { return Ok(()) };
            let (line, along) = if step <= Step::Down { (at.column, at.row) } else { (at.row, at.column) };
            let (word, along) = (tile.stops[step as usize][line % SIDE], along % SIDE);
            let (free, left) = match step {
                Step::Down | Step::Right => ((word << along).leading_zeros() as usize, SIDE - along),
                _ => ((word >> (SIDE - 1 - along)).trailing_zeros() as usize, along + 1),
            };
            if free < left || steps + left > reach {
                steps += free.min(left - 1);
                let end = step.times(steps, from);
                if tile.safe[end.row % SIDE] & !tile.closed[end.row % SIDE] & bit(end) == 0 {
                    return Ok(());
                }
                return self.push(end, Some(step), length + steps as u64 * self.weights.straight);
            }
            steps += left;
        }
    }

    #[inline(always)]
    fn push(&mut self, at: Position, step: Option<Step>, length: u64) -> Result<(), Failure> {
        let estimate = length + self.weights.between(at, self.map.ends.goal);
        let key = u128::from(estimate) << 64 | u128::from(!(self.points.len() as u32));
        self.map.meter.push_onto_heap(self.waiting, Reverse(key))?;
        self.map
            .meter
            .push(self.points, Point { row: at.row as u32, column: at.column as u32, step, parent: self.parent })
    }

    #[inline(always)]
    fn trace(self, last: usize) -> Result<Path, Failure> {
        // The links are turned around, to lead from the start.
        let (mut number, mut next, mut steps) = (last, last, 0);
        while number != 0 {
            let parent = std::mem::replace(&mut self.points[number].parent, next as u32) as usize;
            steps += Self::runs(self.points[parent], self.points[number]).iter().map(|run| run.1).sum::<usize>();
            (next, number) = (number, parent);
        }
        let (letters, Ends { start, goal, damage, .. }) = (self.map.meter.letters(steps)?, self.map.ends);
        let mut path = Straightener::new(&self.map, start, letters);
        while number != last {
            let runs = Self::runs(self.points[number], self.points[next]);
            for (step, length) in runs.into_iter().filter(|run| run.1 > 0) {
                path.push(step, length);
            }
            (number, next) = (next, self.points[next].parent as usize);
        }
        Ok(Path { start, end: goal, damage: damage.into(), letters: path.finish() })
    }

    /// The sweep and the jump from one point to the next.
    fn runs(from: Point, to: Point) -> [(Step, usize); 2] {
        let (rows, columns) = (from.row.abs_diff(to.row) as usize, from.column.abs_diff(to.column) as usize);
        let vertical = if to.row < from.row { Step::Up } else { Step::Down };
        let horizontal = if to.column < from.column { Step::Left } else { Step::Right };
        let straight = if rows > columns { vertical } else { horizontal };
        [(between(vertical, horizontal), rows.min(columns)), (straight, rows.abs_diff(columns))]
    }
}

impl Weights {
    /// A diagonal is no shorter than two straight steps.
    pub const STRAIGHT_ONLY: Self = Self { straight: 1, diagonal: 2 };
    /// The measure that breaks ties between paths.
    pub const BY_LENGTH: Self = Self { straight: Step::Up.length(), diagonal: Step::UpLeft.length() };
    /// The fewest steps, and then the fewest diagonals, of which no path has 2³¹.
    pub const BY_STEPS: Self = Self { straight: 1 << 31, diagonal: (1 << 31) + 1 };
    /// Their ratio is the root of 2, to 19 digits.
    pub const BY_DISTANCE: Self = Self { straight: 1_311_738_121, diagonal: 1_855_077_841 };

    #[inline(always)]
    pub fn of_path(self, [straight, diagonals]: [u64; 2]) -> u64 {
        self.straight * straight + self.diagonal * diagonals
    }

    /// The length of the way with nothing in it.
    #[inline(always)]
    pub fn between(self, one: Position, other: Position) -> u64 {
        let (rows, columns) = (one.row.abs_diff(other.row) as u64, one.column.abs_diff(other.column) as u64);
        self.of_path([rows.abs_diff(columns), rows.min(columns)])
    }
}

impl Point {
    #[inline(always)]
    fn position(self) -> Position {
        Position::new(self.row as usize, self.column as usize)
    }
}

/// A diagonal that has passed an obstacle may turn around it.
#[inline(always)]
fn forced_on_diagonal(last: Step, around: Around) -> u8 {
    let ([vertical, horizontal], mut steps) = (beside(last), 0);
    for (back, on) in [(vertical.opposite(), horizontal), (horizontal.opposite(), vertical)] {
        steps |= u8::from(around.safe & back.bit() == 0) << between(back, on) as u8;
    }
    steps & around.allowed
}

/// The nearest straight steps on either side. Of a diagonal's, the vertical one is first.
#[inline(always)]
fn beside(step: Step) -> [Step; 2] {
    use Step::{Down, Left, Right, Up};
    [[Left, Right], [Left, Right], [Up, Down], [Up, Down], [Up, Left], [Down, Right], [Up, Right], [Down, Left]]
        [step as usize]
}

/// The diagonal between a vertical step and a horizontal one, in either order.
#[inline(always)]
fn between(one: Step, other: Step) -> Step {
    use Step::{DownLeft, DownRight, UpLeft, UpRight};
    [[UpLeft, UpRight], [DownLeft, DownRight]][one.min(other) as usize % 2][one.max(other) as usize % 2]
}
