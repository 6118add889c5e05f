//! The buffers of the tile searches. Their size follows from the grid's alone, so it is agreed before a search.

use super::ends::Ends;
use super::path::{self, PathBuffers};
use super::region::Region;
use super::tiled_grid::{Tile, TiledGrid};
use super::tiles;
use crate::solution::Path;
use crate::solver::limits::{Limits, Stopped};
use crate::solver::simd::Cpu;

/// The tiles that each of a solver's buffers has room for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Sizes {
    pub tiled: usize,
    pub from_start: usize,
    pub from_goal: usize,
    pub path: usize,
}

impl Sizes {
    pub fn for_search(tiles: usize, include_path: bool) -> Self {
        let (from_goal, path) = if include_path { (0, tiles) } else { (tiles, 0) };
        Self { tiled: 0, from_start: tiles, from_goal, path }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            tiled: self.tiled.max(other.tiled),
            from_start: self.from_start.max(other.from_start),
            from_goal: self.from_goal.max(other.from_goal),
            path: self.path.max(other.path),
        }
    }

    pub fn bytes(self) -> usize {
        self.tiled * size_of::<Tile>()
            + (self.from_start + self.from_goal) * Region::BYTES_PER_TILE
            + self.path * PathBuffers::BYTES_PER_TILE
    }
}

#[derive(Default)]
pub struct Buffers {
    pub sizes: Sizes,
    pub from_start: Region,
    from_goal: Region,
    path: PathBuffers,
}

impl Buffers {
    pub fn resize(&mut self, sizes: Sizes, limits: &mut dyn Limits) -> Result<(), Stopped> {
        // Freed first, and left empty if the work is stopped.
        *self = Self::default();
        *self = Self {
            sizes,
            from_start: Region::new(sizes.from_start, limits)?,
            from_goal: Region::new(sizes.from_goal, limits)?,
            path: PathBuffers::new(sizes.path, limits)?,
        };
        Ok(())
    }

    /// The damage between the two ends, known to be at most `ceiling`, or `None` if there is no route.
    pub fn find_damage(
        &mut self,
        cpu: Cpu,
        tiled: &TiledGrid,
        ends: Ends,
        ceiling: u32,
        limits: &mut dyn Limits,
    ) -> Result<Option<u32>, Stopped> {
        cpu.run(tiles::Search { tiled, ends, ceiling, regions: [&mut self.from_start, &mut self.from_goal], limits })
    }

    pub fn find_path(
        &mut self,
        cpu: Cpu,
        tiled: &TiledGrid,
        ends: Ends,
        limits: &mut dyn Limits,
    ) -> Result<Option<Path>, Stopped> {
        cpu.run(path::Search { tiled, ends, region: &mut self.from_start, buffers: &mut self.path, limits })
    }
}
