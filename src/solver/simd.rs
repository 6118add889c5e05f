//! The vector types, and the choice between them at run time. All of the crate's `unsafe` is in `cpu`.

mod cpu;
mod vector;

pub use cpu::{Cpu, Kernel};
pub(super) use vector::each_direction;
pub use vector::{Block, Direction, TILE, Vector};
