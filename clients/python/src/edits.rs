//! Reads the arguments of `update`.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use safewalk::Edit;

use crate::array::Array;
use crate::grids::{is_damage, numbers};
use crate::question::cells;

type Any<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// For a grid of this `size`.
pub fn edits(
    positions: &Bound<'_, PyAny>,
    damage: Any<'_, '_>,
    walls: Any<'_, '_>,
    size: (usize, usize),
) -> PyResult<Vec<Edit>> {
    if damage.or(walls).is_none() {
        return Err(PyTypeError::new_err("found neither `damage` nor `walls`, expected at least one"));
    }
    let positions = cells(positions, size)?;
    let (damage, walls) = (values("damage", damage, positions.len())?, values("walls", walls, positions.len())?);
    let edit = |index: usize| {
        let (at, (damage, is_masked), (wall, is_wall_masked)) = (positions[index], damage[index], walls[index]);
        let bad = |name, found, expected| {
            Err(PyValueError::new_err(format!(
                "{name}: found {found:?} for row {}, column {}, expected {expected}",
                at.row, at.column
            )))
        };
        if is_masked || is_wall_masked || wall.eq(&1.0) {
            Ok(Edit::wall(at))
        } else if wall != 0.0 {
            bad("walls", wall, "0 or 1")
        } else if is_damage(damage) {
            Ok(Edit::new(at, damage as f32))
        } else {
            bad("damage", damage, "a number from 0 to 3.4e38, or inf for a wall")
        }
    };
    (0..positions.len()).map(edit).collect()
}

/// One for each of `count` positions, and whether it is masked. By default they are 0.
fn values(name: &str, given: Any<'_, '_>, count: usize) -> PyResult<Vec<(f64, bool)>> {
    let Some(array) = given.map(|given| Array::of(given, name)).transpose()? else {
        return Ok(vec![(0.0, false); count]);
    };
    match array.dimensions {
        0 => Ok(numbers(&array, 0, 0).collect::<Vec<_>>().repeat(count)),
        1 if array.shape[2] == count => Ok(numbers(&array, 0, 0).collect()),
        _ => Err(PyValueError::new_err(format!(
            "{name}: found the shape {}, expected one value, or one for each of {count} positions",
            array.shown_shape()
        ))),
    }
}
