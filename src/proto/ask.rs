//! The client's side: from the library's types to a request, and from its result back.

use super::convert::wire_position;
use super::generated as proto;
use super::generated::grid::Encoding;
use crate::grid::{Grid, Position, Step};
use crate::query::{Moves, Objective, Query};
use crate::solution::{Field, Path, Solution};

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
    proto::SolveRequest {
        grid: grid.map(self::grid),
        health: health.map(|health| health.try_into().unwrap_or(i32::MAX)),
        start: query.start.map(wire_position),
        goal: query.goal.map(wire_position),
        include_path: query.path.is_some(),
        moves: moves.into(),
        goals: goals.unwrap_or_default().iter().copied().map(wire_position).collect(),
        objective: objective.into(),
        include_field: query.include_field,
    }
}

pub fn grid(grid: &Grid) -> proto::Grid {
    let (encoding, walls) = match (grid.damage_bytes(), grid.to_bits()) {
        (None, (bits, walls)) => (Encoding::Bits(bits), walls),
        (Some(damage), (_, walls)) => {
            (Encoding::Damage(damage.clone()), walls.map(|walls| unpack(&walls, grid.columns()).into()))
        }
    };
    let (row_count, column_count) = (grid.rows() as i32, grid.columns() as i32);
    proto::Grid { row_count, column_count, encoding: Some(encoding), walls: walls.unwrap_or_default() }
}

/// A byte for each cell of a plane of `bits`.
fn unpack(bits: &[u8], columns: usize) -> Vec<u8> {
    let mut cells = Vec::with_capacity(8 * bits.len());
    for row in bits.chunks(columns.div_ceil(8)) {
        let end = cells.len() + columns;
        cells.extend(row.iter().flat_map(|byte| [7, 6, 5, 4, 3, 2, 1, 0].map(|shift| byte >> shift & 1)));
        cells.truncate(end);
    }
    cells
}

/// `query` was asked of a grid of this size. Gives `None` if the response cannot be its answer.
pub fn solution(response: proto::SolveResponse, query: Query, (rows, columns): (usize, usize)) -> Option<Solution> {
    (response.min_health > 0).then_some(())?;
    let damage = (!response.no_route).then_some(response.min_health as u32 - 1);
    let path_damage = match query.path {
        None => None,
        Some(Objective::LeastDamage) => damage,
        Some(Objective::FewestSteps { .. }) => response.path_damage.map(|damage| damage as u32),
    };
    let (start, mut end) = (query.start.unwrap_or_default(), query.start.unwrap_or_default());
    for letter in response.path.chars() {
        end = Step::of_letter(letter).map_or(Position::new(rows, columns), |step| step.from(end));
        (end.row < rows && end.column < columns).then_some(())?;
    }
    (response.field.len() == if query.include_field { 4 * rows * columns } else { 0 }).then_some(())?;
    let values = || response.field.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let field = query.include_field.then(|| Field { columns, values: values() });
    Some(Solution {
        damage,
        path: path_damage.map(|damage| Path { start, end, damage, letters: response.path }),
        field,
    })
}
