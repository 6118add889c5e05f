//! What the unit tests share with the tests and benchmarks outside the crate.
#![allow(dead_code)]

#[path = "../tests/support/oracle.rs"]
pub mod oracle;
#[path = "../tests/support/patterns.rs"]
pub mod patterns;
#[path = "../tests/support/seeding.rs"]
pub mod seeding;
