//! What the targets in `fuzz/` run. Each takes any bytes, and panics if something that must hold does not.

pub use crate::cli::fuzz::{batch, file, legend, resume};
pub use crate::grid::fuzz::text;
pub use crate::server::fuzz::{fields, frames};
pub use crate::solver::fuzz::kernels;

#[cfg(test)]
mod tests;
