//! Between the protobuf messages and the library's types. An error is the message for the client.

use super::generated as proto;
use super::generated::grid::Encoding;
use crate::grid::{Grid, GridError, Position, check_size};
use crate::query::{Query, Solution};

/// The most memory that [`grid`] takes besides the undecoded request.
pub fn bytes_to_unpack(grid: &proto::Grid) -> usize {
    match &grid.encoding {
        // The text is a copy. In a single column, each two characters add a byte to two planes that grow by doubling.
        Some(Encoding::Text(text)) => 3 * text.len(),
        Some(Encoding::Cells(cells)) => {
            let columns = grid.column_count.max(1) as usize;
            (cells.len() + grid.walls.len()) / columns * columns.div_ceil(8)
        }
        Some(Encoding::Bits(_)) | None => 0,
    }
}

/// Checks the grid in `field`, asking `go_on` every so often whether it is still wanted.
pub fn grid(field: &str, grid: proto::Grid, max_cells: usize, go_on: &mut dyn FnMut() -> bool) -> Result<Grid, String> {
    let rows = natural(format_args!("{field}.row_count"), grid.row_count)?;
    let columns = natural(format_args!("{field}.column_count"), grid.column_count)?;
    let walls = (!grid.walls.is_empty()).then_some(grid.walls);
    let invalid = |what: &str| format!("{field}{what}");
    let read = match grid.encoding.ok_or_else(|| invalid(": found no encoding, expected text, cells or bits"))? {
        Encoding::Text(_) if walls.is_some() => {
            return Err(invalid(".walls: found walls beside text, expected none (in text a wall is #)"));
        }
        Encoding::Text(text) => Grid::from_text(&text, max_cells, go_on),
        Encoding::Cells(cells) => check_size(rows, columns, max_cells)
            .and_then(|()| Grid::from_cells(rows, columns, &cells, walls.as_deref())),
        Encoding::Bits(bits) => {
            check_size(rows, columns, max_cells).and_then(|()| Grid::over_bits(rows, columns, bits, walls))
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
    format!("{field}.{error}{}", if error.fault.is_over_limit() { " (raise --max-cells)" } else { "" })
}

/// The request's query and health.
pub fn query(request: &proto::SolveRequest) -> Result<(Query, Option<u32>), String> {
    let position = |field, at: proto::Position| {
        let row = natural(format_args!("{field}.row"), at.row)?;
        Ok::<_, String>(Position::new(row, natural(format_args!("{field}.column"), at.column)?))
    };
    let query = Query {
        start: request.start.map(|at| position("start", at)).transpose()?,
        goal: request.goal.map(|at| position("goal", at)).transpose()?,
        include_path: request.include_path,
    };
    let health = request.health.map(|health| natural(format_args!("health"), health)).transpose()?;
    Ok((query, health.map(|health| health as u32)))
}

pub fn response(solution: Solution, health: Option<u32>) -> proto::SolveResponse {
    proto::SolveResponse {
        survivable: health.map(|health| solution.is_survivable(health)),
        min_health: solution.min_health().map_or(i32::MAX, |least| least as i32),
        no_route: solution.min_health().is_none(),
        path: solution.path.unwrap_or_default(),
    }
}

fn natural(field: std::fmt::Arguments<'_>, value: i32) -> Result<usize, String> {
    usize::try_from(value).map_err(|_| format!("{field}: found {value}, expected 0 or more"))
}
