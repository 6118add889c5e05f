//! Answers problems that come one by one, a round at a time. Between rounds nothing is under way, so whoever stops
//! asking leaves no work behind.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyMapping, PyString};
use safewalk::client::{Problem, Session};

use crate::answer::Answer;
use crate::fault::{self, Fault};
use crate::grids::Grids;
use crate::question::Question;
use crate::spread::{GoOn, Watch, part_size};
use crate::stacks::TRIP_CELLS;

const MAX_PROBLEMS: usize = 4096;
/// A round reads no more problems once it has this many cells, and begins no more once its paths have this many steps.
const MAX_CELLS: usize = 4 << 20;
/// From input that comes slowly, a round takes only what came within this time.
const GATHERING: Duration = Duration::from_millis(20);
/// Rounds grow while they are shorter than this, or than a few round trips.
const ROUND: Duration = Duration::from_millis(100);

/// A problem that is ready to be solved.
#[pyclass(frozen)]
#[derive(Clone)]
pub struct Asked {
    pub problem: Problem,
    pub question: Question,
    /// Those of its grid, shared or not.
    cells: usize,
}

/// An iterator of lists of answers.
#[pyclass]
pub struct Rounds {
    session: Arc<Session>,
    /// Absent once it has ended.
    problems: Option<Py<PyIterator>>,
    defaults: Question,
    waiting: VecDeque<Asked>,
    answered: usize,
    /// Raised after the answers to the problems before it.
    failure: Option<PyErr>,
    pace: Pace,
}

/// How many problems a round takes.
#[pyclass]
pub struct Pace {
    #[pyo3(get)]
    pub size: usize,
    pub threads: usize,
    shortest: Duration,
}

impl Pace {
    pub fn new(threads: usize) -> Self {
        Self { size: threads, threads, shortest: Duration::MAX }
    }

    pub fn note(&mut self, count: usize, time: Duration) {
        self.shortest = self.shortest.min(time);
        let is_short = time < ROUND || (time < 2 * self.shortest && self.shortest < 5 * ROUND && count < 256);
        self.size = if is_short { 4 * count } else { count / 2 }.min(MAX_PROBLEMS).max(self.threads);
    }
}

impl Asked {
    /// With no `grids`, it is about the session's shared one.
    pub fn new(session: &Session, grids: Option<&Grids>, question: Question, go_on: GoOn<'_>) -> PyResult<Self> {
        let (rows, columns) = grids.map(Grids::size).or(session.shared_size()).unwrap_or_default();
        question.check_fits(None, (rows, columns))?;
        let grid = grids.map(|grids| grids.get(0, go_on)).transpose()?;
        Ok(Self { problem: question.problem(grid, (rows, columns), 0), question, cells: rows * columns })
    }
}

/// The outcomes of the first of `asked`: at least one, and all unless their paths take much memory.
pub fn answer(
    py: Python<'_>,
    session: &Session,
    threads: usize,
    asked: &[Asked],
    watch: Watch<'_>,
) -> PyResult<Vec<Result<Answer, Fault>>> {
    let cells = |asked: &Asked| match session.shared_size() {
        None => asked.cells,
        // A path can have a step for each cell, though most have a small fraction of that.
        Some(_) if asked.question.has_path() => TRIP_CELLS.max(asked.cells / 32),
        Some(_) => TRIP_CELLS,
    };
    let size = part_size(session, asked.len(), asked.iter().map(cells).max().unwrap_or(1), threads);
    let (mut outcomes, steps): (Vec<_>, _) = (asked.chunks(size).map(|_| Vec::new()).collect(), AtomicUsize::new(0));
    watch.spread(py, threads, asked.chunks(size).zip(&mut outcomes), |(asked, outcomes), go_on| {
        let problems: Vec<_> = asked.iter().map(|asked| asked.problem.clone()).collect();
        for (outcome, Asked { question, .. }) in session.solve_while(&problems, go_on).into_iter().zip(asked) {
            steps.fetch_add(outcome.as_ref().ok().and_then(|solution| solution.path()).map_or(0, str::len), Relaxed);
            outcomes.push(outcome.map(|solution| Answer::of(&solution, question)).map_err(Fault::from));
        }
        (steps.load(Relaxed) < MAX_CELLS).then_some(asked.len())
    })?;
    Ok(outcomes.into_iter().flatten().collect())
}

impl Rounds {
    pub fn new(session: Arc<Session>, threads: usize, problems: Py<PyIterator>, defaults: Question) -> Self {
        let (waiting, answered, failure) = Default::default();
        Self { session, problems: Some(problems), defaults, waiting, answered, failure, pace: Pace::new(threads) }
    }

    fn gather(&mut self, py: Python<'_>) -> PyResult<()> {
        let own_cells = |asked: &Asked| if self.session.shared_size().is_some() { 0 } else { asked.cells };
        let (began, mut cells) = (Instant::now(), self.waiting.iter().map(own_cells).sum::<usize>());
        let Some(mut problems) = self.problems.as_ref().map(|problems| problems.bind(py).clone()) else {
            return Ok(());
        };
        while self.waiting.len() < self.pace.size && (cells < MAX_CELLS || self.waiting.len() < 2) {
            match problems.next().map(|problem| self.read(&problem?)) {
                Some(Ok(asked)) => cells += own_cells(self.waiting.push_back_mut(asked)),
                Some(Err(error)) if !error.is_instance_of::<PyException>(py) => return Err(error),
                end => {
                    let index = self.answered + self.waiting.len();
                    (self.problems, self.failure) =
                        (None, end.and_then(Result::err).map(|error| fault::place(py, error, index)));
                    break;
                }
            }
            if began.elapsed() > GATHERING {
                break;
            }
        }
        Ok(())
    }

    /// A problem is a grid, or a mapping of `solve`'s arguments.
    fn read(&self, problem: &Bound<'_, PyAny>) -> PyResult<Asked> {
        let (mut question, is_shared) = (self.defaults.clone(), self.session.shared_size().is_some());
        let [mut grid, mut walls] = [None, None];
        if is_shared || (!problem.is_instance_of::<numpy::PyUntypedArray>() && problem.is_instance_of::<PyMapping>()) {
            for item in problem.cast::<PyMapping>()?.items()? {
                let (name, value): (Bound<'_, PyString>, Bound<'_, PyAny>) = item.extract()?;
                match name.to_str()? {
                    "grid" if !is_shared => grid = Some(value),
                    "walls" if !is_shared => walls = (!value.is_none()).then_some(value),
                    _ => question.set(&name, &value)?,
                }
            }
        } else {
            grid = Some(problem.clone());
        }
        if grid.is_none() && !is_shared {
            return Err(PyTypeError::new_err("a problem that is a dict needs the key 'grid'"));
        }
        let grids = grid.map(|grid| Grids::of(&grid, walls.as_ref(), &[2])).transpose()?;
        Asked::new(&self.session, grids.as_ref(), question, &mut || true)
    }
}

#[pymethods]
impl Rounds {
    fn __iter__(rounds: PyRef<'_, Self>) -> PyRef<'_, Self> {
        rounds
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Vec<Answer>>> {
        self.gather(py)?;
        let Some(first) = self.waiting.front() else { return self.failure.take().map_or(Ok(None), Err) };
        // A problem with a timeout of its own has a round to itself.
        let (deadline, began) = (first.question.deadline, Instant::now());
        let count =
            self.waiting.iter().take(self.pace.size).take_while(|asked| asked.question.deadline == deadline).count();
        let watch = Watch::new(deadline.into_iter().chain(self.defaults.deadline).min(), None);
        let outcomes = answer(py, &self.session, self.pace.threads, &self.waiting.make_contiguous()[..count], watch);
        let outcomes = outcomes.map_err(|error| fault::place(py, error, self.answered))?;

        self.pace.note(outcomes.len(), began.elapsed());
        self.waiting.drain(..outcomes.len());
        let mut answers = Vec::with_capacity(outcomes.len());
        for outcome in outcomes {
            match outcome {
                Ok(answer) => answers.push(answer),
                Err(fault) => {
                    (self.problems, self.waiting) = Default::default();
                    self.failure = Some(fault.at(Some(self.answered + answers.len())));
                    break;
                }
            }
        }
        self.answered += answers.len();
        Ok(Some(answers))
    }
}
