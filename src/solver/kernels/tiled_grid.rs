//! A grid cut into tiles of 16 x 16 cells, which searches only read.

use crate::grid::{Cell, Grid, Position, Span};
use crate::solver::limits::{Limits, Stopped};
use crate::solver::simd::{Block, Direction, TILE, Vector};

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Tile {
    /// The cells that can be stood on.
    pub open: Block,
    /// The open cells that cost nothing.
    pub safe: Block,
}

/// Tiles lie row after row, and need no border. Each row of tiles ends in at least one closed column, which
/// stops a step off either side, and a step off the top or bottom lands on one last, closed tile.
#[derive(Default)]
pub struct TiledGrid {
    pub tiles: Vec<Tile>,
    tiles_across: usize,
}

/// One cell, by its tile and its place in that tile.
#[derive(Clone, Copy)]
pub struct TileCell {
    pub tile: usize,
    pub row: usize,
    pub column: usize,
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

impl TiledGrid {
    pub fn tiles_for(grid: &Grid) -> usize {
        grid.rows().div_ceil(TILE) * tiles_across(grid) + 1
    }

    /// Makes room for `tiles` without holding the old and the new buffer at once.
    pub fn reserve(&mut self, tiles: usize) {
        if self.tiles.capacity() < tiles {
            self.tiles = Vec::new();
            self.tiles.reserve_exact(tiles);
        }
    }

    pub fn lay_out(&mut self, grid: &Grid, limits: &mut dyn Limits) -> Result<(), Stopped> {
        self.tiles_across = tiles_across(grid);
        self.tiles.clear();
        let mut checked = 0;
        for top in (0..grid.rows()).step_by(TILE) {
            for first in (0..self.tiles_across).step_by(4) {
                let word = first / 4;
                let open = if grid.is_all_open(top + TILE, 64 * word + 64) {
                    [Block::FIRST_ROWS[TILE]; 4]
                } else {
                    cut_four_tiles(|row| if top + row < grid.rows() { grid.span(top + row, word).open } else { 0 })
                };
                let hazards = cut_four_tiles(|row| grid.hazard_word((top + row).min(grid.rows() - 1), word));
                let four =
                    open.into_iter().zip(hazards).map(|(open, hazards)| Tile { open, safe: open.without(hazards) });
                self.tiles.extend(four.take(self.tiles_across - first));
                if self.tiles.len() - checked > 8192 {
                    checked = self.tiles.len();
                    limits.checkpoint()?;
                }
            }
        }
        self.tiles.push(Tile::default());
        Ok(())
    }

    #[inline(always)]
    pub fn locate(&self, at: Position) -> TileCell {
        TileCell {
            tile: at.row / TILE * self.tiles_across + at.column / TILE,
            row: at.row % TILE,
            column: at.column % TILE,
        }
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

    /// Columns `64 * word..` of `row` in `plane`, the first in the high bit.
    pub fn row_word(&self, row: usize, word: usize, plane: impl Fn(&Tile) -> &Block) -> u64 {
        let tiles = &self.tiles[row / TILE * self.tiles_across..][4 * word..self.tiles_across];
        let pieces = tiles.iter().zip([48, 32, 16, 0]).map(|(tile, shift)| plane(tile).row(row % TILE) << shift);
        pieces.fold(0, |word, piece| word | piece)
    }

    pub fn span(&self, row: usize, word: usize) -> Span {
        Span { open: self.row_word(row, word, |tile| &tile.open), safe: self.row_word(row, word, |tile| &tile.safe) }
    }

    /// The position of a tile's top left cell.
    #[inline(always)]
    pub fn corner(&self, tile: usize) -> Position {
        let (tile, across) = (tile as u32, self.tiles_across as u32);
        Position::new((tile / across) as usize * TILE, (tile % across) as usize * TILE)
    }

    /// Grows with the straight-line distance from the middle of `tile` to `target`.
    #[inline(always)]
    pub fn remoteness(&self, tile: usize, target: Position) -> usize {
        let corner = self.corner(tile);
        let rows = (corner.row + TILE / 2).abs_diff(target.row);
        let columns = (corner.column + TILE / 2).abs_diff(target.column);
        rows.saturating_mul(rows).saturating_add(columns.saturating_mul(columns))
    }

    #[inline(always)]
    pub fn neighbour(&self, tile: usize, direction: Direction) -> usize {
        let next = match direction {
            Direction::Up => tile.wrapping_sub(self.tiles_across),
            Direction::Down => tile + self.tiles_across,
            Direction::Left => tile.wrapping_sub(1),
            Direction::Right => tile + 1,
        };
        next.min(self.tiles.len() - 1)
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

/// Cuts 16 rows of 64 cells into tiles.
#[inline(always)]
fn cut_four_tiles(row: impl Fn(usize) -> u64) -> [Block; 4] {
    let mut tiles = [Block::default(); 4];
    for lane in 0..4 {
        let pieces = transpose([row(4 * lane), row(4 * lane + 1), row(4 * lane + 2), row(4 * lane + 3)]);
        for (tile, piece) in tiles.iter_mut().zip(pieces) {
            tile.0[lane] = piece;
        }
    }
    tiles
}

/// Turns four rows of 64 cells into one lane for each of four tiles, from left to right.
#[inline(always)]
fn transpose([first, second, third, fourth]: [u64; 4]) -> [u64; 4] {
    // Deals out alternate pieces of `width` bits: the higher of each pair, then the lower.
    let deal = |upper_row: u64, lower_row: u64, width: u32, low: u64| {
        (upper_row >> width & low | lower_row & !low, upper_row & low | (lower_row & low) << width)
    };
    let (left_odd, right_odd) = deal(first, third, 32, 0xFFFF_FFFF);
    let (left_even, right_even) = deal(second, fourth, 32, 0xFFFF_FFFF);
    let left = deal(left_odd, left_even, 16, 0x0000_FFFF_0000_FFFF);
    let right = deal(right_odd, right_even, 16, 0x0000_FFFF_0000_FFFF);
    [left.0, left.1, right.0, right.1]
}
