//! Puts a solution together from its parts: the walk, the closest cell, the fields and the reach.

use super::closest;
use super::context::{Context, Failure};
use super::limits::{Limits, Stopped};
use super::plan::plan_levels;
use super::searches::Searches;
use crate::query::{Objective, QueryError, QueryErrorKind, ResolvedQuery};
use crate::solution::{DamageField, Field, Solution};

#[inline(always)]
pub fn answer(
    searches: &mut Searches,
    context: &mut Context<'_>,
    query: &ResolvedQuery<'_>,
) -> Result<Solution, Failure> {
    let is_real = query.metric.is_real_valued(context.map.grid());
    let has_parts = query.include_field || query.include_damage_field || query.closest || query.reach.is_some();
    if is_real || has_parts { from_parts(searches, context, query, is_real) } else { searches.walk(context, query) }
}

fn from_parts(
    searches: &mut Searches,
    context: &mut Context<'_>,
    query: &ResolvedQuery<'_>,
    is_real: bool,
) -> Result<Solution, Failure> {
    if is_real && matches!(query.path, Some(Objective::FewestSteps { .. })) {
        return Err(QueryError::FEWEST_STEPS_OF_REAL.into());
    }
    let (field, damage_field) = match (query.include_field || query.include_damage_field, is_real) {
        (false, _) => (None, None),
        (true, false) => whole_fields(searches, context, query)?,
        (true, true) => real_fields(searches, context, query)?,
    };
    let is_told_by_field = query.path.is_none() && !query.free_start;
    let mut solution = match (&field, &damage_field) {
        _ if query.closest && query.path.is_some() => closest::walk(searches, context, query)?,
        (_, Some(damages)) if is_told_by_field => {
            damages.get(query.start).map_or(Solution::without_path(None), |damage| Solution::of_real(damage, None))
        }
        (Some(field), _) if is_told_by_field => Solution::without_path(field.get(query.start).map(|least| least - 1)),
        _ => searches.walk(context, query)?,
    };
    if solution.damage >= Some(Solution::TOO_MUCH) {
        return Err(QueryError::TOO_MUCH_DAMAGE.into());
    }
    solution.field = field.filter(|_| query.include_field);
    solution.damage_field = damage_field.filter(|_| query.include_damage_field).map(Box::new);
    solution.reach = match query.reach {
        Some(health) if is_real => Some(Box::new(searches.real.reach(context, query, health)?)),
        Some(health) => Some(Box::new(searches.general.reach(context, query, health)?)),
        None => None,
    };
    Ok(solution)
}

type Fields = (Option<Field>, Option<DamageField>);

fn whole_fields(
    searches: &mut Searches,
    context: &mut Context<'_>,
    query: &ResolvedQuery<'_>,
) -> Result<Fields, Failure> {
    let field = match searches.general.field(context, plan_levels(context.map.grid(), query.goals()[0]), query) {
        Err(Failure::NoAnswer(error)) if error.kind() == QueryErrorKind::TooMuchDamage && !query.include_field => {
            return real_fields(searches, context, query);
        }
        field => field?,
    };
    let damage = |least: u32| if least == Field::NO_ROUTE { f64::INFINITY } else { f64::from(least as i32 - 1) };
    let values =
        query.include_damage_field.then(|| convert(&field.values, damage, context.meter.limits)).transpose()?;
    let columns = field.columns;
    Ok((Some(field), values.map(|values| DamageField { columns, values })))
}

fn real_fields(
    searches: &mut Searches,
    context: &mut Context<'_>,
    query: &ResolvedQuery<'_>,
) -> Result<Fields, Failure> {
    let (damages, mut is_too_much) = (searches.real.field(context, query)?, false);
    let least = |damage: f64| {
        is_too_much |= (f64::from(Solution::TOO_MUCH)..f64::INFINITY).contains(&damage);
        damage.min(Solution::TOO_MUCH.into()) as u32 + 1
    };
    let values = query.include_field.then(|| convert(&damages.values, least, context.meter.limits)).transpose()?;
    let field = values.map(|values| Field { columns: damages.columns, values });
    if is_too_much { Err(QueryError::TOO_MUCH_DAMAGE.into()) } else { Ok((field, Some(damages))) }
}

fn convert<T: Copy, U>(values: &[T], mut each: impl FnMut(T) -> U, limits: &mut dyn Limits) -> Result<Vec<U>, Stopped> {
    limits.hold_result(values.len() * size_of::<U>())?;
    let mut converted = Vec::with_capacity(values.len());
    for piece in values.chunks(1 << 16) {
        limits.checkpoint()?;
        converted.extend(piece.iter().map(|&value| each(value)));
    }
    Ok(converted)
}
