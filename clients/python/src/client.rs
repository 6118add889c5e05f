//! The library's client, or one of its shared grids.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use numpy::{PyArray1, PyArray2, PyArrayDyn, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use safewalk::client::{self, Code, Options, Problem, Session};
use safewalk::{Position, Query, Solution};

use crate::answer::Answer;
use crate::edits::edits;
use crate::fault::{Fault, with_advice};
use crate::grids::Grids;
use crate::question::{Extra, Question, deadline};
use crate::rounds::{self, Asked, Pace, Rounds};
use crate::spread::Watch;
use crate::stacks;

type Place = (usize, usize);
type Any<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// Its methods take a grid and its walls, or None for both if it holds a shared grid.
#[pyclass(frozen)]
pub struct Client {
    client: client::Client,
    /// Absent unless it holds a shared grid, which is absent once it is closed.
    shared: Option<Mutex<Option<Arc<Session>>>>,
}

impl Client {
    fn session(&self) -> Result<Arc<Session>, Fault> {
        let Some(shared) = &self.shared else { return Ok(Arc::new(self.client.session())) };
        let session = shared.lock().unwrap_or_else(PoisonError::into_inner).clone();
        session.ok_or_else(|| client::Error::new(Code::Cancelled, "the shared grid is closed").into())
    }

    fn solution(
        &self,
        grid: &Bound<'_, PyAny>,
        walls: Any<'_, '_>,
        question: Question,
    ) -> PyResult<(Solution, Question)> {
        let (grids, session) = (self.grids(grid, walls, &[2])?, self.session()?);
        Watch::new(question.deadline, None).run(grid.py(), |go_on| {
            let Asked { problem, question, .. } = Asked::new(&session, grids.as_ref(), question, go_on)?;
            Ok((session.solve(&problem, go_on).map_err(Fault::from)?, question))
        })?
    }

    /// The least healths, or either kind of `field`.
    fn array<'py, T: stacks::Item>(
        &self,
        grid: &Bound<'py, PyAny>,
        walls: Any<'_, '_>,
        question: &Bound<'_, PyDict>,
        field: Option<Extra>,
        tick: Option<&Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyArrayDyn<T>>> {
        let mut question = Question::of(question)?.without_path();
        if field.is_some() && question.start.is_some() {
            return Err(PyTypeError::new_err(
                "a field has no `start`. A walk costs the same both ways, so give it as `goal`",
            ));
        } else if field.is_some() && question.health.is_some() {
            return Err(PyTypeError::new_err("a field has no `health`. For where a health can get to, use `reach`"));
        }
        question.extra = field;
        let (grids, session) =
            (self.grids(grid, walls, if field.is_some() { &[2, 3] } else { &[3] })?, self.session()?);
        let is_many = grids.as_ref().map_or(question.count(), Grids::count).is_some();
        // Counting the cores takes longer than a small field.
        let threads = if is_many { self.client.threads() } else { 1 };
        stacks::solve(grid.py(), (&session, threads), grids.as_ref(), &question, tick)
    }

    fn grids(&self, grid: &Bound<'_, PyAny>, walls: Any<'_, '_>, dimensions: &[usize]) -> PyResult<Option<Grids>> {
        self.shared.is_none().then(|| Grids::of(grid, walls, dimensions)).transpose()
    }
}

#[pymethods]
#[allow(clippy::needless_pass_by_value, reason = "that is how arguments come")]
impl Client {
    #[staticmethod]
    fn local() -> Self {
        Self { client: client::Client::local(), shared: None }
    }

    #[staticmethod]
    fn connect(
        addresses: Vec<String>,
        token: Option<String>,
        insecure_token: bool,
        tls_ca: Option<Vec<u8>>,
        tls_identity: Option<(Vec<u8>, Vec<u8>)>,
        retry_for: Option<f64>,
    ) -> PyResult<Self> {
        let mut options = Options::default();
        (options.token, options.insecure_token, options.tls_ca, options.tls_identity) =
            (token, insecure_token, tls_ca, tls_identity);
        options.retry_for =
            retry_for.map(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX));
        let client =
            client::Client::connect(&addresses, options).map_err(|error| PyValueError::new_err(with_advice(&error)))?;
        Ok(Self { client, shared: None })
    }

    fn share(&self, grid: &Bound<'_, PyAny>, walls: Any<'_, '_>, timeout: Option<f64>) -> PyResult<Self> {
        let grids = Grids::of(grid, walls, &[2])?;
        let session = Watch::new(deadline(timeout)?, None).run(grid.py(), |go_on| {
            let session = self.client.share(&grids.get(0, go_on)?)?;
            // A map that is refused should fail here.
            session.solve(&Problem::on_shared_grid(Query::new().goal(Position::new(0, 0))), go_on)?;
            Ok::<_, Fault>(session)
        })??;
        Ok(Self { client: self.client.clone(), shared: Some(Mutex::new(Some(Arc::new(session)))) })
    }

    fn solve(&self, grid: &Bound<'_, PyAny>, walls: Any<'_, '_>, question: &Bound<'_, PyDict>) -> PyResult<Answer> {
        let (solution, question) = self.solution(grid, walls, Question::of(question)?)?;
        Ok(Answer::of(&solution, &question))
    }

    /// Its origin, and its least healths.
    fn reach<'py>(
        &self,
        grid: &Bound<'py, PyAny>,
        walls: Any<'_, '_>,
        question: &Bound<'_, PyDict>,
    ) -> PyResult<(Place, Bound<'py, PyArray2<i32>>)> {
        let mut question = Question::of(question)?.without_path();
        let health = question.health.ok_or_else(|| PyTypeError::new_err("a reach needs a `health`"))?;
        question.extra = Some(Extra::Reach { health });
        let solution = self.solution(grid, walls, question)?.0;
        let reach = solution.reach().expect("it was asked for");
        let healths = PyArray1::from_iter(grid.py(), reach.values().iter().map(|&health| health as i32));
        Ok(((reach.origin().row, reach.origin().column), healths.reshape([reach.rows(), reach.columns()])?))
    }

    fn update(&self, positions: &Bound<'_, PyAny>, damage: Any<'_, '_>, walls: Any<'_, '_>) -> PyResult<()> {
        let session = self.session()?;
        let edits = edits(positions, damage, walls, session.shared_size().unwrap_or_default())?;
        Ok(positions.py().detach(|| session.edit(&edits)).map_err(Fault::from)?)
    }

    fn min_health<'py>(
        &self,
        grid: &Bound<'py, PyAny>,
        walls: Any<'_, '_>,
        question: &Bound<'_, PyDict>,
        tick: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyArrayDyn<i32>>> {
        self.array(grid, walls, question, None, tick.as_ref())
    }

    fn field<'py>(
        &self,
        grid: &Bound<'py, PyAny>,
        walls: Any<'_, '_>,
        question: &Bound<'_, PyDict>,
    ) -> PyResult<Bound<'py, PyArrayDyn<i32>>> {
        self.array(grid, walls, question, Some(Extra::Field), None)
    }

    fn damage_field<'py>(
        &self,
        grid: &Bound<'py, PyAny>,
        walls: Any<'_, '_>,
        question: &Bound<'_, PyDict>,
    ) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        self.array(grid, walls, question, Some(Extra::DamageField), None)
    }

    fn rounds(&self, problems: &Bound<'_, PyAny>, defaults: &Bound<'_, PyDict>) -> PyResult<Rounds> {
        Ok(Rounds::new(self.session()?, self.client.threads(), problems.try_iter()?.unbind(), Question::of(defaults)?))
    }

    /// Checks a question about the shared grid, for `answer`.
    fn ask(&self, question: &Bound<'_, PyDict>) -> PyResult<Asked> {
        Asked::new(&*self.session()?, None, Question::of(question)?, &mut || true)
    }

    /// An answer or an exception for each of the first of `asked`. Their timeouts are left to `tick`.
    fn answer(
        &self,
        asked: Vec<PyRef<'_, Asked>>,
        mut pace: PyRefMut<'_, Pace>,
        tick: Py<PyAny>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let (py, began) = (pace.py(), Instant::now());
        let asked: Vec<_> = asked.iter().map(|asked| Asked::clone(asked)).collect();
        let outcomes = rounds::answer(py, &*self.session()?, pace.threads, &asked, Watch::new(None, Some(&tick)))?;
        pace.note(outcomes.len(), began.elapsed());
        let to_python = |outcome: Result<Answer, Fault>| match outcome {
            Ok(answer) => answer.into_py_any(py),
            Err(fault) => fault.at(None).into_py_any(py),
        };
        outcomes.into_iter().map(to_python).collect()
    }

    fn pace(&self) -> Pace {
        Pace::new(self.client.threads())
    }

    fn close(&self, py: Python<'_>) {
        match &self.shared {
            Some(shared) => {
                shared.lock().unwrap_or_else(PoisonError::into_inner).take().iter().for_each(|session| session.close());
            }
            None => py.detach(|| self.client.close()),
        }
    }
}
