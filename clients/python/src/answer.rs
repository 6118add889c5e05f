//! A solution, in Python's terms.

use std::hash::{Hash, Hasher};

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use safewalk::Solution;

use crate::question::Question;

/// `min_health`, `survivable`, the path's start, `directions`, `path_damage` and `damage`.
type Parts = (Option<u32>, Option<bool>, Option<(isize, isize)>, Option<String>, Option<f64>, Option<f64>);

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
    path: PyOnceLock<Py<PyArray2<isize>>>,
}

impl Answer {
    pub fn of(solution: &Solution, question: &Question) -> Self {
        let start = solution.positions().next().map(|start| (start.row as isize, start.column as isize));
        let survivable = question.health.map(|health| solution.is_survivable(health));
        let path_damage =
            solution.real_path_damage().filter(|_| question.fewest_steps || solution.min_health().is_none());
        let directions = solution.path().map(str::to_owned);
        Self::new((solution.min_health(), survivable, start, directions, path_damage, solution.real_damage()))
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
    fn min_health(&self) -> Option<u32> {
        self.parts.0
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
    fn path(&self, py: Python<'_>) -> PyResult<Option<&Py<PyArray2<isize>>>> {
        let Some(((mut row, mut column), directions)) = self.parts.2.zip(self.directions()) else { return Ok(None) };
        let trace = || {
            let mut positions = Vec::with_capacity(2 * directions.len() + 2);
            positions.extend([row, column]);
            for letter in directions.bytes() {
                row += isize::from(matches!(letter, b'D' | b'1' | b'3'))
                    - isize::from(matches!(letter, b'U' | b'7' | b'9'));
                column += isize::from(matches!(letter, b'R' | b'9' | b'3'))
                    - isize::from(matches!(letter, b'L' | b'7' | b'1'));
                positions.extend([row, column]);
            }
            PyArray1::from_vec(py, positions).reshape([directions.len() + 1, 2]).map(Bound::unbind)
        };
        self.path.get_or_try_init(py, trace).map(Some)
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
        (self.parts.0, &self.parts.3).hash(hasher);
    }
}
