//! Reads positions: one, N x 2 of them, or a mask of booleans.

use std::sync::Arc;

use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use safewalk::Position;

use crate::array::Array;
use crate::fault::Fault;
use crate::memory;

/// A start or a goal.
pub enum End {
    One(Position),
    /// One for each of many problems.
    Each(Arc<Vec<Position>>),
}

pub enum Goals {
    List(Vec<Position>),
    Mask(Array),
}

pub fn end(name: &str, value: &Bound<'_, PyAny>) -> PyResult<End> {
    if !value.is_instance_of::<PyUntypedArray>()
        && let Ok([row, column]) = value.extract::<[i64; 2]>()
    {
        return Ok(End::One(position(name, row, column)?));
    }
    match Array::of(value, name).ok().filter(|array| array.is_integer() && array.shape[2] == 2) {
        Some(array) if array.dimensions == 1 => Ok(End::One(positions(name, &array)?[0])),
        Some(array) if array.dimensions == 2 => Ok(End::Each(positions(name, &array)?.into())),
        _ => {
            let found = match value.cast::<PyUntypedArray>() {
                Ok(array) => format!("an array of {} with the shape {}", array.dtype(), value.getattr("shape")?),
                Err(_) => format!("{:.100}", value.repr()?.to_string()),
            };
            let hint = if name == "goal" { " (a list or a mask of goals is `goals`)" } else { "" };
            Err(PyValueError::new_err(format!("{name}: found {found}, expected (row, column) as two integers{hint}")))
        }
    }
}

pub fn goals(value: &Bound<'_, PyAny>) -> PyResult<Goals> {
    refuse_where("goals", value)?;
    match Array::of(value, "goals")? {
        mask if mask.is_bool() => Ok(Goals::Mask(mask)),
        list if list.is_integer() && list.dimensions == 2 && list.shape[1] > 0 && list.shape[2] == 2 => {
            positions("goals", &list).map(Goals::List)
        }
        other => Err(PyValueError::new_err(format!(
            "goals: found the shape {}, expected at least one (row, column) of two integers, or a mask of booleans",
            other.shown_shape()
        ))),
    }
}

/// The cells of an edit: one, N x 2, or a mask of the grid's `size`.
pub fn cells(value: &Bound<'_, PyAny>, size: (usize, usize)) -> PyResult<Vec<Position>> {
    refuse_where("positions", value)?;
    match Array::of(value, "positions")? {
        mask if mask.is_bool() => mask.check_fits("positions", None, size).and_then(|()| Ok(marked(&mask, 0)?)),
        none if none.shape.contains(&0) => Ok(Vec::new()),
        list if list.is_integer() && list.dimensions <= 2 && list.shape[2] == 2 => positions("positions", &list),
        other => Err(PyValueError::new_err(format!(
            "positions: found the shape {}, expected (row, column) as two integers, N x 2 of those, or a mask of booleans",
            other.shown_shape()
        ))),
    }
}

/// `numpy.where` gives the rows and then the columns. For two cells, that would pass for two other positions.
fn refuse_where(name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
    let is_from_where = |parts: &Bound<'_, PyTuple>| {
        matches!(parts.len(), 2 | 3) && parts.iter().all(|part| part.is_instance_of::<PyUntypedArray>())
    };
    if value.cast().is_ok_and(is_from_where) {
        let advice = "use numpy.argwhere, the mask itself, or a list of positions";
        return Err(PyValueError::new_err(format!("{name}: found a tuple of arrays, as numpy.where gives ({advice})")));
    }
    Ok(())
}

/// From an N x 2 array.
fn positions(name: &str, array: &Array) -> PyResult<Vec<Position>> {
    let mut positions = memory::with_capacity(array.shape[1])?;
    for index in 0..array.shape[1] {
        let (mut pair, mut masked) = ([0.0; 2], [0; 2]);
        array.read_numbers(0, index, &mut pair);
        array.read_mask(0, index, &mut masked);
        if masked != [0; 2] {
            return Err(PyValueError::new_err(format!("{name}: found position {index} masked, expected two integers")));
        }
        positions.push(position(name, pair[0] as i64, pair[1] as i64)?);
    }
    Ok(positions)
}

/// The cells that are true, and not masked, in one grid of a `mask`.
pub fn marked(mask: &Array, index: usize) -> Result<Vec<Position>, Fault> {
    let (mut marks, mut masked) = (memory::filled(mask.shape[2], 0)?, memory::filled(mask.shape[2], 0)?);
    let mut positions = Vec::new();
    for row in 0..mask.shape[1] {
        mask.read_bytes(index, row, &mut marks);
        let count = marks.iter().map(|&mark| usize::from(mark)).sum();
        if count > 0 {
            mask.read_mask(index, row, &mut masked);
            positions.try_reserve(count)?;
            let columns = (0..marks.len()).filter(|&column| marks[column] > masked[column]);
            positions.extend(columns.map(|column| Position::new(row, column)));
        }
    }
    Ok(positions)
}

fn position(name: &str, row: i64, column: i64) -> Result<Position, Fault> {
    let natural =
        |line: i64| line.try_into().map_err(|_| Fault::invalid(format!("{name}: found {line}, expected 0 or more")));
    Ok(Position::new(natural(row)?, natural(column)?))
}

/// As the library would refuse it.
pub fn check_inside(
    name: &str,
    Position { row, column }: Position,
    (rows, columns): (usize, usize),
) -> Result<(), Fault> {
    let expected = || format!("expected a row below {rows} and a column below {columns}");
    let is_inside = row < rows && column < columns;
    if is_inside {
        Ok(())
    } else {
        Err(Fault::invalid(format!("{name}: found row {row}, column {column}, {}", expected())))
    }
}
