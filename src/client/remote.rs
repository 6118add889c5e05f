//! Solves through a server. Any number of threads hand their problems to the one task that owns a session's stream.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tonic::Code;

use super::error::Error;
use super::job::{Ended, Job};
use super::options::Options;
use super::problem::Problem;
use super::replicas::Replicas;
use super::stream::{self, GOODBYE};
use crate::grid::{Edit, Grid, LiveGrid};
use crate::proto::ask::Unreadable;
use crate::proto::solve_result::Outcome;
use crate::proto::{SolveRequest, SolveResult, ask};
use crate::solution::Solution;
use crate::text::shown;

const BETWEEN_CHECKS: Duration = Duration::from_millis(20);

/// A value that only its own process may use or drop, because a forked child lacks the threads behind it.
struct Unforked<T> {
    process: u32,
    value: Option<T>,
}

pub struct Remote(Unforked<Running>);

struct Running {
    /// `None` only while this is being dropped.
    runtime: Option<Runtime>,
    replicas: Arc<Replicas>,
    streams: TaskTracker,
    closed: CancellationToken,
}

pub struct RemoteSession {
    /// The channel to the session's task, and the token that cancels the task.
    stream: Unforked<Option<(UnboundedSender<Job>, CancellationToken)>>,
    _remote: Arc<Remote>,
}

impl<T> Unforked<T> {
    fn new(value: T) -> Self {
        Self { process: std::process::id(), value: Some(value) }
    }

    fn get(&self) -> Option<&T> {
        self.value.as_ref().filter(|_| self.process == std::process::id())
    }
}

impl<T> Drop for Unforked<T> {
    fn drop(&mut self) {
        if self.get().is_none() {
            std::mem::forget(self.value.take());
        }
    }
}

impl Remote {
    pub fn new(addresses: &[&str], options: &Options) -> Result<Self, Error> {
        let replicas = Arc::new(Replicas::new(addresses, options)?);
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).thread_name("safewalk").enable_all().build();
        let runtime = runtime.map_err(|error| Error::new(Code::ResourceExhausted, error.to_string()))?;
        let (streams, closed) = Default::default();
        Ok(Self(Unforked::new(Running { runtime: Some(runtime), replicas, streams, closed })))
    }

    pub fn close(&self) {
        let Some(Running { runtime: Some(runtime), replicas, streams, closed }) = self.0.get() else { return };
        closed.cancel();
        streams.close();
        // Unlike `block_on`, this may be called from inside another runtime.
        let ((done, ended), streams) = (mpsc::channel(), streams.clone());
        runtime.spawn(async move {
            streams.wait().await;
            done.send(())
        });
        let _ = ended.recv_timeout(GOODBYE);
        replicas.close_idle();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl RemoteSession {
    pub fn new(remote: &Arc<Remote>, shared: Option<&Grid>) -> Self {
        let stream = remote.0.get().and_then(|Running { runtime, replicas, streams, closed }| {
            let ((jobs, receiver), closed) = (unbounded_channel(), closed.child_token());
            let task = stream::run(Arc::clone(replicas), shared.cloned().map(LiveGrid::new), receiver, closed.clone());
            streams.spawn_on(task, runtime.as_ref()?.handle());
            Some((jobs, closed))
        });
        Self { stream: Unforked::new(stream), _remote: Arc::clone(remote) }
    }

    pub fn solve(
        &self,
        problems: &[Problem],
        shared_size: Option<(usize, usize)>,
        go_on: &mut dyn FnMut() -> bool,
    ) -> Vec<Result<Solution, Error>> {
        let sizes: Vec<_> = problems.iter().map(|problem| problem.check(shared_size)).collect();
        let sound = problems.iter().zip(&sizes).filter(|(_, size)| size.is_ok());
        let requests = sound.map(|(Problem { grid, question }, _)| ask::request(grid.as_ref(), question));
        let (results, failure) = self.exchange(requests.collect(), go_on);
        let mut results = results.into_iter();
        let solution = |(problem, size): (&Problem, Result<_, _>)| {
            let size = size?;
            let SolveResult { outcome } =
                results.next().ok_or_else(|| failure.clone().unwrap_or_else(Error::closed))?;
            let malformed = || Error::new(Code::Internal, "a result is malformed");
            match outcome.ok_or_else(malformed)? {
                Outcome::Response(response) => {
                    ask::solution(response, &problem.question, size).map_err(|fault| match fault {
                        Unreadable::Malformed => malformed(),
                        Unreadable::OutOfMemory => Error::out_of_memory(),
                    })
                }
                Outcome::Error(error) => Err(Error::new(error.code.into(), format!("{:.300}", shown(error.message)))),
            }
        };
        problems.iter().zip(sizes).map(solution).collect()
    }

    pub fn edit(&self, edits: &[Edit]) -> Result<(), Error> {
        self.jobs()?.send(Job::of_edits(edits.to_vec())).map_err(|_| Error::closed())
    }

    pub fn close(&self) {
        self.stream.get().into_iter().flatten().for_each(|(_, closed)| closed.cancel());
    }

    fn jobs(&self) -> Result<&UnboundedSender<Job>, Error> {
        let advice = "a client of a server cannot be used after a fork: connect again in the child";
        let stream = self.stream.get().and_then(Option::as_ref);
        stream.map(|(jobs, _)| jobs).ok_or_else(|| Error::new(Code::FailedPrecondition, advice))
    }

    /// The results, and the error that stopped the rest, if any.
    fn exchange(&self, requests: Vec<SolveRequest>, go_on: &mut dyn FnMut() -> bool) -> Ended {
        let jobs = match self.jobs() {
            Ok(jobs) => jobs,
            Err(error) => return (Vec::new(), Some(error)),
        };
        let ((done, ended), is_abandoned) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let mut is_waiting =
            !requests.is_empty() && go_on() && jobs.send(Job::new(requests, done, Arc::clone(&is_abandoned))).is_ok();
        while is_waiting {
            match ended.recv_timeout(BETWEEN_CHECKS) {
                Ok(ended) => return ended,
                Err(error) => is_waiting = error == RecvTimeoutError::Timeout && go_on(),
            }
        }
        is_abandoned.store(true, Relaxed);
        (Vec::new(), None)
    }
}
