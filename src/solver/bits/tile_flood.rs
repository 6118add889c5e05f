//! The least damage on a grid of any size: one region grows from each end until they touch.

use super::ends::Ends;
use super::region::{CHECKPOINT_VISITS, Region};
use super::tile_buffers::TileBuffers;
use super::tiled_grid::TiledGrid;
use crate::solver::context::Context;
use crate::solver::limits::{Limits, Stopped};
use crate::solver::simd::{Block, Kernel, LargeBlock, LargeTile, Rows, Square, Tile, Vector};

/// The visits that one end makes before the other may have a turn.
const TURN: usize = 64;

/// The damage between the two ends, or `None` if there is no route. It need not be counted beyond `ceiling`.
pub fn on_small_tiles(
    context: &mut Context<'_>,
    buffers: &mut TileBuffers,
    ends: Ends,
    ceiling: u32,
) -> Result<Option<u32>, Stopped> {
    let (tiled, from_start, from_goal) = buffers.prepare(context)?;
    let regions = [&mut *from_start, from_goal.get(tiled.tiles.len(), &mut context.meter)?];
    let between = context.cpu.run(TileFlood { tiled, ends, ceiling, regions, limits: context.meter.limits })?;
    context.map.shared().inspect(|shared| shared.count_avoidable_work(from_start.visits()));
    Ok(between)
}

/// Likewise, but faster where the front is broad.
pub fn on_large_tiles(
    context: &mut Context<'_>,
    buffers: &mut TileBuffers<LargeBlock>,
    ends: Ends,
) -> Result<Option<u32>, Stopped> {
    let (tiled, from_start, from_goal) = buffers.lay_out(context)?;
    let regions = [from_start, from_goal.get(tiled.tiles.len(), &mut context.meter)?];
    context.cpu.run(TileFlood { tiled, ends, ceiling: u32::MAX, regions, limits: context.meter.limits })
}

struct TileFlood<'a, S> {
    tiled: &'a TiledGrid<S>,
    ends: Ends,
    ceiling: u32,
    regions: [&'a mut Region<S>; 2],
    limits: &'a mut dyn Limits,
}

impl Kernel for TileFlood<'_, Block> {
    type Output = Result<Option<u32>, Stopped>;

    #[inline(always)]
    fn run<V: Vector, W: Rows>(self) -> Self::Output {
        self.grow::<V>()
    }
}

impl Kernel for TileFlood<'_, LargeBlock> {
    type Output = Result<Option<u32>, Stopped>;

    #[inline(always)]
    fn run<V: Vector, W: Rows>(self) -> Self::Output {
        self.grow::<LargeTile<V>>()
    }
}

impl<S: Square> TileFlood<'_, S> {
    #[inline(always)]
    fn grow<V: Tile<Square = S>>(self) -> Result<Option<u32>, Stopped> {
        let Self { tiled, ends, ceiling, regions: [mut mover, mut other], limits } = self;
        mover.restart(tiled, ends.start, ends.goal);
        other.restart(tiled, ends.goal, ends.start);
        let mut damage = 0;
        loop {
            let mut turn = TURN;
            if mover.pending() == 0 {
                if !mover.take_rim::<V>(tiled) {
                    return Ok(None);
                }
                damage += 1;
                if damage == ceiling {
                    return Ok(Some(damage));
                }
                // Until all of these are visited, the other end could miss a contact and pay for one more level.
                turn = mover.pending();
            }
            for _ in 0..turn {
                let Some((tile, reached)) = mover.visit::<V>(tiled) else { break };
                if other.borders(tile, reached) {
                    return Ok(Some(damage));
                }
                if mover.visits().is_multiple_of(CHECKPOINT_VISITS) {
                    limits.checkpoint()?;
                }
            }
            if mover.visits() > other.visits() {
                (mover, other) = (other, mover);
            }
        }
    }
}
