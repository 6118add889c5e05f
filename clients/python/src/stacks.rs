//! Answers many problems into one array.

use std::sync::{Mutex, PoisonError};

use numpy::{Element, PyArrayDyn, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use safewalk::client::Session;
use safewalk::{Field, Solution};

use crate::fault::Fault;
use crate::grids::Grids;
use crate::question::Question;
use crate::spread::{GoOn, Watch, part_size};

/// What a question about a shared grid counts as, in cells.
pub const TRIP_CELLS: usize = 1 << 10;

/// An array of the least health of each problem, or of its field. Without `grids` they are on the shared one.
pub fn solve<'py, T: Item>(
    py: Python<'py>,
    (session, threads): (&Session, usize),
    grids: Option<&Grids>,
    question: &Question,
    tick: Option<&Py<PyAny>>,
) -> PyResult<Bound<'py, PyArrayDyn<T>>> {
    let count = grids.map_or_else(|| question.count(), Grids::count);
    let (rows, columns) = grids.map(Grids::size).or(session.shared_size()).unwrap_or_default();
    question.check_fits(count, (rows, columns))?;
    let shape: Vec<_> =
        count.into_iter().chain(question.extra.is_some().then_some([rows, columns]).into_iter().flatten()).collect();
    // Unlike the crate's constructors, this raises if there is no memory.
    let array = py
        .import("numpy")?
        .call_method1("empty", (PyTuple::new(py, shape)?, T::get_dtype(py)))?
        .cast_into::<PyArrayDyn<T>>()?;

    let each = if question.extra.is_some() { rows * columns } else { 1 };
    let cells = grids.map_or(TRIP_CELLS, |_| rows * columns).max(each * size_of::<T>());
    let (size, failure) = (part_size(session, count.unwrap_or(1), cells, threads), Mutex::new(None::<(usize, Fault)>));
    let work = |(part, out): (usize, &mut [T]), go_on: GoOn<'_>| {
        let (first, mut problems, mut fault) = (part * size, Vec::with_capacity(out.len() / each), None);
        for index in first..first + out.len() / each {
            match grids.map(|grids| grids.get(index, go_on)).transpose() {
                Ok(grid) => problems.push(question.problem(grid, (rows, columns), index)),
                Err(bad) => fault = Some((index, bad)),
            }
            if fault.is_some() {
                break;
            }
        }
        let outcomes = session.solve_while(&problems, go_on).into_iter().zip(out.chunks_mut(each));
        let written = outcomes.zip(first..).try_for_each(|((outcome, out), index)| {
            outcome.map(|solution| T::write(&solution, out)).map_err(|error| (index, error.into()))
        });
        let Some(fault) = written.err().or(fault) else { return Some(problems.len()) };
        let mut failure = failure.lock().unwrap_or_else(PoisonError::into_inner);
        *failure = failure.take().filter(|earlier| earlier.0 < fault.0).or(Some(fault));
        None
    };
    let mut out = array.readwrite();
    Watch::new(question.deadline, tick).spread(
        py,
        threads,
        out.as_slice_mut()?.chunks_mut(size * each).enumerate(),
        work,
    )?;
    match failure.into_inner().unwrap_or_else(PoisonError::into_inner) {
        Some((index, fault)) => Err(fault.at(count.map(|_| index))),
        None => Ok(array),
    }
}

/// A health or a damage.
pub trait Item: Element {
    fn write(solution: &Solution, out: &mut [Self]);
}

impl Item for i32 {
    fn write(solution: &Solution, out: &mut [Self]) {
        let least = [solution.min_health().unwrap_or(Field::NO_ROUTE)];
        let values = solution.field().map_or(&least[..], Field::values);
        out.iter_mut().zip(values).for_each(|(out, &value)| *out = value as Self);
    }
}

impl Item for f64 {
    fn write(solution: &Solution, out: &mut [Self]) {
        out.copy_from_slice(solution.damage_field().expect("it was asked for").values());
    }
}
