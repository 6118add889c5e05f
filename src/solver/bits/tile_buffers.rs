//! The buffers that the searches on tiles have in common.

use super::region::Region;
use super::tiled_grid::TiledGrid;
use crate::solver::context::Context;
use crate::solver::limits::Stopped;
use crate::solver::meter::Room;
use crate::solver::simd::{Block, Square};

#[derive(Default)]
pub struct TileBuffers<S = Block> {
    tiled: Room<TiledGrid<S>>,
    from_start: Room<Region<S>>,
    from_goal: Room<Region<S>>,
}

/// The tiles, the start's region, and the room for the goal's.
type Prepared<'a, S> = (&'a TiledGrid<S>, &'a mut Region<S>, &'a mut Room<Region<S>>);

impl<S: Square> TileBuffers<S> {
    pub fn lay_out(&mut self, Context { map, meter, .. }: &mut Context<'_>) -> Result<Prepared<'_, S>, Stopped> {
        let count = TiledGrid::<S>::tiles_for(map.grid());
        let (tiled, from_start) = (self.tiled.get(count, meter)?, self.from_start.get(count, meter)?);
        tiled.lay_out(map.grid(), meter.limits)?;
        Ok((tiled, from_start, &mut self.from_goal))
    }
}

impl TileBuffers {
    /// A shared grid has its tiles already, but its index may be due.
    pub fn prepare<'a, 'm: 'a>(&'a mut self, context: &mut Context<'m>) -> Result<Prepared<'a, Block>, Stopped> {
        let Some(shared) = context.map.shared() else { return self.lay_out(context) };
        let from_start = self.from_start.get(shared.tiled.tiles.len(), &mut context.meter)?;
        shared.index_if_due(context.cpu, from_start, context.meter.limits)?;
        Ok((&shared.tiled, from_start, &mut self.from_goal))
    }
}
