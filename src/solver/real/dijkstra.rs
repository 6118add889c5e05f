//! The plain method, which suits any costs: the waiting cell with the least level lowers the levels around it.

use super::goals::Goals;
use super::heap::Heap;
use super::window::Window;
use crate::solver::limits::{Limits, Stopped};

/// The cells that are taken between checkpoints.
const STRETCH: usize = 1024;

pub fn drain(
    heap: &mut Heap,
    window: &Window,
    levels: &mut [f64],
    goals: &mut Goals,
    limits: &mut dyn Limits,
) -> Result<(), Stopped> {
    let mut taken = 0_usize;
    while heap.least() < goals.ceiling {
        let cell = heap.pop(levels);
        window.for_each_step(cell, |step, next| {
            let level =
                levels[cell] + window.metric.cost_of_step(step, window.costs[cell].into(), window.costs[next].into());
            if level < levels[next] {
                levels[next] = level;
                heap.push(next, level);
            }
        });
        goals.watch(levels, 1);
        taken += 1;
        if taken.is_multiple_of(STRETCH) {
            limits.checkpoint()?;
        }
    }
    Ok(())
}
