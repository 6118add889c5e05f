//! The least damage on a grid of any size: one region grows from each end until they touch.

use super::ends::Ends;
use super::region::{CHECKPOINT_VISITS, Region};
use super::tiled_grid::TiledGrid;
use crate::solver::limits::{Limits, Stopped};
use crate::solver::simd::{Block, Kernel, LargeBlock, LargeTile, Rows, Square, Tile, Vector};

/// The visits that one end makes before the other may have a turn.
const TURN: usize = 64;

/// Finds the damage between the two ends, or `None` if there is no route.
pub struct Search<'a, S> {
    pub tiled: &'a TiledGrid<S>,
    pub ends: Ends,
    /// A damage that some walk is known to achieve. The search need not go beyond it.
    pub ceiling: u32,
    pub regions: [&'a mut Region<S>; 2],
    pub limits: &'a mut dyn Limits,
}

impl Kernel for Search<'_, Block> {
    type Output = Result<Option<u32>, Stopped>;

    #[inline(always)]
    fn run<V: Vector, W: Rows>(self) -> Self::Output {
        self.grow::<V>()
    }
}

impl Kernel for Search<'_, LargeBlock> {
    type Output = Result<Option<u32>, Stopped>;

    #[inline(always)]
    fn run<V: Vector, W: Rows>(self) -> Self::Output {
        self.grow::<LargeTile<V>>()
    }
}

impl<S: Square> Search<'_, S> {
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
