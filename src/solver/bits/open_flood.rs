//! The cells that can be reached at any damage, found a row of 64 at a time in tiles of 64 x 64.

use crate::grid::{Grid, Position, Step};
use crate::query::Moves;
use crate::solver::context::Context;
use crate::solver::failure::Failure;
use crate::solver::meter::Meter;
use crate::solver::tiling::{SIDE, Tiling, corner_of};

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct FloodTile {
    open: [u64; SIDE],
    reached: [u64; SIDE],
    /// Cells that have yet to be followed, and a bit for each row that has some.
    seeds: [u64; SIDE],
    seeded: u64,
}

#[derive(Default)]
pub struct OpenFlood {
    tiling: Tiling,
    tiles: Vec<FloodTile>,
    /// The slots of the tiles that have seeds.
    waiting: Vec<u32>,
}

impl OpenFlood {
    /// Floods from `origin`, which may be a wall. Returns false if that comes to more than `most_tiles`.
    pub fn run(
        &mut self,
        context: &mut Context<'_>,
        origin: Position,
        moves: Moves,
        most_tiles: usize,
    ) -> Result<bool, Failure> {
        let (grid, meter) = (context.map.grid(), &mut context.meter);
        self.tiling.reset(grid.size(), meter)?;
        self.waiting.clear();
        let (slot, bit) = (self.slot(grid, origin, meter)?, 1 << (SIDE - 1 - origin.column % SIDE));
        self.tiles[slot].open[origin.row % SIDE] |= bit;
        self.seed(grid, origin, bit, meter)?;
        // A diagonal that cuts no corner leads nowhere new.
        let is_cutting = moves == Moves::EightCutting;
        while let Some(slot) = self.waiting.pop().filter(|_| self.tiling.corners.len() <= most_tiles) {
            let (slot, corner) = (slot as usize, self.tiling.corners[slot as usize]);
            while let Some((line, cells)) = self.tiles[slot].spread() {
                let first = Position::new(corner.row + line, corner.column);
                for side in [Step::Up, Step::Down] {
                    let wide = if is_cutting { cells | cells << 1 | cells >> 1 } else { cells };
                    self.seed(grid, side.from(first), wide, meter)?;
                }
                for (side, spilt) in [(Step::Left, cells >> 63), (Step::Right, cells << 63)] {
                    let beside = side.times(SIDE, first);
                    let targets = [beside, Step::Up.from(beside), Step::Down.from(beside)];
                    for &at in targets.iter().take(if is_cutting { 3 } else { 1 }).filter(|_| spilt != 0) {
                        self.seed(grid, at, spilt, meter)?;
                    }
                }
                meter.step(1)?;
            }
        }
        Ok(self.tiling.corners.len() <= most_tiles)
    }

    pub fn has(&self, at: Position) -> bool {
        self.tiling.contains(at)
            && self
                .tiling
                .slot(at)
                .is_some_and(|slot| self.tiles[slot].reached[at.row % SIDE] << (at.column % SIDE) >> 63 == 1)
    }

    /// The cells reached that are nearest to `target` in a straight line, row after row.
    pub fn nearest(&self, target: Position) -> Vec<Position> {
        let (mut least, mut nearest) = (u64::MAX, Vec::new());
        let squared = |one: usize, other: usize| (one.abs_diff(other) as u64).pow(2);
        for (corner, tile) in self.tiling.corners.iter().zip(&self.tiles) {
            let split = target.column.clamp(corner.column, corner.column + SIDE - 1) - corner.column;
            for (line, &cells) in tile.reached.iter().enumerate() {
                let (before, after) = (cells >> (SIDE - 1 - split), cells << split);
                let columns = [
                    (before != 0).then(|| split - before.trailing_zeros() as usize),
                    (after != 0).then(|| split + after.leading_zeros() as usize),
                ];
                for at in
                    columns.into_iter().flatten().map(|column| Position::new(corner.row + line, corner.column + column))
                {
                    let distance = squared(at.row, target.row) + squared(at.column, target.column);
                    if distance < least {
                        (least, nearest) = (distance, vec![at]);
                    } else if distance == least && !nearest.contains(&at) {
                        nearest.push(at);
                    }
                }
            }
        }
        nearest.sort_unstable_by_key(|at| (at.row, at.column));
        nearest
    }

    /// Adds `cells` of the row of 64 that has `at` in it.
    #[inline(always)]
    fn seed(&mut self, grid: &Grid, at: Position, cells: u64, meter: &mut Meter<'_>) -> Result<(), Failure> {
        if !self.tiling.contains(at) {
            return Ok(());
        }
        let (slot, line) = (self.slot(grid, at, meter)?, at.row % SIDE);
        let tile = &mut self.tiles[slot];
        let new = cells & tile.open[line] & !tile.reached[line];
        tile.seeds[line] |= new;
        let was_idle = tile.seeded == 0;
        tile.seeded |= u64::from(new != 0) << line;
        if was_idle && new != 0 && self.waiting.last() != Some(&(slot as u32)) {
            meter.push(&mut self.waiting, slot as u32)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn slot(&mut self, grid: &Grid, at: Position, meter: &mut Meter<'_>) -> Result<usize, Failure> {
        if let Some(slot) = self.tiling.slot(at) { Ok(slot) } else { self.add_tile(grid, corner_of(at), meter) }
    }

    fn add_tile(&mut self, grid: &Grid, corner: Position, meter: &mut Meter<'_>) -> Result<usize, Failure> {
        let mut tile: FloodTile = bytemuck::Zeroable::zeroed();
        let rows = corner.row..grid.rows().min(corner.row + SIDE);
        grid.for_each_span(rows, corner.column / SIDE, |row, span| tile.open[row % SIDE] = span.open);
        self.tiles.truncate(self.tiling.corners.len());
        meter.push(&mut self.tiles, tile)?;
        self.tiling.add(corner, meter)
    }
}

impl FloodTile {
    /// Takes the seeds of one row to the ends of their runs. Returns that row, and the cells that it gained.
    #[inline(always)]
    fn spread(&mut self) -> Option<(usize, u64)> {
        let line = (self.seeded != 0).then(|| self.seeded.trailing_zeros() as usize % SIDE)?;
        self.seeded &= self.seeded - 1;
        // Adding a cell to its run clears the run from there to the left.
        let leftward = |cells: u64, open: u64| cells | open & !open.wrapping_add(cells);
        let (seeds, open) = (std::mem::take(&mut self.seeds[line]), self.open[line]);
        let cells = leftward(seeds, open) | leftward(seeds.reverse_bits(), open.reverse_bits()).reverse_bits();
        self.reached[line] |= cells;
        Some((line, cells))
    }
}
