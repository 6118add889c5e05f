//! Finds the same levels as Dial's algorithm, 16 cells at a time, or declines.
//!
//! It is Dijkstra's algorithm on tiles. A visit relaxes a whole tile, and a changed edge queues the tile beyond it,
//! by the least estimate that changed: a cell's level, and the aim's bound on the rest of the way.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::levels::{TOO_MUCH, Task, UNREACHED};
use super::swept_tile::{Edge, SweptTile, TooDeep};
use crate::grid::{Grid, Position, Step, memory};
use crate::query::Moves;
use crate::solver::failure::Failure;
use crate::solver::meter::Meter;
use crate::solver::simd::{Cpu, Kernel, Rows, Vector};
use crate::solver::tiling::{SIDE, Tiling, corner_of};

/// The sweeps that a tile may take on average. Dial's algorithm is quicker on a grid that is more winding than that.
const SWEEPS_A_TILE: usize = 160;
/// What one sweep costs, in cells of Dial's algorithm.
const SWEEP_COST: usize = 32;
/// When the search declines, the other tiles make room for Dial's algorithm.
const KEPT_TILES: usize = 8;

#[derive(Default)]
pub struct Sweeps {
    pub tiling: Tiling,
    /// By slot. Those of earlier searches are used again. They are boxed so that growing copies none.
    #[allow(clippy::vec_box)]
    tiles: Vec<Box<SweptTile>>,
    /// Each waiting tile's estimate, its distance from a goal, and its corner.
    queue: BinaryHeap<Reverse<(u64, usize, usize, usize)>>,
}

impl Sweeps {
    /// Calls `each` with the number and the levels of each row of the tile in `slot`.
    pub fn for_each_row(&self, cpu: Cpu, slot: usize, each: impl FnMut(usize, &[u32])) {
        struct Reading<'a, F>(&'a SweptTile, (usize, usize), F);

        impl<F: FnMut(usize, &[u32])> Kernel for Reading<'_, F> {
            type Output = ();

            #[inline(always)]
            fn run<V: Vector, W: Rows>(self) {
                let Self(tile, (rows, columns), mut each) = self;
                tile.for_each_row::<V>(
                    #[inline(always)]
                    |row, levels| {
                        if row < rows {
                            each(row, &levels[..columns]);
                        }
                    },
                );
            }
        }
        cpu.run(Reading(&self.tiles[slot], self.tiling.extent(self.tiling.corners[slot]), each));
    }
}

/// Finds the least level of a goal or [`UNREACHED`], or else declines.
pub struct Sweeping<'a, 'm> {
    pub sweeps: &'a mut Sweeps,
    pub grid: &'a Grid,
    pub effort: usize,
    pub moves: Moves,
    pub task: Task<'a>,
    pub meter: &'a mut Meter<'m>,
}

impl Kernel for Sweeping<'_, '_> {
    type Output = Result<Option<u32>, Failure>;

    #[inline(always)]
    fn run<V: Vector, W: Rows>(mut self) -> Self::Output {
        // Without walls, no corner is in the way.
        if self.moves == Moves::Eight && !self.grid.has_walls() {
            self.moves = Moves::EightCutting;
        }
        self.sweeps.tiling.reset(self.grid.size(), self.meter)?;
        let best = self.visit_all::<V>()?;
        if best.is_none() {
            let freed = self.sweeps.tiles.len().saturating_sub(KEPT_TILES);
            self.sweeps.tiles.truncate(KEPT_TILES);
            self.meter.give_back(freed * size_of::<SweptTile>());
        }
        Ok(best)
    }
}

impl Sweeping<'_, '_> {
    #[inline(always)]
    fn visit_all<V: Vector>(&mut self) -> Result<Option<u32>, Failure> {
        let task = self.task;
        let (sources, goals) = (ByTile::new(task.sources)?, ByTile::new(task.goals)?);
        // Among equals, the tile nearest to a goal goes first, which crosses a safe area without flooding it.
        let target = task.goals.iter().min_by_key(|goal| goal.steps_to(task.sources[0])).map(|&goal| corner_of(goal));
        let entry = |estimate, corner: Position| {
            Reverse((estimate, target.map_or(0, |target| target.steps_to(corner)), corner.row, corner.column))
        };
        self.sweeps.queue.clear();
        sources.corners().try_for_each(|corner| self.meter.push_onto_heap(&mut self.sweeps.queue, entry(0, corner)))?;
        let (mut best, mut spent) = (UNREACHED, 0);
        while let Some(Reverse((estimate, _, row, column))) = self.sweeps.queue.pop()
            && !task.is_settled(estimate, best)
        {
            let corner = Position::new(row, column);
            let base = lowest_level(&task, estimate, corner);
            if base >= u64::from(TOO_MUCH - u32::from(u16::MAX)) {
                return Ok(None);
            }
            let known = self.sweeps.tiling.slot(corner);
            let slot = known.map_or_else(|| self.add_tile(corner), Ok)?;
            if known.is_none() {
                let (extent, tile) = (self.sweeps.tiling.extent(corner), &mut self.sweeps.tiles[slot]);
                tile.lay_out::<V>(self.grid, self.moves, corner, extent, base as u32);
                sources.within(corner).for_each(|(row, column)| tile.start_at(row, column, task.free.is_some()));
            }
            if self.sweeps.tiles[slot].has_news == [false; 4] {
                continue;
            }
            let Ok(()) = self.receive(slot, corner) else { return Ok(None) };
            let (allowed, tile) = (SWEEPS_A_TILE * self.sweeps.tiling.corners.len(), &mut self.sweeps.tiles[slot]);
            let sweeps = tile.relax::<V>(self.moves, allowed - spent).unwrap_or(allowed);
            spent += sweeps;
            if spent >= allowed {
                return Ok(None);
            }
            if spent * SWEEP_COST > self.effort {
                return Err(Failure::GaveUp);
            }
            best = goals.within(corner).map(|(row, column)| tile.level(row, column)).fold(best, u32::min);
            for (side, beyond) in neighbours(&self.sweeps.tiling, corner) {
                if let Some(estimate) = least_estimate(&task, &self.sweeps.tiles[slot].publish(side), corner, side) {
                    self.meter.push_onto_heap(&mut self.sweeps.queue, entry(estimate, beyond))?;
                    if let Some(other) = self.sweeps.tiling.slot(beyond) {
                        self.sweeps.tiles[other].has_news[side.opposite() as usize] = true;
                    }
                }
            }
            self.meter.step(sweeps * SWEEP_COST)?;
        }
        Ok(Some(best))
    }

    fn add_tile(&mut self, corner: Position) -> Result<usize, Failure> {
        let Sweeps { tiling, tiles, .. } = &mut *self.sweeps;
        if tiles.len() == tiling.corners.len() {
            self.meter.reserve(tiles, 1, tiling.most())?;
            self.meter.take(size_of::<SweptTile>())?;
            tiles.push(bytemuck::try_zeroed_box().map_err(|()| Failure::OutOfMemory)?);
        }
        tiling.add(corner, self.meter)
    }

    /// Gives a tile those of its neighbours' edges that have changed.
    #[inline(always)]
    fn receive(&mut self, slot: usize, corner: Position) -> Result<(), TooDeep> {
        let Sweeps { tiling, tiles, .. } = &mut *self.sweeps;
        let has_news = std::mem::take(&mut tiles[slot].has_news);
        for (side, beyond) in neighbours(tiling, corner).filter(|&(side, _)| has_news[side as usize]) {
            if let Some(Ok([tile, other])) = tiling.slot(beyond).map(|other| tiles.get_disjoint_mut([slot, other])) {
                tile.receive(side, &other.edges[side.opposite() as usize])?;
            }
        }
        Ok(())
    }
}

/// Of the `changed` levels on one `side` of the tile at `corner`.
#[inline(always)]
fn least_estimate(task: &Task<'_>, changed: &Edge, corner: Position, side: Step) -> Option<u64> {
    let least = changed.iter().fold(UNREACHED, |least, &level| least.min(level));
    if least == UNREACHED || task.cheapest == 0 {
        return (least != UNREACHED).then_some(least.into());
    }
    let (top, left) = (corner.row as f64, corner.column as f64);
    let (depth, is_row) =
        (if matches!(side, Step::Down | Step::Right) { (SIDE - 1) as f64 } else { 0.0 }, side <= Step::Down);
    let mut estimates = [0.0; SIDE + 2];
    for ((estimate, &level), along) in estimates.iter_mut().zip(changed).zip(-1..) {
        let (down, across) = if is_row { (depth, f64::from(along)) } else { (f64::from(along), depth) };
        let rest = task.before_goal(top + down, left + across);
        *estimate = if level == UNREACHED { f64::MAX } else { f64::from(level as i32) + rest };
    }
    // Numbers from 0 up are in the same order as their bits, whose minimum is vectorised.
    estimates.iter().map(|estimate| estimate.to_bits()).min().map(|bits| f64::from_bits(bits) as u64)
}

/// Estimates only rise, so no later level in the tile at `corner`, or in its ring, is below this.
#[inline(always)]
fn lowest_level(task: &Task<'_>, estimate: u64, corner: Position) -> u64 {
    let [rows, columns] = [corner.row, corner.column].map(|line| [line as f64 - 1.0, (line + SIDE) as f64]);
    let rests = rows.into_iter().flat_map(|row| columns.map(|column| task.before_goal(row, column) as u64));
    estimate.saturating_sub(rests.max().unwrap_or(0))
}

#[inline(always)]
fn neighbours(tiling: &Tiling, corner: Position) -> impl Iterator<Item = (Step, Position)> {
    let beyond = move |&side: &Step| {
        let (down, right) = side.offset();
        let moved = |line: usize, by: isize| line.wrapping_add_signed(by * SIDE as isize);
        (side, Position::new(moved(corner.row, down), moved(corner.column, right)))
    };
    Step::STRAIGHT.iter().map(beyond).filter(|&(_, beyond)| tiling.contains(beyond))
}

/// Positions, sorted so that those of a tile lie together.
struct ByTile(Vec<u64>);

impl ByTile {
    fn new(positions: &[Position]) -> Result<Self, Failure> {
        let mut keys = memory::collect(positions.iter().map(|&at| Self::key(at)))?;
        keys.sort_unstable();
        keys.dedup();
        Ok(Self(keys))
    }

    /// The tile's row and column in 26 bits each, and the cell's within it in 6 each.
    fn key(at: Position) -> u64 {
        let [row, column] = [at.row, at.column].map(|line| line as u64);
        row >> 6 << 38 | column >> 6 << 12 | (row % 64) << 6 | (column % 64)
    }

    fn corners(&self) -> impl Iterator<Item = Position> {
        let corner = |key: u64| Position::new((key >> 38) as usize * SIDE, (key << 26 >> 38) as usize * SIDE);
        self.0.chunk_by(|a, b| a >> 12 == b >> 12).map(move |keys| corner(keys[0]))
    }

    /// The rows and columns within the tile at `corner`.
    fn within(&self, corner: Position) -> impl Iterator<Item = (usize, usize)> {
        let first = Self::key(corner);
        let keys = self.0[self.0.partition_point(|&key| key < first)..].iter();
        keys.take_while(move |&key| key >> 12 == first >> 12).map(|&key| (key as usize >> 6 & 63, key as usize & 63))
    }
}
