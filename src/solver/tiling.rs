//! Numbers the tiles of a map in the order in which a search comes to them, so that it pays for those alone.

use super::failure::Failure;
use super::meter::Meter;
use crate::grid::Position;

/// The side of a tile, in cells.
pub const SIDE: usize = 64;
const NO_SLOT: u32 = u32::MAX;

#[derive(Default)]
pub struct Tiling {
    pub rows: usize,
    pub columns: usize,
    tiles_across: usize,
    /// For each tile of the map, its place in `corners`.
    slots: Vec<u32>,
    /// The top left cell of each tile in use.
    pub corners: Vec<Position>,
}

pub fn tiles_in((rows, columns): (usize, usize)) -> usize {
    rows.div_ceil(SIDE) * columns.div_ceil(SIDE)
}

pub fn corner_of(at: Position) -> Position {
    Position::new(at.row / SIDE * SIDE, at.column / SIDE * SIDE)
}

impl Tiling {
    /// Starts again on a map of `size`, wiping only what the last search touched.
    pub fn reset(&mut self, size: (usize, usize), meter: &mut Meter<'_>) -> Result<(), Failure> {
        while let Some(corner) = self.corners.pop() {
            let tile = self.tile(corner);
            self.slots[tile] = NO_SLOT;
        }
        ((self.rows, self.columns), self.tiles_across) = (size, size.1.div_ceil(SIDE));
        let missing = self.most().saturating_sub(self.slots.len());
        meter.reserve(&mut self.slots, missing, 0)?;
        self.slots.extend(std::iter::repeat_n(NO_SLOT, missing));
        Ok(())
    }

    /// The number of tiles in the whole map.
    pub fn most(&self) -> usize {
        tiles_in((self.rows, self.columns))
    }

    #[inline(always)]
    pub fn contains(&self, at: Position) -> bool {
        at.row < self.rows && at.column < self.columns
    }

    /// The slot of the tile around `at`, which is in the map, if that tile is in use.
    #[inline(always)]
    pub fn slot(&self, at: Position) -> Option<usize> {
        let slot = self.slots[self.tile(at)];
        (slot != NO_SLOT).then_some(slot as usize)
    }

    pub fn add(&mut self, corner: Position, meter: &mut Meter<'_>) -> Result<usize, Failure> {
        let (tile, slot) = (self.tile(corner), self.corners.len());
        meter.push(&mut self.corners, corner)?;
        self.slots[tile] = slot as u32;
        Ok(slot)
    }

    /// The rows and columns of the tile at `corner` that are in the map.
    #[inline(always)]
    pub fn extent(&self, corner: Position) -> (usize, usize) {
        ((self.rows - corner.row).min(SIDE), (self.columns - corner.column).min(SIDE))
    }

    #[inline(always)]
    fn tile(&self, at: Position) -> usize {
        at.row / SIDE * self.tiles_across + at.column / SIDE
    }
}
