//! A map that is held for many questions.

mod backlog;
mod cells;
mod futures;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use safewalk::client::{Code, Problem, Session};
use safewalk::{Position, Query};

use crate::fault::Fault;
use crate::grids::Grids;
use crate::spread::{Workers, lock};
use crate::watch::Watch;
use backlog::Backlog;
pub use backlog::{After, trip_cells};
use cells::{Cells, Update};
use futures::Futures;
pub use futures::Submission;

/// The damage and the walls.
pub type Layers<'py> = (Bound<'py, PyArray2<f32>>, Bound<'py, PyArray2<bool>>);

pub struct Shared {
    workers: Workers,
    pub size: (usize, usize),
    /// Absent once it is closed. It is locked only with the interpreter attached, and never while Python runs. So neither a
    /// signal handler nor a forked child can find it locked.
    open: Mutex<Option<Open>>,
}

struct Open {
    cells: Cells,
    futures: Arc<Futures>,
}

impl Shared {
    pub fn new(py: Python<'_>, workers: Workers, grids: &Grids, deadline: Option<Instant>) -> PyResult<Self> {
        let (session, cells) = Watch::new(deadline, None).run(py, |go_on| {
            let grid = grids.get(0, go_on)?;
            let session = workers.client.share(&grid)?;
            // A map that is refused should fail here.
            session.solve(&Problem::on_shared_grid(Query::new().goal(Position::new(0, 0))), go_on)?;
            let underneath = if grids.has_walls() { grids.without_walls(go_on)? } else { grid.clone() };
            Ok::<_, Fault>((session, Cells::new(grid, underneath)))
        })??;
        let futures = Arc::new(Futures::new(Backlog::new(session, workers.clone())));
        Ok(Self { workers, size: grids.size(), open: Mutex::new(Some(Open { cells, futures })) })
    }

    /// The session, once it has all updates so far and has answered the questions that this one comes `after`.
    pub fn session(&self, py: Python<'_>, after: After, deadline: Option<Instant>) -> PyResult<Arc<Session>> {
        let futures = self.with_open(|open| Ok(Arc::clone(&open.futures)))?;
        if !futures.backlog.is_caught_up(after) {
            Watch::new(deadline, None).run(py, |go_on| futures.backlog.catch_up(after, go_on))??;
        }
        Ok(Arc::clone(&futures.backlog.session))
    }

    pub fn submit<'py>(
        &self,
        py: Python<'py>,
        problem: Problem,
        deadline: Option<Instant>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.with_open(|open| Ok(Arc::clone(&open.futures)))?.submit(py, problem, deadline)
    }

    pub fn last_future(&self, py: Python<'_>) -> PyResult<Option<Py<PyAny>>> {
        Ok(self.with_open(|open| Ok(open.futures.last(py)))?)
    }

    pub fn update(&self, positions: &Bound<'_, PyAny>, values: [Option<&Bound<'_, PyAny>>; 2]) -> PyResult<()> {
        let update = Update::read(positions, values, self.size)?;
        Ok(self.with_open(|open| open.cells.update(&update).map(|edits| open.futures.backlog.update(edits)))?)
    }

    pub fn walls<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<bool>>> {
        PyArray1::from_vec(py, self.with_open(|open| open.cells.walls())?).reshape(self.size)
    }

    /// The arguments of `share` that give the same map.
    pub fn layers<'py>(&self, py: Python<'py>) -> PyResult<Layers<'py>> {
        let (damages, walls) = self.with_open(|open| Ok((open.cells.damages()?, open.cells.walls()?)))?;
        Ok((PyArray1::from_vec(py, damages).reshape(self.size)?, PyArray1::from_vec(py, walls).reshape(self.size)?))
    }

    pub fn close(&self) {
        let open = lock(&self.open).take();
        if let Some(open) = open {
            open.futures.backlog.session.close();
        }
    }

    /// `work` must not run Python.
    fn with_open<T>(&self, work: impl FnOnce(&mut Open) -> Result<T, Fault>) -> Result<T, Fault> {
        let mut open = lock(&self.open);
        let open = open.as_mut().filter(|_| !self.workers.client.is_closed());
        let open = open.ok_or_else(|| Fault::of(Code::Cancelled, "the shared grid or its client is closed"))?;
        if open.futures.process != std::process::id() {
            self.adopt(open)?;
        }
        work(open)
    }

    /// In a forked child. If another thread was using the map, it may be half edited or locked for good, and so is built
    /// afresh. Otherwise its memory stays shared with the parent's.
    fn adopt(&self, open: &mut Open) -> Result<(), Fault> {
        if self.workers.client.is_remote() {
            let advice = "a client of a server cannot be used after a fork: connect again in the child";
            return Err(Fault::of(Code::FailedPrecondition, advice));
        }
        let is_unused =
            Arc::strong_count(&open.futures.backlog) == 1 && Arc::strong_count(&open.futures.backlog.session) == 1;
        if let Some(futures) = Arc::get_mut(&mut open.futures).filter(|_| is_unused) {
            futures.process = std::process::id();
        } else {
            let backlog = Backlog::new(self.workers.client.share(&open.cells.grid()?)?, self.workers.clone());
            std::mem::forget(std::mem::replace(&mut open.futures, Arc::new(Futures::new(backlog))));
        }
        Ok(())
    }
}
