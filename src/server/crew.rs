//! One call's use of the worker pool.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use tokio::sync::oneshot;
use tokio::time::sleep_until;

use super::Service;
use super::budget::{PATIENCE, Retries, Shortage};
use super::call::Method;
use super::failure::Failure;
use super::overseer::{Halt, Overseer};
use crate::pool::Lane;

/// Requests of this size hold few enough cells to be solved within a few milliseconds, whatever their pattern.
const SHORT_JOB_BYTES: usize = 16 << 10;

/// Dropping it stops the call's jobs, however the call ended.
pub struct Crew {
    pub service: &'static Service,
    method: Method,
    is_cancelled: Arc<AtomicBool>,
}

pub fn lane_for(request_bytes: usize) -> Lane {
    if request_bytes <= SHORT_JOB_BYTES { Lane::Short } else { Lane::Long }
}

impl Crew {
    pub fn new(service: &'static Service, method: Method) -> Self {
        Self { service, method, is_cancelled: Arc::default() }
    }

    pub fn start<T: Send + 'static>(
        &self,
        lane: Lane,
        job: impl FnOnce(Overseer) -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (service, is_cancelled, queued) = (self.service, Arc::clone(&self.is_cancelled), Instant::now());
        service.pool.run(lane, move || {
            service.metrics.count_queue_wait(queued.elapsed());
            job(Overseer::new(service, is_cancelled, lane))
        })
    }

    /// Runs `job`, and runs it again while it is short of memory that it can expect to get.
    pub async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        job: impl FnOnce(Overseer) -> Result<T, Halt> + Clone + Send + 'static,
    ) -> Result<T, Failure> {
        let (mut retries, began) = (Retries::default(), Instant::now());
        let is_refused =
            |shortage| self.method == Method::Solve && (shortage == Shortage::Lasting || began.elapsed() > PATIENCE);
        loop {
            match self.start(lane, job.clone()).await.map_err(|_| Failure::Bug)? {
                Ok(done) => return Ok(done),
                Err(Halt::Failed(failure)) => return Err(failure),
                Err(Halt::Short(shortage)) if is_refused(shortage) => return Err(Failure::NoMemory),
                Err(Halt::Short(shortage)) => sleep_until(retries.after(shortage)?).await,
            }
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.is_cancelled.store(true, Relaxed);
        self.service.pool.drop_unwanted_jobs();
    }
}
