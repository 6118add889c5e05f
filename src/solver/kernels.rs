//! Searches on planes of one bit a cell, for grids of 0s and 1s with four moves and one goal.
//!
//! `board_damage`, `strip` and `tiles` find the least damage, and `board_path`, `corridors` and `path` the path, each on
//! the grids that suit it.

pub mod board;
pub mod board_damage;
pub mod board_path;
pub mod buffers;
pub mod corridors;
mod ends;
pub mod path;
pub mod region;
mod straighten;
pub mod strip;
pub mod tiled_grid;
pub mod tiles;
mod worklist;

pub use ends::Ends;
