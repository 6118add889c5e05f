//! The client's side: from the library's types to a request, and from its result back.

use super::convert::wire_position;
use super::generated as proto;
use super::generated::grid::Encoding;
use crate::grid::{Edit, Grid, Position, Step};
use crate::query::{Metric, Moves, Objective, Query};
use crate::solution::{DamageField, Field, Path, Reach, Solution};

/// With no `grid`, the request is about the stream's shared one.
pub fn request(grid: Option<&Grid>, query: Query, goals: Option<&[Position]>) -> proto::SolveRequest {
    let (objective, health) = match query.path {
        Some(Objective::FewestSteps { health }) => (proto::Objective::FewestSteps, health),
        _ => (proto::Objective::Unspecified, None),
    };
    let moves = match query.moves {
        Moves::Four => proto::Moves::Unspecified,
        Moves::Eight => proto::Moves::Eight,
        Moves::EightCutting => proto::Moves::EightCutting,
    };
    let metric = match query.metric {
        Metric::Cells => proto::Metric::Unspecified,
        Metric::Distance => proto::Metric::Distance,
    };
    proto::SolveRequest {
        grid: grid.map(self::grid),
        health: health.or(query.reach).map(|health| health.try_into().unwrap_or(i32::MAX)),
        start: query.start.map(wire_position),
        goal: query.goal.map(wire_position),
        include_path: query.path.is_some(),
        moves: moves.into(),
        goals: goals.unwrap_or_default().iter().copied().map(wire_position).collect(),
        objective: objective.into(),
        include_field: query.include_field,
        closest: query.closest,
        free_start: query.free_start,
        include_reach: query.reach.is_some(),
        metric: metric.into(),
        include_damage_field: query.include_damage_field,
    }
}

pub fn edit(edit: Edit) -> proto::Edit {
    let (position, wall) = (Some(wire_position(edit.position)), edit.is_wall());
    proto::Edit { position, damage: if wall { 0.0 } else { edit.damage }, wall }
}

pub fn grid(grid: &Grid) -> proto::Grid {
    let (encoding, walls) = match (grid.real_bytes(), grid.damage_bytes(), grid.to_bits()) {
        (Some(real), ..) => (Encoding::RealDamage(real.clone()), grid.wall_bytes().map(Into::into)),
        (_, Some(damage), _) => (Encoding::Damage(damage.clone()), grid.wall_bytes().map(Into::into)),
        (.., (bits, walls)) => (Encoding::Bits(bits), walls),
    };
    let (row_count, column_count) = (grid.rows() as i32, grid.columns() as i32);
    proto::Grid { row_count, column_count, encoding: Some(encoding), walls: walls.unwrap_or_default() }
}

/// `query` was asked of a grid of this size. Gives `None` if the response cannot be its answer.
pub fn solution(response: proto::SolveResponse, query: Query, (rows, columns): (usize, usize)) -> Option<Solution> {
    (response.min_health > 0).then_some(())?;
    let damage = (!response.no_route).then_some(response.min_health as u32 - 1);
    let path_damage = match query.path {
        None => None,
        Some(Objective::LeastDamage) if damage.is_some() => damage,
        Some(Objective::LeastDamage) if response.damage.is_some() => response.damage.map(|damage| damage as u32),
        Some(_) => response.path_damage.map(|damage| damage as u32),
    };
    let (start, mut end) = (query.start.unwrap_or_default(), query.start.unwrap_or_default());
    for letter in response.path.chars() {
        end = Step::of_letter(letter).map_or(Position::new(rows, columns), |step| step.from(end));
        (end.row < rows && end.column < columns).then_some(())?;
    }
    let field = if query.include_field { Some(field(&response.field, (rows, columns))?) } else { None };
    let reach = if query.reach.is_some() { Some(Box::new(reach(&response.reach?)?)) } else { None };
    let path = path_damage.map(|damage| Path { start, end, damage, letters: response.path });
    let exact = response.damage.and_then(|damage| Solution::of_real(damage, None).exact);
    let damage_field = query.include_damage_field.then(|| {
        let values = response.damage_field.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
        Box::new(DamageField { columns, values })
    });
    (response.damage_field.len() == usize::from(query.include_damage_field) * 8 * rows * columns).then_some(())?;
    Some(Solution { damage, exact, path, field, damage_field, reach })
}

fn field(bytes: &[u8], (rows, columns): (usize, usize)) -> Option<Field> {
    let values = || bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    (bytes.len() == 4 * rows * columns).then(|| Field { columns, values: values() })
}

fn reach(reach: &proto::Reach) -> Option<Reach> {
    let (origin, natural) = (reach.origin?, |number: i32| usize::try_from(number).ok());
    let healths = field(&reach.min_health, (natural(reach.row_count)?, natural(reach.column_count)?))?;
    Some(Reach { origin: Position::new(natural(origin.row)?, natural(origin.column)?), healths })
}
