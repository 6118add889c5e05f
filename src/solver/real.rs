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

use super::context::{Context, Failure};
use super::limits::{Stopped, reallocate};
use crate::grid::{Position, Step};
use crate::query::ResolvedQuery;
use crate::solution::{DamageField, Reach, Solution};
use goals::Goals;
use heap::Heap;
use sweeps::Sweeps;
use window::{Area, Window, refill};

/// A window first reaches this far beyond twice the way between the ends.
const FIRST_MARGIN: usize = 12;

#[derive(Default)]
pub struct Real {
    window: Window,
    /// For each cell of the window, the least damage from a source, without what it costs to end a walk there.
    levels: Vec<f64>,
    sweeps: Sweeps,
    heap: Heap,
    path: path::Queue,
}

impl Real {
    /// The least damage from the start to a goal, and the path if that is asked for.
    pub fn walk(&mut self, context: &mut Context<'_>, query: &ResolvedQuery<'_>) -> Result<Solution, Failure> {
        let (grid, start) = (context.map.grid(), [query.start]);
        // From a lone goal, the terms are summed in the field's order, so the two agree to the last bit.
        let is_backward = query.goals().len() == 1;
        let (source, ends) = if is_backward { (query.goals()[0], &start[..]) } else { (query.start, query.goals()) };
        let ends = ends.iter().filter_map(|&end| Some((end, query.cost_of_ending(grid, end)?)));
        let ways = ends.clone().map(|(end, _)| end.row.abs_diff(source.row).max(end.column.abs_diff(source.column)));
        let Some(nearest) = ways.min().filter(|_| query.damage_at(grid, source).is_some()) else {
            return Ok(Solution::without_path(None));
        };
        let mut area = Area::around(source, FIRST_MARGIN + 2 * nearest, grid.size());
        loop {
            let goals = self.search(context, query, (area, source), |area| Goals::new(ends.clone(), area))?;
            let Some(damage) = goals.least_damage(&self.levels) else { return Ok(Solution::without_path(None)) };
            if query.path.is_none() {
                return Ok(Solution::of_real(damage, None));
            }
            let Self { window, levels, path: queue, .. } = self;
            let mut tracing = path::Tracing { window, levels, queue, meter: &mut context.meter };
            if let Some(path) = tracing.run(source, &goals, is_backward)? {
                return Ok(Solution::of_real(damage, Some(path)));
            }
            area = self.window.area.grown([true; 4]);
        }
    }

    /// Where `health` can get to from the start.
    pub fn reach(
        &mut self,
        context: &mut Context<'_>,
        query: &ResolvedQuery<'_>,
        health: u32,
    ) -> Result<Reach, Stopped> {
        let ceiling = f64::from(health.min(Solution::TOO_MUCH));
        let area = Area::around(query.start, 2 * FIRST_MARGIN, context.map.grid().size());
        self.search(context, query, (area, query.start), |_| Goals::below(ceiling))?;
        self.window.add_costs_of_ending(&mut self.levels, context.meter.limits)?;
        reach::gather(self.window.area, &self.levels, query.start, ceiling, context.meter.limits)
    }

    pub fn field(&mut self, context: &mut Context<'_>, query: &ResolvedQuery<'_>) -> Result<DamageField, Stopped> {
        let (area, mut values) = (Area::whole(context.map.grid().size()), Vec::new());
        context.meter.limits.hold_result(area.cells() * size_of::<f64>())?;
        self.window.lay_out(context, area, query, None)?;
        reallocate(&mut values, area.cells(), f64::INFINITY, context.meter.limits)?;
        self.find_levels(context, Some(&mut values), query.goals(), &mut Goals::below(f64::INFINITY))?;
        self.window.add_costs_of_ending(&mut values, context.meter.limits)?;
        Ok(DamageField { columns: area.columns, values })
    }

    /// Finds each level that is below the goals' ceiling. While one is on the rim of `area`, it grows that side and starts again.
    fn search(
        &mut self,
        context: &mut Context<'_>,
        query: &ResolvedQuery<'_>,
        (mut area, source): (Area, Position),
        goals_in: impl Fn(Area) -> Goals,
    ) -> Result<Goals, Stopped> {
        loop {
            let mut goals = goals_in(area);
            self.window.lay_out(context, area, query, query.free_cell())?;
            refill(&mut self.levels, area.cells(), f64::INFINITY, &mut context.meter)?;
            self.find_levels(context, None, &[source], &mut goals)?;
            goals.lower_ceiling(&self.levels);
            let sides = Step::STRAIGHT.map(|side| area.rim(side).any(|cell| self.levels[cell] < goals.ceiling));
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
    ) -> Result<(), Stopped> {
        let (Self { window, levels, sweeps, heap, .. }, meter) = (self, &mut context.meter);
        let levels = field.unwrap_or(levels);
        let sources =
            sources.iter().map(|&source| window.area.cell(source)).filter(|&cell| window.costs[cell].is_finite());
        sources.clone().for_each(|cell| levels[cell] = 0.0);
        if sweeps.run(context.cpu, (window, levels), (sources, goals), meter)? {
            return Ok(());
        }
        heap.reset(levels.len(), meter)?;
        for cells in sweeps.unfinished(window) {
            cells.filter(|&cell| levels[cell].is_finite()).for_each(|cell| heap.push(cell, levels[cell]));
            meter.limits.checkpoint()?;
        }
        dijkstra::drain(heap, window, levels, goals, meter.limits)
    }
}
