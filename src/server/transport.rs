//! Sockets: accepting them, TLS, what lies under HTTP/2, the metrics port, and the drain that closes them.

pub mod drain;
pub mod filter;
pub mod frame;
mod held;
pub mod listener;
pub mod metrics_port;
pub mod peer;
pub mod socket;
pub mod stream_header;
pub mod tls;
