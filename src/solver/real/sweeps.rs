//! The fast method, for ordinary terrain: Dijkstra's algorithm on tiles, each of which is swept until nothing changes.
//!
//! Neighbouring tiles share their outermost cells, so every step lies within some tile. When a shared cell falls, the
//! other tile waits for a visit at that level.

use super::goals::Goals;
use super::heap::Heap;
use super::tile::{Line, SIDE, Tile, Visit};
use super::window::{Window, refill};
use crate::grid::{Position, Step};
use crate::solver::limits::Stopped;
use crate::solver::meter::Meter;
use crate::solver::simd::Cpu;

/// From one tile to the next.
const PITCH: usize = SIDE - 1;
/// The lines that a tile may sweep on average. The plain method is quicker on a map that is more winding than that.
const LINES_A_TILE: usize = 6000;
/// The first tiles have no others to be averaged with.
const SPARE_TILES: usize = 8;

#[derive(Default)]
pub struct Sweeps {
    queue: Heap,
    /// For each tile, the level at which it waits, or infinity.
    waiting: Vec<f64>,
    is_seen: Vec<bool>,
    /// The tiles down and across.
    size: (usize, usize),
    tile: Vec<Tile>,
}

impl Sweeps {
    /// Finds the levels from the `sources`, unless that takes too long. Returns whether it did.
    pub fn run(
        &mut self,
        cpu: Cpu,
        (window, levels): (&Window, &mut [f64]),
        (sources, goals): (impl Iterator<Item = usize>, &mut Goals),
        meter: &mut Meter<'_>,
    ) -> Result<bool, Stopped> {
        let [down, across] = [window.area.rows, window.area.columns].map(|lines| (lines - 1).div_ceil(PITCH).max(1));
        self.size = (down, across);
        self.queue.reset(down * across, meter)?;
        refill(&mut self.waiting, down * across, f64::INFINITY, meter)?;
        refill(&mut self.is_seen, down * across, false, meter)?;
        if self.tile.is_empty() {
            refill(&mut self.tile, 1, Tile::default(), meter)?;
        }
        for source in sources {
            let (row, column) = (source / window.area.columns, source % window.area.columns);
            for (up, left) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                self.wake(Position::new(row.saturating_sub(up) / PITCH, column.saturating_sub(left) / PITCH), 0.0);
            }
        }

        let (mut spent, mut allowed) = (0, SPARE_TILES * LINES_A_TILE);
        while self.queue.least() < goals.ceiling {
            if spent > allowed {
                return Ok(false);
            }
            let tile = self.queue.pop(&self.waiting);
            self.waiting[tile] = f64::INFINITY;
            allowed += if std::mem::replace(&mut self.is_seen[tile], true) { 0 } else { LINES_A_TILE };
            spent += self.visit(cpu, Position::new(tile / across, tile % across), window, levels);
            goals.watch(levels, SIDE * SIDE);
            meter.limits.checkpoint()?;
        }
        Ok(true)
    }

    /// The cells of the tiles that still wait.
    pub fn unfinished(&self, window: &Window) -> impl Iterator<Item = impl Iterator<Item = usize>> {
        let (area, across) = (window.area, self.size.1);
        (0..self.waiting.len()).filter(|&tile| self.waiting[tile].is_finite()).map(move |tile| {
            let (top, left) = (tile / across * PITCH, tile % across * PITCH);
            let columns = move |row| row * area.columns + left..row * area.columns + area.columns.min(left + SIDE);
            (top..area.rows.min(top + SIDE)).flat_map(columns)
        })
    }

    /// Returns the lines that it swept.
    fn visit(&mut self, cpu: Cpu, tile: Position, window: &Window, levels: &mut [f64]) -> usize {
        let corner = Position::new(tile.row * PITCH, tile.column * PITCH);
        let (lines, [before, after]) = cpu.run(Visit { tile: &mut self.tile[0], window, levels, corner });
        for side in Step::STRAIGHT {
            let (before, after) = (&before[side as usize], &after[side as usize]);
            let fallen: Line =
                std::array::from_fn(|cell| if after[cell] < before[cell] { after[cell] } else { f64::INFINITY });
            self.wake(side.from(tile), fallen.into_iter().fold(f64::INFINITY, f64::min));
            if side <= Step::Down {
                self.wake(Step::Left.from(side.from(tile)), fallen[0]);
                self.wake(Step::Right.from(side.from(tile)), fallen[PITCH]);
            }
        }
        lines
    }

    fn wake(&mut self, Position { row, column }: Position, level: f64) {
        if row < self.size.0 && column < self.size.1 && level < self.waiting[row * self.size.1 + column] {
            self.waiting[row * self.size.1 + column] = level;
            self.queue.push(row * self.size.1 + column, level);
        }
    }
}
