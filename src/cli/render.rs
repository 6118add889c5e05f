//! Shows a grid and its path: on a terminal, as a picture, or over a heat map of the field.

mod canvas;
pub mod heat_map;
pub mod picture;
mod scene;
pub mod sketch;
mod surface;

pub use scene::Scene;
pub use surface::{Surface, short};
