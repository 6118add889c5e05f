//! Follows the letters of a path or a flow.

use numpy::{PyArrayDyn, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use safewalk::Flow;

use crate::memory;
use crate::positions::{self, End};

pub type Place = (isize, isize);

/// Where a step leads, if `letter` is one.
pub fn step((row, column): Place, letter: u8) -> Option<Place> {
    let down = isize::from(matches!(letter, b'D' | b'1' | b'3')) - isize::from(matches!(letter, b'U' | b'7' | b'9'));
    let right = isize::from(matches!(letter, b'R' | b'9' | b'3')) - isize::from(matches!(letter, b'L' | b'7' | b'1'));
    ((down, right) != (0, 0)).then_some((row + down, column + right))
}

/// As an N x 2 array.
pub fn to_array(py: Python<'_>, places: impl Iterator<Item = Place> + Clone) -> PyResult<Bound<'_, PyArrayDyn<isize>>> {
    memory::array(py, &[places.clone().count(), 2], places.flat_map(<[isize; 2]>::from))
}

/// The positions of the walk from `start` along a flow's `next_steps`, or None with no route.
#[pyfunction]
#[allow(clippy::needless_pass_by_value, reason = "that is how arguments come")]
pub fn follow<'py>(
    next_steps: PyReadonlyArray2<'_, u8>,
    start: &Bound<'py, PyAny>,
) -> PyResult<Option<Bound<'py, PyArrayDyn<isize>>>> {
    let (letters, End::One(at)) = (next_steps.as_array(), positions::end("start", start)?) else {
        return Err(PyValueError::new_err("start: found several positions, expected (row, column) as two integers"));
    };
    positions::check_inside("start", at, letters.dim())?;
    let next = |&place: &Place| step(place, *letters.get((place.0 as usize, place.1 as usize))?);
    let places = std::iter::successors(Some((at.row as isize, at.column as isize)), next).take(letters.len());
    (letters[(at.row, at.column)] != Flow::NO_ROUTE).then(|| to_array(start.py(), places)).transpose()
}
