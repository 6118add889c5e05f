//! From requests to the library's types, and from a solution to a response. An error is the message for the client.

use std::sync::Arc;

use bytemuck::Pod;
use bytes::Bytes;

use super::fields::fields;
use super::generated as proto;
use super::generated::grid::Encoding;
use crate::grid::{Digits, Edit, Grid, GridError, GridErrorKind, Position, check_size};
use crate::query::{Metric, Moves, Query};
use crate::question::Question;
use crate::solution::{Reach, Solution};

pub const MAX_GOALS: usize = 1_000_000;
const GOALS_FIELD: usize = 7;
/// A goal is decoded into a vector that doubles, converted, and put in order for the searches.
pub const BYTES_A_GOAL: usize = 64;

/// The memory that the goals of an undecoded request will take. Two bytes are enough to send one.
pub fn bytes_for_goals(request: &[u8]) -> Result<usize, String> {
    match fields(request).flatten().filter(|field| field.number == GOALS_FIELD).take(MAX_GOALS + 1).count() {
        count @ ..=MAX_GOALS => Ok(count * BYTES_A_GOAL),
        _ => Err(format!("goals: found more than the limit of {MAX_GOALS}")),
    }
}

/// The most memory that [`grid`] takes besides the undecoded request.
pub fn bytes_to_unpack(grid: &proto::Grid) -> usize {
    match &grid.encoding {
        // The text is a copy. In a single column, each two characters add a byte to two planes that grow by doubling.
        Some(Encoding::Text(text)) => 3 * text.len(),
        Some(Encoding::DamageText(text)) => 4 * text.len(),
        Some(Encoding::Cells(cells) | Encoding::Damage(cells)) => {
            let columns = grid.column_count.max(1) as usize;
            (cells.len() + grid.walls.len()) / columns * columns.div_ceil(8)
        }
        // The rounded costs, the infinite ones, and at worst four planes of one column.
        Some(Encoding::RealDamage(cells)) => cells.len() / 2 + cells.len() / grid.column_count.clamp(1, 8) as usize,
        Some(Encoding::Bits(_)) | None => 0,
    }
}

/// Checks the grid in `field`, asking `go_on` every so often whether it is still wanted.
#[inline(always)]
pub fn grid(field: &str, grid: proto::Grid, max_cells: usize, go_on: &mut dyn FnMut() -> bool) -> Result<Grid, String> {
    let rows = natural(format_args!("{field}.row_count"), grid.row_count)?;
    let columns = natural(format_args!("{field}.column_count"), grid.column_count)?;
    let walls = (!grid.walls.is_empty()).then_some(grid.walls);
    let (invalid, sized) = (|what: &str| format!("{field}{what}"), || check_size(rows, columns, max_cells));
    let read = match grid.encoding {
        None => {
            return Err(invalid(": found no encoding, expected text, cells, bits, damage, damage_text or real_damage"));
        }
        Some(Encoding::Text(_) | Encoding::DamageText(_)) if walls.is_some() => {
            return Err(invalid(".walls: found walls beside text, expected none (in text a wall is #)"));
        }
        Some(Encoding::Text(text)) => Grid::from_text(&text, Digits::Binary, max_cells, go_on),
        Some(Encoding::DamageText(text)) => Grid::from_text(&text, Digits::Damage, max_cells, go_on),
        Some(Encoding::Cells(cells)) => {
            sized().and_then(|()| Grid::from_cells(rows, columns, &cells, walls.as_deref()))
        }
        Some(Encoding::Bits(bits)) => sized().and_then(|()| Grid::over_bits(rows, columns, bits, walls)),
        Some(Encoding::Damage(damage)) => {
            sized().and_then(|()| Grid::over_damage(rows, columns, damage, walls.as_deref()))
        }
        Some(Encoding::RealDamage(damage)) => {
            sized().and_then(|()| Grid::over_real_damage(rows, columns, damage, walls.as_deref()))
        }
    };
    let grid = read.map_err(|error| describe(field, &error))?;
    for (name, given, actual) in [("row_count", rows, grid.rows()), ("column_count", columns, grid.columns())] {
        if given != 0 && given != actual {
            return Err(invalid(&format!(".{name}: found {given}, expected {actual} as in the text")));
        }
    }
    Ok(grid)
}

fn describe(field: &str, error: &GridError) -> String {
    format!("{field}.{error}{}", if error.kind() == GridErrorKind::TooLarge { " (raise --max-cells)" } else { "" })
}

#[inline(always)]
pub fn question(request: &proto::SolveRequest) -> Result<Question, String> {
    let start = request.start.map(|at| position("start", at)).transpose()?;
    let goal = request.goal.map(|at| position("goal", at)).transpose()?;
    let goals = (!request.goals.is_empty()).then(|| request.goals.iter().map(|&at| position("goals", at)).collect());
    let health = request.health.map(|health| natural(format_args!("health"), health)).transpose()?;
    let moves = match request.moves.try_into() {
        Ok(proto::Moves::Unspecified | proto::Moves::Four) => Moves::Four,
        Ok(proto::Moves::Eight) => Moves::Eight,
        Ok(proto::Moves::EightCutting) => Moves::EightCutting,
        Err(_) => return Err(format!("moves: found {}, expected one of the enum's values, 0 to 3", request.moves)),
    };
    let metric = match request.metric.try_into() {
        Ok(proto::Metric::Unspecified | proto::Metric::Cells) => Metric::Cells,
        Ok(proto::Metric::Distance) => Metric::Distance,
        Err(_) => return Err(format!("metric: found {}, expected one of the enum's values, 0 to 2", request.metric)),
    };
    let Ok(objective) = proto::Objective::try_from(request.objective) else {
        return Err(format!("objective: found {}, expected one of the enum's values, 0 to 2", request.objective));
    };
    let query = Query {
        start,
        goal,
        moves,
        metric,
        cell_size: request.cell_size.map(|size| [size.height.into(), size.width.into()]),
        include_path: request.include_path,
        fewest_steps: request.include_path && objective == proto::Objective::FewestSteps,
        closest: request.closest,
        free_start: request.free_start,
        include_reach: request.include_reach,
        max_damage: request.max_damage.map(Into::into),
        include_field: request.include_field,
        include_damage_field: request.include_damage_field,
        include_flow: request.include_flow,
        healths: [None; 2],
    };
    Ok(Question {
        query,
        goal_list: goals.transpose()?.map(Arc::new),
        health: health.map(|health| (health as f64).into()),
    })
}

/// For a grid of this `size`.
pub fn edit(edit: proto::Edit, size: (usize, usize)) -> Result<Edit, String> {
    let at = position("edits.position", edit.position.ok_or("edits.position: found none, expected one")?)?;
    let with_damage = Edit::new(at, edit.damage);
    with_damage.check(size).map_err(|error| error.to_string())?;
    Ok(if edit.wall { Edit::wall(at) } else { with_damage })
}

#[inline(always)]
fn position(field: &str, at: proto::Position) -> Result<Position, String> {
    let row = natural(format_args!("{field}.row"), at.row)?;
    Ok(Position::new(row, natural(format_args!("{field}.column"), at.column)?))
}

pub fn is_real_damage(grid: &proto::Grid) -> bool {
    matches!(grid.encoding, Some(Encoding::RealDamage(_)))
}

/// The response has `damage` if the problem is real-valued, or its grid came as `real_damage`.
#[inline(always)]
pub fn response(solution: Solution, question: &Question, grid: &Grid, came_as_real: bool) -> proto::SolveResponse {
    let (is_only_close, is_real) = (solution.damage.is_none(), question.is_real_valued(grid));
    let min_health = solution.min_health().and_then(|least| least.try_into().ok()).unwrap_or(i32::MAX);
    let mut response = proto::SolveResponse {
        damage: solution.real_damage().or(solution.real_path_damage()).filter(|_| is_real || came_as_real),
        survivable: question.health().map(|health| min_health < i32::MAX && health >= min_health.into()),
        min_health,
        no_route: is_only_close,
        path_damage: solution
            .path_damage()
            .filter(|_| (question.fewest_steps || is_only_close) && !is_real)
            .map(|damage| damage as i32),
        path_end: solution.path_end().filter(|_| question.goal_list.is_some() || is_only_close).map(wire_position),
        path: solution.path.map(|path| path.letters).unwrap_or_default(),
        field: solution.field.map(|field| little_endian(field.values)).unwrap_or_default(),
        damage_field: solution.damage_field.map(|field| little_endian(field.values)).unwrap_or_default(),
        reach: solution.reach.map(|reach| wire_reach(*reach)),
        ..Default::default()
    };
    if let Some(flow) = solution.flow {
        response.next_steps = flow.next_steps.into();
        response.nearest_goal = flow.nearest_goal.map(little_endian).unwrap_or_default();
    }
    response
}

/// What the fields and the flow of the answer take for each cell of the grid.
pub fn bytes_a_cell(question: &Question) -> usize {
    let has_goals = question.include_flow && question.goal_list.is_some();
    let parts =
        [(question.include_field, 4), (question.include_damage_field, 8), (question.include_flow, 1), (has_goals, 4)];
    parts.into_iter().map(|(is_asked, bytes)| usize::from(is_asked) * bytes).sum()
}

fn wire_reach(reach: Reach) -> proto::Reach {
    proto::Reach {
        origin: Some(wire_position(reach.origin)),
        row_count: reach.rows() as i32,
        column_count: reach.columns() as i32,
        min_health: little_endian(reach.healths.values),
        damage: reach.damages.map(|damages| little_endian(damages.values)).unwrap_or_default(),
    }
}

pub fn wire_position(at: Position) -> proto::Position {
    proto::Position { row: at.row as i32, column: at.column as i32 }
}

/// Numbers as the wire's bytes, without a copy.
fn little_endian<T: Pod + Send>(mut numbers: Vec<T>) -> Bytes {
    struct Numbers<T>(Vec<T>);

    impl<T: Pod> AsRef<[u8]> for Numbers<T> {
        fn as_ref(&self) -> &[u8] {
            bytemuck::cast_slice(&self.0)
        }
    }

    if cfg!(target_endian = "big") {
        numbers.iter_mut().map(bytemuck::bytes_of_mut).for_each(<[u8]>::reverse);
    }
    Bytes::from_owner(Numbers(numbers))
}

fn natural(field: std::fmt::Arguments<'_>, value: i32) -> Result<usize, String> {
    usize::try_from(value).map_err(|_| format!("{field}: found {value}, expected 0 or more"))
}
