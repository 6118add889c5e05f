//! The service, through real sockets and the real binary.

#[path = "../support/mod.rs"]
mod support;

mod batch;
mod discovery;
mod memory;
mod operations;
mod patience;
mod security;
mod shutdown;
mod sizes;
mod solve;

#[track_caller]
fn assert_status(status: &tonic::Status, code: tonic::Code, part_of_message: &str) {
    assert!(status.code() == code && status.message().contains(part_of_message), "{status:?}");
}
