//! The cells within some damage of one end, grown tile by tile and level by level.

use super::ends::Floor;
use super::tiled_grid::{TileCell, Tiles};
use super::worklist::Worklist;
use crate::grid::{Position, memory};
use crate::solver::failure::Failure;
use crate::solver::meter::PerTile;
use crate::solver::simd::{Block, Vector, Zeroed, each_direction};

#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
#[repr(align(64))]
struct Marks {
    reached: Block,
    /// The reached cells, and every cell beside one whose tile has been visited since.
    rim: Block,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum TileState {
    #[default]
    Untouched,
    Behind,
    OnFront,
}

#[derive(Default)]
pub struct Region {
    marks: Zeroed<Marks>,
    states: Vec<TileState>,
    /// Tiles whose marks have changed at this level.
    front: Vec<u32>,
    touched: Vec<u32>,
    /// Tiles that can grow at this level.
    pending: Worklist,
    /// Where the region heads once a level proves large.
    target: Position,
    floor: Floor,
    visits: usize,
    /// The count of visits at which this level turns from breadth first to depth first.
    depth_first_from: usize,
}

impl PerTile for Region {
    const BYTES_PER_TILE: usize = size_of::<Marks>() + 1 + 2 * size_of::<u32>() + Worklist::BYTES_PER_TILE;

    fn new(tiles: usize) -> Result<Self, Failure> {
        Ok(Self {
            marks: Zeroed::new(tiles)?,
            states: memory::collect(std::iter::repeat_n(TileState::Untouched, tiles))?,
            front: memory::with_capacity(tiles)?,
            touched: memory::with_capacity(tiles)?,
            pending: Worklist::new(tiles)?,
            ..Self::default()
        })
    }
}

impl Region {
    /// Starts again from the one cell `origin`, wiping only what the last search touched.
    #[inline(always)]
    pub fn restart(&mut self, tiled: &impl Tiles, origin: Position, target: Position, floor: Floor) {
        self.pending.clear();
        self.front.clear();
        for tile in self.touched.drain(..) {
            self.marks[tile as usize] = Marks::default();
            self.states[tile as usize] = TileState::Untouched;
        }
        let cell = tiled.locate(origin);
        self.marks[cell.tile] = Marks { reached: cell.block(), rim: cell.block() };
        self.pending.push(cell.tile);
        join_front(&mut self.states, &mut self.front, &mut self.touched, cell.tile);
        (self.target, self.floor, self.visits) = (target, floor, 0);
        self.begin_level();
    }

    #[inline(always)]
    pub fn visits(&self) -> usize {
        self.visits
    }

    /// The number of tiles that can grow at this level. At 0 the level is complete.
    #[inline(always)]
    pub fn pending(&self) -> usize {
        self.pending.len()
    }

    /// Every tile that has gained cells at this level, and some beside them.
    #[inline(always)]
    pub fn front(&self) -> impl Iterator<Item = usize> {
        self.front.iter().map(|&tile| tile as usize)
    }

    /// Whether any of `cells` in `tile` is in this region or beside it.
    #[inline(always)]
    pub fn borders<V: Vector>(&self, tile: usize, cells: V) -> bool {
        // The first test spares a cache miss until the two regions are close.
        self.states[tile] != TileState::Untouched && cells.meets(V::load(&self.marks[tile].rim))
    }

    /// Writes `number`, a bit in each of `planes`, on the reached cells of `tile` that still have 0.
    #[inline(always)]
    pub fn stamp<V: Vector, const BITS: usize>(&self, tile: usize, planes: &mut [Block; BITS], number: u32) {
        let mut blank = V::load(&self.marks[tile].reached);
        for plane in planes.iter() {
            blank = blank.without(V::load(plane));
        }
        for (bit, plane) in planes.iter_mut().enumerate() {
            if number >> bit & 1 == 1 {
                *plane = (V::load(plane) | blank).block();
            }
        }
    }

    /// Whether `cell` is reached.
    #[inline(always)]
    pub fn has(&self, cell: TileCell) -> bool {
        cell.is_in(&self.marks[cell.tile].reached)
    }

    /// Pays 1 health to step onto the whole rim. Returns false if there is none.
    ///
    /// The tiles that gained cells are the next to be visited.
    #[inline(always)]
    pub fn take_rim<V: Vector>(&mut self, tiled: &impl Tiles) -> bool {
        let (front, marks, states) = (&mut self.front[..], &mut self.marks[..], &mut self.states[..]);
        let mut kept = 0;
        for index in 0..front.len() {
            let tile = front[index] as usize;
            let marks = &mut marks[tile];
            let reached = V::load(&marks.rim) & V::load(&tiled.layers(tile).open);
            let gained = !reached.without(V::load(&marks.reached)).is_empty();
            marks.reached = reached.block();
            states[tile] = if gained { TileState::OnFront } else { TileState::Behind };
            front[kept] = tile as u32;
            kept += usize::from(gained);
        }
        self.front.truncate(kept);
        self.pending.refill(&self.front);
        self.begin_level();
        kept > 0
    }

    /// Floods the safe cells of one pending tile. Returns that tile and its reached cells.
    #[inline(always)]
    pub fn visit<V: Vector>(&mut self, tiled: &impl Tiles) -> Option<(usize, V)> {
        let depth_first = self.visits >= self.depth_first_from;
        let tile = if depth_first { self.pending.pop_newest() } else { self.pending.pop_oldest() }?;
        self.visits += 1;
        let waiting = self.pending();

        // With one length for both, `neighbour` proves all bounds at once.
        let marks = &mut self.marks[..tiled.count()];
        let rim = V::load(&marks[tile].rim);
        let passable = V::load(tiled.layers(tile).floor(self.floor)) | V::load(&marks[tile].reached);
        let (reached, around) = flood(rim & passable, passable);
        marks[tile] = Marks { reached: reached.block(), rim: (rim | around).block() };

        each_direction!(direction => {
            let neighbour = tiled.neighbour(tile, direction);
            let rim = &mut marks[neighbour].rim;
            let added = reached.spill(direction).without(V::load(rim));
            if !added.is_empty() {
                *rim = (V::load(rim) | added).block();
                self.pending.push_if(neighbour, added.meets(V::load(tiled.layers(neighbour).floor(self.floor))));
                if self.states[neighbour] != TileState::OnFront {
                    join_front(&mut self.states, &mut self.front, &mut self.touched, neighbour);
                }
            }
        });
        if depth_first {
            self.pending.put_nearest_last(waiting, |tile| tiled.remoteness(tile, self.target));
        }
        Some((tile, reached))
    }

    /// Breadth first visits a tile least often, but a level that keeps growing is a large safe area, and heading
    /// straight for the other end may skip most of it.
    #[inline(always)]
    fn begin_level(&mut self) {
        self.depth_first_from = self.visits + 4 * self.pending() + 8;
    }
}

/// Spreads `cells` through `passable`, within one tile. Returns them, and them with their neighbours.
#[inline(always)]
fn flood<V: Vector>(mut cells: V, passable: V) -> (V, V) {
    loop {
        // Several steps for each test, because leaving the loop is what the CPU mispredicts.
        cells = (cells.with_neighbours() & passable).with_neighbours() & passable;
        let around = cells.with_neighbours();
        if !around.meets(passable.without(cells)) {
            return (cells, around);
        }
        cells = around & passable;
    }
}

#[inline(always)]
fn join_front(states: &mut [TileState], front: &mut Vec<u32>, touched: &mut Vec<u32>, tile: usize) {
    if std::mem::replace(&mut states[tile], TileState::OnFront) == TileState::Untouched {
        touched.push(tile as u32);
    }
    front.push(tile as u32);
}
