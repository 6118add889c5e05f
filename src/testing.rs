//! What the unit tests share with the tests and benchmarks outside the crate.
#![allow(dead_code)]

#[path = "../tests/support/oracle.rs"]
pub mod oracle;
#[path = "../tests/support/patterns.rs"]
pub mod patterns;

use proptest::test_runner::{Config, RngSeed};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3286), failure_persistence: None, ..Config::default() }
}
