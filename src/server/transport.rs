//! Sockets: accepting them, TLS, the metrics port, and the drain that closes them.

pub mod drain;
pub mod listener;
pub mod metrics_port;
pub mod tls;
