//! What the tests and the benchmarks share. Each uses a part of it.
#![allow(dead_code)]

pub mod oracle;
pub mod patterns;
#[cfg(feature = "cli")]
pub mod pki;
#[cfg(feature = "cli")]
pub mod raw;
#[cfg(feature = "cli")]
pub mod server;
#[cfg(feature = "cli")]
pub mod wire;

use proptest::test_runner::{Config, RngSeed};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3286), failure_persistence: None, ..Config::default() }
}
