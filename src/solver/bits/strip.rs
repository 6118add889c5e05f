//! The least damage along a grid of at most four lanes, where a tile would gain too few cells a visit.
//!
//! Some safest walk never passes beside itself, since the shortcut would cost no more. In four lanes such a
//! walk has no room to double back, so one pass from end to end finds it.

use super::ends::Ends;
use crate::grid::{Grid, Position, Span};
use crate::solver::failure::Failure;
use crate::solver::meter::Meter;

const MAX_LANES: usize = 4;
/// The cost of a wall: above any real damage, and small enough that a wall at every cell still sums in a `u64`.
const BLOCKED: u64 = 1 << 31;

fn is_narrow(grid: &Grid) -> bool {
    grid.rows().min(grid.columns()) <= MAX_LANES
}

#[derive(Clone, Copy)]
pub struct Strip<'a> {
    grid: &'a Grid,
    runs_down: bool,
    lanes: usize,
    /// Each end as (distance along the strip, lane). A walk costs the same both ways, so the nearer is first.
    ends: [(usize, usize); 2],
}

impl<'a> Strip<'a> {
    pub fn new(grid: &'a Grid, ends: Ends) -> Option<Self> {
        let runs_down = grid.columns() < grid.rows();
        let place = |Position { row, column }| if runs_down { (row, column) } else { (column, row) };
        let (length, lanes) = place(Position::new(grid.rows(), grid.columns()));
        let (start, goal) = (place(ends.start), place(ends.goal));
        let ends = [start.min(goal), start.max(goal)];
        // Three lanes are room enough to turn around behind an end.
        let cannot_turn = lanes <= 2 || (ends[0].0 == 0 && ends[1].0 == length - 1);
        (is_narrow(grid) && cannot_turn).then_some(Self { grid, runs_down, lanes, ends })
    }

    /// The damage of the whole walk, or `None` if there is no route.
    pub fn damage(&self, meter: &mut Meter<'_>) -> Result<Option<u32>, Failure> {
        let damage = match self.lanes {
            1 => self.sweep::<1>(meter),
            2 => self.sweep::<2>(meter),
            3 => self.sweep::<3>(meter),
            _ => self.sweep::<MAX_LANES>(meter),
        }?;
        Ok((damage < BLOCKED).then_some(damage as u32))
    }

    fn sweep<const LANES: usize>(&self, meter: &mut Meter<'_>) -> Result<u64, Failure> {
        let [(first, first_lane), (last, last_lane)] = self.ends;
        let mut damage = [BLOCKED; LANES];
        damage[first_lane] = 0;
        for word in first / 64..=last / 64 {
            let stretch = first.max(word * 64)..(last + 1).min(word * 64 + 64);
            if self.runs_down {
                for row in stretch {
                    let span = self.grid.span(row, 0);
                    advance(&mut damage, std::array::from_fn(|lane| cost(span, lane)));
                }
            } else {
                let spans: [Span; LANES] = std::array::from_fn(|lane| self.grid.span(lane, word));
                for column in stretch {
                    advance(&mut damage, spans.map(|span| cost(span, column % 64)));
                }
            }
            meter.step(8)?;
        }
        Ok(damage[last_lane])
    }
}

#[inline(always)]
fn cost(span: Span, column: usize) -> u64 {
    (!span.safe << column >> 63) + (!span.open << column >> 63) * BLOCKED
}

/// Steps forward in every lane, then sideways wherever that is cheaper.
#[inline(always)]
fn advance<const LANES: usize>(damage: &mut [u64; LANES], costs: [u64; LANES]) {
    damage[0] += costs[0];
    for lane in 1..LANES {
        damage[lane] = damage[lane].min(damage[lane - 1]) + costs[lane];
    }
    for lane in (0..LANES - 1).rev() {
        damage[lane] = damage[lane].min(damage[lane + 1] + costs[lane]);
    }
}
