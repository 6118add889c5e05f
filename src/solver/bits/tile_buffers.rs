//! The buffers that the searches on tiles have in common.

use super::numbered_tiles::{Numbering, TRIES};
use super::region::Region;
use super::tiled_grid::{TiledGrid, Tiles};
use crate::solver::context::Context;
use crate::solver::failure::Failure;
use crate::solver::meter::Room;

#[derive(Default)]
pub struct TileBuffers {
    /// The tiles of a grid that is not shared. One question lays them out once.
    tiled: Room<TiledGrid>,
    is_laid_out: bool,
    numbering: Room<Numbering>,
    regions: Regions,
}

/// The start's, and the goal's.
pub type Regions = [Room<Region>; 2];

pub trait TileSearch {
    type Found;

    fn run(
        &mut self,
        context: &mut Context<'_>,
        tiled: &impl Tiles,
        regions: &mut Regions,
    ) -> Result<Self::Found, Failure>;
}

impl TileBuffers {
    pub fn forget_grid(&mut self) {
        self.is_laid_out = false;
    }

    /// A shared grid has its tiles already. If they are many, the search first tries with room for only some, which
    /// changes nothing that it finds.
    pub fn run<T: TileSearch>(&mut self, context: &mut Context<'_>, mut search: T) -> Result<T::Found, Failure> {
        let Some(shared) = context.map.shared() else {
            let tiled = self.tiled.get(TiledGrid::tiles_for(context.map.grid()), &mut context.meter)?;
            if !self.is_laid_out {
                tiled.lay_out(context.map.grid(), &mut context.meter)?;
                self.is_laid_out = true;
            }
            return search.run(context, tiled, &mut self.regions);
        };
        shared.index_if_due(context.cpu, &mut context.meter)?;
        let worth_trying = self.regions[0].tiles()..shared.tiled.count();
        for count in TRIES.into_iter().filter(|count| worth_trying.contains(count)) {
            let numbering = self.numbering.get(shared.tiled.count(), &mut context.meter)?;
            let numbered = numbering.restart(&shared.tiled, count);
            let outcome = search.run(context, &numbered, &mut self.regions);
            if numbered.is_whole() || matches!(outcome, Err(Failure::Stopped | Failure::OutOfMemory)) {
                return outcome;
            }
        }
        search.run(context, &shared.tiled, &mut self.regions)
    }
}
