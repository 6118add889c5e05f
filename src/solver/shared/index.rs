//! What is worth working out once about a grid that gets many queries.
//!
//! The components of the open cells tell at once when there is no route. And most real maps have one safe
//! component that dominates, the hub. Contracted to a point, it is one search away from every cell: that gives the
//! exact damage of any walk with an end in the hub, and a ceiling for all others.

use super::components::Components;
use crate::grid::{Cell, Position, memory};
use crate::solver::bits::ends::{Ends, Floor};
use crate::solver::bits::region::Region;
use crate::solver::bits::tiled_grid::{TiledGrid, Tiles};
use crate::solver::failure::Failure;
use crate::solver::limits::Receipt;
use crate::solver::meter::{Meter, PerTile};
use crate::solver::simd::{Block, Cpu, Kernel, Rows, Vector};

/// The cells looked at to find the hub.
const SAMPLES: usize = 4096;
/// A hub has at least one in this many of the safe cells.
const DOMINANCE: usize = 4;
const DEPTH_BITS: usize = 8;

/// For each cell of a tile, 1 more than its damage from the hub, a bit in each plane. 0 is too far, or cut off.
type Depths = [Block; DEPTH_BITS];

pub struct Index {
    /// Absent if all open cells are connected.
    open: Option<Components>,
    hub: Option<Hub>,
}

struct Hub {
    safe: Components,
    depths: Vec<Depths>,
    _receipt: Receipt,
}

/// What the index knows of a walk by four moves, on which each unsafe cell costs 1.
pub enum Verdict {
    NoRoute,
    Exactly(u32),
    AtMost(u32),
    Unknown,
}

impl Index {
    /// Builds the parts that help on this map. Returns `None` if there is no room even to find out which do.
    pub fn new(
        cpu: Cpu,
        tiled: &TiledGrid,
        size: (usize, usize),
        meter: &mut Meter<'_>,
    ) -> Result<Option<Self>, Failure> {
        let Some(open) = Components::new(tiled, size, |tile| &tile.open, meter)? else { return Ok(None) };
        let open = (!open.is_connected()).then_some(open);
        let mut index = Self { open, hub: None };
        if let Some(safe) = Components::new(tiled, size, |tile| &tile.safe, meter)?
            && let Some(origin) = find_hub(tiled, size, &safe)
            && let Some(receipt) = meter.hold_index(tiled.tiles.len() * size_of::<Depths>())
            && let Some(_for_the_search) = meter.hold_index(tiled.tiles.len() * Region::BYTES_PER_TILE)
        {
            let depths = cpu.run(HubDistances { tiled, origin, meter })?;
            index.hub = Some(Hub { safe, depths, _receipt: receipt });
        }
        Ok(Some(index))
    }

    /// Neither end may be a wall.
    pub fn verdict(&self, tiled: &TiledGrid, Ends { start, goal, damage, .. }: Ends) -> Verdict {
        if self.open.as_ref().is_some_and(|open| open.of(start) != open.of(goal)) {
            return Verdict::NoRoute;
        }
        let Some(hub) = &self.hub else { return Verdict::Unknown };
        let is_safe = |at| tiled.cell(at) == Cell::Safe;
        if is_safe(start) && is_safe(goal) && hub.safe.of(start) == hub.safe.of(goal) {
            return Verdict::Exactly(0);
        }
        match (hub.depth(tiled, start), hub.depth(tiled, goal)) {
            (Some(0), Some(depth)) | (Some(depth), Some(0)) => Verdict::Exactly(depth),
            (Some(from_start), Some(from_goal)) if from_start + from_goal == damage => Verdict::Exactly(damage),
            (Some(from_start), Some(from_goal)) => Verdict::AtMost(from_start + from_goal),
            _ => Verdict::Unknown,
        }
    }

    #[cfg(test)]
    pub fn has_hub(&self) -> bool {
        self.hub.is_some()
    }
}

impl Hub {
    fn depth(&self, tiled: &TiledGrid, at: Position) -> Option<u32> {
        let cell = tiled.locate(at);
        self.depths[cell.tile]
            .iter()
            .rfold(0, |number, plane| number << 1 | u32::from(cell.is_in(plane)))
            .checked_sub(1)
    }
}

/// A cell of the safe component that dominates, if one does.
fn find_hub(tiled: &TiledGrid, (rows, columns): (usize, usize), safe: &Components) -> Option<Position> {
    // Multiples of the golden ratio spread evenly, and fall into step with no pattern.
    let cells = (rows * columns) as u128;
    let scattered = (0..SAMPLES.min(rows * columns) as u64).map(|sample| sample.wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let indices = scattered.map(|fraction| ((u128::from(fraction) * cells) >> 64) as usize);
    let places = indices.map(|index| Position::new(index / columns, index % columns));
    let mut samples: Vec<_> = places.filter(|&at| tiled.cell(at) == Cell::Safe).map(|at| (safe.of(at), at)).collect();
    samples.sort_unstable_by_key(|&(component, _)| component);
    let largest = samples.chunk_by(|a, b| a.0 == b.0).max_by_key(|group| group.len())?;
    (largest.len() * DOMINANCE >= samples.len()).then_some(largest[0].1)
}

/// Measures every cell's damage from `origin`.
struct HubDistances<'a, 'm> {
    tiled: &'a TiledGrid,
    origin: Position,
    meter: &'a mut Meter<'m>,
}

impl Kernel for HubDistances<'_, '_> {
    type Output = Result<Vec<Depths>, Failure>;

    #[inline(always)]
    fn run<V: Vector, W: Rows>(self) -> Self::Output {
        let Self { tiled, origin, meter } = self;
        let (mut region, mut depths) = (Region::new(tiled.tiles.len())?, memory::with_capacity(tiled.tiles.len())?);
        meter.fill_up(&mut depths, tiled.tiles.len(), Depths::default())?;
        region.restart(tiled, origin, origin, Floor::Safe);
        for number in 1..1 << DEPTH_BITS {
            while region.visit::<V>(tiled).is_some() {
                meter.step(1)?;
            }
            for tile in region.front() {
                region.stamp::<V, DEPTH_BITS>(tile, &mut depths[tile], number);
            }
            if !region.take_rim::<V>(tiled) {
                break;
            }
        }
        Ok(depths)
    }
}
