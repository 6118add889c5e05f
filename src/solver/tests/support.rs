use crate::grid::Position;
use crate::query::Query;
use crate::solution::Solution;
use crate::solver::{Cpu, Limits, Map, Receipt, SharedGrid, Solver, Stopped};
use crate::testing::map::Place;

/// Stops the work at its `checkpoints`th checkpoint.
pub struct Strict {
    pub checkpoints: usize,
    /// The parts of an index that there is room for.
    pub index_leases: usize,
}

impl Strict {
    pub fn stopping_at(checkpoints: usize) -> Self {
        Self { checkpoints, index_leases: 0 }
    }
}

impl Limits for Strict {
    fn hold_index(&mut self, _bytes: usize) -> Option<Receipt> {
        self.index_leases = self.index_leases.checked_sub(1)?;
        Some(Box::new(()))
    }

    fn checkpoint(&mut self) -> Result<(), Stopped> {
        self.checkpoints = self.checkpoints.checked_sub(1).ok_or(Stopped)?;
        Ok(())
    }
}

pub fn solvers() -> Vec<Solver> {
    Cpu::available().map(|cpu| Solver { cpu, ..Solver::portable() }).collect()
}

pub fn query(start: Place, goal: Place) -> Query {
    Query::new().start(Position::new(start.0, start.1)).goal(Position::new(goal.0, goal.1))
}

/// Refuses an index, so that none is built in the middle of a test.
pub fn solve_unindexed(solver: &mut Solver, grid: &SharedGrid, query: Query) -> Solution {
    solver.solve_within(Map::Shared(grid), query, None, &mut Strict::stopping_at(usize::MAX)).unwrap().unwrap()
}
