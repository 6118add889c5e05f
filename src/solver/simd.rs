//! The vector types, and the choice between them at run time. All of the solver's `unsafe` is in here.

mod block;
mod cpu;
mod kernel;
mod reals;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;
mod zeroed;

pub use block::{Block, TILE};
pub use cpu::Cpu;
pub use kernel::{Kernel, Vector};
pub(super) use vector::each_direction;
pub use vector::{Bits, Direction, Rows};
pub use zeroed::Zeroed;
