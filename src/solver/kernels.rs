//! Searches on planes of one bit a cell, for grids of 0s and 1s.
//!
//! `board`, `strip` and `tiles` find the least damage, each on the grids that suit it, and `path` finds the path.

pub mod board;
pub mod buffers;
mod path;
pub mod region;
pub mod strip;
pub mod tiled_grid;
mod tiles;
mod worklist;
