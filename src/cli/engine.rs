//! Where problems are solved: in this process, or by a server.

use std::cell::RefCell;

use super::remote::{Remote, RemoteOptions};
use crate::query::ResolvedQuery;
use crate::solver::{Map, unlimited};
use crate::{Grid, SharedGrid, Solution, Solver};

pub struct Problem {
    /// Absent if the problem is on the run's shared grid.
    pub grid: Option<Grid>,
    pub walk: ResolvedQuery,
}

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
            for &Problem { grid, walk } in problems {
                solutions.push(match (grid, shared) {
                    (Some(grid), _) => unlimited(|lenient| solver.solve_within(Map::Plain(grid), *walk, lenient)),
                    (None, Some(grid)) => unlimited(|lenient| solver.solve_within(Map::Shared(grid), *walk, lenient)),
                    (None, None) => anyhow::bail!("a problem has no grid"),
                });
            }
            Ok(())
        })
    }
}
