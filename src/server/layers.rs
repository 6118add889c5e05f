//! The tower layers around the services, one job each. `server.rs` stacks them.

pub mod admission;
pub mod auth;
pub mod deadline;
pub mod messages;
mod method;
pub mod protocol;
pub mod record;
