//! Shows a grid and its path: on a terminal, as a picture, or over a map of a field or a flow.

mod canvas;
pub mod flow_map;
pub mod heat_map;
pub mod picture;
mod scene;
pub mod sketch;
mod surface;

pub use scene::Scene;
pub use surface::{Surface, short};
