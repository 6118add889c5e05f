//! A grid cut into square tiles, which searches only read.

use super::ends::Floor;
use crate::grid::{Cell, Grid, Position, Span, memory};
use crate::solver::failure::Failure;
use crate::solver::meter::{Meter, PerTile};
use crate::solver::simd::{Bits, Block, Direction, TILE};

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Layers {
    /// The cells that can be stood on.
    pub open: Block,
    /// The open cells that cost nothing.
    pub safe: Block,
}

/// Tiles lie row after row, and need no border. Each row of tiles ends in at least one closed column, which
/// stops a step off either side, and a step off the top or bottom lands on one last, closed tile.
#[derive(Default)]
pub struct TiledGrid {
    pub tiles: Vec<Layers>,
    tiles_across: usize,
}

/// A map as a search sees it. Each tile has a number below `count`, by which the search keeps its marks.
pub trait Tiles {
    fn map(&self) -> &TiledGrid;
    fn count(&self) -> usize;
    /// Whether the search has seen each tile as it is.
    fn is_whole(&self) -> bool;
    fn layers(&self, tile: usize) -> &Layers;
    fn locate(&self, at: Position) -> TileCell;
    /// The position of a tile's top left cell.
    fn corner(&self, tile: usize) -> Position;
    fn neighbour(&self, tile: usize, direction: Direction) -> usize;

    /// Grows with the straight-line distance from the middle of `tile` to `target`.
    #[inline(always)]
    fn remoteness(&self, tile: usize, target: Position) -> usize {
        let corner = self.corner(tile);
        let rows = (corner.row + TILE / 2).abs_diff(target.row);
        let columns = (corner.column + TILE / 2).abs_diff(target.column);
        rows.saturating_mul(rows).saturating_add(columns.saturating_mul(columns))
    }
}

/// One cell, by its tile and its place in that tile.
#[derive(Clone, Copy)]
pub struct TileCell {
    pub tile: usize,
    pub row: usize,
    pub column: usize,
}

impl Layers {
    #[inline(always)]
    pub fn floor(&self, floor: Floor) -> &Block {
        floor.of(&self.safe, &self.open)
    }
}

impl TileCell {
    pub fn block(self) -> Block {
        Block::cell(self.row, self.column)
    }

    #[inline(always)]
    pub fn is_in(self, block: &Block) -> bool {
        block.has(self.row, self.column)
    }
}

impl PerTile for TiledGrid {
    const BYTES_PER_TILE: usize = size_of::<Layers>();

    fn new(tiles: usize) -> Result<Self, Failure> {
        Ok(Self { tiles: memory::with_capacity(tiles)?, tiles_across: 0 })
    }
}

impl TiledGrid {
    pub fn tiles_for(grid: &Grid) -> usize {
        grid.rows().div_ceil(TILE) * tiles_across(grid) + 1
    }

    pub fn lay_out(&mut self, grid: &Grid, meter: &mut Meter<'_>) -> Result<(), Failure> {
        self.tiles_across = tiles_across(grid);
        self.tiles.clear();
        let (in_a_word, all_open) = (64 / TILE, Block::cut(|_| u64::MAX).next().unwrap_or_default());
        for top in (0..grid.rows()).step_by(TILE) {
            for (word, first) in (0..self.tiles_across).step_by(in_a_word).enumerate() {
                let count = in_a_word.min(self.tiles_across - first);
                if grid.is_all_open(top + TILE, 64 * word + 64) {
                    let safe = Block::cut(|row| !grid.hazard_word(top + row, word));
                    self.tiles.extend(safe.map(|safe| Layers { open: all_open, safe }).take(count));
                } else {
                    let mut spans = [Span::default(); TILE];
                    spans
                        .iter_mut()
                        .zip(top..grid.rows().min(top + TILE))
                        .for_each(|(span, row)| *span = grid.span(row, word));
                    let both = Block::cut(|row| spans[row].open).zip(Block::cut(|row| spans[row].safe));
                    self.tiles.extend(both.map(|(open, safe)| Layers { open, safe }).take(count));
                }
                meter.step(count)?;
            }
        }
        self.tiles.push(Layers::default());
        Ok(())
    }

    pub fn cell(&self, at: Position) -> Cell {
        let cell = self.locate(at);
        let tile = &self.tiles[cell.tile];
        match (cell.is_in(&tile.open), cell.is_in(&tile.safe)) {
            (false, _) => Cell::Wall,
            (true, false) => Cell::Unsafe,
            (true, true) => Cell::Safe,
        }
    }
}

impl Tiles for TiledGrid {
    #[inline(always)]
    fn map(&self) -> &Self {
        self
    }

    #[inline(always)]
    fn count(&self) -> usize {
        self.tiles.len()
    }

    #[inline(always)]
    fn is_whole(&self) -> bool {
        true
    }

    #[inline(always)]
    fn layers(&self, tile: usize) -> &Layers {
        &self.tiles[tile]
    }

    #[inline(always)]
    fn locate(&self, at: Position) -> TileCell {
        TileCell {
            tile: at.row / TILE * self.tiles_across + at.column / TILE,
            row: at.row % TILE,
            column: at.column % TILE,
        }
    }

    #[inline(always)]
    fn corner(&self, tile: usize) -> Position {
        let (tile, across) = (tile as u32, self.tiles_across as u32);
        Position::new((tile / across) as usize * TILE, (tile % across) as usize * TILE)
    }

    #[inline(always)]
    fn neighbour(&self, tile: usize, direction: Direction) -> usize {
        let next = match direction {
            Direction::Up => tile.wrapping_sub(self.tiles_across),
            Direction::Down => tile + self.tiles_across,
            Direction::Left => tile.wrapping_sub(1),
            Direction::Right => tile + 1,
        };
        next.min(self.tiles.len() - 1)
    }
}

impl TiledGrid {
    pub fn set(&mut self, at: Position, to: Option<Cell>) {
        let cell = self.locate(at);
        let (Layers { open, safe }, bit) = (&mut self.tiles[cell.tile], cell.block());
        for (plane, is_set) in [(open, to != Some(Cell::Wall)), (safe, to == Some(Cell::Safe))] {
            *plane = if is_set { *plane | bit } else { plane.without(bit) };
        }
    }

    /// Columns `64 * word..` of `row` in `plane`, the first in the high bit.
    pub fn row_word(&self, row: usize, word: usize, plane: impl Fn(&Layers) -> &Block) -> u64 {
        let tiles = &self.tiles[row / TILE * self.tiles_across..][4 * word..self.tiles_across];
        let pieces = tiles.iter().zip([48, 32, 16, 0]).map(|(tile, shift)| plane(tile).row(row % TILE) << shift);
        pieces.fold(0, |word, piece| word | piece)
    }
}

/// A front runs down a column or a diagonal. If the stride of either were a multiple of a power of two, all its
/// tiles would compete for the same few cache lines.
fn tiles_across(grid: &Grid) -> usize {
    match grid.columns() / TILE + 1 {
        few @ ..30 => few,
        many => (many + 2).next_multiple_of(4) - 2,
    }
}
