//! Answers problems that come one by one, a round at a time. Between rounds nothing is under way, so whoever stops
//! asking leaves no work behind.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use numpy::PyUntypedArray;
use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyMapping, PyString};
use safewalk::Solution;
use safewalk::client::{Problem, Session};

use crate::answer::Answer;
use crate::fault::{self, Fault};
use crate::grids::Grids;
use crate::keywords::Keywords;
use crate::shared::{After, Shared, trip_cells};
use crate::spread::{Workers, part_size};
use crate::watch::Watch;

const MAX_PROBLEMS: usize = 4096;
/// A round reads no more problems once it has this many cells, and begins no more once its paths have this many steps.
const MAX_CELLS: usize = 4 << 20;
/// From input that comes slowly, a round takes only what came within this time.
const GATHERING: Duration = Duration::from_millis(20);
/// Rounds grow while they are shorter than this, or than a few round trips.
const ROUND: Duration = Duration::from_millis(100);

/// An iterator of lists of answers.
#[pyclass]
pub struct Rounds {
    target: Target,
    workers: Workers,
    /// Absent once it has ended.
    source: Option<Source>,
    defaults: Keywords,
    waiting: VecDeque<Waiting>,
    answered: usize,
    /// Raised after the answers to the problems before it.
    failure: Option<PyErr>,
    /// How many problems the next round takes, the least that any takes, and the time of the shortest so far.
    size: usize,
    least_size: usize,
    shortest: Duration,
}

/// Where the problems are solved.
pub enum Target {
    Own(Arc<Session>),
    Shared(Arc<Shared>),
}

pub enum Source {
    /// Grids or mappings, and the walls for those that have none.
    Items(Py<PyIterator>, Option<Py<PyAny>>),
    /// With the grids that are yet to be read.
    Stack(Grids, Range<usize>),
}

struct Waiting {
    problem: Problem,
    deadline: Option<Instant>,
    /// Those of its own grid.
    cells: usize,
}

impl Source {
    /// `problems` are read as one stack if `walls` or the ends go with one, unless they can only be read one by one.
    pub fn of(problems: &Bound<'_, PyAny>, walls: Option<&Bound<'_, PyAny>>, keywords: &Keywords) -> PyResult<Self> {
        let has_mappings = || problems.get_item(0).is_ok_and(|first| is_mapping(&first));
        if (walls.is_none() && keywords.count().is_none()) || problems.is_instance_of::<PyIterator>() || has_mappings()
        {
            return Ok(Self::Items(problems.try_iter()?.unbind(), walls.cloned().map(Bound::unbind)));
        }
        let grids = Grids::of(problems, walls, &[3])?;
        keywords.check_fits(grids.count(), grids.size())?;
        let indices = 0..grids.count().unwrap_or(0);
        Ok(Self::Stack(grids, indices))
    }
}

impl Rounds {
    pub fn new(target: Target, workers: Workers, source: Source, defaults: Keywords) -> Self {
        let ((waiting, answered, failure), size) = (Default::default(), workers.count());
        let (source, shortest) = (Some(source), Duration::MAX);
        Self { target, workers, source, defaults, waiting, answered, failure, size, least_size: size, shortest }
    }

    fn gather(&mut self, py: Python<'_>) -> PyResult<()> {
        let (began, mut cells) = (Instant::now(), self.waiting.iter().map(|waiting| waiting.cells).sum::<usize>());
        while self.source.is_some() && self.waiting.len() < self.size && (cells < MAX_CELLS || self.waiting.len() < 2) {
            match self.read_next(py) {
                Some(Ok(waiting)) => cells += self.waiting.push_back_mut(waiting).cells,
                Some(Err(error)) if !error.is_instance_of::<PyException>(py) => return Err(error),
                end => {
                    let index = self.answered + self.waiting.len();
                    (self.source, self.failure) =
                        (None, end.and_then(Result::err).map(|error| fault::place(py, error, index)));
                }
            }
            if began.elapsed() > GATHERING {
                break;
            }
        }
        Ok(())
    }

    fn read_next(&mut self, py: Python<'_>) -> Option<PyResult<Waiting>> {
        Some(match self.source.as_mut()? {
            Source::Stack(grids, indices) => Waiting::new(Some(grids), indices.next().map(Some)?, &self.defaults),
            Source::Items(items, walls) => {
                let (item, walls) =
                    (items.bind(py).clone().next()?, walls.as_ref().map(|walls| walls.bind(py).clone()));
                item.and_then(|item| self.read_item(&item, walls))
            }
        })
    }

    /// An item is a grid, or a mapping of `solve`'s arguments.
    fn read_item<'py>(&self, item: &Bound<'py, PyAny>, mut walls: Option<Bound<'py, PyAny>>) -> PyResult<Waiting> {
        let shared_size = if let Target::Shared(shared) = &self.target { Some(shared.size) } else { None };
        let (mut keywords, mut grid) = (self.defaults.clone(), None);
        if shared_size.is_some() || is_mapping(item) {
            for pair in item.cast::<PyMapping>()?.items()? {
                let (name, value): (Bound<'_, PyString>, Bound<'_, PyAny>) = pair.extract()?;
                match name.to_str()? {
                    "grid" if shared_size.is_none() => grid = Some(value),
                    "walls" if shared_size.is_none() => walls = (!value.is_none()).then_some(value),
                    _ => keywords.set(&name, &value)?,
                }
            }
        } else {
            grid = Some(item.clone());
        }
        let grids = grid.map(|grid| Grids::of(&grid, walls.as_ref(), &[2])).transpose()?;
        let size = grids.as_ref().map(Grids::size).or(shared_size);
        keywords.check_fits(
            None,
            size.ok_or_else(|| PyTypeError::new_err("a problem that is a dict needs the key 'grid'"))?,
        )?;
        Waiting::new(grids.as_ref(), None, &keywords)
    }

    /// The outcomes of the first `count` problems, or of fewer if their paths take much memory.
    fn answer(
        &mut self,
        py: Python<'_>,
        count: usize,
        deadline: Option<Instant>,
    ) -> PyResult<Vec<Result<Answer, Fault>>> {
        let session = match &self.target {
            Target::Own(session) => Arc::clone(session),
            Target::Shared(shared) => shared.session(py, After::Updates, deadline)?,
        };
        let round = &self.waiting.make_contiguous()[..count];
        let cells =
            |it: &Waiting| if it.cells > 0 { it.cells } else { trip_cells(&session, it.problem.question.include_path) };
        let parts = round.chunks(part_size(&session, count, round.iter().map(cells).max().unwrap_or(1)));
        let (mut outcomes, steps): (Vec<_>, _) = (parts.clone().map(|_| Vec::new()).collect(), AtomicUsize::new(0));
        Watch::new(deadline, None).spread(py, &self.workers, parts.zip(&mut outcomes), |(part, outcomes), go_on| {
            let problems: Vec<_> = part.iter().map(|waiting| waiting.problem.clone()).collect();
            for (outcome, problem) in session.solve_while(&problems, go_on).into_iter().zip(&problems) {
                steps.fetch_add(outcome.as_ref().ok().and_then(Solution::path).map_or(0, str::len), Relaxed);
                outcomes
                    .push(outcome.map_err(Fault::from).and_then(|solution| Answer::of(&solution, &problem.question)));
            }
            (steps.load(Relaxed) < MAX_CELLS).then_some(part.len())
        })?;
        Ok(outcomes.into_iter().flatten().collect())
    }

    /// Sizes the next round, after one of `count` problems that took this `time`.
    fn pace(&mut self, count: usize, time: Duration) {
        self.shortest = self.shortest.min(time);
        let is_short = time < ROUND || (time < 2 * self.shortest && self.shortest < 5 * ROUND && count < 256);
        self.size = if is_short { 4 * count } else { count / 2 }.min(MAX_PROBLEMS).max(self.least_size);
    }
}

impl Waiting {
    /// For the grid at `index` of a stack, for a lone grid, or with no `grids` for the shared one.
    fn new(grids: Option<&Grids>, index: Option<usize>, keywords: &Keywords) -> PyResult<Self> {
        let grid = grids.map(|grids| grids.get(index.unwrap_or(0), &mut || true)).transpose()?;
        let cells = grid.as_ref().map_or(0, |grid| grid.rows() * grid.columns());
        Ok(Self { problem: keywords.problem(grid, index)?, deadline: keywords.deadline, cells })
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
        let (deadline, began) = (first.deadline, Instant::now());
        let count = self.waiting.iter().take(self.size).take_while(|waiting| waiting.deadline == deadline).count();
        let outcomes = self.answer(py, count, deadline.into_iter().chain(self.defaults.deadline).min());
        let outcomes = outcomes.map_err(|error| fault::place(py, error, self.answered))?;

        self.pace(outcomes.len(), began.elapsed());
        self.waiting.drain(..outcomes.len());
        let mut answers = Vec::with_capacity(outcomes.len());
        for outcome in outcomes {
            match outcome {
                Ok(answer) => answers.push(answer),
                Err(fault) => {
                    (self.source, self.waiting) = Default::default();
                    self.failure = Some(fault.at(Some(self.answered + answers.len())));
                    break;
                }
            }
        }
        self.answered += answers.len();
        Ok(Some(answers))
    }
}

fn is_mapping(item: &Bound<'_, PyAny>) -> bool {
    // Check for a dict first, since that is much quicker than for a mapping.
    !item.is_instance_of::<PyUntypedArray>() && item.is_instance_of::<PyMapping>()
}
