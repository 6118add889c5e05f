//! Reads the keywords of a question.

use std::sync::Arc;
use std::time::{Duration, Instant};

use numpy::PyUntypedArray;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use safewalk::client::Problem;
use safewalk::{Grid, Metric, Moves, Position, Query};

use crate::array::Array;
use crate::fault::Fault;
use crate::grids::{check_fits, numbers};

const KEYWORDS: &str = "health, start, goal, goals, moves, metric, path, fewest_steps, closest, free_start, timeout";

#[derive(Clone, Default)]
pub struct Question {
    pub health: Option<u32>,
    pub start: Option<End>,
    goal: Option<End>,
    goals: Option<Goals>,
    moves: Moves,
    metric: Metric,
    path: bool,
    pub fewest_steps: bool,
    closest: bool,
    free_start: bool,
    pub extra: Option<Extra>,
    pub deadline: Option<Instant>,
}

/// What a method asks for, beside its keywords.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extra {
    Field,
    DamageField,
    Reach { health: u32 },
}

#[derive(Clone)]
pub enum End {
    One(Position),
    /// One for each of many problems.
    Each(Arc<[Position]>),
}

#[derive(Clone)]
enum Goals {
    List(Arc<[Position]>),
    Mask(Arc<Array>),
}

impl Question {
    pub fn of(keywords: &Bound<'_, PyDict>) -> PyResult<Self> {
        let mut question = Self::default();
        keywords.iter().try_for_each(|(name, value)| question.set(&name, &value))?;
        Ok(question)
    }

    pub fn set(&mut self, name: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let given = (!value.is_none()).then_some(value);
        match name.cast::<PyString>()?.to_str()? {
            "health" => self.health = given.map(health).transpose()?,
            "start" => self.start = given.map(|value| end("start", value)).transpose()?,
            "goal" => self.goal = given.map(|value| end("goal", value)).transpose()?,
            "goals" => self.goals = given.map(goals).transpose()?,
            "moves" => self.moves = moves(value)?,
            "metric" => self.metric = metric(value)?,
            "path" => self.path = value.is_truthy()?,
            "fewest_steps" => self.fewest_steps = value.is_truthy()?,
            "closest" => self.closest = value.is_truthy()?,
            "free_start" => self.free_start = value.is_truthy()?,
            "timeout" => self.deadline = deadline(value.extract()?)?,
            _ => {
                return Err(PyTypeError::new_err(format!(
                    "unknown keyword {}, expected one of {KEYWORDS}",
                    name.repr()?
                )));
            }
        }
        Ok(())
    }

    pub fn has_path(&self) -> bool {
        self.path || self.fewest_steps || self.closest
    }

    /// For an answer that has no path.
    pub fn without_path(self) -> Self {
        Self { path: false, fewest_steps: false, closest: false, ..self }
    }

    /// The number of problems that the ends are for, if they are for many.
    pub fn count(&self) -> Option<usize> {
        [&self.start, &self.goal].into_iter().flatten().find_map(End::count)
    }

    /// Checks what is given for each problem against `count` problems of `size`, or against a lone one.
    pub fn check_fits(&self, count: Option<usize>, size: (usize, usize)) -> PyResult<()> {
        for (name, end) in [("start", &self.start), ("goal", &self.goal)] {
            if let Some(found) = end.as_ref().and_then(End::count).filter(|&found| Some(found) != count) {
                let expected = count.map_or("(row, column) as two integers".into(), |count| format!("one, or {count}"));
                return Err(PyValueError::new_err(format!("{name}: found {found} positions, expected {expected}")));
            }
        }
        if let Some(Goals::Mask(mask)) = &self.goals { check_fits(mask, "goals", count, size) } else { Ok(()) }
    }

    /// The problem at `index`, with no `grid` if that is shared.
    pub fn problem(&self, grid: Option<Grid>, (rows, columns): (usize, usize), index: usize) -> Problem {
        let mut query = Query::new().moves(self.moves).metric(self.metric);
        query = self.start.as_ref().map_or(query, |start| query.start(start.get(index)));
        query = self.goal.as_ref().map_or(query, |goal| query.goal(goal.get(index)));
        query = if self.has_path() { query.with_path() } else { query };
        query = if self.fewest_steps { query.with_fewest_steps(self.health) } else { query };
        query = if self.closest { query.closest() } else { query };
        query = if self.free_start { query.free_start() } else { query };
        let goals = self.goals.as_ref().map(|goals| match goals {
            Goals::List(goals) => Arc::clone(goals),
            Goals::Mask(mask) => marked(mask, index).into(),
        });
        query = match self.extra {
            None => query,
            Some(Extra::Reach { health }) => query.with_reach(health),
            Some(Extra::Field) => query.with_field(),
            Some(Extra::DamageField) => {
                // A health has an upper limit, which the way from any other start might pass.
                let given = self
                    .goal
                    .as_ref()
                    .map(|goal| goal.get(index))
                    .or(goals.as_ref().and_then(|all| all.first().copied()));
                let inside = given.filter(|goal| goal.row < rows && goal.column < columns);
                query.with_damage_field().free_start().start(inside.unwrap_or(Position::new(rows - 1, columns - 1)))
            }
        };
        let problem = grid.map_or_else(|| Problem::on_shared_grid(query), |grid| Problem::new(grid, query));
        if let Some(goals) = goals { problem.goals(goals) } else { problem }
    }
}

impl End {
    fn count(&self) -> Option<usize> {
        if let Self::Each(positions) = self { Some(positions.len()) } else { None }
    }

    fn get(&self, index: usize) -> Position {
        match self {
            Self::One(position) => *position,
            Self::Each(positions) => positions[index],
        }
    }
}

/// A timeout too long for the clock is none.
pub fn deadline(timeout: Option<f64>) -> PyResult<Option<Instant>> {
    if timeout.is_some_and(f64::is_nan) {
        return Err(PyValueError::new_err("timeout: found nan, expected seconds"));
    }
    Ok(timeout.and_then(|seconds| Instant::now().checked_add(Duration::try_from_secs_f64(seconds.max(0.0)).ok()?)))
}

fn health(value: &Bound<'_, PyAny>) -> PyResult<u32> {
    let health = match value.extract::<i64>() {
        Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) && value.gt(0)? => i64::MAX,
        Err(_) => return Err(PyTypeError::new_err(format!("health: found {}, expected an integer", value.repr()?))),
        Ok(health) => health,
    };
    Ok(natural("health", health)?.min(i32::MAX as usize) as u32)
}

fn moves(value: &Bound<'_, PyAny>) -> PyResult<Moves> {
    match value.str()?.to_str()? {
        "4" => Ok(Moves::Four),
        "8" => Ok(Moves::Eight),
        "8-cutting" => Ok(Moves::EightCutting),
        _ => Err(PyValueError::new_err(format!("moves: found {}, expected 4, 8 or '8-cutting'", value.repr()?))),
    }
}

fn metric(value: &Bound<'_, PyAny>) -> PyResult<Metric> {
    match value.str()?.to_str()? {
        "cells" => Ok(Metric::Cells),
        "distance" => Ok(Metric::Distance),
        _ => Err(PyValueError::new_err(format!("metric: found {}, expected 'cells' or 'distance'", value.repr()?))),
    }
}

fn end(name: &str, value: &Bound<'_, PyAny>) -> PyResult<End> {
    if !value.is_instance_of::<PyUntypedArray>()
        && let Ok([row, column]) = value.extract::<[i64; 2]>()
    {
        return Ok(End::One(position(name, row, column)?));
    }
    match Array::of(value, name).ok().filter(|array| array.is_integer() && array.shape[2] == 2) {
        Some(array) if array.dimensions == 1 => Ok(End::One(positions(name, &array)?[0])),
        Some(array) if array.dimensions == 2 => Ok(End::Each(positions(name, &array)?)),
        _ => Err(PyValueError::new_err(format!(
            "{name}: found {:.100}, expected (row, column) as two integers",
            value.repr()?.to_string()
        ))),
    }
}

fn goals(value: &Bound<'_, PyAny>) -> PyResult<Goals> {
    refuse_where("goals", value)?;
    match Array::of(value, "goals")? {
        mask if mask.is_bool() => Ok(Goals::Mask(mask.into())),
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
pub fn cells(value: &Bound<'_, PyAny>, size: (usize, usize)) -> PyResult<Arc<[Position]>> {
    refuse_where("positions", value)?;
    match Array::of(value, "positions")? {
        mask if mask.is_bool() => check_fits(&mask, "positions", None, size).map(|()| marked(&mask, 0).into()),
        none if none.shape.contains(&0) => Ok([].into()),
        list if list.is_integer() && list.dimensions <= 2 && list.shape[2] == 2 => positions("positions", &list),
        other => Err(PyValueError::new_err(format!(
            "positions: found the shape {}, expected (row, column) as two integers, N x 2 of those, or a mask of booleans",
            other.shown_shape()
        ))),
    }
}

/// Two of its hits would read as two other positions.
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
fn positions(name: &str, array: &Array) -> PyResult<Arc<[Position]>> {
    let read = |index| {
        let mut pair = [0.0; 2];
        array.read_numbers(0, index, &mut pair);
        position(name, pair[0] as i64, pair[1] as i64)
    };
    (0..array.shape[1]).map(read).collect()
}

fn marked(mask: &Array, index: usize) -> Vec<Position> {
    let in_row = |row| {
        let marks = numbers(mask, index, row).enumerate().filter(|&(_, (mark, is_masked))| mark != 0.0 && !is_masked);
        marks.map(move |(column, _)| Position::new(row, column))
    };
    (0..mask.shape[1]).flat_map(in_row).collect()
}

fn position(name: &str, row: i64, column: i64) -> PyResult<Position> {
    Ok(Position::new(natural(name, row)?, natural(name, column)?))
}

fn natural(name: &str, value: i64) -> Result<usize, Fault> {
    value.try_into().map_err(|_| Fault::invalid(format!("{name}: found {value}, expected 0 or more")))
}
