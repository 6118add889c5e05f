//! A path that gets as close to the goal as walls allow.

use super::context::Context;
use super::failure::Failure;
use super::searches::Searches;
use crate::grid::{Position, Step};
use crate::query::Query;
use crate::question::Question;
use crate::solution::Solution;

/// A flood first checks whether the goal is shut in. It gets one tile for this many steps of the trip, which costs
/// little.
const STEPS_A_TILE: usize = 64;

pub fn walk(searches: &mut Searches, context: &mut Context<'_>, question: &Question) -> Result<Solution, Failure> {
    let (grid, start, goal) = (context.map.grid(), question.start(), question.goals()[0]);
    let is_open = |&at: &Position| question.damage_at(grid, at).is_some();
    if !is_open(&start) {
        return Ok(Solution::NO_ROUTE);
    }
    let mut end = None;
    if !is_open(&goal) {
        // Usually the goal is only occupied, so try the cells beside it first.
        let beside = Step::STRAIGHT.iter().map(|step| step.from(goal)).filter(is_open).collect();
        end = best_of(searches, context, question, beside)?;
    } else if !is_shut_off(searches, context, question)? {
        let solution = searches.walk(context, question)?;
        if solution.damage.is_some() {
            return Ok(solution);
        }
    }
    if end.is_none() {
        searches.flood.run(context, start, question.moves, usize::MAX)?;
        let nearest = searches.flood.nearest(goal);
        end = if let [only] = nearest[..] { Some(only) } else { best_of(searches, context, question, nearest)? };
    }
    let to_end = Question { query: question.query.goal(end.expect("the start is reached")), ..question.clone() };
    Ok(Solution { damage: None, ..searches.walk(context, &to_end)? })
}

/// Whether a small flood shows the goal to be walled in. A search from the start would flood the map to learn that.
fn is_shut_off(searches: &mut Searches, context: &mut Context<'_>, question: &Question) -> Result<bool, Failure> {
    let (start, goal) = (question.start(), question.goals()[0]);
    let most_tiles = start.steps_to(goal) / STEPS_A_TILE;
    // A free start may be a wall, which no flood enters.
    let mut around_start = Step::ALL.map(|step| step.from(start)).into_iter().chain([start]);
    Ok(most_tiles > 1
        && searches.flood.run(context, goal, question.moves, most_tiles)?
        && !around_start.any(|at| searches.flood.has(at)))
}

/// The one of `ends` that takes the least damage, and then the shortest path, unless none can be reached.
fn best_of(
    searches: &mut Searches,
    context: &mut Context<'_>,
    question: &Question,
    ends: Vec<Position>,
) -> Result<Option<Position>, Failure> {
    let to_any = Question::new(Query { goal: None, fewest_steps: false, ..question.query }, Some(ends));
    Ok(searches.walk(context, &to_any)?.path_end())
}
