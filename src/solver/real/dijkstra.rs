//! The plain method, which suits any costs: the waiting cell with the least estimate lowers the levels around it.

use super::goals::Goals;
use super::heap::Heap;
use super::window::Window;
use crate::grid::Step;
use crate::solver::failure::Failure;
use crate::solver::meter::Meter;

pub fn drain(
    heap: &mut Heap,
    window: &Window,
    levels: &mut [f64],
    goals: &mut Goals,
    meter: &mut Meter<'_>,
) -> Result<(), Failure> {
    while heap.least() < goals.limit() {
        let cell = heap.pop(|cell| goals.estimate(window.area.place(cell), levels[cell]));
        let (row, column) = window.area.place(cell);
        for step in Step::each_of(window.steps_from((row, column))) {
            let (next, (down, right)) = (window.area.beside(cell, step), step.offset());
            let level =
                levels[cell] + window.pricing.cost_of_step(step, window.costs[cell].into(), window.costs[next].into());
            if level < levels[next] {
                levels[next] = level;
                let place = (row.wrapping_add_signed(down as i32), column.wrapping_add_signed(right as i32));
                heap.push(next, goals.estimate(place, level));
            }
        }
        goals.watch(levels, 1);
        meter.step(2)?;
    }
    Ok(())
}
