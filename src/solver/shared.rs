//! One grid prepared for many queries, and its index.

mod components;
pub(super) mod index;
mod shared_grid;

pub use shared_grid::SharedGrid;
