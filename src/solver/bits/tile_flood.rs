//! The least damage on a grid of any size: one region grows from each end until they touch.

use super::ends::Ends;
use super::region::{CHECKPOINT_VISITS, Region};
use super::tile_buffers::{Regions, TileSearch};
use super::tiled_grid::Tiles;
use crate::solver::context::{Context, Failure};
use crate::solver::limits::{Limits, Stopped};
use crate::solver::simd::{Block, Kernel, LargeBlock, LargeTile, Rows, Square, Tile, Vector};

/// The visits that one end makes before the other may have a turn.
const TURN: usize = 64;

/// Finds the damage between the two ends, or `None` if there is no route. Large tiles are faster where the front is broad.
#[derive(Clone, Copy)]
pub struct TileFlood {
    pub ends: Ends,
    /// The damage need not be counted beyond this.
    pub ceiling: u32,
}

struct Flood<'a, S, T> {
    tiled: &'a T,
    ends: Ends,
    ceiling: u32,
    regions: [&'a mut Region<S>; 2],
    limits: &'a mut dyn Limits,
}

/// Ties a size of tile to the vector that holds it.
pub trait Flooded: Square {
    type In<V: Vector>: Tile<Square = Self>;
}

impl Flooded for Block {
    type In<V: Vector> = V;
}

impl Flooded for LargeBlock {
    type In<V: Vector> = LargeTile<V>;
}

impl<S: Flooded> TileSearch<S> for TileFlood {
    type Found = Option<u32>;

    fn run(
        &mut self,
        Context { cpu, map, meter, .. }: &mut Context<'_>,
        tiled: &impl Tiles<S>,
        [from_start, from_goal]: &mut Regions<S>,
    ) -> Result<Option<u32>, Failure> {
        let (Self { ends, ceiling }, from_start) = (*self, from_start.get(tiled.count(), meter)?);
        let regions = [&mut *from_start, from_goal.get(tiled.count(), meter)?];
        let between = cpu.run(Flood { tiled, ends, ceiling, regions, limits: meter.limits })?;
        map.shared().inspect(|shared| shared.count_avoidable_work(from_start.visits()));
        Ok(between)
    }
}

impl<S: Flooded, T: Tiles<S>> Kernel for Flood<'_, S, T> {
    type Output = Result<Option<u32>, Stopped>;

    #[inline(always)]
    fn run<V: Vector, W: Rows>(self) -> Self::Output {
        self.grow::<S::In<V>>()
    }
}

impl<S: Square, T: Tiles<S>> Flood<'_, S, T> {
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
