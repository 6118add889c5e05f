//! Solves through a server. Any number of threads hand their problems to the one task that owns the stream.

mod options;
mod stream;
mod wire;

use anyhow::Context;
use parking_lot::Mutex;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::problem::Problem;
use crate::grid::Grid;
use crate::query::Solution;
use crate::text::shown;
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
            authorization: options::authorization(options)?,
            shared_grid: shared.map(wire::grid),
            retry_for: options.retry_for,
        };
        let (jobs, receiver) = mpsc::unbounded_channel();
        let task = runtime.spawn(stream::run(server, receiver));
        Ok(Some(Self { url, runtime, stream: Mutex::new(Some((jobs, task))) }))
    }

    pub fn solve(&self, problems: &[&Problem], solutions: &mut Vec<Solution>) -> anyhow::Result<()> {
        if problems.is_empty() {
            return Ok(());
        }
        let (job, ended) = Job::new(problems.iter().copied().map(wire::request).collect());
        drop(self.stream.lock().as_ref().map(|(jobs, _)| jobs.send(job)));
        let solve = || {
            let (results, end) = ended.blocking_recv().context("the stream is closed")?;
            for (result, problem) in results.into_iter().zip(problems) {
                solutions.push(wire::solution(result, problem)?);
            }
            end.map_err(|status| wire::describe(&status))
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
