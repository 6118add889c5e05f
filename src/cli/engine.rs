//! Solves the command line's problems with a client, and tells their own faults from failures that end the run.

use anyhow::Context;

use super::remote::{RemoteOptions, describe};
use crate::client::{Client, Code, Error, Hint, Problem, Session};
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
    pub fn solve(&self, problems: &[Problem], solutions: &mut Vec<Result<Solution, String>>) -> anyhow::Result<()> {
        for (outcome, problem) in self.session.solve_all(problems).into_iter().zip(problems) {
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
            Client::local()
                .solve(&Problem { grid: problem.grid.as_ref().or(self.shared.as_ref()).cloned(), ..problem.clone() })
                .err()?
        } else {
            error.clone()
        };
        is_refusal(&here).then(|| here.message().into())
    }
}
