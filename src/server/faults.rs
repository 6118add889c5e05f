//! Faults of our own, which no input can cause, so the tests inject them.

use super::limits::{Halt, JobLimits};
use crate::proto::SolveRequest;
use crate::solver::Limits;

/// A request with this health panics while it is being solved.
pub const PANICS: i32 = 666;
/// A request with this health runs until it is stopped.
pub const NEVER_ENDS: i32 = 999;
/// A stream whose first message has this many requests panics outside any worker.
pub const KILLS_ITS_STREAM: usize = 66;

pub fn inject(request: &SolveRequest, limits: &mut JobLimits<'_>) -> Result<(), Halt> {
    assert_ne!(request.health, Some(PANICS), "on purpose");
    while request.health == Some(NEVER_ENDS) {
        limits.checkpoint().map_err(|stopped| limits.reason(stopped))?;
    }
    Ok(())
}
