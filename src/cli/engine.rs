//! Where problems are solved: in this process, or by a server.

use std::cell::RefCell;

use anyhow::{Context, anyhow};

use super::headroom::Headroom;
use super::problem::Problem;
use super::read::held;
use super::remote::{Remote, RemoteOptions};
use crate::grid::Grid;
use crate::query::QueryError;
use crate::solution::Solution;
use crate::solver::{Map, SharedGrid, Solver, Stopped};

pub enum Engine {
    Local { shared: Option<Box<SharedGrid>> },
    Remote { remote: Box<Remote>, shared: Option<Grid> },
}

impl Engine {
    pub fn new(options: &RemoteOptions, shared: Option<&Grid>) -> anyhow::Result<Self> {
        if let Some(remote) = Remote::new(options, shared)? {
            return Ok(Self::Remote { remote: Box::new(remote), shared: shared.cloned() });
        }
        held::check_room(shared.map_or(0, SharedGrid::bytes_for))?;
        Ok(Self::Local { shared: shared.map(|grid| Box::new(SharedGrid::new(grid))) })
    }

    pub fn close(&self) {
        if let Self::Remote { remote, .. } = self {
            remote.close();
        }
    }

    /// Adds an outcome for each problem to the empty `solutions`. After a failure, those that it has added stand.
    pub fn solve(
        &self,
        problems: &[&Problem],
        solutions: &mut Vec<Result<Solution, QueryError>>,
    ) -> anyhow::Result<()> {
        match self {
            Self::Local { shared } => problems.iter().try_for_each(|problem| {
                solve_here(problem, shared.as_deref().map(Map::Shared)).map(|solution| solutions.push(solution))
            }),
            // A status does not say whether a refusal is the problem's own fault or the server's limit.
            Self::Remote { remote, shared } => remote
                .solve(problems, solutions, |problem| solve_here(problem, shared.as_ref().map(Map::Plain)).ok()?.err()),
        }
    }
}

fn solve_here(problem: &Problem, shared: Option<Map<'_>>) -> anyhow::Result<Result<Solution, QueryError>> {
    thread_local!(static SOLVER: RefCell<Solver> = RefCell::default());
    let Problem { grid, question, .. } = problem;
    let map = grid.as_ref().map(Map::Plain).or(shared).context("a problem has no grid")?;
    SOLVER.with_borrow_mut(|solver| {
        let headroom = &mut Headroom::beside(solver.bytes());
        solver.solve_within(map, question.query(), question.goals(), headroom).map_err(|Stopped| {
            anyhow!("the search takes more memory than there is: use a smaller grid, or ask for less")
        })
    })
}
