//! Solves on the calling thread.

use std::cell::Cell;

use super::error::Error;
use super::problem::{Problem, no_grid};
use crate::solution::Solution;
use crate::solver::{Limits, Map, SharedGrid, Solver, Stopped};

/// A thread keeps its solver between calls, unless its buffers have grown past this.
const MAX_KEPT_BYTES: usize = 512 << 20;

struct WhileWanted<'a> {
    go_on: &'a mut dyn FnMut() -> bool,
    is_stopped: bool,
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
