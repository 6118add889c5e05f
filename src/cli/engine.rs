//! Where problems are solved: in this process, or by a server.

use std::cell::RefCell;

use super::problem::Problem;
use super::remote::{Remote, RemoteOptions};
use crate::grid::Grid;
use crate::query::Solution;
use crate::solver::{Map, SharedGrid, Solver, unlimited};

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

    /// Adds a solution for each problem to the empty `solutions`. After a failure, those that it has added stand.
    pub fn solve(&self, problems: &[&Problem], solutions: &mut Vec<Solution>) -> anyhow::Result<()> {
        thread_local!(static SOLVER: RefCell<Solver> = RefCell::default());
        let shared = match self {
            Self::Remote(remote) => return remote.solve(problems, solutions),
            Self::Local { shared } => shared.as_deref(),
        };
        SOLVER.with_borrow_mut(|solver| {
            for &Problem { grid, query } in problems {
                solutions.push(match (grid, shared) {
                    (Some(grid), _) => unlimited(|limits| solver.solve_within(Map::Plain(grid), *query, limits)),
                    (None, Some(grid)) => unlimited(|limits| solver.solve_within(Map::Shared(grid), *query, limits)),
                    (None, None) => anyhow::bail!("a problem has no grid"),
                });
            }
            Ok(())
        })
    }
}
