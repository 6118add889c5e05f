//! A solution, in Python's terms.

use std::hash::{Hash, Hasher};

use numpy::PyArrayDyn;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyInt, PyType};
use safewalk::{__Question as Question, Solution};

use crate::fault::Fault;
use crate::path::{self, Place};

/// `min_health`, `survivable`, the path's start, `directions`, `path_damage` and `damage`. A pickle holds these.
type Parts = (Option<f64>, Option<bool>, Option<Place>, Option<String>, Option<f64>, Option<f64>);

#[derive(IntoPyObject)]
enum Number {
    Whole(u32),
    Real(f64),
}

/// The answer to one problem.
#[pyclass(frozen, eq, hash, module = "safewalk")]
pub struct Answer {
    parts: Parts,
    /// Made when it is first asked for, as that takes longer than a small search.
    path: PyOnceLock<Py<PyArrayDyn<isize>>>,
}

impl Answer {
    pub fn of(solution: &Solution, question: &Question) -> Result<Self, Fault> {
        let start = solution.positions().next().map(|start| (start.row as isize, start.column as isize));
        let (min_health, damage) = (solution.whole_damage().map(|damage| damage + 1.0), solution.real_damage());
        let path_damage = solution.real_path_damage().filter(|_| question.fewest_steps || damage.is_none());
        let mut directions = String::new();
        directions.try_reserve_exact(solution.path().map_or(0, str::len))?;
        let directions = solution.path().map(|letters| directions + letters);
        Ok(Self::new((min_health, question.is_survivable(solution), start, directions, path_damage, damage)))
    }
}

#[pymethods]
impl Answer {
    #[new]
    fn new(parts: Parts) -> Self {
        Self { parts, path: PyOnceLock::new() }
    }

    /// The least health that arrives alive, or None if walls leave no route.
    #[getter]
    fn min_health<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let (Some(least), Some(damage)) = (self.parts.0, self.parts.5) else { return Ok(None) };
        // From here on, a float64 cannot hold every whole number.
        if least < 2_f64.powi(53) {
            Ok(PyInt::new(py, least as u64).into_any())
        } else {
            py.get_type::<PyInt>().call1((damage,))?.add(1)
        }
        .map(Some)
    }

    /// The least damage of any walk, or None if walls leave no route.
    #[getter]
    fn damage(&self) -> Option<Number> {
        self.parts.5.map(Number::of)
    }

    /// Whether the question's `health` is enough, or None if it gave none.
    #[getter]
    fn survivable(&self) -> Option<bool> {
        self.parts.1
    }

    /// The positions from start to goal, both included, as an N x 2 array. None if none was asked for, or there is none.
    #[getter]
    fn path(&self, py: Python<'_>) -> PyResult<Option<&Py<PyArrayDyn<isize>>>> {
        let Some((start, directions)) = self.parts.2.zip(self.directions()) else { return Ok(None) };
        let later =
            directions.bytes().scan(start, |place, letter| path::step(*place, letter).inspect(|next| *place = *next));
        if self.path.get(py).is_none() {
            // Unlike `get_or_init`, this cannot wait for a signal handler that asks too.
            drop(self.path.set(py, path::to_array(py, std::iter::once(start).chain(later))?.unbind()));
        }
        Ok(self.path.get(py))
    }

    /// The same path, a character a step: U, D, L and R, and for diagonals 7, 9, 1 and 3 as on a keypad.
    #[getter]
    fn directions(&self) -> Option<&str> {
        self.parts.3.as_deref()
    }

    /// The damage of the path of `fewest_steps`, or of one that only gets close. That of any other path is `damage`.
    #[getter]
    fn path_damage(&self) -> Option<Number> {
        self.parts.4.map(Number::of)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Parts,)) {
        (py.get_type::<Self>(), (self.parts.clone(),))
    }

    fn __repr__(answer: &Bound<'_, Self>) -> PyResult<String> {
        let field = |name| Ok(format!("{name}={}", answer.getattr(name)?.repr()?));
        let fields: PyResult<Vec<_>> =
            ["min_health", "damage", "survivable", "directions", "path_damage"].into_iter().map(field).collect();
        Ok(format!("Answer({})", fields?.join(", ")))
    }
}

impl Number {
    fn of(damage: f64) -> Self {
        if f64::from(damage as u32).eq(&damage) { Self::Whole(damage as u32) } else { Self::Real(damage) }
    }
}

impl PartialEq for Answer {
    fn eq(&self, other: &Self) -> bool {
        self.parts == other.parts
    }
}

impl Hash for Answer {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.parts.0.map(f64::to_bits), &self.parts.3).hash(hasher);
    }
}
