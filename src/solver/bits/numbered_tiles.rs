//! Numbers the tiles of a huge shared map as a search meets them, so that its buffers need room for those alone.
//!
//! Once the numbers run out, all other tiles look closed. Whatever the search then finds is void.

use std::cell::Cell;

use super::tiled_grid::{Layers, TileCell, TiledGrid, Tiles};
use crate::grid::{Position, memory};
use crate::solver::failure::Failure;
use crate::solver::meter::PerTile;
use crate::solver::simd::Direction;

/// The tiles that a search has room for at its first try, and at its second. The third has the whole map.
pub const TRIES: [usize; 2] = [1 << 13, MOST];
const MOST: usize = 1 << u16::BITS;

#[derive(Default)]
pub struct Numbering {
    /// By tile of the map. 0 is the number of a closed tile, and so of all that have none.
    numbers: Vec<u16>,
    /// By number.
    tiles: Vec<u32>,
    given: usize,
}

pub struct NumberedTiles<'a> {
    map: &'a TiledGrid,
    numbers: &'a [Cell<u16>],
    tiles: &'a [Cell<u32>],
    given: &'a Cell<usize>,
}

impl PerTile for Numbering {
    const BYTES_PER_TILE: usize = size_of::<u16>() + size_of::<u32>();

    fn new(tiles: usize) -> Result<Self, Failure> {
        Ok(Self { numbers: memory::zeroed(tiles)?, tiles: memory::zeroed(tiles.min(MOST))?, given: 0 })
    }
}

impl Numbering {
    /// Starts again, with `count` numbers. That is fewer than `map` has tiles.
    pub fn restart<'a>(&'a mut self, map: &'a TiledGrid, count: usize) -> NumberedTiles<'a> {
        self.tiles[..self.given].iter().for_each(|&tile| self.numbers[tile as usize] = 0);
        (self.tiles[0], self.given) = (map.tiles.len() as u32 - 1, 1);
        NumberedTiles {
            map,
            numbers: Cell::from_mut(&mut self.numbers[..]).as_slice_of_cells(),
            tiles: Cell::from_mut(&mut self.tiles[..count]).as_slice_of_cells(),
            given: Cell::from_mut(&mut self.given),
        }
    }
}

impl NumberedTiles<'_> {
    #[inline(always)]
    fn number(&self, tile: usize) -> usize {
        if self.numbers[tile].get() == 0 && self.is_whole() {
            let next = self.given.replace(self.given.get() + 1);
            self.numbers[tile].set(next as u16);
            self.tiles[next].set(tile as u32);
        }
        self.numbers[tile].get().into()
    }

    #[inline(always)]
    fn tile(&self, number: usize) -> usize {
        self.tiles[number].get() as usize
    }
}

impl Tiles for NumberedTiles<'_> {
    #[inline(always)]
    fn map(&self) -> &TiledGrid {
        self.map
    }

    #[inline(always)]
    fn count(&self) -> usize {
        self.tiles.len()
    }

    #[inline(always)]
    fn is_whole(&self) -> bool {
        self.given.get() < self.tiles.len()
    }

    #[inline(always)]
    fn layers(&self, tile: usize) -> &Layers {
        self.map.layers(self.tile(tile))
    }

    #[inline(always)]
    fn locate(&self, at: Position) -> TileCell {
        let cell = self.map.locate(at);
        TileCell { tile: self.number(cell.tile), ..cell }
    }

    #[inline(always)]
    fn corner(&self, tile: usize) -> Position {
        self.map.corner(self.tile(tile))
    }

    #[inline(always)]
    fn neighbour(&self, tile: usize, direction: Direction) -> usize {
        self.number(self.map.neighbour(self.tile(tile), direction))
    }
}
