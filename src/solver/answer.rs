//! Puts a solution together from its parts: the walk, the closest cell, the fields, the flow and the reach.

use super::closest;
use super::context::Context;
use super::failure::Failure;
use super::searches::Searches;
use crate::query::Number;
use crate::question::Question;
use crate::solution::rounding::{self, TOO_MUCH, with_slack};
use crate::solution::{DamageField, Field, Reach, Solution};

#[inline(always)]
pub fn answer(searches: &mut Searches, context: &mut Context<'_>, question: &Question) -> Result<Solution, Failure> {
    if needs_field(question) || question.closest || question.include_reach {
        from_parts(searches, context, question)
    } else {
        searches.walk(context, question)
    }
}

fn needs_field(question: &Question) -> bool {
    question.include_field || question.include_damage_field || question.include_flow
}

fn from_parts(searches: &mut Searches, context: &mut Context<'_>, question: &Question) -> Result<Solution, Failure> {
    let (healths, damages) = if needs_field(question) { fields(searches, context, question)? } else { (None, None) };
    let is_told_by_field = !question.include_path && !question.free_start;
    let mut solution = match (&healths, &damages) {
        _ if question.closest && question.include_path => closest::walk(searches, context, question)?,
        (_, Some(damages)) if is_told_by_field => Solution::without_path(damages.get(question.start())),
        (Some(healths), _) if is_told_by_field => {
            Solution::without_path(healths.get(question.start()).map(|it| it - 1))
        }
        _ => searches.walk(context, question)?,
    };
    if !question.is_real_valued(context.map.grid()) && solution.damage() >= Some(TOO_MUCH) {
        return Err(Failure::TooMuchDamage);
    }
    solution.flow = match (&healths, &damages) {
        (_, Some(damages)) if question.include_flow => {
            Some(searches.flow.find(context, question, &damages.values, |it| it)?)
        }
        (Some(healths), _) if question.include_flow => {
            Some(searches.flow.find(context, question, &healths.values, damage_of)?)
        }
        _ => None,
    }
    .map(Box::new);
    solution.field = healths.filter(|_| question.include_field);
    solution.damage_field = damages.filter(|_| question.include_damage_field).map(Box::new);
    solution.reach = question.include_reach.then(|| reach(searches, context, question)).transpose()?.map(Box::new);
    Ok(solution)
}

/// The kind of field that the grid's search finds, and the other kind if that is asked for.
fn fields(
    searches: &mut Searches,
    context: &mut Context<'_>,
    question: &Question,
) -> Result<(Option<Field>, Option<DamageField>), Failure> {
    if !question.is_real_valued(context.map.grid()) {
        match searches.field(context, question) {
            // Real numbers have no upper limit.
            Err(Failure::TooMuchDamage) if !question.include_field => {}
            healths => {
                let healths = healths?;
                let damages = question.include_damage_field.then(|| damages_of(context, &healths)).transpose()?;
                return Ok((Some(healths), damages));
            }
        }
    }
    let damages = searches.damage_field(context, question)?;
    Ok((question.include_field.then(|| healths_of(context, &damages)).transpose()?, Some(damages)))
}

fn reach(searches: &mut Searches, context: &mut Context<'_>, question: &Question) -> Result<Reach, Failure> {
    let (most, health) = (question.max_damage.map(Number::get).map(with_slack), question.health().unwrap_or_default());
    if question.is_real_valued(context.map.grid()) {
        let is_in_reach = |damage: f64| most.map_or(with_slack(damage) < health, |most| damage <= most.min(f64::MAX));
        searches.real.reach(context, question, most.map_or(health, f64::next_up), is_in_reach)
    } else {
        let health = most.map_or(health, |most| most.floor() + 1.0) as u32;
        let (origin, healths) = searches.general.reach(context, question, health)?;
        Ok(Reach { origin, damages: most.map(|_| damages_of(context, &healths)).transpose()?, healths })
    }
}

#[inline(always)]
fn damage_of(health: u32) -> f64 {
    if health == Field::NO_ROUTE { f64::INFINITY } else { f64::from(health as i32 - 1) }
}

fn damages_of(context: &mut Context<'_>, healths: &Field) -> Result<DamageField, Failure> {
    Ok(DamageField { columns: healths.columns, values: context.meter.convert(&healths.values, damage_of)? })
}

fn healths_of(context: &mut Context<'_>, damages: &DamageField) -> Result<Field, Failure> {
    let mut is_too_much = false;
    let values = context.meter.convert(&damages.values, |damage| rounding::health(damage, &mut is_too_much))?;
    if is_too_much { Err(Failure::TooMuchDamage) } else { Ok(Field { columns: damages.columns, values }) }
}
