//! Searches on planes of one bit a cell, for grids of 0s and 1s with four moves and one goal.
//!
//! `board`, `strip` and `tiles` find the least damage, each on the grids that suit it, and `path` finds the path.

pub mod board;
pub mod buffers;
mod ends;
mod path;
pub mod region;
pub mod strip;
pub mod tiled_grid;
mod tiles;
mod worklist;

pub use ends::Ends;
