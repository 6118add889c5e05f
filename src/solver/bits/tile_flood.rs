//! The least damage on a grid of any size: one region grows from each end until they touch.

use super::ends::Ends;
use super::region::Region;
use super::tile_buffers::{Regions, TileSearch};
use super::tiled_grid::Tiles;
use crate::solver::context::Context;
use crate::solver::failure::Failure;
use crate::solver::meter::Meter;
use crate::solver::simd::{Kernel, Rows, Vector};

/// The visits that one end makes before the other may have a turn.
const TURN: usize = 64;

/// Finds the damage between the two ends, or `None` if there is no route.
#[derive(Clone, Copy)]
pub struct TileFlood {
    pub ends: Ends,
    /// The damage need not be counted beyond this.
    pub ceiling: u32,
}

struct Flood<'a, 'm, T> {
    tiled: &'a T,
    ends: Ends,
    ceiling: u32,
    regions: [&'a mut Region; 2],
    meter: &'a mut Meter<'m>,
}

impl TileSearch for TileFlood {
    type Found = Option<u32>;

    fn run(
        &mut self,
        Context { cpu, map, meter, .. }: &mut Context<'_>,
        tiled: &impl Tiles,
        [from_start, from_goal]: &mut Regions,
    ) -> Result<Option<u32>, Failure> {
        let (Self { ends, ceiling }, from_start) = (*self, from_start.get(tiled.count(), meter)?);
        let regions = [&mut *from_start, from_goal.get(tiled.count(), meter)?];
        let between = cpu.run(Flood { tiled, ends, ceiling, regions, meter })?;
        map.shared().inspect(|shared| shared.count_avoidable_work(from_start.visits()));
        Ok(between)
    }
}

impl<T: Tiles> Kernel for Flood<'_, '_, T> {
    type Output = Result<Option<u32>, Failure>;

    #[inline(always)]
    fn run<V: Vector, W: Rows>(self) -> Self::Output {
        let Self { tiled, ends, ceiling, regions: [mut mover, mut other], meter } = self;
        mover.restart(tiled, ends.start, ends.goal, ends.floor);
        other.restart(tiled, ends.goal, ends.start, ends.floor);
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
                meter.step(1)?;
            }
            if mover.visits() > other.visits() {
                (mover, other) = (other, mover);
            }
        }
    }
}
