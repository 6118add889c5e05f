//! Draws a flow: each cell in the colour of its goal, with a line for its next step.

use image::{Pixel, Rgb, RgbImage};

use super::canvas::{Canvas, NO_ROUTE, PAPER};
use super::scene::Scene;
use crate::grid::Position;
use crate::solution::Flow;

/// The start and the path are drawn only `with_path`.
pub fn draw(scene: &Scene<'_>, flow: &Flow, with_path: bool) -> RgbImage {
    // Multiples of the golden ratio keep any number of hues apart.
    let hue = |goal: usize| Rgb(colorous::SINEBOW.eval_continuous((goal as f64 * 0.618_034).fract()).into_array());
    let mut canvas =
        Canvas::new(scene, |at, _| flow.goal(at).map_or(NO_ROUTE, |goal| hue(goal).map2(&PAPER, u8::midpoint)));
    let cells = (0..flow.rows()).flat_map(|row| (0..flow.columns()).map(move |column| Position::new(row, column)));
    canvas.draw_steps(cells.filter_map(|at| Some((at, flow.path(at).nth(1)?))));
    if with_path {
        canvas.draw_path(scene);
    }
    canvas.draw_ends(scene, with_path);
    canvas.image
}
