//! What every search is given, and how it can fail.

use super::limits::Stopped;
use super::map::Map;
use super::meter::Meter;
use super::simd::Cpu;
use crate::query::QueryError;

pub struct Context<'a> {
    pub cpu: Cpu,
    pub map: Map<'a>,
    pub meter: Meter<'a>,
    /// The work after which a search that can be rivalled gives up, counted in cells of Dial's algorithm.
    pub effort: usize,
}

#[derive(Debug)]
pub enum Failure {
    Stopped,
    NoAnswer(QueryError),
    /// The search has used up its effort.
    GaveUp,
}

impl From<Stopped> for Failure {
    fn from(Stopped: Stopped) -> Self {
        Self::Stopped
    }
}

impl From<QueryError> for Failure {
    fn from(error: QueryError) -> Self {
        Self::NoAnswer(error)
    }
}
