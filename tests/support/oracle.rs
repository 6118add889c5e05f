//! A grid as plain cells, and the naive search that every answer is held to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub const SAFE: u8 = 0;
pub const UNSAFE: u8 = 1;
pub const WALL: u8 = 2;

/// A row and a column.
pub type Place = (usize, usize);

#[derive(Clone, Debug)]
pub struct Map {
    pub rows: usize,
    pub columns: usize,
    pub cells: Vec<u8>,
}

/// The damage and the steps of a walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    pub damage: u32,
    pub steps: usize,
}

impl Map {
    pub fn from_fn(rows: usize, columns: usize, mut cell: impl FnMut(usize, usize) -> u8) -> Self {
        Self { rows, columns, cells: (0..rows * columns).map(|index| cell(index / columns, index % columns)).collect() }
    }

    pub fn at(&self, (row, column): Place) -> u8 {
        self.cells[row * self.columns + column]
    }

    pub fn last(&self) -> Place {
        (self.rows - 1, self.columns - 1)
    }

    /// One byte a cell: 1 where the cell is of this `kind`.
    pub fn layer(&self, kind: u8) -> Vec<u8> {
        self.cells.iter().map(|&cell| u8::from(cell == kind)).collect()
    }

    /// [`Self::layer`] as packed bits.
    pub fn bits(&self, kind: u8) -> Vec<u8> {
        let pack =
            |cells: &[u8]| cells.iter().zip((0..8).rev()).map(|(&cell, bit)| u8::from(cell == kind) << bit).sum();
        self.cells.chunks(self.columns).flat_map(|row| row.chunks(8).map(pack)).collect()
    }

    pub fn has_walls(&self) -> bool {
        self.cells.contains(&WALL)
    }

    pub fn text(&self, between_rows: &str) -> String {
        let row = |row: &[u8]| row.iter().map(|&cell| ['0', '1', '#'][usize::from(cell)]).collect::<String>();
        self.cells.chunks(self.columns).map(row).collect::<Vec<_>>().join(between_rows)
    }

    pub fn grid(&self) -> safewalk::Grid {
        let walls = self.has_walls().then(|| self.bits(WALL));
        safewalk::Grid::from_bits(self.rows, self.columns, &self.bits(UNSAFE), walls.as_deref()).unwrap()
    }

    /// Dijkstra's algorithm on (damage, steps).
    pub fn best(&self, start: Place, goal: Place) -> Option<Cost> {
        let mut settled = vec![false; self.cells.len()];
        let mut heap = BinaryHeap::from_iter(self.cost_of(start, "").map(|(cost, _)| Reverse((cost, start))));
        while let Some(Reverse((cost, place))) = heap.pop() {
            if place == goal {
                return Some(cost);
            }
            if !std::mem::replace(&mut settled[place.0 * self.columns + place.1], true) {
                heap.extend("UDLR".chars().filter_map(|letter| self.step(cost, place, letter)).map(Reverse));
            }
        }
        None
    }

    /// What `path` costs and where it ends, or `None` if it leaves the grid or meets a wall.
    pub fn cost_of(&self, start: Place, path: &str) -> Option<(Cost, Place)> {
        let first = (self.at(start) != WALL).then(|| Cost { damage: self.at(start).into(), steps: 0 })?;
        path.chars().try_fold((first, start), |(cost, place), letter| self.step(cost, place, letter))
    }

    /// Whether `min_health` is right, and `path`, if given, is a safest and then shortest one.
    pub fn confirms(&self, start: Place, goal: Place, min_health: Option<u32>, path: Option<&str>) -> bool {
        let best = self.best(start, goal);
        min_health == best.map(|cost| cost.damage + 1)
            && path.is_none_or(|path| best.is_some() && self.cost_of(start, path) == best.map(|cost| (cost, goal)))
    }

    fn step(&self, cost: Cost, (row, column): Place, letter: char) -> Option<(Cost, Place)> {
        let next = match letter {
            'U' => (row.checked_sub(1)?, column),
            'D' => (row + 1, column),
            'L' => (row, column.checked_sub(1)?),
            'R' => (row, column + 1),
            _ => return None,
        };
        (next.0 < self.rows && next.1 < self.columns && self.at(next) != WALL)
            .then(|| (Cost { damage: cost.damage + u32::from(self.at(next)), steps: cost.steps + 1 }, next))
    }
}
