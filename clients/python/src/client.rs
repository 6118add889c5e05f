//! The library's client, or one of its shared grids.

use std::sync::Arc;
use std::time::{Duration, Instant};

use numpy::{PyArray2, PyArrayDyn};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use safewalk::Solution;
use safewalk::client::{self, Options, Problem, Session};

use crate::answer::Answer;
use crate::fault::{Fault, with_advice};
use crate::grids::Grids;
use crate::keywords::{Keywords, deadline};
use crate::memory;
use crate::rounds::{Rounds, Source, Target};
use crate::shared::{After, Layers, Shared};
use crate::spread::Workers;
use crate::stacks::{self, Output};
use crate::watch::Watch;

type Any<'a, 'py> = Option<&'a Bound<'py, PyAny>>;
/// Its origin, its least healths, and its damages.
type Reach<'py> = ((usize, usize), Bound<'py, PyArrayDyn<i32>>, Option<Bound<'py, PyArrayDyn<f64>>>);

/// Its methods take a grid and its walls, or None for both if it holds a shared grid.
#[pyclass(frozen)]
pub struct Client {
    workers: Workers,
    shared: Option<Arc<Shared>>,
}

impl Client {
    fn session(&self, py: Python<'_>, after: After, deadline: Option<Instant>) -> PyResult<Arc<Session>> {
        self.shared
            .as_ref()
            .map_or_else(|| Ok(self.workers.client.session().into()), |it| it.session(py, after, deadline))
    }

    fn shared(&self) -> PyResult<&Shared> {
        self.shared.as_deref().ok_or_else(|| PyTypeError::new_err("this is no shared grid"))
    }

    fn grids(&self, grid: &Bound<'_, PyAny>, walls: Any<'_, '_>, dimensions: &[usize]) -> PyResult<Option<Grids>> {
        self.shared.is_none().then(|| Grids::of(grid, walls, dimensions)).transpose()
    }

    fn solution(
        &self,
        grid: &Bound<'_, PyAny>,
        walls: Any<'_, '_>,
        keywords: &Keywords,
        after: After,
    ) -> PyResult<(Solution, Problem)> {
        let grids = self.grids(grid, walls, &[2])?;
        keywords
            .check_fits(None, grids.as_ref().map_or_else(|| self.shared().map(|it| it.size), |it| Ok(it.size()))?)?;
        let session = self.session(grid.py(), after, keywords.deadline)?;
        let solved = Watch::new(keywords.deadline, None).run(grid.py(), |go_on| {
            let problem = keywords.problem(grids.as_ref().map(|grids| grids.get(0, go_on)).transpose()?, None)?;
            Ok::<_, Fault>((session.solve(&problem, go_on)?, problem))
        })?;
        Ok(solved?)
    }
}

#[pymethods]
#[allow(clippy::needless_pass_by_value, reason = "that is how arguments come")]
impl Client {
    #[staticmethod]
    fn local(workers: Option<usize>) -> Self {
        Self { workers: Workers { client: client::Client::local(), most: workers }, shared: None }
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
        Ok(Self { workers: Workers { client, most: None }, shared: None })
    }

    #[getter]
    fn is_remote(&self) -> bool {
        self.workers.client.is_remote()
    }

    #[getter]
    fn workers(&self) -> Option<usize> {
        self.workers.most
    }

    fn share(&self, grid: &Bound<'_, PyAny>, walls: Any<'_, '_>, timeout: Option<f64>) -> PyResult<Self> {
        let shared = Shared::new(grid.py(), self.workers.clone(), &Grids::of(grid, walls, &[2])?, deadline(timeout)?)?;
        Ok(Self { workers: self.workers.clone(), shared: Some(shared.into()) })
    }

    fn solve(&self, grid: &Bound<'_, PyAny>, walls: Any<'_, '_>, question: &Bound<'_, PyDict>) -> PyResult<Answer> {
        let (solution, problem) = self.solution(grid, walls, &Keywords::of(question)?, After::All)?;
        Ok(Answer::of(&solution, &problem.question)?)
    }

    fn reach<'py>(
        &self,
        grid: &Bound<'py, PyAny>,
        walls: Any<'_, '_>,
        question: &Bound<'_, PyDict>,
    ) -> PyResult<Reach<'py>> {
        let mut keywords = Keywords::of(question)?.without_path();
        if keywords.question.health.or(keywords.question.max_damage).is_none() {
            return Err(PyTypeError::new_err("a reach needs a `health` or a `max_damage`"));
        }
        keywords.question.include_reach = true;
        let solution = self.solution(grid, walls, &keywords, After::Updates)?.0;
        let (py, reach) = (grid.py(), solution.reach().expect("it was asked for"));
        let (origin, shape) = (reach.origin(), [reach.rows(), reach.columns()]);
        let healths = memory::array(py, &shape, reach.values().iter().map(|&health| health as i32))?;
        let damages = reach.damages().map(|damages| memory::array(py, &shape, damages.iter().copied())).transpose()?;
        Ok(((origin.row, origin.column), healths, damages))
    }

    /// The arrays that the Python method of this name gives.
    fn arrays<'py>(
        &self,
        method: &str,
        grid: &Bound<'py, PyAny>,
        walls: Any<'_, '_>,
        question: &Bound<'_, PyDict>,
        tick: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let outputs = Output::of_method(method)?;
        let keywords = stacks::ask(Keywords::of(question)?, outputs)?;
        let grids = self.grids(grid, walls, if outputs[0].is_for_each_cell() { &[2, 3] } else { &[3] })?;
        let session = self.session(grid.py(), After::Updates, keywords.deadline)?;
        stacks::solve(grid.py(), (&session, &self.workers), (grids.as_ref(), &keywords), outputs, tick.as_ref())
    }

    fn rounds(
        &self,
        problems: &Bound<'_, PyAny>,
        walls: Any<'_, '_>,
        defaults: &Bound<'_, PyDict>,
    ) -> PyResult<Rounds> {
        let defaults = Keywords::of(defaults)?;
        let (target, source) = match &self.shared {
            Some(shared) => (Target::Shared(Arc::clone(shared)), Source::Items(problems.try_iter()?.unbind(), None)),
            None => (Target::Own(self.workers.client.session().into()), Source::of(problems, walls, &defaults)?),
        };
        Ok(Rounds::new(target, self.workers.clone(), source, defaults))
    }

    fn submit<'py>(&self, question: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyAny>> {
        let (shared, keywords) = (self.shared()?, Keywords::of(question)?);
        keywords.check_fits(None, shared.size)?;
        shared.submit(question.py(), keywords.problem(None, None)?, keywords.deadline)
    }

    /// The last that is yet to be settled.
    fn last_future(&self, py: Python<'_>) -> PyResult<Option<Py<PyAny>>> {
        self.shared()?.last_future(py)
    }

    fn update(&self, positions: &Bound<'_, PyAny>, damage: Any<'_, '_>, walls: Any<'_, '_>) -> PyResult<()> {
        self.shared()?.update(positions, [damage, walls])
    }

    fn walls<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<bool>>> {
        self.shared()?.walls(py)
    }

    fn layers<'py>(&self, py: Python<'py>) -> PyResult<Layers<'py>> {
        self.shared()?.layers(py)
    }

    fn close(&self, py: Python<'_>) {
        match &self.shared {
            Some(shared) => shared.close(),
            None => py.detach(|| self.workers.client.close()),
        }
    }
}
