//! Takes the needless turns out of a path, which would otherwise show how it was found as a staircase.

use super::ends::Floor;
use super::tiled_grid::{TiledGrid, Tiles};
use crate::grid::{Position, Step};
use crate::solver::simd::{Bits, Block, TILE};

/// Steps in one direction.
#[derive(Clone, Copy)]
pub struct Run {
    pub from: Position,
    pub step: Step,
    pub length: usize,
}

/// What a path is drawn on.
pub trait Ground {
    /// Two runs that are both shorter than this are left alone. Among obstacles those are many, and mostly needed.
    const SHORT: usize;

    /// The damage of the cells that `run` steps onto, or `None` if it is not allowed.
    fn damage(&mut self, run: Run) -> Option<u32>;
}

/// Writes a path's letters from its steps. Where it goes one way, turns, and goes the first way again, the last two
/// runs are swapped if that costs no more.
pub struct Straightener<G> {
    ground: G,
    letters: String,
    /// The latest runs, which are not written yet.
    earlier: Run,
    latest: Run,
}

impl<G: Ground> Straightener<G> {
    /// `letters` has room for the path.
    pub fn new(ground: G, start: Position, letters: String) -> Self {
        let none = Run { from: start, step: Step::Up, length: 0 };
        Self { ground, letters, earlier: none, latest: none }
    }

    #[inline(always)]
    pub fn push(&mut self, step: Step, length: usize) {
        let Self { earlier, latest, .. } = *self;
        let next = Run { from: latest.end(), step, length };
        if step == latest.step {
            self.latest.length += length;
        } else if step == earlier.step && earlier.length > 0 && self.is_as_safe_swapped(latest, next) {
            self.earlier.length += length;
            self.latest.from = self.earlier.end();
        } else {
            self.write(earlier);
            (self.earlier, self.latest) = (latest, next);
        }
    }

    pub fn finish(mut self) -> String {
        self.write(self.earlier);
        self.write(self.latest);
        self.letters
    }

    #[inline(always)]
    fn write(&mut self, run: Run) {
        self.letters.extend(std::iter::repeat_n(run.step.letter(), run.length));
    }

    #[inline(always)]
    fn is_as_safe_swapped(&mut self, first: Run, second: Run) -> bool {
        if !self.letters.is_empty() && first.length.max(second.length) < G::SHORT {
            return false;
        }
        let mut damage = |one, other| Some(self.ground.damage(one)? + self.ground.damage(other)?);
        let swapped = Run { from: first.from, ..second };
        damage(swapped, Run { from: swapped.end(), ..first })
            .is_some_and(|new| new == 0 || Some(new) <= damage(first, second))
    }
}

impl Ground for (&TiledGrid, Floor) {
    const SHORT: usize = TILE / 2;

    #[inline(always)]
    fn damage(&mut self, run: Run) -> Option<u32> {
        let (near, far) = (run.step.from(run.from), run.end());
        let (mut at, last) = if (near.row, near.column) <= (far.row, far.column) { (near, far) } else { (far, near) };
        let mut damage = 0;
        while at.row <= last.row && at.column <= last.column {
            let cell = self.0.locate(at);
            let rows = (cell.row + last.row - at.row + 1).min(TILE);
            let columns = (cell.column + last.column - at.column + 1).min(TILE);
            let cells = Block::FIRST_ROWS[rows].without(Block::FIRST_ROWS[cell.row])
                & Block::FIRST_COLUMNS[columns].without(Block::FIRST_COLUMNS[cell.column]);
            let tile = &self.0.tiles[cell.tile];
            let costly = cells.without(*tile.floor(self.1));
            if !costly.is_empty() {
                cells.without(tile.open).is_empty().then_some(())?;
                damage += costly.0.iter().map(|lane| lane.count_ones()).sum::<u32>();
            }
            if run.step <= Step::Down { at.row += TILE - cell.row } else { at.column += TILE - cell.column }
        }
        Some(damage)
    }
}

impl Run {
    #[inline(always)]
    fn end(self) -> Position {
        self.step.times(self.length, self.from)
    }
}
