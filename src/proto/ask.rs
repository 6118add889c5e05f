//! The client's side: from the library's types to a request, and from its result back.

use super::convert::wire_position;
use super::generated as proto;
use super::generated::grid::Encoding;
use crate::grid::{Edit, Grid, Position, Step, memory};
use crate::query::{Metric, Moves, Number};
use crate::question::Question;
use crate::solution::{DamageField, Field, Flow, Path, Reach, Solution};

/// With no `grid`, the request is about the stream's shared one.
pub fn request(grid: Option<&Grid>, question: &Question) -> proto::SolveRequest {
    let objective = if question.fewest_steps { proto::Objective::FewestSteps } else { proto::Objective::Unspecified };
    let moves = match question.moves {
        Moves::Four => proto::Moves::Unspecified,
        Moves::Eight => proto::Moves::Eight,
        Moves::EightCutting => proto::Moves::EightCutting,
    };
    let metric = match question.metric {
        Metric::Cells => proto::Metric::Unspecified,
        Metric::Distance => proto::Metric::Distance,
    };
    // A health that is too large for the wire bounds a reach as `max_damage` instead.
    let too_healthy = question.health().filter(|&health| question.include_reach && health > i32::MAX.into());
    proto::SolveRequest {
        grid: grid.map(self::grid),
        health: question.health().map(|health| health as i32),
        start: question.start.map(wire_position),
        goal: question.goal.map(wire_position),
        include_path: question.include_path,
        moves: moves.into(),
        goals: question.goal_list.iter().flat_map(|goals| goals.iter().copied().map(wire_position)).collect(),
        objective: objective.into(),
        include_field: question.include_field,
        closest: question.closest,
        free_start: question.free_start,
        include_reach: question.include_reach,
        metric: metric.into(),
        include_damage_field: question.include_damage_field,
        include_flow: question.include_flow,
        max_damage: question.max_damage.map(Number::get).or(too_healthy.map(|health| health - 1.0)),
        cell_size: question
            .cell_size
            .map(|[height, width]| proto::CellSize { height: height.get(), width: width.get() }),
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

/// Why a response gives no solution.
pub enum Unreadable {
    /// It cannot be the answer to the question.
    Malformed,
    OutOfMemory,
}

/// `question` was asked of a grid of this size.
pub fn solution(
    response: proto::SolveResponse,
    question: &Question,
    (rows, columns): (usize, usize),
) -> Result<Solution, Unreadable> {
    check(response.min_health > 0 && response.damage.is_none_or(|damage| damage >= 0.0))?;
    let damage = response.damage.or((!response.no_route).then(|| (response.min_health - 1).into()));
    let path_damage = if question.fewest_steps {
        response.path_damage.map(f64::from)
    } else {
        response.path_damage.map(f64::from).or(damage)
    };
    let (start, mut end) = (question.start(), question.start());
    for letter in response.path.chars() {
        end = Step::of_letter(letter).ok_or(Unreadable::Malformed)?.from(end);
        check(end.row < rows && end.column < columns)?;
    }
    let path =
        path_damage.filter(|_| question.include_path).map(|damage| Path { start, end, damage, letters: response.path });
    let mut solution = Solution { damage: damage.filter(|_| !response.no_route), path, ..Solution::NO_ROUTE };
    if question.include_field {
        solution.field = Some(Field { columns, values: numbers(&response.field, rows * columns, u32::from_le_bytes)? });
    }
    if question.include_damage_field {
        let values = numbers(&response.damage_field, rows * columns, f64::from_le_bytes)?;
        solution.damage_field = Some(Box::new(DamageField { columns, values }));
    }
    if question.include_flow {
        let next_steps = numbers(&response.next_steps, rows * columns, u8::from_le_bytes)?;
        let goals =
            question.goal_list.as_ref().map(|_| numbers(&response.nearest_goal, rows * columns, i32::from_le_bytes));
        solution.flow = Some(Box::new(Flow { columns, next_steps, nearest_goal: goals.transpose()? }));
    }
    if question.include_reach {
        solution.reach = Some(Box::new(reach(&response.reach.ok_or(Unreadable::Malformed)?, question)?));
    }
    Ok(solution)
}

fn reach(reach: &proto::Reach, question: &Question) -> Result<Reach, Unreadable> {
    let natural = |number: i32| usize::try_from(number).map_err(|_| Unreadable::Malformed);
    let (origin, columns) = (reach.origin.ok_or(Unreadable::Malformed)?, natural(reach.column_count)?);
    let cells = natural(reach.row_count)? * columns;
    let damages = question.max_damage.map(|_| numbers(&reach.damage, cells, f64::from_le_bytes)).transpose()?;
    Ok(Reach {
        origin: Position::new(natural(origin.row)?, natural(origin.column)?),
        healths: Field { columns, values: numbers(&reach.min_health, cells, u32::from_le_bytes)? },
        damages: damages.map(|values| DamageField { columns, values }),
    })
}

fn numbers<T, const SIZE: usize>(
    bytes: &[u8],
    count: usize,
    read: impl Fn([u8; SIZE]) -> T,
) -> Result<Vec<T>, Unreadable> {
    check(Some(bytes.len()) == count.checked_mul(SIZE))?;
    memory::collect(bytes.as_chunks().0.iter().copied().map(read)).map_err(|_| Unreadable::OutOfMemory)
}

fn check(is_sound: bool) -> Result<(), Unreadable> {
    if is_sound { Ok(()) } else { Err(Unreadable::Malformed) }
}
