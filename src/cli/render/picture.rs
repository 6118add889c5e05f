//! Draws a grid and its path.

use image::{Pixel, Rgb, RgbImage};

use super::canvas::{Canvas, PAPER};
use super::scene::Scene;

const UNSAFE: Rgb<u8> = Rgb([246, 200, 130]);
const REACH: Rgb<u8> = Rgb([0, 190, 190]);
const COSTLY: Rgb<u8> = Rgb([222, 45, 38]);

pub fn draw(scene: &Scene<'_>) -> RgbImage {
    let (is_binary, most) = (scene.is_binary(), scene.grid.cells().flatten().fold(0.0, f32::max));
    let shade = |damage: f32| colorous::ORANGES.eval_continuous(0.1 + 0.8 * f64::from(damage) / f64::from(most));
    let mut canvas = Canvas::new(scene, |at, damage| {
        let colour = match damage {
            0.0 => PAPER,
            _ if is_binary => UNSAFE,
            _ => Rgb(shade(damage).into_array()),
        };
        if scene.is_in_reach(at) { colour.map2(&REACH, u8::midpoint) } else { colour }
    });
    // Among shades, these marks would hide how much each cell costs.
    for at in scene.solution.positions().filter(|&at| is_binary && scene.grid.damage(at) == Some(1)) {
        canvas.fill_cell(at, COSTLY);
    }
    canvas.draw_path(scene);
    canvas.draw_ends(scene, true);
    canvas.image
}
