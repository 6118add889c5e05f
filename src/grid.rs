//! The grid, valid by construction, and its encodings.

mod builder;
mod cells;
mod census;
mod edit;
mod error;
#[cfg(any(all(test, feature = "cli"), feature = "__fuzz"))]
pub mod fuzz;
pub(crate) mod memory;
mod packing;
mod plane;
mod position;
mod range;
mod real;
mod text;

pub use builder::GridBuilder;
pub use cells::{Cell, Grid};
pub(crate) use cells::{Span, check_size};
pub use edit::Edit;
pub(crate) use edit::{LiveGrid, NewLayers};
pub use error::{GridError, GridErrorKind};
pub(crate) use memory::OutOfMemory;
pub(crate) use plane::first_columns;
pub use position::Position;
pub(crate) use position::Step;
pub(crate) use text::Digits;
