//! The search for real-valued problems: costs that are not whole numbers to 255, or the distance metric.
//!
//! It is Dijkstra's algorithm on a `window` of the map, by `buckets` as long as they pay and then by a `heap`. A rounded
//! sum never falls when a term rises, so the order of the work changes no bit of the result.

mod buckets;
mod goals;
mod heap;
mod path;
mod reach;
mod search;
#[cfg(test)]
mod tests;
mod window;

use super::context::{Context, Failure};
use super::limits::{Stopped, reallocate};
use super::meter::Meter;
use crate::grid::Position;
use crate::query::{Metric, Moves, ResolvedQuery};
use crate::solution::{DamageField, Reach, Solution};
use buckets::Buckets;
use goals::Goals;
use heap::{Entry, Heap};
use search::Search;
use window::{Area, Window, refill};

/// A window first reaches this far beyond twice the way between the ends.
const FIRST_MARGIN: usize = 12;
/// A search that comes to its window's rim starts again in one that is so many times as wide.
const GROWTH: usize = 3;

#[derive(Default)]
pub struct Real {
    window: Window,
    /// For each cell of the window, the least damage from a source, without what it costs to end a walk there.
    levels: Vec<f64>,
    queues: Queues,
    path: path::Queue,
}

#[derive(Default)]
struct Queues {
    heap: Heap,
    buckets: Buckets,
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
        for area in areas_around(source, FIRST_MARGIN + 2 * nearest, grid.size()) {
            let mut goals = Goals::new(ends.clone(), area);
            if !self.search(context, query, (area, source), &mut goals)? {
                continue;
            }
            let Some(damage) = goals.least_damage(&self.levels) else { break };
            if query.path.is_none() {
                return Ok(Solution::of_real(damage, None));
            }
            let Self { window, levels, path: queue, .. } = self;
            let mut tracing = path::Tracing { window, levels, queue, query, meter: &mut context.meter };
            if let Some(path) = tracing.run(source, &goals, is_backward)? {
                return Ok(Solution::of_real(damage, Some(path)));
            }
        }
        Ok(Solution::without_path(None))
    }

    /// Where `health` can get to from the start.
    pub fn reach(
        &mut self,
        context: &mut Context<'_>,
        query: &ResolvedQuery<'_>,
        health: u32,
    ) -> Result<Reach, Stopped> {
        let ceiling = f64::from(health.min(Solution::TOO_MUCH));
        for area in areas_around(query.start, 2 * FIRST_MARGIN, context.map.grid().size()) {
            if self.search(context, query, (area, query.start), &mut Goals::below(ceiling))? {
                break;
            }
        }
        self.window.add_costs_of_ending(&mut self.levels, query.metric, context.meter.limits)?;
        reach::gather(self.window.area, &self.levels, query.start, ceiling, context.meter.limits)
    }

    pub fn field(&mut self, context: &mut Context<'_>, query: &ResolvedQuery<'_>) -> Result<DamageField, Stopped> {
        let (area, mut values) = (Area::whole(context.map.grid().size()), Vec::new());
        context.meter.limits.hold_result(area.cells() * size_of::<f64>())?;
        self.window.lay_out(context, area, query.moves, None)?;
        reallocate(&mut values, area.cells(), f64::INFINITY, context.meter.limits)?;
        let goals = &mut Goals::below(f64::INFINITY);
        self.queues.run(&self.window, &mut values, query, (query.goals(), goals), &mut context.meter)?;
        self.window.add_costs_of_ending(&mut values, query.metric, context.meter.limits)?;
        Ok(DamageField { columns: area.columns, values })
    }

    /// Finds each level in `area` that is below the goals' ceiling. Returns false if a walk may do better outside.
    fn search(
        &mut self,
        context: &mut Context<'_>,
        query: &ResolvedQuery<'_>,
        (area, source): (Area, Position),
        goals: &mut Goals,
    ) -> Result<bool, Stopped> {
        self.window.lay_out(context, area, query.moves, query.free_cell())?;
        refill(&mut self.levels, area.cells(), f64::INFINITY, &mut context.meter)?;
        self.queues.run(&self.window, &mut self.levels, query, (&[source], goals), &mut context.meter)?;
        goals.lower_ceiling(&self.levels);
        Ok(area.rim().all(|cell| self.levels[cell] >= goals.ceiling))
    }
}

impl Queues {
    fn run(
        &mut self,
        window: &Window,
        levels: &mut [f64],
        query: &ResolvedQuery<'_>,
        (sources, goals): (&[Position], &mut Goals),
        meter: &mut Meter<'_>,
    ) -> Result<(), Stopped> {
        self.heap.reset(levels.len(), meter)?;
        for cell in sources.iter().map(|&source| window.area.cell(source)) {
            if window.costs[cell].is_finite() {
                levels[cell] = 0.0;
                self.heap.push(Entry::new(cell, 0.0));
            }
        }
        match (query.moves, query.metric) {
            (Moves::Four, Metric::Cells) => self.drain(Search::<4, false>::new(window, levels, goals, meter)),
            (Moves::Four, Metric::Distance) => self.drain(Search::<4, true>::new(window, levels, goals, meter)),
            (_, Metric::Cells) => self.drain(Search::<8, false>::new(window, levels, goals, meter)),
            (_, Metric::Distance) => self.drain(Search::<8, true>::new(window, levels, goals, meter)),
        }
    }

    fn drain<const STEPS: usize, const DISTANCE: bool>(
        &mut self,
        mut search: Search<'_, '_, STEPS, DISTANCE>,
    ) -> Result<(), Stopped> {
        self.buckets.drain(&mut self.heap, &mut search)?;
        search.drain(&mut self.heap)
    }
}

/// Ever wider ones. A search ends at the whole map or before, as that has no rim.
fn areas_around(source: Position, margin: usize, map: (usize, usize)) -> impl Iterator<Item = Area> {
    std::iter::successors(Some(margin), |margin| Some(margin.saturating_mul(GROWTH)))
        .map(move |margin| Area::around(source, margin, map))
}
