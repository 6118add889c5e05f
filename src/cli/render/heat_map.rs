//! Draws a field, with its scale below it.

use image::{Pixel, Rgb, RgbImage, imageops};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use super::canvas::{Canvas, NO_ROUTE, PAPER, WALL};
use super::scene::Scene;
use super::surface::{Surface, short};

const FONT: (FontWeight, RasterHeight) = (FontWeight::Regular, RasterHeight::Size20);
/// The size of the scale, before it is enlarged to suit a large picture.
const SCALE_WIDTH: u32 = 560;
const SCALE_HEIGHT: u32 = 44;

/// The start and the path are drawn only `with_path`.
pub fn draw(scene: &Scene<'_>, surface: Surface<'_>, with_path: bool) -> RgbImage {
    let [least, most] = [f64::min, f64::max].map(|pick| surface.values().flatten().reduce(pick).unwrap_or(1.0));
    let colour = |value: f64| heat((value - least) / (most - least).max(f64::MIN_POSITIVE));
    let mut canvas =
        Canvas::new(scene, |at, _| surface.get(at.row * scene.grid.columns() + at.column).map_or(NO_ROUTE, colour));
    if with_path {
        canvas.draw_path(scene);
    }
    canvas.draw_ends(scene, with_path);

    let (map, zoom) = (canvas.image, |map: &RgbImage| (map.width() / 1200).max(1));
    let (width, height) = (SCALE_WIDTH * zoom(&map), SCALE_HEIGHT * zoom(&map));
    let scale =
        imageops::resize(&draw_scale(surface.name(), least, most), width, height, imageops::FilterType::Triangle);
    let mut whole = RgbImage::from_pixel(map.width().max(width), map.height() + height, PAPER);
    imageops::replace(&mut whole, &map, 0, 0);
    imageops::replace(&mut whole, &scale, 0, map.height().into());
    whole
}

fn heat(share: f64) -> Rgb<u8> {
    Rgb(colorous::YELLOW_ORANGE_RED.eval_continuous(share).into_array())
}

fn draw_scale(name: &str, least: f64, most: f64) -> RgbImage {
    let (mut scale, margin) = (RgbImage::from_pixel(SCALE_WIDTH, SCALE_HEIGHT, PAPER), 12);
    let (before, after) = (format!("{name}  {} ", short(least)), format!(" {}", short(most)));
    let letter_width = get_raster_width(FONT.0, FONT.1) as u32;
    let bar = margin + letter_width * before.len() as u32..SCALE_WIDTH - margin - letter_width * after.len() as u32;
    for x in bar.clone() {
        let colour = heat(if most <= least { 0.0 } else { f64::from(x - bar.start) / bar.len() as f64 });
        (margin..SCALE_HEIGHT - margin).for_each(|y| scale.put_pixel(x, y, colour));
    }
    for (text, left) in [(before, margin), (after, bar.end)] {
        let letters = text.chars().filter_map(|letter| get_raster(letter, FONT.0, FONT.1));
        for (letter, left) in letters.zip((left..).step_by(letter_width as usize)) {
            for (row, y) in letter.rows().zip(margin..) {
                for (&ink, x) in row.iter().zip(left..) {
                    let mix = |paper: u8, wall: u8| paper - (u16::from(paper - wall) * u16::from(ink) / 255) as u8;
                    scale.put_pixel(x, y, PAPER.map2(&WALL, mix));
                }
            }
        }
    }
    scale
}
