//! Draws a grid and its path.

use image::{Pixel, Rgb, RgbImage};

use super::canvas::{Canvas, PAPER};
use super::scene::Scene;

const UNSAFE: Rgb<u8> = Rgb([246, 200, 130]);
const REACH: Rgb<u8> = Rgb([0, 190, 190]);
const COSTLY: Rgb<u8> = Rgb([222, 45, 38]);

pub fn draw(scene: &Scene<'_>) -> RgbImage {
    let most = scene.most_damage();
    let shade = |damage: u8| colorous::ORANGES.eval_continuous(0.1 + 0.8 * f64::from(damage) / f64::from(most));
    let shades: Vec<_> = (0..=most).map(|damage| Rgb(shade(damage).into_array())).collect();
    let mut canvas = Canvas::new(scene, |at, damage| {
        let colour = match damage {
            0 => PAPER,
            _ if most == 1 => UNSAFE,
            _ => shades[usize::from(damage)],
        };
        if scene.is_in_reach(at) { colour.map2(&REACH, u8::midpoint) } else { colour }
    });
    // Among shades, these marks would hide how much each cell costs.
    for at in scene.solution.positions().filter(|&at| most == 1 && scene.grid.damage(at) == Some(1)) {
        canvas.fill_cell(at, COSTLY);
    }
    canvas.draw_path(scene);
    canvas.draw_ends(scene, true);
    canvas.image
}
