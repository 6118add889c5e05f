//! What the unit tests share with the tests and benchmarks outside the crate.
#![allow(dead_code)]

#[path = "../tests/support/asking.rs"]
pub mod asking;
#[path = "../tests/support/flow.rs"]
pub mod flow;
#[path = "../tests/support/map.rs"]
pub mod map;
#[path = "../tests/support/oracle.rs"]
pub mod oracle;
#[path = "../tests/support/patterns.rs"]
pub mod patterns;
#[path = "../tests/support/questions.rs"]
pub mod questions;
#[path = "../tests/support/real.rs"]
pub mod real;
#[path = "../tests/support/seeding.rs"]
pub mod seeding;
