//! Solves on the calling thread. A search that needs more memory than the system gives is an error, not an abort.

use std::cell::Cell;
use std::hint::black_box;

use tonic::Code;

use super::error::{Error, Hint};
use super::problem::{Problem, no_grid};
use crate::grid::{Edit, Grid};
use crate::solution::Solution;
use crate::solver::{Limits, Map, Receipt, SharedGrid, Solver, Stopped};

/// A thread keeps its solver between calls, unless its buffers have grown past this.
const MAX_KEPT_BYTES: usize = 512 << 20;
/// Less than this is not worth a trial.
const SMALL_BYTES: usize = 64 << 10;

struct Headroom<'a> {
    go_on: &'a mut dyn FnMut() -> bool,
    is_stopped: bool,
    buffers: usize,
    /// A field is announced before the search, and allocated after it.
    results: usize,
}

pub fn share(grid: &Grid) -> Result<SharedGrid, Error> {
    try_for(SharedGrid::bytes_for(grid)).map_err(|Stopped| out_of_memory())?;
    Ok(SharedGrid::new(grid))
}

pub fn edit(grid: &mut SharedGrid, edits: &[Edit]) -> Result<(), Error> {
    let layers = grid.layers_to_add(edits.iter().copied());
    try_for(layers.bytes(grid.grid().size())).map_err(|Stopped| out_of_memory())?;
    grid.edit(edits).map_err(|error| Error::new(Code::InvalidArgument, error.to_string()))
}

pub fn solve(
    problems: &[Problem],
    shared: Option<&SharedGrid>,
    go_on: &mut dyn FnMut() -> bool,
) -> Vec<Result<Solution, Error>> {
    // Taken out, not borrowed, because `go_on` may run a signal handler that solves too.
    thread_local!(static SOLVER: Cell<Option<Solver>> = const { Cell::new(None) });
    let mut solver = SOLVER.take().unwrap_or_default();
    let mut limits = Headroom { go_on, is_stopped: false, buffers: 0, results: 0 };
    let solve = |Problem { grid, query, goals }: &Problem| {
        let map = grid.as_ref().map(Map::Plain).or(shared.map(Map::Shared)).ok_or_else(no_grid)?;
        (limits.buffers, limits.results) = (solver.bytes(), 0);
        let outcome =
            limits.checkpoint().and_then(|()| solver.solve_within(map, *query, goals.as_deref(), &mut limits));
        let solution = outcome.map_err(|Stopped| {
            solver = Solver::new();
            if limits.is_stopped { Error::closed() } else { out_of_memory() }
        })?;
        Ok(solution?)
    };
    let solutions = problems.iter().map(solve).collect();
    SOLVER.set(Some(solver).filter(|solver| solver.bytes() <= MAX_KEPT_BYTES));
    solutions
}

fn out_of_memory() -> Error {
    Error::new(Code::ResourceExhausted, "this takes more memory than there is").hinting(Hint::Memory)
}

/// Allocates `bytes`, and frees them untouched.
fn try_for(bytes: usize) -> Result<(), Stopped> {
    let mut trial = Vec::<u8>::new();
    trial.try_reserve_exact(if bytes < SMALL_BYTES { 0 } else { bytes }).map_err(|_| Stopped)?;
    black_box(trial);
    Ok(())
}

impl Limits for Headroom<'_> {
    fn checkpoint(&mut self) -> Result<(), Stopped> {
        self.is_stopped = self.is_stopped || !(self.go_on)();
        if self.is_stopped { Err(Stopped) } else { Ok(()) }
    }

    fn hold_buffers(&mut self, bytes: usize) -> Result<(), Stopped> {
        // A search asks for a sixteenth ahead of its need, so that much of the last grant may be unused still.
        try_for(bytes.saturating_sub(self.buffers) + bytes / 16 + self.results)?;
        self.buffers = bytes;
        Ok(())
    }

    fn hold_result(&mut self, bytes: usize) -> Result<(), Stopped> {
        self.results += bytes;
        try_for(self.results)
    }

    fn hold_index(&mut self, bytes: usize) -> Option<Receipt> {
        try_for(bytes).ok().map(|()| Box::new(()) as _)
    }
}
