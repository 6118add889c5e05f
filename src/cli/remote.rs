//! Solves through a server. Any number of threads hand their problems to the one task that owns the stream.

mod failure;
mod options;
mod stream;

use anyhow::Context;
use parking_lot::Mutex;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tonic::Status;

use super::problem::Problem;
use crate::grid::Grid;
use crate::proto::ask;
use crate::proto::solve_result::Outcome;
use crate::query::QueryError;
use crate::solution::Solution;
use crate::text::shown;
use failure::describe;
pub use options::RemoteOptions;
use stream::{Job, Server};

pub struct Remote {
    url: String,
    runtime: Runtime,
    /// Absent once it is closed.
    stream: Mutex<Option<(mpsc::UnboundedSender<Job>, JoinHandle<()>)>>,
}

impl Remote {
    pub fn new(options: &RemoteOptions, shared: Option<&Grid>) -> anyhow::Result<Option<Self>> {
        let Some(address) = &options.server else { return Ok(None) };
        let url = shown(address);
        let endpoint = options::endpoint(address, options).with_context(|| format!("--server {url}"))?;
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let server = Server {
            channel: runtime.block_on(async { endpoint.connect_lazy() }),
            is_tls: endpoint.uri().scheme_str() == Some("https"),
            authorization: options::authorization(options)?,
            shared_grid: shared.map(ask::grid),
            retry_for: options.retry_for,
        };
        let (jobs, receiver) = mpsc::unbounded_channel();
        let task = runtime.spawn(stream::run(server, receiver));
        Ok(Some(Self { url, runtime, stream: Mutex::new(Some((jobs, task))) }))
    }

    /// A problem that the server refuses ends the call, unless `own_fault` finds that it has no answer anywhere.
    pub fn solve(
        &self,
        problems: &[&Problem],
        solutions: &mut Vec<Result<Solution, QueryError>>,
        own_fault: impl Fn(&Problem) -> Option<QueryError>,
    ) -> anyhow::Result<()> {
        if problems.is_empty() {
            return Ok(());
        }
        let request =
            |Problem { grid, question, .. }: &&Problem| ask::request(grid.as_ref(), question.query(), question.goals());
        let (job, ended) = Job::new(problems.iter().map(request).collect());
        drop(self.stream.lock().as_ref().map(|(jobs, _)| jobs.send(job)));
        let solve = || {
            let (results, end) = ended.blocking_recv().context("the stream is closed")?;
            for (result, problem) in results.into_iter().zip(problems) {
                solutions.push(match result.outcome.context("a result is empty")? {
                    Outcome::Response(response) => Ok(ask::solution(response, problem.question.query(), problem.size)?),
                    Outcome::Error(error) => {
                        Err(own_fault(problem)
                            .ok_or_else(|| describe(&Status::new(error.code.into(), error.message)))?)
                    }
                });
            }
            end
        };
        solve().with_context(|| self.url.clone())
    }

    /// Ends the stream, once every problem has its solution.
    pub fn close(&self) {
        if let Some((jobs, task)) = self.stream.lock().take() {
            drop(jobs);
            drop(self.runtime.block_on(task));
        }
    }
}
