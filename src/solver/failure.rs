//! Why a search ends without a solution.

use std::collections::TryReserveError;

use super::limits::Stopped;
use crate::grid::OutOfMemory;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The caller's limits stopped it.
    Stopped,
    /// The system refused an allocation.
    OutOfMemory,
    /// It has used up the effort that it was given.
    GaveUp,
    TooMuchDamage,
    TooHard,
}

impl From<Stopped> for Failure {
    fn from(Stopped: Stopped) -> Self {
        Self::Stopped
    }
}

impl From<OutOfMemory> for Failure {
    fn from(OutOfMemory: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

impl From<TryReserveError> for Failure {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}
