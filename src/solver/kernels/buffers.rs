//! The buffers of the searches on large grids. Their size follows from the grid's alone, so it is agreed in advance.

use super::corridors::Corridors;
use super::path::PathBuffers;
use super::region::Region;
use super::tiled_grid::{Layers, TiledGrid};
use crate::solver::limits::{Limits, Stopped};
use crate::solver::simd::{Block, LargeBlock};

/// The tiles, or for `corridors` the cells, that each of a solver's buffers has room for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Sizes {
    pub tiled: usize,
    pub from_start: usize,
    pub from_goal: usize,
    pub path: usize,
    pub large: usize,
    pub corridors: usize,
}

impl Sizes {
    pub fn for_search(tiles: usize, include_path: bool) -> Self {
        let (from_goal, path) = if include_path { (0, tiles) } else { (tiles, 0) };
        Self { from_start: tiles, from_goal, path, ..Self::default() }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            tiled: self.tiled.max(other.tiled),
            from_start: self.from_start.max(other.from_start),
            from_goal: self.from_goal.max(other.from_goal),
            path: self.path.max(other.path),
            large: self.large.max(other.large),
            corridors: self.corridors.max(other.corridors),
        }
    }

    pub fn bytes(self) -> usize {
        self.tiled * size_of::<Layers>()
            + (self.from_start + self.from_goal) * Region::<Block>::BYTES_PER_TILE
            + self.path * PathBuffers::BYTES_PER_TILE
            + self.large * (size_of::<Layers<LargeBlock>>() + 2 * Region::<LargeBlock>::BYTES_PER_TILE)
            + Corridors::bytes_for(self.corridors)
    }
}

#[derive(Default)]
pub struct Buffers {
    pub sizes: Sizes,
    pub tiled: TiledGrid,
    pub regions: [Region; 2],
    pub path: PathBuffers,
    pub large_tiled: TiledGrid<LargeBlock>,
    pub large_regions: [Region<LargeBlock>; 2],
    pub corridors: Corridors,
}

impl Buffers {
    /// Adds room for what is `needed`, so that a mix of problems settles. The solver's other buffers take `other_bytes`.
    pub fn grow(&mut self, needed: Sizes, other_bytes: usize, limits: &mut dyn Limits) -> Result<(), Stopped> {
        let sizes = self.sizes.max(needed);
        if sizes == self.sizes {
            return Ok(());
        }
        // Freed first, and left empty if the work is stopped.
        *self = Self::default();
        limits.hold_buffers(sizes.bytes() + other_bytes)?;
        *self = Self {
            sizes,
            tiled: TiledGrid::with_room(sizes.tiled),
            regions: [Region::new(sizes.from_start), Region::new(sizes.from_goal)],
            path: PathBuffers::new(sizes.path),
            large_tiled: TiledGrid::with_room(sizes.large),
            large_regions: [Region::new(sizes.large), Region::new(sizes.large)],
            corridors: Corridors::new(sizes.corridors, limits)?,
        };
        Ok(())
    }
}
