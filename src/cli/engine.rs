//! Solves the command line's problems with a client, and tells their own faults from failures that end the run.

use anyhow::Context;

use super::problem::Problem;
use super::remote::{RemoteOptions, describe};
use crate::client::{self, Client, Code, Error, Hint, Session};
use crate::grid::Grid;
use crate::solution::Solution;

pub struct Engine {
    pub client: Client,
    session: Session,
    shared: Option<Grid>,
}

impl Engine {
    pub fn new(options: &RemoteOptions, shared: Option<&Grid>) -> anyhow::Result<Self> {
        Self::of(options.client()?, shared)
    }

    pub fn of(client: Client, shared: Option<&Grid>) -> anyhow::Result<Self> {
        let session = shared.map_or_else(|| Ok(client.session()), |grid| client.share(grid));
        Ok(Self { session: session.map_err(|error| describe(&error))?, client, shared: shared.cloned() })
    }

    /// Adds an outcome for each problem to the empty `solutions`. After a failure, those that it has added stand.
    pub fn solve(&self, problems: &[&Problem], solutions: &mut Vec<Result<Solution, String>>) -> anyhow::Result<()> {
        let asked: Vec<_> = problems.iter().map(|problem| ask(problem, None)).collect();
        for (outcome, problem) in self.session.solve_all(&asked).into_iter().zip(problems) {
            solutions.push(match outcome {
                Ok(solution) => Ok(solution),
                Err(error) => Err(self.own_fault(&error, problem).with_context(|| describe(&error))?),
            });
        }
        Ok(())
    }

    /// A status does not say whether a refusal is the problem's fault or the server's limit, so it is tried here.
    fn own_fault(&self, error: &Error, problem: &Problem) -> Option<String> {
        let is_refusal = |error: &Error| {
            matches!(error.code(), Code::InvalidArgument | Code::ResourceExhausted)
                && error.hint() != Some(Hint::Memory)
        };
        let here = if self.client.is_remote() && is_refusal(error) {
            Client::local().solve(&ask(problem, self.shared.as_ref())).err()?
        } else {
            error.clone()
        };
        is_refusal(&here).then(|| here.message().into())
    }
}

fn ask(Problem { grid, question, .. }: &Problem, shared: Option<&Grid>) -> client::Problem {
    let problem = match grid.as_ref().or(shared) {
        Some(grid) => client::Problem::new(grid.clone(), question.query()),
        None => client::Problem::on_shared_grid(question.query()),
    };
    if let Some(goals) = question.goals() { problem.goals(goals) } else { problem }
}
