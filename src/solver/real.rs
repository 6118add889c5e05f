//! The search for real-valued problems: costs that are not whole numbers to 255, or the distance metric.
//!
//! It finds the levels in a `window` of the map, by `sweeps` as long as they pay and then by `dijkstra`. A rounded sum
//! never falls when a term rises, so the order of the work changes no bit of the result.

mod dijkstra;
mod goals;
mod heap;
mod path;
mod reach;
mod sweeps;
#[cfg(test)]
mod tests;
mod tile;
mod window;

use super::aim::Aim;
use super::context::Context;
use super::failure::Failure;
use crate::grid::{Position, Step};
use crate::question::Question;
use crate::solution::{DamageField, Path, Reach, Solution};
use goals::Goals;
use heap::Heap;
pub use path::SLACK;
use sweeps::Sweeps;
use window::{Area, Window};

/// How far the window of a reach first goes. That of a walk goes as far beyond its ends as they are apart.
const FIRST_REACH: usize = 15;

#[derive(Default)]
pub struct Real {
    window: Window,
    /// For each cell of the window, the least damage from a source, without what it costs to end a walk there.
    levels: Vec<f64>,
    /// Whether the search begins with sweeps.
    is_sweeping: bool,
    sweeps: Sweeps,
    heap: Heap,
    path: path::Queue,
}

impl Real {
    /// The least damage from the start to a goal, and the path if that is asked for. The start and some goal must be open.
    pub fn walk(
        &mut self,
        context: &mut Context<'_>,
        question: &Question,
        is_sweeping: bool,
    ) -> Result<Solution, Failure> {
        self.is_sweeping = is_sweeping;
        let (grid, start, pricing) = (context.map.grid(), [question.start()], question.pricing());
        // From a lone goal, the terms are summed in the field's order.
        let is_backward = question.goals().len() == 1;
        let (source, ends) = if is_backward { (question.goals()[0], &start[..]) } else { (start[0], question.goals()) };
        let aim = Aim::new(question, ends, grid.known_cheapest());
        let ends =
            ends.iter().filter_map(|&end| Some((end, pricing.cost_of_ending(question.real_damage_at(grid, end)?))));
        let way_to = |end: &Position| end.row.abs_diff(source.row).max(end.column.abs_diff(source.column));
        let nearest = ends.clone().map(|(end, _)| end).min_by_key(way_to).unwrap_or(source);
        let mut area = Area::around([source, nearest], way_to(&nearest), grid.size());
        loop {
            let goals = self.search(context, question, (area, source), |area| Goals::new(ends.clone(), area, aim))?;
            let Some(damage) = goals.least_damage(&self.levels) else { return Ok(Solution::NO_ROUTE) };
            if !question.include_path {
                return Ok(Solution::without_path(Some(damage)));
            }
            let Self { window, levels, path: queue, .. } = self;
            let mut tracing = path::Tracing { window, levels, queue, meter: &mut context.meter };
            if let Some(path) = tracing.run(source, &goals, is_backward)? {
                return Ok(Solution::with_path(Some(Path { damage, ..path })));
            }
            area = self.window.area.grown([true; 4]);
        }
    }

    /// The cells whose damage `is_in_reach`. Each such damage is below `ceiling`.
    pub fn reach(
        &mut self,
        context: &mut Context<'_>,
        question: &Question,
        ceiling: f64,
        is_in_reach: impl Fn(f64) -> bool,
    ) -> Result<Reach, Failure> {
        self.is_sweeping = true;
        let start = question.start();
        let area = Area::around([start; 2], FIRST_REACH, context.map.grid().size());
        self.search(context, question, (area, start), |_| Ok(Goals::below(ceiling)))?;
        self.window.add_costs_of_ending(&mut self.levels, &mut context.meter)?;
        reach::gather(
            self.window.area,
            &self.levels,
            start,
            is_in_reach,
            question.max_damage.is_some(),
            &mut context.meter,
        )
    }

    pub fn field(
        &mut self,
        context: &mut Context<'_>,
        question: &Question,
        is_sweeping: bool,
    ) -> Result<DamageField, Failure> {
        self.is_sweeping = is_sweeping;
        let area = Area::whole(context.map.grid().size());
        let mut values = context.meter.result(area.cells())?;
        self.window.lay_out(context, area, question, None)?;
        context.meter.fill_up(&mut values, area.cells(), f64::INFINITY)?;
        self.find_levels(context, Some(&mut values), question.goals(), &mut Goals::below(f64::INFINITY))?;
        self.window.add_costs_of_ending(&mut values, &mut context.meter)?;
        Ok(DamageField { columns: area.columns, values })
    }

    /// Finds each level that the goals need. While one is on the rim of `area`, it grows that side and starts again.
    fn search(
        &mut self,
        context: &mut Context<'_>,
        question: &Question,
        (mut area, source): (Area, Position),
        goals_in: impl Fn(Area) -> Result<Goals, Failure>,
    ) -> Result<Goals, Failure> {
        loop {
            let mut goals = goals_in(area)?;
            self.window.lay_out(context, area, question, question.free_cell())?;
            context.meter.refill(&mut self.levels, area.cells(), f64::INFINITY)?;
            self.find_levels(context, None, &[source], &mut goals)?;
            goals.lower_ceiling(&self.levels);
            let is_needed = |cell: usize| {
                self.levels[cell] < goals.limit() && goals.estimate(area.place(cell), self.levels[cell]) < goals.limit()
            };
            let sides = Step::STRAIGHT.map(|side| area.rim(side).any(is_needed));
            if !sides.contains(&true) {
                return Ok(goals);
            }
            area = area.grown(sides);
        }
    }

    /// In the solver's own buffer, or in a `field`.
    fn find_levels(
        &mut self,
        context: &mut Context<'_>,
        field: Option<&mut [f64]>,
        sources: &[Position],
        goals: &mut Goals,
    ) -> Result<(), Failure> {
        let (Self { window, levels, is_sweeping, sweeps, heap, .. }, meter) = (self, &mut context.meter);
        let (levels, area) = (field.unwrap_or(levels), window.area);
        let sources = sources.iter().map(|&source| area.cell(source)).filter(|&cell| window.costs[cell].is_finite());
        sources.clone().for_each(|cell| levels[cell] = 0.0);
        if *is_sweeping && sweeps.run(context.cpu, (window, levels), (sources.clone(), goals), meter)? {
            return Ok(());
        }
        heap.reset(levels.len(), meter)?;
        for cell in sources.chain(is_sweeping.then(|| sweeps.unfinished(window)).into_iter().flatten()) {
            if levels[cell].is_finite() {
                heap.push(cell, goals.estimate(area.place(cell), levels[cell]));
            }
            meter.step(1)?;
        }
        dijkstra::drain(heap, window, levels, goals, meter)
    }
}
