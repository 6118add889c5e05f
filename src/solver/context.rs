//! What every search is given.

use super::map::Map;
use super::meter::Meter;
use super::simd::Cpu;

pub struct Context<'a> {
    pub cpu: Cpu,
    pub map: Map<'a>,
    pub meter: Meter<'a>,
    /// The work after which a search gives up, counted in cells of Dial's algorithm.
    pub effort: usize,
}
