//! The buffers that the searches on tiles have in common.

use super::numbered_tiles::{Numbering, TRIES};
use super::region::Region;
use super::tiled_grid::{TiledGrid, Tiles};
use crate::solver::context::{Context, Failure};
use crate::solver::meter::Room;
use crate::solver::simd::{Block, Square};

#[derive(Default)]
pub struct TileBuffers<S = Block> {
    tiled: Room<TiledGrid<S>>,
    numbering: Room<Numbering>,
    regions: Regions<S>,
}

/// The start's, and the goal's.
pub type Regions<S = Block> = [Room<Region<S>>; 2];

pub trait TileSearch<S: Square = Block> {
    type Found;

    fn run(
        &mut self,
        context: &mut Context<'_>,
        tiled: &impl Tiles<S>,
        regions: &mut Regions<S>,
    ) -> Result<Self::Found, Failure>;
}

impl<S: Square> TileBuffers<S> {
    pub fn lay_out_and_run<T: TileSearch<S>>(
        &mut self,
        context: &mut Context<'_>,
        mut search: T,
    ) -> Result<T::Found, Failure> {
        let grid = context.map.grid();
        let tiled = self.tiled.get(TiledGrid::<S>::tiles_for(grid), &mut context.meter)?;
        tiled.lay_out(grid, context.meter.limits)?;
        search.run(context, tiled, &mut self.regions)
    }
}

impl TileBuffers {
    /// A shared grid has its tiles already. If they are many, the search first tries with room for only some, which
    /// changes nothing that it finds.
    pub fn run<T: TileSearch>(&mut self, context: &mut Context<'_>, mut search: T) -> Result<T::Found, Failure> {
        let Some(shared) = context.map.shared() else { return self.lay_out_and_run(context, search) };
        shared.index_if_due(context.cpu, context.meter.limits)?;
        let worth_trying = self.regions[0].tiles()..shared.tiled.count();
        for count in TRIES.into_iter().filter(|count| worth_trying.contains(count)) {
            let numbering = self.numbering.get(shared.tiled.count(), &mut context.meter)?;
            let numbered = numbering.restart(&shared.tiled, count);
            let outcome = search.run(context, &numbered, &mut self.regions);
            if numbered.is_whole() || matches!(outcome, Err(Failure::Stopped)) {
                return outcome;
            }
        }
        search.run(context, &shared.tiled, &mut self.regions)
    }
}
