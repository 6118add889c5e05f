//! Puts a solution together from its parts: the walk, the closest cell, the field and the reach.

use super::closest;
use super::context::{Context, Failure};
use super::plan::plan_levels;
use super::searches::Searches;
use crate::query::ResolvedQuery;
use crate::solution::Solution;

pub fn answer(
    searches: &mut Searches,
    context: &mut Context<'_>,
    query: &ResolvedQuery<'_>,
) -> Result<Solution, Failure> {
    let method = || plan_levels(context.map.grid(), query.goals()[0]);
    let field =
        query.include_field.then(method).map(|method| searches.general.field(context, method, query)).transpose()?;
    let mut solution = match &field {
        _ if query.closest && query.path.is_some() => closest::walk(searches, context, query)?,
        Some(field) if query.path.is_none() && !query.free_start => {
            Solution::without_path(field.get(query.start).map(|least| least - 1))
        }
        _ => searches.walk(context, query)?,
    };
    solution.field = field;
    if let Some(health) = query.reach {
        solution.reach = Some(Box::new(searches.general.reach(context, query, health)?));
    }
    Ok(solution)
}
