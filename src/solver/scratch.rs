//! The buffers of the tile searches. Their size follows from the grid's alone, so it is agreed before a search.

use std::ops::RangeInclusive;

use super::cpu::Cpu;
use super::path::{self, Trail};
use super::region::Region;
use super::terrain::{Ground, Terrain};
use super::{Stopped, Supervisor, tiles};
use crate::Solution;
use crate::query::Walk;

/// The tiles that each of a solver's buffers has room for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Sizes {
    pub terrain: usize,
    pub from_start: usize,
    pub from_goal: usize,
    pub trail: usize,
}

impl Sizes {
    pub fn for_search(tiles: usize, walk: Walk) -> Self {
        let (from_goal, trail) = if walk.include_path { (0, tiles) } else { (tiles, 0) };
        Self { terrain: 0, from_start: tiles, from_goal, trail }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            terrain: self.terrain.max(other.terrain),
            from_start: self.from_start.max(other.from_start),
            from_goal: self.from_goal.max(other.from_goal),
            trail: self.trail.max(other.trail),
        }
    }

    pub fn bytes(self) -> usize {
        self.terrain * size_of::<Ground>()
            + (self.from_start + self.from_goal) * Region::BYTES_PER_TILE
            + self.trail * Trail::BYTES_PER_TILE
    }
}

#[derive(Default)]
pub(super) struct Scratch {
    pub sizes: Sizes,
    pub from_start: Region,
    from_goal: Region,
    trail: Trail,
}

impl Scratch {
    pub fn resize(&mut self, sizes: Sizes, supervisor: &mut dyn Supervisor) -> Result<(), Stopped> {
        // Freed first, and left empty if the work is stopped.
        *self = Self::default();
        *self = Self {
            sizes,
            from_start: Region::new(sizes.from_start, supervisor)?,
            from_goal: Region::new(sizes.from_goal, supervisor)?,
            trail: Trail::new(sizes.trail, supervisor)?,
        };
        Ok(())
    }

    /// `damage` is the range that the answer is known to lie in. It starts at what the two ends cost.
    pub fn search(
        &mut self,
        cpu: Cpu,
        terrain: &Terrain,
        walk: Walk,
        damage: RangeInclusive<u32>,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Solution, Stopped> {
        if walk.include_path {
            let (region, trail) = (&mut self.from_start, &mut self.trail);
            return cpu.run(path::Search { terrain, walk, region, trail, supervisor });
        }
        let (at_ends, at_most) = damage.into_inner();
        let regions = [&mut self.from_start, &mut self.from_goal];
        let between = cpu.run(tiles::Search { terrain, walk, ceiling: at_most - at_ends, regions, supervisor })?;
        Ok(Solution::without_path(between.map(|between| at_ends + between)))
    }
}
