//! The path of least damage, then fewest steps.
//!
//! A first search labels each cell with its damage from the start, modulo 3. That tells which moves keep a walk
//! among the safest. A second search runs back from the goal over those moves alone. For it a step toward the
//! start is free and a step away is a detour, so the fewest detours are the fewest steps.

use std::cmp::Ordering::{Greater, Less};

use super::ends::Ends;
use super::region::Region;
use super::straighten::Straightener;
use super::tile_buffers::{Regions, TileSearch};
use super::tiled_grid::{TileCell, Tiles};
use super::worklist::Worklist;
use crate::grid::{Cell, Position, Step};
use crate::solution::Path;
use crate::solver::context::Context;
use crate::solver::failure::Failure;
use crate::solver::meter::{Meter, PerTile, Room};
use crate::solver::simd::Direction::{Down, Left, Right, Up};
use crate::solver::simd::{Block, Direction, Kernel, Rows, TILE, Vector, Zeroed, each_direction};

/// What a visit costs, in cells of Dial's algorithm.
const VISIT_COST: usize = 8;

/// Finds no path if there is no route.
pub struct TilePath<'a> {
    pub ends: Ends,
    /// Whether the floor is known to join the ends. The first search is then left out.
    pub is_joined: bool,
    pub buffers: &'a mut Room<PathBuffers>,
}

impl TileSearch for TilePath<'_> {
    type Found = Option<Path>;

    fn run(
        &mut self,
        Context { cpu, map, meter, effort }: &mut Context<'_>,
        tiled: &impl Tiles,
        [region, _]: &mut Regions,
    ) -> Result<Option<Path>, Failure> {
        let Self { ends, is_joined, .. } = *self;
        let (region, buffers) = (region.get(tiled.count(), meter)?, self.buffers.get(tiled.count(), meter)?);
        let (start, most_visits) = (tiled.locate(ends.start), *effort / VISIT_COST);
        let path = cpu.run(BothSearches { tiled, ends, start, is_joined, most_visits, region, buffers, meter });
        // A visit that labels costs about two.
        map.shared().filter(|_| !is_joined).inspect(|shared| shared.count_avoidable_work(2 * region.visits()));
        path
    }
}

struct BothSearches<'a, 'm, T> {
    tiled: &'a T,
    ends: Ends,
    start: TileCell,
    is_joined: bool,
    /// The first search gives up after so many visits.
    most_visits: usize,
    region: &'a mut Region,
    buffers: &'a mut PathBuffers,
    meter: &'a mut Meter<'m>,
}

impl<T: Tiles> Kernel for BothSearches<'_, '_, T> {
    type Output = Result<Option<Path>, Failure>;

    #[inline(always)]
    fn run<V: Vector, W: Rows>(mut self) -> Self::Output {
        let Ends { start, goal, .. } = self.ends;
        self.buffers.wipe();
        let Some(levels) = (if self.is_joined { Some(0) } else { self.label_levels::<V>()? }) else { return Ok(None) };
        let on_every_cell = |bit: u32| Block([u64::from(label_of(levels) >> bit & 1).wrapping_neg(); 4]);
        let Some(detours) = self.search_back::<V>(&[0, 1].map(on_every_cell))? else { return Ok(None) };
        let letters = self.trace(start.steps_to(goal) + 2 * detours)?;
        let at_start = u32::from(self.tiled.map().cell(start) != Cell::Safe);
        Ok(Some(Path { start, end: goal, damage: (at_start + levels).into(), letters }))
    }
}

/// Two bits for each cell of a tile, the low one first.
type Pairs<T> = [T; 2];

#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
#[repr(align(64))]
struct PathMarks {
    /// 1, 2 or 3 by the cell's level, or 0 if the first search did not get there.
    label: Pairs<Block>,
    /// The cells that the second search has found, and of those, the ones that it has moved on from.
    found: Block,
    followed: Block,
    /// The [`Direction`] of the move that found the cell.
    came_by: Pairs<Block>,
}

#[derive(Default)]
pub struct PathBuffers {
    marks: Zeroed<PathMarks>,
    pending: Worklist,
    /// Tiles visited since the last detour.
    visited: Worklist,
    touched: Worklist,
}

impl PerTile for PathBuffers {
    const BYTES_PER_TILE: usize = size_of::<PathMarks>() + 3 * Worklist::BYTES_PER_TILE;

    fn new(tiles: usize) -> Result<Self, Failure> {
        let list = || Worklist::new(tiles);
        Ok(Self { marks: Zeroed::new(tiles)?, pending: list()?, visited: list()?, touched: list()? })
    }
}

impl PathBuffers {
    #[inline(always)]
    fn wipe(&mut self) {
        self.pending.clear();
        self.visited.clear();
        while let Some(tile) = self.touched.pop_oldest() {
            self.marks[tile] = PathMarks::default();
        }
    }

    /// Records those of `cells` that are new as found by a move in `direction`.
    #[inline(always)]
    fn find<V: Vector>(&mut self, tile: usize, cells: V, direction: Direction) -> bool {
        let marks = &mut self.marks[tile];
        let new = cells.without(V::load(&marks.found));
        marks.found = (V::load(&marks.found) | new).block();
        for (bit, plane) in marks.came_by.iter_mut().enumerate() {
            if direction as usize >> bit & 1 == 1 {
                *plane = (V::load(plane) | new).block();
            }
        }
        !new.is_empty()
    }

    #[inline(always)]
    fn find_and_list<V: Vector>(&mut self, tile: usize, cells: V, direction: Direction) {
        if !cells.is_empty() && self.find(tile, cells, direction) {
            self.pending.push(tile);
            self.touched.push(tile);
        }
    }
}

impl<T: Tiles> BothSearches<'_, '_, T> {
    /// Labels every level below the goal's, and the unsafe cells of its own. Returns the goal's level.
    #[inline(always)]
    fn label_levels<V: Vector>(&mut self) -> Result<Option<u32>, Failure> {
        let (tiled, region) = (self.tiled, &mut *self.region);
        let goal = tiled.locate(self.ends.goal);
        region.restart(tiled, self.ends.start, self.ends.goal, self.ends.floor);
        let mut level = 0;
        loop {
            let seeds_visited = region.visits() + region.pending();
            while (region.visits() < seeds_visited || !region.has(goal)) && region.visit::<V>(tiled).is_some() {
                self.meter.step(1)?;
                if region.visits() > self.most_visits {
                    return Err(Failure::GaveUp);
                }
            }
            for tile in region.front() {
                region.stamp::<V, 2>(tile, &mut self.buffers.marks[tile].label, label_of(level));
                self.buffers.touched.push(tile);
            }
            if region.has(goal) {
                return Ok(Some(level));
            }
            if !region.take_rim::<V>(tiled) {
                return Ok(None);
            }
            level += 1;
        }
    }

    /// Finds cells from the goal until the start is among them. Returns the detours that this took, unless the
    /// search was short of numbered tiles.
    #[inline(always)]
    fn search_back<V: Vector>(&mut self, last_label: &Pairs<Block>) -> Result<Option<usize>, Failure> {
        let tiled = self.tiled;
        let (start, goal) = (self.start, tiled.locate(self.ends.goal));
        self.buffers.find_and_list(goal.tile, V::load(&goal.block()), Direction::Up);
        let mut detours = 0;
        loop {
            while let Some(tile) = self.buffers.pending.pop_newest() {
                self.follow_free_moves::<V>(tile, last_label);
                if start.is_in(&self.buffers.marks[start.tile].found) {
                    return Ok(Some(detours));
                }
                self.meter.step(2)?;
            }
            if !tiled.is_whole() {
                return Ok(None);
            }
            while let Some(tile) = self.buffers.visited.pop_oldest() {
                let moves = self.safest_moves::<V>(tile, last_label);
                let (followed, mut is_new) = (V::load(&self.buffers.marks[tile].followed), false);
                each_direction!(direction => {
                    let leaving = followed & moves[direction as usize];
                    is_new |= self.buffers.find(tile, leaving.step(direction), direction);
                    self.buffers.find_and_list(tiled.neighbour(tile, direction), leaving.spill(direction), direction);
                });
                self.buffers.pending.push_if(tile, is_new);
            }
            assert!(self.buffers.pending.len() > 0 || !tiled.is_whole(), "the labels lead back to the start");
            detours += 1;
        }
    }

    /// Follows the moves toward the start as far as they go in `tile`, and one step beyond.
    #[inline(always)]
    fn follow_free_moves<V: Vector>(&mut self, tile: usize, last_label: &Pairs<Block>) {
        let (tiled, start) = (self.tiled, self.ends.start);
        let (mut moves, corner) = (self.safest_moves::<V>(tile, last_label), tiled.corner(tile));
        let waiting = self.buffers.pending.len();
        // From most tiles only two directions lead toward the start.
        let cells = match [(corner.row, start.row), (corner.column, start.column)]
            .map(|(ours, its)| ours.cmp(&(its / TILE * TILE)))
        {
            [Greater, Greater] => self.follow(tile, &moves, [Up, Left]),
            [Greater, Less] => self.follow(tile, &moves, [Up, Right]),
            [Less, Greater] => self.follow(tile, &moves, [Down, Left]),
            [Less, Less] => self.follow(tile, &moves, [Down, Right]),
            _ => {
                each_direction!(direction => {
                    moves[direction as usize] = keep_approaching(moves[direction as usize], corner, direction, start);
                });
                self.follow(tile, &moves, Direction::ALL)
            }
        };
        self.buffers.pending.put_nearest_last(waiting, |tile| tiled.remoteness(tile, start));
        self.buffers.marks[tile].followed = cells.block();
        self.buffers.visited.push(tile);
    }

    /// Finds what `moves` in these `directions` lead to from the found cells of `tile`, and returns all of those.
    #[inline(always)]
    fn follow<V: Vector, const COUNT: usize>(
        &mut self,
        tile: usize,
        moves: &[V; 4],
        directions: [Direction; COUNT],
    ) -> V {
        let mut cells = V::load(&self.buffers.marks[tile].found);
        loop {
            // Several steps for each test, because leaving the loop is what the CPU mispredicts.
            let mut before = cells;
            for _ in 0..3 {
                before = cells;
                each_direction!(direction => if directions.contains(&direction) {
                    cells = cells | (before & moves[direction as usize]).step(direction);
                });
            }
            if (cells ^ before).is_empty() {
                break;
            }
        }
        // Free moves form no cycle, so any of them that leads to a cell may count as the one that found it.
        each_direction!(direction => if directions.contains(&direction) {
            let leaving = cells & moves[direction as usize];
            self.buffers.find(tile, leaving.step(direction), direction);
            self.buffers.find_and_list(self.tiled.neighbour(tile, direction), leaving.spill(direction), direction);
        });
        cells
    }

    /// For each direction, the cells of `tile` from which a safest walk can be followed back that way: the
    /// neighbour's level is the cell's own, less what the cell costs.
    #[inline(always)]
    fn safest_moves<V: Vector>(&self, tile: usize, last_label: &Pairs<Block>) -> [V; 4] {
        let mut moves = [V::empty(); 4];
        if self.is_joined {
            let floor = self.floor::<V>(tile);
            each_direction!(direction => {
                let beyond = self.floor::<V>(self.tiled.neighbour(tile, direction));
                moves[direction as usize] = floor.step(direction.opposite()) | beyond.spill(direction.opposite());
            });
            return moves;
        }
        let (safe, [low, high]) = (V::load(&self.tiled.layers(tile).safe), self.labels::<V>(tile, last_label));
        // On unsafe cells, 1, 2 and 3 become 3, 1 and 2.
        let wanted = [low ^ high.without(safe), high & safe | low.without(safe)];
        each_direction!(direction => {
            let beyond = self.labels::<V>(self.tiled.neighbour(tile, direction), last_label);
            let back = direction.opposite();
            let differs = (low.step(back) | beyond[0].spill(back)) ^ wanted[0]
                | (high.step(back) | beyond[1].spill(back)) ^ wanted[1];
            moves[direction as usize] = (low | high).without(differs);
        });
        moves
    }

    /// The floor in `tile`, and the start, whatever that is.
    #[inline(always)]
    fn floor<V: Vector>(&self, tile: usize) -> V {
        let floor = V::load(self.tiled.layers(tile).floor(self.ends.floor));
        if tile == self.start.tile { floor | V::load(&self.start.block()) } else { floor }
    }

    /// A safe cell without a label can only be met at the goal's level, which was left unfinished.
    #[inline(always)]
    fn labels<V: Vector>(&self, tile: usize, last_label: &Pairs<Block>) -> Pairs<V> {
        let [low, high] = &self.buffers.marks[tile].label;
        let (low, high) = (V::load(low), V::load(high));
        let blank = V::load(&self.tiled.layers(tile).safe).without(low | high);
        [low | blank & V::load(&last_label[0]), high | blank & V::load(&last_label[1])]
    }

    /// Walks from the start, undoing the move that found each cell.
    #[inline(always)]
    fn trace(&mut self, steps: usize) -> Result<String, Failure> {
        let ground = (self.tiled.map(), self.ends.floor);
        let mut path = Straightener::new(ground, self.ends.start, self.meter.letters(steps)?);
        let (mut at, mut run) = (self.ends.start, (Step::Up, 0));
        for _ in 0..steps {
            let cell = self.tiled.locate(at);
            let [low, high] = &self.buffers.marks[cell.tile].came_by;
            let came_by = usize::from(cell.is_in(low)) | usize::from(cell.is_in(high)) << 1;
            let step = [Step::Down, Step::Up, Step::Right, Step::Left][came_by];
            if step != run.0 {
                path.push(run.0, run.1);
                self.meter.step(run.1)?;
                run = (step, 0);
            }
            run.1 += 1;
            at = step.from(at);
        }
        path.push(run.0, run.1);
        Ok(path.finish())
    }
}

#[inline(always)]
fn label_of(level: u32) -> u32 {
    level % 3 + 1
}

/// Those `cells` of the tile at `corner` from which a step in `direction` gets nearer to `target`.
#[inline(always)]
fn keep_approaching<V: Vector>(cells: V, corner: Position, direction: Direction, target: Position) -> V {
    let rows_before = |row: usize| &Block::FIRST_ROWS[row.saturating_sub(corner.row).min(TILE)];
    let columns_before = |column: usize| &Block::FIRST_COLUMNS[column.saturating_sub(corner.column).min(TILE)];
    match direction {
        Direction::Up => cells.without(V::load(rows_before(target.row + 1))),
        Direction::Down => cells & V::load(rows_before(target.row)),
        Direction::Left => cells.without(V::load(columns_before(target.column + 1))),
        Direction::Right => cells & V::load(columns_before(target.column)),
    }
}
