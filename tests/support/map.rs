//! A grid of 0s, 1s and walls as plain cells.

pub use super::oracle::Place;
use super::oracle::{DamageMap, Question, Wanted};

pub const SAFE: u8 = 0;
pub const UNSAFE: u8 = 1;
pub const WALL: u8 = 2;

#[derive(Clone, Debug)]
pub struct Map {
    pub rows: usize,
    pub columns: usize,
    pub cells: Vec<u8>,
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
            |cells: &[u8]| cells.iter().zip((0..8).rev()).map(|(&cell, bit)| u8::from(cell == kind) << bit).sum::<u8>();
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

    pub fn damage_map(&self) -> DamageMap {
        DamageMap::from_fn(self.rows, self.columns, |row, column| {
            Some(self.at((row, column))).filter(|&cell| cell != WALL)
        })
    }

    /// Whether `min_health` is right, and `path`, if given, is a safest and then shortest one.
    pub fn confirms(&self, start: Place, goal: Place, min_health: Option<u32>, path: Option<&str>) -> bool {
        let wanted = if path.is_some() { Wanted::LeastDamage } else { Wanted::NoPath };
        self.damage_map().check(&Question { path: wanted, ..Question::between(start, goal) }, min_health, path).is_ok()
    }
}
