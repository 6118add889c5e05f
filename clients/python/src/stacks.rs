//! Answers many problems into one array.

use std::sync::{Mutex, PoisonError};

use numpy::{PyArrayDyn, PyArrayMethods};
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

/// The least health of each problem, or with `question.field` its field. Without `grids` they are on the shared one.
pub fn solve<'py>(
    py: Python<'py>,
    (session, threads): (&Session, usize),
    grids: Option<&Grids>,
    question: &Question,
    tick: Option<&Py<PyAny>>,
) -> PyResult<Bound<'py, PyArrayDyn<i32>>> {
    let count = grids.map_or_else(|| question.count(), Grids::count);
    let (rows, columns) = grids.map(Grids::size).or(session.shared_size()).unwrap_or_default();
    question.check_fits(count, (rows, columns))?;
    let shape: Vec<_> =
        count.into_iter().chain(question.field.then_some([rows, columns]).into_iter().flatten()).collect();
    // Unlike the crate's constructors, this raises if there is no memory.
    let array = py
        .import("numpy")?
        .call_method1("empty", (PyTuple::new(py, shape)?, "int32"))?
        .cast_into::<PyArrayDyn<i32>>()?;

    let each = if question.field { rows * columns } else { 1 };
    let cells = grids.map_or(TRIP_CELLS, |_| rows * columns).max(each * size_of::<i32>());
    let (size, failure) = (part_size(session, count.unwrap_or(1), cells, threads), Mutex::new(None::<(usize, Fault)>));
    let work = |(part, out): (usize, &mut [i32]), go_on: GoOn<'_>| {
        let (first, mut problems, mut fault) = (part * size, Vec::with_capacity(out.len() / each), None);
        for index in first..first + out.len() / each {
            match grids.map(|grids| grids.get(index, go_on)).transpose() {
                Ok(grid) => problems.push(question.problem(grid, index)),
                Err(bad) => fault = Some((index, bad)),
            }
            if fault.is_some() {
                break;
            }
        }
        let outcomes = session.solve_while(&problems, go_on).into_iter().zip(out.chunks_mut(each));
        let written = outcomes.zip(first..).try_for_each(|((outcome, out), index)| {
            outcome.map(|solution| write(&solution, out)).map_err(|error| (index, error.into()))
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

fn write(solution: &Solution, out: &mut [i32]) {
    let least = [solution.min_health().unwrap_or(Field::NO_ROUTE)];
    let values = solution.field().map_or(&least[..], Field::values);
    out.iter_mut().zip(values).for_each(|(out, &value)| *out = value as i32);
}
