//! What the tests and the benchmarks share. Each uses a part of it.
#![allow(dead_code)]

pub mod asking;
pub mod flow;
pub mod map;
pub mod oracle;
pub mod patterns;
#[cfg(feature = "cli")]
pub mod pki;
pub mod questions;
#[cfg(feature = "cli")]
pub mod raw;
pub mod real;
pub mod seeding;
#[cfg(feature = "cli")]
pub mod server;
#[cfg(feature = "cli")]
pub mod wire;
