//! A path that gets as close to the goal as walls allow.

use super::bits::ends::Ends;
use super::context::{Context, Failure};
use super::searches::Searches;
use crate::grid::{Position, Step};
use crate::query::{Objective, ResolvedQuery};
use crate::solution::Solution;

/// Before a trip, the goal may flood one tile for each so many steps, which is next to nothing beside the trip.
const STEPS_A_TILE: usize = 64;

pub fn walk(
    searches: &mut Searches,
    context: &mut Context<'_>,
    query: &ResolvedQuery<'_>,
) -> Result<Solution, Failure> {
    let (grid, start, goal) = (context.map.grid(), query.start, query.goals()[0]);
    if query.damage_at(grid, start).is_none() {
        return Ok(Solution::without_path(None));
    }
    let mut end = None;
    if query.damage_at(grid, goal).is_none() {
        // Mostly the goal is merely occupied, and nothing is nearer than a cell beside it.
        let beside = Step::STRAIGHT.map(|step| step.from(goal)).into_iter();
        end = safest(
            searches,
            context,
            query,
            &beside.filter(|&at| query.damage_at(grid, at).is_some()).collect::<Vec<_>>(),
        )?;
    } else if !is_shut_off(searches, context, query)? {
        let solution = searches.walk(context, query)?;
        if solution.damage.is_some() {
            return Ok(solution);
        }
    }
    if end.is_none() {
        searches.flood.run(context, start, query.moves, usize::MAX)?;
        let nearest = searches.flood.nearest(goal);
        end = if let [only] = nearest[..] { Some(only) } else { safest(searches, context, query, &nearest)? };
    }
    let to_end = searches.walk(context, &query.with_goals(&[end.expect("the start itself is reached")]))?;
    Ok(Solution { damage: None, ..to_end })
}

/// Whether the goal is seen at little cost to be walled in. A search from the start would flood the map to learn that.
fn is_shut_off(searches: &mut Searches, context: &mut Context<'_>, query: &ResolvedQuery<'_>) -> Result<bool, Failure> {
    let goal = query.goals()[0];
    let most_tiles = query.start.steps_to(goal) / STEPS_A_TILE;
    // A free start may be a wall, which no flood enters.
    let mut around_start = Step::ALL.map(|step| step.from(query.start)).into_iter().chain([query.start]);
    Ok(most_tiles > 1
        && searches.flood.run(context, goal, query.moves, most_tiles)?
        && !around_start.any(|at| searches.flood.has(at)))
}

/// One of `ends` that takes the least damage, unless none can be reached.
fn safest(
    searches: &mut Searches,
    context: &mut Context<'_>,
    query: &ResolvedQuery<'_>,
    ends: &[Position],
) -> Result<Option<Position>, Failure> {
    let grid = context.map.grid();
    let Some(&first) = ends.iter().min_by_key(|&&end| (grid.damage(end), query.start.steps_to(end))) else {
        return Ok(None);
    };
    if let Some(ends) = Ends::new(grid, query, first).filter(|_| grid.damage(first) == Some(0))
        && !query.metric.is_real_valued(grid)
        && searches.is_joined_safely(context, ends)? == Some(true)
    {
        return Ok(Some(first));
    }
    let mut to_any = query.with_goals(ends);
    to_any.path = Some(Objective::LeastDamage);
    Ok(searches.walk(context, &to_any)?.path_end())
}
