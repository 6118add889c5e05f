//! Where problems are solved: in this process, or by a server.

use std::cell::RefCell;

use anyhow::{Context, anyhow};

use super::headroom::Headroom;
use super::problem::Problem;
use super::remote::{Remote, RemoteOptions};
use crate::grid::Grid;
use crate::query::QueryError;
use crate::solution::Solution;
use crate::solver::{Map, SharedGrid, Solver, Stopped};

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
                let map = grid.as_ref().map(Map::Plain).or(shared.map(Map::Shared)).context("a problem has no grid")?;
                let headroom = &mut Headroom::beside(solver.bytes());
                solutions.push(solver.solve_within(map, question.query(), question.goals(), headroom).map_err(
                    |Stopped| {
                        anyhow!("the search takes more memory than there is: use a smaller grid, or ask for less")
                    },
                )?);
            }
            Ok(())
        })
    }
}
