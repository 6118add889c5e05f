//! Answers many problems into arrays.

use std::sync::{Mutex, PoisonError};

use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use safewalk::client::Session;
use safewalk::{Field, Query, Solution};

use crate::fault::Fault;
use crate::grids::Grids;
use crate::keywords::Keywords;
use crate::spread::{GoOn, TRIP_CELLS, Workers, lock, part_size};
use crate::watch::Watch;

/// What one array holds of each solution.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    MinHealth,
    Damage,
    Field,
    DamageField,
    NextSteps,
    NearestGoal,
}

impl Output {
    /// Those of the Python method that has this `name`.
    pub fn of_method(name: &str) -> PyResult<&'static [Self]> {
        Ok(match name {
            "min_health" => &[Self::MinHealth],
            "damage" => &[Self::Damage],
            "field" => &[Self::Field],
            "damage_field" => &[Self::DamageField],
            "flow" => &[Self::DamageField, Self::NearestGoal, Self::NextSteps],
            _ => return Err(PyValueError::new_err("there is no such method")),
        })
    }

    pub fn is_for_each_cell(self) -> bool {
        !matches!(self, Self::MinHealth | Self::Damage)
    }

    fn ask(self, query: Query) -> Query {
        match self {
            Self::MinHealth | Self::Damage => query,
            Self::Field => query.with_field(),
            Self::DamageField => query.with_damage_field(),
            Self::NextSteps | Self::NearestGoal => query.with_flow(),
        }
    }

    /// numpy's name for its type, and the bytes of that.
    fn item(self) -> (&'static str, usize) {
        match self {
            Self::MinHealth | Self::Field | Self::NearestGoal => ("i4", 4),
            Self::Damage | Self::DamageField => ("f8", 8),
            Self::NextSteps => ("u1", 1),
        }
    }

    fn write(self, solution: &Solution, out: &mut [u8]) -> Result<(), Fault> {
        const ASKED: &str = "it was asked for";
        match self {
            Self::MinHealth if solution.min_health() >= Some(Field::NO_ROUTE) => {
                let message = "this takes a health of over 2147483646, the most that the array can hold: use `damage`";
                return Err(Fault::invalid(message.into()));
            }
            Self::MinHealth => out.copy_from_slice(&solution.min_health().unwrap_or(Field::NO_ROUTE).to_ne_bytes()),
            Self::Damage => out.copy_from_slice(&solution.real_damage().unwrap_or(f64::INFINITY).to_ne_bytes()),
            Self::Field => out.copy_from_slice(bytemuck::cast_slice(solution.field().expect(ASKED).values())),
            Self::DamageField => {
                out.copy_from_slice(bytemuck::cast_slice(solution.damage_field().expect(ASKED).values()));
            }
            Self::NextSteps => out.copy_from_slice(solution.flow().expect(ASKED).next_steps()),
            Self::NearestGoal => {
                let goals = solution.flow().expect(ASKED).nearest_goals();
                out.as_chunks_mut().0.iter_mut().zip(goals).for_each(|(out, goal)| *out = goal.to_ne_bytes());
            }
        }
        Ok(())
    }
}

/// Adds the `outputs` to what the keywords ask, and refuses what they would ignore.
pub fn ask(keywords: Keywords, outputs: &[Output]) -> PyResult<Keywords> {
    let mut keywords = keywords.without_path();
    if outputs[0].is_for_each_cell() && keywords.has_start() {
        return Err(PyTypeError::new_err(
            "a field has no `start`. A walk costs the same both ways, so give it as `goal`",
        ));
    } else if outputs[0].is_for_each_cell() && keywords.question.health.is_some() {
        return Err(PyTypeError::new_err("a field has no `health`. For where a health can get to, use `reach`"));
    }
    keywords.question.query = outputs.iter().fold(keywords.question.query, |query, output| output.ask(query));
    Ok(keywords)
}

/// An array for each of the `outputs`. Without `grids`, the problems are on the shared one.
pub fn solve<'py>(
    py: Python<'py>,
    (session, workers): (&Session, &Workers),
    (grids, keywords): (Option<&Grids>, &Keywords),
    outputs: &[Output],
    tick: Option<&Py<PyAny>>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let (count, is_for_each_cell) =
        (grids.map_or_else(|| keywords.count(), Grids::count), outputs[0].is_for_each_cell());
    let size @ (rows, columns) = grids.map(Grids::size).or(session.shared_size()).unwrap_or_default();
    keywords.check_fits(count, size)?;
    let (each, shape) = if is_for_each_cell { (rows * columns, &[rows, columns][..]) } else { (1, &[][..]) };
    let (empty, shape) = (py.import("numpy")?.getattr("empty")?, PyTuple::new(py, [count.as_slice(), shape].concat())?);
    let arrays = outputs.iter().map(|output| empty.call1((&shape, output.item().0))).collect::<PyResult<Vec<_>>>()?;
    let as_bytes = |array: &Bound<'py, PyAny>| {
        PyResult::Ok(
            array
                .call_method1("reshape", (-1,))?
                .call_method1("view", ("u1",))?
                .cast_into::<PyArray1<u8>>()?
                .readwrite(),
        )
    };
    let mut bytes = arrays.iter().map(as_bytes).collect::<PyResult<Vec<_>>>()?;
    let mut rests = bytes.iter_mut().map(|bytes| bytes.as_slice_mut()).collect::<Result<Vec<_>, _>>()?;

    let (total, cells) =
        (count.unwrap_or(1), grids.map_or(TRIP_CELLS, |_| rows * columns).max(each * outputs[0].item().1));
    let part_size = part_size(session, total, cells);
    let parts = (0..total).step_by(part_size).map(|first| {
        let indices = first..total.min(first + part_size);
        let lengths = outputs.iter().map(|output| indices.len() * each * output.item().1);
        let outs: Vec<_> =
            rests.iter_mut().zip(lengths).filter_map(|(rest, length)| rest.split_off_mut(..length)).collect();
        (indices, outs)
    });
    let failure = Mutex::new(None::<(usize, Fault)>);
    let work = |(indices, mut outs): (std::ops::Range<usize>, Vec<&mut [u8]>), go_on: GoOn<'_>| {
        let mut problems = Vec::with_capacity(indices.len());
        let read = indices.clone().try_for_each(|index| {
            let grid = grids.map(|grids| grids.get(index, go_on)).transpose();
            let problem = grid.and_then(|grid| keywords.problem(grid, count.map(|_| index)));
            let problem = problems.push_mut(problem.map_err(|fault| (index, fault))?);
            if is_for_each_cell {
                problem.question.ignore_start(size);
            }
            Ok(())
        });
        let written = session.solve_while(&problems, go_on).into_iter().enumerate().try_for_each(|(nth, outcome)| {
            let write = |solution: Solution| {
                let place = |output: &Output| nth * each * output.item().1..(nth + 1) * each * output.item().1;
                outputs
                    .iter()
                    .zip(&mut outs)
                    .try_for_each(|(output, out)| output.write(&solution, &mut out[place(output)]))
            };
            outcome.map_err(Fault::from).and_then(write).map_err(|fault| (indices.start + nth, fault))
        });
        let Err(fault) = written.and(read) else { return Some(problems.len()) };
        let mut failure = lock(&failure);
        *failure = failure.take().filter(|earlier| earlier.0 < fault.0).or(Some(fault));
        None
    };
    Watch::new(keywords.deadline, tick).spread(py, workers, parts, work)?;
    match failure.into_inner().unwrap_or_else(PoisonError::into_inner) {
        Some((index, fault)) => Err(fault.at(count.map(|_| index))),
        None => Ok(arrays),
    }
}
