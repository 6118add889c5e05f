//! What the tests and the benchmarks share. Each uses a part of it.
#![allow(dead_code)]

pub mod oracle;
pub mod patterns;

use proptest::test_runner::{Config, RngSeed};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3286), failure_persistence: None, ..Config::default() }
}
