//! The grid that a query is about, however it is stored.

use super::kernels::tiled_grid::TiledGrid;
use super::shared::SharedGrid;
use crate::grid::{Grid, Position, Span};

/// What [`Map::costs`] gives for a wall.
pub const WALL_COST: u16 = u16::MAX;

#[derive(Clone, Copy)]
pub enum Map<'a> {
    Plain(&'a Grid),
    Shared(&'a SharedGrid),
}

impl<'a> Map<'a> {
    /// The rows and the columns.
    pub fn size(self) -> (usize, usize) {
        match self {
            Self::Plain(grid) => (grid.rows(), grid.columns()),
            Self::Shared(shared) => (shared.rows, shared.columns),
        }
    }

    /// The tiles, if they were laid out in advance.
    pub(super) fn tiled(self) -> Option<&'a TiledGrid> {
        match self {
            Self::Plain(_) => None,
            Self::Shared(shared) => Some(&shared.tiled),
        }
    }

    /// The grid itself, unless only its tiles were kept.
    #[inline(always)]
    pub(super) fn untiled(self) -> Option<&'a Grid> {
        match self {
            Self::Plain(grid) => Some(grid),
            Self::Shared(shared) => shared.untiled.as_ref(),
        }
    }

    /// Whether no cell costs more than 1.
    pub(super) fn is_binary(self) -> bool {
        self.untiled().is_none_or(|grid| grid.damage_bytes().is_none())
    }

    pub(super) fn has_walls(self) -> bool {
        match self {
            Self::Plain(grid) => grid.has_walls(),
            Self::Shared(shared) => shared.has_walls,
        }
    }

    /// `None` for a wall, and outside the grid.
    pub(super) fn damage_at(self, at: Position) -> Option<u32> {
        let (rows, columns) = self.size();
        match self.untiled() {
            Some(grid) => grid.damage(at),
            None => self.tiled().filter(|_| at.row < rows && at.column < columns)?.cell(at).into(),
        }
        .map(u32::from)
    }

    /// Columns `64 * word..` of `row`.
    #[inline(always)]
    pub(super) fn span(self, row: usize, word: usize) -> Span {
        match (self.untiled(), self.tiled()) {
            (Some(grid), _) => grid.span(row, word),
            (None, tiled) => tiled.map(|tiled| tiled.span(row, word)).unwrap_or_default(),
        }
    }

    /// The costs of 64 cells of a row, from `first`, whose column is a multiple of 64. Beyond the last column are walls.
    #[inline(always)]
    pub(super) fn costs(self, first: Position) -> [u16; 64] {
        let (row, mut costs) = (first.row, [0; 64]);
        let Span { open, safe } = self.span(row, first.column / 64);
        if let Some(damage) = self.untiled().and_then(Grid::damage_bytes) {
            // What lies beyond the row's end is covered by walls, and a whole array is the quickest to copy.
            let rest = &damage[row * self.size().1 + first.column..];
            match rest.first_chunk() {
                Some(whole) => costs = whole.map(u16::from),
                None => costs.iter_mut().zip(rest).for_each(|(cost, &damage)| *cost = damage.into()),
            }
        } else {
            mark(&mut costs, !safe, 1);
        }
        mark(&mut costs, !open, WALL_COST);
        costs
    }
}

/// Sets the bits of `value` in those `costs` that are among `cells`.
#[inline(always)]
fn mark(costs: &mut [u16; 64], cells: u64, value: u16) {
    for (costs, shift) in costs.as_chunks_mut::<16>().0.iter_mut().zip([48, 32, 16, 0]) {
        let cells = (cells >> shift) as u16;
        for (column, cost) in costs.iter_mut().enumerate() {
            *cost |= if cells & (0x8000 >> column) == 0 { 0 } else { value };
        }
    }
}
