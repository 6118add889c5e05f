//! Searches that see only whether a cell is safe, unsafe or a wall, mostly on planes of one bit a cell. Each has one goal.
//!
//! `board_damage`, `strip` and `tile_flood` find the least damage by four moves, and `board_path` and `tile_path` the
//! path. A path across a floor is found by `one_turn` or `tile_path` with four moves, and by `jump_points` with eight.
//! `open_flood` finds all that can be reached.

pub mod board;
pub mod board_damage;
pub mod board_path;
pub mod ends;
mod jump_planes;
pub mod jump_points;
mod numbered_tiles;
pub mod one_turn;
pub mod open_flood;
pub mod region;
mod straighten;
pub mod strip;
pub mod tile_buffers;
pub mod tile_flood;
pub mod tile_path;
pub mod tiled_grid;
mod worklist;
