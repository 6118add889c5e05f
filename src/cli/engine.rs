//! Where problems are solved: in this process, or by a server.

use std::cell::RefCell;

use super::problem::Problem;
use super::remote::{Remote, RemoteOptions};
use crate::grid::Grid;
use crate::query::QueryError;
use crate::solution::Solution;
use crate::solver::{SharedGrid, Solver};

pub enum Engine {
    Local { shared: Option<Box<SharedGrid>> },
    Remote(Box<Remote>),
}

impl Engine {
    pub fn new(options: &RemoteOptions, shared: Option<&Grid>) -> anyhow::Result<Self> {
        Ok(match Remote::new(options, shared)? {
            Some(remote) => Self::Remote(Box::new(remote)),
            None => Self::Local { shared: shared.map(|grid| Box::new(SharedGrid::new(grid))) },
        })
    }

    pub fn close(&self) {
        if let Self::Remote(remote) = self {
            remote.close();
        }
    }

    /// Adds an outcome for each problem to the empty `solutions`. After a failure, those that it has added stand.
    pub fn solve(
        &self,
        problems: &[&Problem],
        solutions: &mut Vec<Result<Solution, QueryError>>,
    ) -> anyhow::Result<()> {
        thread_local!(static SOLVER: RefCell<Solver> = RefCell::default());
        let shared = match self {
            Self::Remote(remote) => return remote.solve(problems, solutions),
            Self::Local { shared } => shared.as_deref(),
        };
        SOLVER.with_borrow_mut(|solver| {
            for Problem { grid, question, .. } in problems {
                let query = question.query();
                solutions.push(match (grid, shared, question.goals()) {
                    (Some(grid), _, None) => solver.solve(grid, query),
                    (Some(grid), _, Some(goals)) => solver.solve_nearest(grid, query, goals),
                    (None, Some(grid), None) => solver.solve_shared(grid, query),
                    (None, Some(grid), Some(goals)) => solver.solve_shared_nearest(grid, query, goals),
                    (None, None, _) => anyhow::bail!("a problem has no grid"),
                });
            }
            Ok(())
        })
    }
}
