//! From requests to the library's types, and from a solution to a response. An error is the message for the client.

use bytemuck::Pod;
use bytes::Bytes;

use super::fields::fields;
use super::generated as proto;
use super::generated::grid::Encoding;
use crate::grid::{Digits, Edit, Grid, GridError, GridErrorKind, Position, check_size};
use crate::query::{Metric, Moves, Query};
use crate::solution::{Reach, Solution};

pub const MAX_GOALS: usize = 1_000_000;
const GOALS_FIELD: usize = 7;
/// A goal is decoded into a vector that doubles, converted, and put in order for the searches.
pub const BYTES_A_GOAL: usize = 64;

/// A request without its grid.
pub struct Question {
    pub query: Query,
    /// Absent unless the request has `goals`.
    pub goals: Option<Vec<Position>>,
    health: Option<u32>,
    is_fewest_steps: bool,
}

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
    let health = health.map(|health| health as u32);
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
    let is_fewest_steps = objective == proto::Objective::FewestSteps;
    let proto::SolveRequest { include_field, include_damage_field, closest, free_start, .. } = *request;
    let reach = request
        .include_reach
        .then(|| health.ok_or("health: found none, expected one for include_reach"))
        .transpose()?;
    let query = Query {
        start,
        goal,
        moves,
        metric,
        path: None,
        include_field,
        include_damage_field,
        closest,
        free_start,
        reach,
    };
    let query = match (request.include_path, is_fewest_steps) {
        (false, _) => query,
        (true, false) => query.with_path(),
        (true, true) => query.with_fewest_steps(health),
    };
    Ok(Question { query, goals: goals.transpose()?, health, is_fewest_steps })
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

/// For a `grid` that came as `real_damage` or did not.
#[inline(always)]
pub fn response(solution: Solution, question: &Question, grid: &Grid, came_as_real: bool) -> proto::SolveResponse {
    let (is_only_close, is_real) = (solution.min_health().is_none(), question.query.metric.is_real_valued(grid));
    proto::SolveResponse {
        damage: (is_real || came_as_real).then(|| solution.real_damage().or(solution.real_path_damage())).flatten(),
        survivable: question.health.map(|health| solution.is_survivable(health)),
        min_health: solution.min_health().map_or(i32::MAX, |least| least as i32),
        no_route: solution.min_health().is_none(),
        path_damage: solution
            .path_damage()
            .filter(|_| (question.is_fewest_steps || is_only_close) && !is_real)
            .map(|damage| damage as i32),
        path_end: solution.path_end().filter(|_| question.goals.is_some() || is_only_close).map(wire_position),
        path: solution.path.map(|path| path.letters).unwrap_or_default(),
        field: solution.field.map(|field| little_endian(field.values)).unwrap_or_default(),
        damage_field: solution.damage_field.map(|field| little_endian(field.values)).unwrap_or_default(),
        reach: solution.reach.map(|reach| wire_reach(*reach)),
    }
}

fn wire_reach(reach: Reach) -> proto::Reach {
    let (origin, row_count, column_count) =
        (Some(wire_position(reach.origin)), reach.rows() as i32, reach.columns() as i32);
    proto::Reach { origin, row_count, column_count, min_health: little_endian(reach.healths.values) }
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
