//! Reads the keywords of a question.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use safewalk::client::Problem;
use safewalk::{__Question as Question, Grid, Metric, Moves, Position};

use crate::array::Array;
use crate::fault::Fault;
use crate::positions::{self, End, Goals};

const KEYWORDS: &str = "health, start, goal, goals, moves, metric, cell_size, path, fewest_steps, closest, free_start, max_damage, timeout";

#[derive(Clone, Default)]
pub struct Keywords {
    /// What holds for every problem.
    pub question: Question,
    /// The starts and the goals, if each problem has its own.
    each: [Option<Arc<Vec<Position>>>; 2],
    goal_mask: Option<Arc<Array>>,
    pub deadline: Option<Instant>,
}

impl Keywords {
    pub fn of(given: &Bound<'_, PyDict>) -> PyResult<Self> {
        let mut keywords = Self::default();
        given.iter().try_for_each(|(name, value)| keywords.set(&name, &value))?;
        Ok(keywords)
    }

    pub fn set(&mut self, name: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let (question, given) = (&mut self.question, (!value.is_none()).then_some(value));
        let end = |name| {
            PyResult::Ok(match given.map(|value| positions::end(name, value)).transpose()? {
                None => (None, None),
                Some(End::One(position)) => (Some(position), None),
                Some(End::Each(positions)) => (None, Some(positions)),
            })
        };
        match name.cast::<PyString>()?.to_str()? {
            "health" => question.health = given.map(health).transpose()?.map(Into::into),
            "start" => (question.start, self.each[0]) = end("start")?,
            "goal" => (question.goal, self.each[1]) = end("goal")?,
            "goals" => {
                (question.goal_list, self.goal_mask) = match given.map(positions::goals).transpose()? {
                    None => (None, None),
                    Some(Goals::List(goals)) => (Some(goals.into()), None),
                    Some(Goals::Mask(mask)) => (None, Some(mask.into())),
                }
            }
            "moves" => question.moves = moves(value)?,
            "metric" => question.metric = metric(value)?,
            "cell_size" => question.cell_size = given.map(cell_size).transpose()?.map(|size| size.map(Into::into)),
            "path" => question.include_path = value.is_truthy()?,
            "fewest_steps" => question.fewest_steps = value.is_truthy()?,
            "closest" => question.closest = value.is_truthy()?,
            "free_start" => question.free_start = value.is_truthy()?,
            "max_damage" => question.max_damage = given.map(max_damage).transpose()?.map(Into::into),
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

    /// For an answer that has no path.
    pub fn without_path(mut self) -> Self {
        (self.question.include_path, self.question.fewest_steps, self.question.closest) = (false, false, false);
        self
    }

    pub fn has_start(&self) -> bool {
        self.question.start.is_some() || self.each[0].is_some()
    }

    /// The number of problems that the ends are for, if they are for many.
    pub fn count(&self) -> Option<usize> {
        let of_mask = self.goal_mask.as_ref().filter(|mask| mask.dimensions == 3).map(|mask| mask.shape[0]);
        self.each.iter().flatten().map(|positions| positions.len()).next().or(of_mask)
    }

    /// Checks what is given for each problem against `count` problems of `size`, or against a lone one.
    pub fn check_fits(&self, count: Option<usize>, size: (usize, usize)) -> PyResult<()> {
        for (name, positions) in ["start", "goal"].into_iter().zip(&self.each) {
            if let Some(found) = positions.as_ref().map(|all| all.len()).filter(|&found| Some(found) != count) {
                let lone = "(row, column) as two integers (`solve_many`, `min_health` and `damage` take many)";
                let expected = count.map_or(lone.into(), |count| format!("one, or {count}"));
                return Err(PyValueError::new_err(format!("{name}: found {found} positions, expected {expected}")));
            }
        }
        self.goal_mask.iter().try_for_each(|mask| mask.check_fits("goals", count, size))
    }

    /// The problem at `index` of a stack, or a lone one. It has no `grid` if that is shared.
    pub fn problem(&self, mut grid: Option<Grid>, index: Option<usize>) -> Result<Problem, Fault> {
        let (mut question, at) = (self.question.clone(), index.unwrap_or(0));
        question.include_path |= question.fewest_steps || question.closest;
        question.start = self.each[0].as_ref().map(|starts| starts[at]).or(question.start);
        question.goal = self.each[1].as_ref().map(|goals| goals[at]).or(question.goal);
        if let Some(mask) = &self.goal_mask {
            let mut goals = positions::marked(mask, at)?;
            // In a stack, a grid with no goal has no route. The solver needs a goal, so it gets a grid of walls
            // instead.
            if let Some(grid) = grid.as_mut().filter(|_| goals.is_empty() && index.is_some()) {
                *grid = Grid::from_fn(grid.rows(), grid.columns(), |_| None)?;
                (goals, question.free_start) = (vec![Position::default()], false);
            }
            question.goal_list = Some(goals.into());
        }
        Ok(Problem::of(grid, question))
    }
}

/// A timeout too long for the clock is none.
pub fn deadline(timeout: Option<f64>) -> PyResult<Option<Instant>> {
    if timeout.is_some_and(f64::is_nan) {
        return Err(PyValueError::new_err("timeout: found nan, expected seconds"));
    }
    Ok(timeout.and_then(|seconds| Instant::now().checked_add(Duration::try_from_secs_f64(seconds.max(0.0)).ok()?)))
}

fn health(value: &Bound<'_, PyAny>) -> PyResult<f64> {
    match value.extract::<i64>() {
        Ok(health @ 0..) => Ok(health as f64),
        Ok(health) => Err(Fault::invalid(format!("health: found {health}, expected 0 or more")).into()),
        Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) && value.gt(0)? => {
            Ok(value.extract().unwrap_or(f64::MAX))
        }
        Err(_) => Err(PyTypeError::new_err(format!("health: found {}, expected an integer", value.repr()?))),
    }
}

fn max_damage(value: &Bound<'_, PyAny>) -> PyResult<f64> {
    value
        .extract()
        .or_else(|_| Err(PyTypeError::new_err(format!("max_damage: found {}, expected a number", value.repr()?))))
}

fn cell_size(value: &Bound<'_, PyAny>) -> PyResult<[f64; 2]> {
    value.extract().or_else(|_| value.extract().map(|side| [side; 2])).or_else(|_: PyErr| {
        Err(PyValueError::new_err(format!(
            "cell_size: found {}, expected (height, width), or one number",
            value.repr()?
        )))
    })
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
