//! What all calls share.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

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
    pub permits: Permits,
    /// The calls of our own RPCs that have not ended.
    pub open_calls: AtomicUsize,
    pub shutdown: Shutdown,
}

/// Every stream that the server spends memory on has a permit from one of these.
pub struct Permits {
    pub calls: Arc<Semaphore>,
    /// grpcurl keeps reflection open beside its call, so a few are apart from `calls`.
    pub reflection: Arc<Semaphore>,
    pub health: Arc<Semaphore>,
    /// For input that is thrown away after its call has ended.
    pub discards: Semaphore,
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
            pool: Pool::new(config.workers.get())
                .and_then(Pool::with_standby)
                .with_context(|| format!("--workers {}", config.workers))?,
            budget: Budget::new(config.memory_budget, config.workers.get(), config.max_calls.get() as usize),
            metrics: Metrics::new(config.workers.get(), config.memory_budget)?,
            permits: Permits {
                calls: Arc::new(Semaphore::new(config.max_calls.get() as usize)),
                reflection: Arc::new(Semaphore::new(4)),
                health: Arc::new(Semaphore::new(512)),
                discards: Semaphore::new(1024),
            },
            open_calls: AtomicUsize::new(0),
            shutdown: Shutdown::default(),
            config,
        })))
    }

    pub fn open_calls(&self) -> usize {
        self.open_calls.load(Relaxed)
    }

    /// Counts `error`, and returns the status with which it ends a call.
    pub fn fail(&self, error: &Error) -> Status {
        self.metrics.count_error(error);
        Status::new(error.code(), error.to_string())
    }
}
