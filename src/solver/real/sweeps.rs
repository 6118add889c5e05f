//! The fast method, for ordinary terrain: Dijkstra's algorithm on tiles, each of which is swept until nothing changes.
//!
//! Neighbouring tiles share their outermost cells, so every step lies within some tile. When a shared cell falls, the
//! other tile waits for a visit at that cell's estimate.

use super::goals::Goals;
use super::heap::Heap;
use super::tile::{SIDE, Tile, Visit};
use super::window::{PITCH, Window};
use crate::grid::{Position, Step};
use crate::solver::aim::Aim;
use crate::solver::failure::Failure;
use crate::solver::meter::Meter;
use crate::solver::simd::Cpu;

/// The lines that a tile may sweep on average. The plain method is quicker on a map that is more winding than that.
const LINES_A_TILE: usize = 6000;
/// The first tiles have no others to be averaged with.
const SPARE_TILES: usize = 8;

#[derive(Default)]
pub struct Sweeps {
    queue: Heap,
    /// For each tile, the estimate at which it waits, or infinity.
    waiting: Vec<f64>,
    is_seen: Vec<bool>,
    /// The tiles down and across.
    size: (usize, usize),
    tile: Option<Box<Tile>>,
}

impl Sweeps {
    /// Finds the levels from the `sources`, unless that takes too long. Returns whether it did.
    pub fn run(
        &mut self,
        cpu: Cpu,
        (window, levels): (&Window, &mut [f64]),
        (sources, goals): (impl Iterator<Item = usize>, &mut Goals),
        meter: &mut Meter<'_>,
    ) -> Result<bool, Failure> {
        let [down, across] = [window.area.rows, window.area.columns].map(|lines| (lines - 1).div_ceil(PITCH).max(1));
        self.size = (down, across);
        self.queue.reset(down * across, meter)?;
        meter.refill(&mut self.waiting, down * across, f64::INFINITY)?;
        meter.refill(&mut self.is_seen, down * across, false)?;
        if self.tile.is_none() {
            meter.take(size_of::<Tile>())?;
            self.tile = Some(Tile::new()?);
        }
        for source in sources {
            let (row, column) = (source / window.area.columns, source % window.area.columns);
            for (up, left) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                self.wake(Position::new(row.saturating_sub(up) / PITCH, column.saturating_sub(left) / PITCH), 0.0);
            }
        }

        let (mut spent, mut allowed) = (0, SPARE_TILES * LINES_A_TILE);
        while self.queue.least() < goals.limit() {
            if spent > allowed {
                return Ok(false);
            }
            let tile = self.queue.pop(|tile| self.waiting[tile]);
            self.waiting[tile] = f64::INFINITY;
            allowed += if std::mem::replace(&mut self.is_seen[tile], true) { 0 } else { LINES_A_TILE };
            let lines = self.visit(cpu, Position::new(tile / across, tile % across), window, levels, &goals.aim);
            spent += lines;
            goals.watch(levels, SIDE * SIDE);
            meter.step(lines / 2)?;
        }
        Ok(true)
    }

    /// The cells of the tiles that still wait.
    pub fn unfinished(&self, window: &Window) -> impl Iterator<Item = usize> {
        let (area, across) = (window.area, self.size.1);
        (0..self.waiting.len()).filter(|&tile| self.waiting[tile].is_finite()).flat_map(move |tile| {
            let (top, left) = (tile / across * PITCH, tile % across * PITCH);
            let columns = move |row| row * area.columns + left..row * area.columns + area.columns.min(left + SIDE);
            (top..area.rows.min(top + SIDE)).flat_map(columns)
        })
    }

    /// Returns the lines that it swept.
    fn visit(&mut self, cpu: Cpu, tile: Position, window: &Window, levels: &mut [f64], aim: &Aim) -> usize {
        let corner = Position::new(tile.row * PITCH, tile.column * PITCH);
        let (lines, fallen) =
            cpu.run(Visit { tile: self.tile.as_mut().expect("`run` has made it"), window, levels, corner, aim });
        for (side, [first, least, last]) in Step::STRAIGHT.into_iter().zip(fallen) {
            self.wake(side.from(tile), least);
            if side <= Step::Down {
                self.wake(Step::Left.from(side.from(tile)), first);
                self.wake(Step::Right.from(side.from(tile)), last);
            }
        }
        lines
    }

    fn wake(&mut self, Position { row, column }: Position, estimate: f64) {
        if row < self.size.0 && column < self.size.1 && estimate < self.waiting[row * self.size.1 + column] {
            self.waiting[row * self.size.1 + column] = estimate;
            self.queue.push(row * self.size.1 + column, estimate);
        }
    }
}
