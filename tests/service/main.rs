//! The service, through real sockets and the real binary.

#[path = "../support/mod.rs"]
mod support;

mod batch;
mod client;
mod connections;
mod deadlines;
mod discovery;
mod edits;
mod logs;
mod memory;
mod memory_mixes;
mod operations;
mod protocol;
mod questions;
mod real;
#[cfg(unix)]
mod reloads;
mod schema;
mod security;
#[cfg(unix)]
mod shutdown;
mod sizes;
mod solve;
mod stalls;

use support::raw::frame;
use support::wire::{SolveRequest, rough_square, sharing};

/// Many minutes of work.
fn long_batch() -> Vec<u8> {
    frame(&sharing(rough_square(2048), vec![SolveRequest::default(); 100_000]))
}

#[track_caller]
fn assert_status(status: &tonic::Status, code: tonic::Code, part_of_message: &str) {
    assert!(status.code() == code && status.message().contains(part_of_message), "{status:?}");
}
