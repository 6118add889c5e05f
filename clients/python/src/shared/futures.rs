//! Hands the outcomes of submitted questions to their futures, in order, and ends those whose timeout has passed.
//!
//! A Python thread does that, and so runs the callbacks. The searches go on whatever those do.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use safewalk::client::{Code, Problem};

use super::backlog::{Backlog, LINGER, Ticket};
use crate::answer::Answer;
use crate::fault::Fault;
use crate::keywords::deadline;
use crate::spread::lock;

pub struct Futures {
    pub backlog: Arc<Backlog>,
    /// The process whose threads serve this.
    pub process: u32,
    /// It is locked only with the interpreter attached, and never while Python runs.
    unsettled: Mutex<Unsettled>,
    has_thread: AtomicBool,
}

#[derive(Default)]
struct Unsettled {
    in_order: VecDeque<Entry>,
    /// By their deadlines, and the addresses of their tickets.
    with_deadlines: BTreeMap<(Instant, usize), Entry>,
}

#[derive(Clone)]
struct Entry {
    ticket: Arc<Ticket>,
    future: Arc<Py<PyAny>>,
}

/// What a future knows of its question.
#[pyclass(frozen)]
pub struct Submission {
    futures: Arc<Futures>,
    ticket: Arc<Ticket>,
}

impl Futures {
    pub fn new(backlog: Backlog) -> Self {
        let (unsettled, has_thread) = Default::default();
        Self { backlog: Arc::new(backlog), process: std::process::id(), unsettled, has_thread }
    }

    pub fn submit<'py>(
        self: &Arc<Self>,
        py: Python<'py>,
        problem: Problem,
        deadline: Option<Instant>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let ticket = Arc::new(Ticket { problem, deadline, outcome: OnceLock::new() });
        while self.backlog.is_full() && !ticket.has_outcome() {
            py.detach(|| self.backlog.pause_while_full());
            py.check_signals()?;
        }
        let submission = || Submission { futures: Arc::clone(self), ticket: Arc::clone(&ticket) };
        let module = py.import("safewalk._future")?;
        let future = module.call_method1("Submitted", (submission(),))?;
        self.backlog.submit(Arc::clone(&ticket))?;
        let entry = Entry { ticket: Arc::clone(&ticket), future: future.clone().unbind().into() };
        let mut unsettled = lock(&self.unsettled);
        unsettled.with_deadlines.extend(entry.key().map(|key| (key, entry.clone())));
        unsettled.in_order.push_back(entry);
        drop(unsettled);
        if !self.has_thread.swap(true, Relaxed) {
            module
                .call_method1("start_thread", (submission(),))
                .inspect_err(|_| self.has_thread.store(false, Relaxed))?;
        }
        Ok(future)
    }

    /// The last future that is yet to be settled.
    pub fn last(&self, py: Python<'_>) -> Option<Py<PyAny>> {
        lock(&self.unsettled).in_order.back().map(|last| last.future.clone_ref(py))
    }

    fn first(&self) -> Option<Arc<Ticket>> {
        lock(&self.unsettled).in_order.front().map(|first| Arc::clone(&first.ticket))
    }

    /// Takes the first, if it has its outcome, or else one whose deadline has passed.
    fn take_due(&self) -> Option<Entry> {
        let Unsettled { in_order, with_deadlines } = &mut *lock(&self.unsettled);
        let is_late = |entry: &&Entry| entry.ticket.deadline <= Some(Instant::now()) && entry.ticket.has_outcome();
        let first = in_order.pop_front_if(|first| first.ticket.has_outcome());
        let entry = first.or_else(|| with_deadlines.values().next().filter(is_late).cloned())?;
        entry.key().and_then(|key| with_deadlines.remove(&key));
        Some(entry)
    }

    fn is_in_its_process(&self) -> bool {
        self.process == std::process::id()
    }
}

impl Entry {
    fn key(&self) -> Option<(Instant, usize)> {
        self.ticket.deadline.map(|deadline| (deadline, Arc::as_ptr(&self.ticket).addr()))
    }
}

#[pymethods]
impl Submission {
    /// Waits for the outcome, up to `timeout` seconds. Returns whether there is one.
    fn wait(&self, py: Python<'_>, timeout: Option<f64>) -> PyResult<bool> {
        let deadline = deadline(timeout)?;
        while self.futures.is_in_its_process() && !self.ticket.has_outcome() {
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Ok(false);
            }
            py.detach(|| self.futures.backlog.pause_for(&self.ticket, deadline));
            py.check_signals()?;
        }
        Ok(true)
    }

    /// An answer or an exception.
    fn outcome(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        outcome_of(py, &self.ticket)
    }

    /// Stops its search.
    fn cancel(&self) {
        if self.futures.is_in_its_process() {
            drop(self.ticket.outcome.set(Err(Fault::of(Code::Cancelled, "the question was cancelled"))));
        }
    }

    /// Waits for the next future of its map that has an outcome, and gives both. After a while with none, the map's
    /// thread is to end. Python settles them, since a daemon thread that runs Python below Rust at exit aborts the process.
    fn next_due(&self, py: Python<'_>) -> Option<(Py<PyAny>, Py<PyAny>)> {
        let (futures, began) = (&self.futures, Instant::now());
        // A callback may fork.
        while futures.is_in_its_process() {
            let answered = futures.backlog.answered();
            if let Some(Entry { ticket, future }) = futures.take_due() {
                let outcome = outcome_of(py, &ticket).unwrap_or_else(|error| error.into_value(py).into_any());
                return Some((future.clone_ref(py), outcome));
            } else if let Some(first) = futures.first() {
                py.detach(|| futures.backlog.pause_for(&first, None));
            } else if began.elapsed() < LINGER {
                py.detach(|| futures.backlog.pause_for_more_than(answered));
            } else {
                break;
            }
        }
        futures.has_thread.store(false, Relaxed);
        None
    }
}

fn outcome_of(py: Python<'_>, ticket: &Ticket) -> PyResult<Py<PyAny>> {
    let forked =
        || Fault::of(Code::Cancelled, "the question was submitted before a fork, and only the parent gets its answer");
    let outcome = ticket.outcome.get().map_or_else(|| Err(forked()), |outcome| outcome.as_ref().map_err(Fault::clone));
    match outcome.and_then(|solution| Answer::of(solution, &ticket.problem.question)) {
        Ok(answer) => answer.into_py_any(py),
        Err(fault) => fault.at(None).into_py_any(py),
    }
}
