//! What all calls share.

use anyhow::Context;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::config::Config;
use super::credentials::Credentials;
use super::error::Error;
use super::memory::Budget;
use super::metrics::Metrics;
use crate::pool::Pool;

/// It lives as long as the process.
pub struct State {
    pub config: Config,
    pub credentials: Credentials,
    pub pool: Pool,
    pub budget: Budget,
    pub metrics: Metrics,
    /// One permit for each call in progress.
    pub calls: Semaphore,
    pub shutdown: Shutdown,
}

/// The stages of a shutdown, in order.
#[derive(Default)]
pub struct Shutdown {
    /// Clients are told to go elsewhere, but calls that still arrive are served.
    pub begun: CancellationToken,
    /// Streams read no further, and end after their last result.
    pub streams_ending: CancellationToken,
    /// Work that is still unfinished is cancelled.
    pub time_up: CancellationToken,
}

impl State {
    pub fn new(config: Config) -> anyhow::Result<&'static Self> {
        Ok(Box::leak(Box::new(Self {
            credentials: Credentials::read(&config)?,
            pool: Pool::new(config.workers.get()).with_context(|| format!("--workers {}", config.workers))?,
            budget: Budget::new(config.memory_budget, config.workers.get()),
            metrics: Metrics::new(config.workers.get(), config.memory_budget)?,
            calls: Semaphore::new(config.max_calls.get() as usize),
            shutdown: Shutdown::default(),
            config,
        })))
    }

    pub fn open_calls(&self) -> usize {
        self.config.max_calls.get() as usize - self.calls.available_permits()
    }

    /// Counts `error`, and returns the status with which it ends a call.
    pub fn fail(&self, error: &Error) -> Status {
        self.metrics.count_error(error);
        Status::new(error.code(), error.to_string())
    }
}
