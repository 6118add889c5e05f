//! The grid, valid by construction, and its encodings.

mod builder;
mod cells;
mod error;
mod layers;
mod packing;
mod plane;
mod position;
mod text;

pub(crate) use builder::GridBuilder;
pub use cells::{Cell, Grid};
pub(crate) use cells::{MAX_CELLS, Span, check_size};
pub(crate) use error::Fault;
pub use error::GridError;
pub(crate) use plane::first_columns;
pub use position::Position;
pub(crate) use position::Step;
