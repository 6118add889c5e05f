//! The cost and the level of each cell that a search has come near, a tile at a time.

use super::costs::{WALL_COST, costs_from};
use super::levels::{Levels, TOO_MUCH, UNREACHED};
use super::sweeps::Sweeps;
use crate::grid::{Grid, Position, Step};
use crate::query::Moves;
use crate::solver::context::Context;
use crate::solver::failure::Failure;
use crate::solver::meter::{Meter, PIECE};
use crate::solver::simd::Cpu;
use crate::solver::tiling::{SIDE, Tiling, corner_of};

/// Marks a goal. A cell that the search from the goals has reached holds this minus the damage still to come.
pub const GOAL: u32 = UNREACHED - 1;
/// Marks a wall. A search may use the values just above it to mark the cells that it has finished.
pub const WALL: u32 = TOO_MUCH + 1;
/// What the levels of a whole tile take.
pub const TILE_BYTES: usize = SIDE * SIDE * size_of::<u32>();

/// An index into [`Cells`]: the slot of its tile, its row there, and its column.
pub type CellId = u32;
const OUTSIDE: CellId = CellId::MAX;

#[derive(Default)]
pub struct Cells {
    pub tiling: Tiling,
    pub levels: Vec<u32>,
    pub costs: Vec<u8>,
    /// A tile of a thin map is stored with fewer rows or columns.
    row_bits: u32,
    column_bits: u32,
}

/// The cells of one map, which are filled in as they are asked for.
pub struct View<'a, 'm> {
    pub cells: &'a mut Cells,
    pub meter: &'a mut Meter<'m>,
    pub moves: Moves,
    pub cpu: Cpu,
    pub grid: &'a Grid,
    /// Where the levels come from, if they are known.
    swept: Option<&'a Sweeps>,
    floor: Option<u32>,
    /// A cell that counts as safe.
    free: Option<Position>,
}

/// Some steps from a cell, and the cells that they lead to.
pub(super) struct Steps<const STEPS: usize> {
    pub set: u8,
    around: [CellId; STEPS],
}

impl<const STEPS: usize> Iterator for Steps<STEPS> {
    type Item = (Step, CellId);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let step = (self.set != 0).then(|| self.set.trailing_zeros() as usize % STEPS)?;
        self.set &= self.set - 1;
        Some((Step::ALL[step], self.around[step]))
    }
}

impl Cells {
    /// Calls `each` with the number and the levels of each row of the tile in `slot`.
    #[inline(always)]
    pub fn for_each_row(&self, slot: usize, mut each: impl FnMut(usize, &[u32])) {
        let (rows, columns) = self.tiling.extent(self.tiling.corners[slot]);
        for row in 0..rows {
            each(row, &self.levels[(slot << self.row_bits | row) << self.column_bits..][..columns]);
        }
    }

    /// Of a tile, as it is stored.
    pub fn row_length(&self) -> usize {
        1 << self.column_bits
    }

    #[inline(always)]
    pub fn position(&self, cell: CellId) -> Position {
        let (corner, (row, column)) = (self.tiling.corners[self.slot(cell)], self.place(cell));
        Position::new(corner.row + row as usize, corner.column + column as usize)
    }

    #[inline(always)]
    fn slot(&self, cell: CellId) -> usize {
        cell as usize >> (self.row_bits + self.column_bits)
    }

    /// The row and the column within the tile.
    #[inline(always)]
    fn place(&self, cell: CellId) -> (u32, u32) {
        (cell >> self.column_bits & ((1 << self.row_bits) - 1), cell & ((1 << self.column_bits) - 1))
    }
}

impl<'a, 'm> View<'a, 'm> {
    pub fn new(
        cells: &'a mut Cells,
        (moves, free): (Moves, Option<Position>),
        swept: Option<&'a Sweeps>,
        Context { cpu, map, meter, .. }: &'a mut Context<'m>,
    ) -> Result<Self, Failure> {
        let (cpu, grid) = (*cpu, map.grid());
        let bits = |count: usize| count.min(SIDE).next_power_of_two().ilog2();
        (cells.row_bits, cells.column_bits) = (bits(grid.size().0), bits(grid.size().1));
        cells.levels.clear();
        cells.costs.clear();
        cells.tiling.reset(grid.size(), meter)?;
        Ok(Self { cells, meter, moves, cpu, grid, swept, floor: None, free })
    }

    #[inline(always)]
    pub fn cell(&mut self, at: Position) -> Result<CellId, Failure> {
        if !self.cells.tiling.contains(at) {
            return Ok(OUTSIDE);
        }
        let slot = self.cells.tiling.slot(at).map_or_else(|| self.add_tile(corner_of(at)), Ok)?;
        Ok(((slot << self.cells.row_bits | (at.row % SIDE)) << self.cells.column_bits | (at.column % SIDE)) as CellId)
    }

    /// Gives each cell a lower bound for its level, which is exact on every safest walk. `damage` is the least, and
    /// every cell with a level below `floor` has been followed.
    pub fn settle(&mut self, Levels { damage, floor }: Levels) -> Result<(), Failure> {
        self.floor = Some(floor);
        for (levels, costs) in self.cells.levels.chunks_mut(PIECE).zip(self.cells.costs.chunks(PIECE)) {
            self.cpu.run_plain(
                #[inline(always)]
                || to_bounds(levels, costs, damage, floor),
            );
            self.meter.pass(size_of_val(levels))?;
        }
        Ok(())
    }

    /// The steps that are allowed from `cell` and lead to a level that is `wanted`, with the cells that they lead to.
    #[inline(always)]
    pub(super) fn steps<const STEPS: usize>(
        &mut self,
        cell: CellId,
        wanted: impl Fn(u32) -> bool,
    ) -> Result<Steps<STEPS>, Failure> {
        self.meter.step(1)?;
        let (height, width) = (1_u32 << self.cells.row_bits, 1_u32 << self.cells.column_bits);
        let (row, column) = self.cells.place(cell);
        let mut around: [CellId; STEPS] = std::array::from_fn(|step| {
            let (down, right) = Step::ALL[step].offset();
            cell.wrapping_add_signed(down as i32 * width as i32 + right as i32)
        });
        if row == 0 || column == 0 || row + 1 == height || column + 1 == width {
            around = self.around_edge(cell)?;
        }
        // Each step is a bit. They are all judged before any is taken, so that only their count is a branch.
        let (mut steps, mut walls) = (0, 0);
        for (step, &next) in around.iter().enumerate() {
            let level = self.cells.levels.get(next as usize).copied().unwrap_or(WALL);
            steps |= u8::from(wanted(level)) << step;
            walls |= u8::from(level == WALL) << step;
        }
        if STEPS == 8 && self.moves == Moves::Eight {
            steps &= Step::past_corners(walls);
        }
        Ok(Steps { set: steps, around })
    }

    #[inline(never)]
    fn around_edge<const STEPS: usize>(&mut self, cell: CellId) -> Result<[CellId; STEPS], Failure> {
        let (at, mut cells) = (self.cells.position(cell), [OUTSIDE; STEPS]);
        for (next, step) in cells.iter_mut().zip(Step::ALL) {
            *next = self.cell(step.from(at))?;
        }
        Ok(cells)
    }

    #[inline(never)]
    fn add_tile(&mut self, corner: Position) -> Result<usize, Failure> {
        self.cpu.run_plain(
            #[inline(always)]
            || self.fill_in(corner),
        )
    }

    #[inline(always)]
    fn fill_in(&mut self, corner: Position) -> Result<usize, Failure> {
        let Cells { tiling, levels, costs, row_bits, column_bits } = &mut *self.cells;
        let (width, area) = (1 << *column_bits, 1 << (*row_bits + *column_bits));
        self.meter.pass(area * size_of::<u32>())?;
        self.meter.reserve(levels, area, area * tiling.most())?;
        self.meter.reserve(costs, area, area * tiling.most())?;
        let slot = tiling.add(corner, self.meter)?;
        for row in 0..tiling.extent(corner).0 {
            let own = &costs_from(self.grid, Position::new(corner.row + row, corner.column))[..width];
            costs.extend(own.iter().map(|&cost| cost as u8));
            levels.extend(own.iter().map(|&cost| if cost == WALL_COST { WALL } else { UNREACHED }));
        }
        costs.resize((slot + 1) * area, 0);
        levels.resize((slot + 1) * area, WALL);
        if let Some(at) = self.free.filter(|&at| corner_of(at) == corner) {
            let cell = slot * area + at.row % SIDE * width + at.column % SIDE;
            (costs[cell], levels[cell]) = (0, UNREACHED);
        }
        if let Some((sweeps, swept)) = self.swept.and_then(|sweeps| Some((sweeps, sweeps.tiling.slot(corner)?))) {
            sweeps.for_each_row(
                self.cpu,
                swept,
                #[inline(always)]
                |row, known| {
                    // A wall is never reached, and `WALL` is the lesser.
                    levels[slot * area + row * width..]
                        .iter_mut()
                        .zip(known)
                        .for_each(|(level, &known)| *level = known.min(*level));
                },
            );
        }
        if let Some(floor) = self.floor {
            to_bounds(&mut levels[slot * area..], &costs[slot * area..], floor, floor);
        }
        Ok(slot)
    }
}

#[inline(always)]
fn to_bounds(levels: &mut [u32], costs: &[u8], damage: u32, floor: u32) {
    for (level, &cost) in levels.iter_mut().zip(costs) {
        // Both are worked out, so that this is vectorised.
        let from_start = (floor + u32::from(cost)).min(*level).min(TOO_MUCH).max(u32::from(*level == WALL) * WALL);
        let from_goal = damage.wrapping_add(*level).wrapping_sub(GOAL);
        *level = if (WALL + 1..=GOAL).contains(level) { from_goal } else { from_start };
    }
}
