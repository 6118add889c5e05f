//! Faults of our own, which no input can cause, so the tests inject them.

use std::time::Duration;

use super::error::Error;
use super::limits::JobLimits;
use crate::proto::SolveRequest;

/// A request with this health panics while it is being solved.
pub const PANICS: i32 = 666;
/// A request with this health runs until it is stopped.
pub const NEVER_ENDS: i32 = 999;
/// A stream whose first message has this many requests panics outside any worker.
pub const KILLS_ITS_STREAM: usize = 66;

pub fn inject(request: &SolveRequest, limits: &JobLimits<'_>) -> Result<(), Error> {
    assert_ne!(request.health, Some(PANICS), "on purpose");
    while request.health == Some(NEVER_ENDS) {
        limits.check()?;
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}
