//! Solves on the calling thread.

use std::cell::Cell;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::error::Error;
use super::problem::{Problem, no_grid};
use crate::grid::{Edit, Grid};
use crate::solution::Solution;
use crate::solver::{Limits, Map, SharedGrid, Solver, Stopped, Unlimited};

/// A thread keeps its solver between calls, unless its buffers have grown past this.
const MAX_KEPT_BYTES: usize = 512 << 20;

/// How long an edit waits for searches before it copies the grid. It may come from a search's own `go_on`.
const MAX_WAIT: Duration = Duration::from_millis(100);

/// A session's grid. A search keeps the one that it began with.
pub struct HeldGrid(Mutex<Arc<SharedGrid>>);

struct WhileWanted<'a> {
    go_on: &'a mut dyn FnMut() -> bool,
    is_stopped: bool,
}

impl HeldGrid {
    pub fn new(grid: &Grid) -> Result<Self, Error> {
        lay_out(grid).map(Mutex::new).map(Self)
    }

    pub fn get(&self) -> Arc<SharedGrid> {
        Arc::clone(&self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn edit(&self, edits: &[Edit]) -> Result<(), Error> {
        let (mut held, began) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        loop {
            match Arc::get_mut(&mut held) {
                Some(grid) => return Ok(grid.edit(edits)?),
                None if began.elapsed() < MAX_WAIT => std::thread::sleep(began.elapsed() / 4),
                None => *held = lay_out(held.grid())?,
            }
        }
    }
}

fn lay_out(grid: &Grid) -> Result<Arc<SharedGrid>, Error> {
    SharedGrid::within(grid, &mut Unlimited).map(Arc::new).map_err(|_| Error::out_of_memory())
}

pub fn solve(
    problems: &[Problem],
    shared: Option<&SharedGrid>,
    go_on: &mut dyn FnMut() -> bool,
) -> Vec<Result<Solution, Error>> {
    // Taken out, not borrowed, because `go_on` may run a signal handler that solves too.
    thread_local!(static SOLVER: Cell<Option<Solver>> = const { Cell::new(None) });
    let mut solver = SOLVER.take().unwrap_or_default();
    let mut limits = WhileWanted { go_on, is_stopped: false };
    let solve = |Problem { grid, question }: &Problem| {
        let map = grid.as_ref().map(Map::Plain).or(shared.map(Map::Shared)).ok_or_else(no_grid)?;
        let outcome = limits.checkpoint().and_then(|()| solver.answer(map, &mut question.clone(), &mut limits));
        Ok(outcome.map_err(|Stopped| Error::closed())??)
    };
    let solutions = problems.iter().map(solve).collect();
    SOLVER.set(Some(solver).filter(|solver| solver.bytes() <= MAX_KEPT_BYTES && !limits.is_stopped));
    solutions
}

impl Limits for WhileWanted<'_> {
    fn checkpoint(&mut self) -> Result<(), Stopped> {
        self.is_stopped = self.is_stopped || !(self.go_on)();
        if self.is_stopped { Err(Stopped) } else { Ok(()) }
    }
}
