//! Draws a grid and its path as a PNG.

use std::path::Path;

use image::{ImageFormat, Rgb, RgbImage};

use super::scene::Scene;
use crate::grid::{Cell, Position};

const SAFE: Rgb<u8> = Rgb([250, 250, 246]);
const UNSAFE: Rgb<u8> = Rgb([246, 200, 130]);
const WALL: Rgb<u8> = Rgb([62, 66, 76]);
const RULING: Rgb<u8> = Rgb([205, 205, 200]);
const PATH: Rgb<u8> = Rgb([20, 105, 220]);
const COSTLY: Rgb<u8> = Rgb([222, 45, 38]);
const START: Rgb<u8> = Rgb([20, 160, 80]);
const GOAL: Rgb<u8> = Rgb([150, 50, 200]);

/// A small grid is enlarged toward this many pixels on its longer side.
const TARGET_SIDE: f64 = 1100.0;
/// A larger grid is sampled down to this.
const MAX_SIDE: f64 = 4096.0;
const MAX_CELL: f64 = 64.0;
/// Keeps a thin grid visible.
const MIN_SIDE: f64 = 32.0;

struct Canvas {
    image: RgbImage,
    /// Pixels a cell, down and across.
    cell: [f64; 2],
}

pub fn save(scene: &Scene<'_>, path: &Path) -> anyhow::Result<()> {
    let mut canvas = Canvas::with_cells(scene);
    let cell = canvas.cell[0].min(canvas.cell[1]);
    // However small the cells get, marks stay visible when the whole picture is in view.
    let hairline = (f64::from(canvas.image.width().max(canvas.image.height())) / 800.0).max(1.0);
    let stroke = (cell / 9.0).max(hairline);
    for at in scene.route().filter(|&at| scene.grid.get(at) == Some(Cell::Unsafe)) {
        canvas.paint_box(at, at, (cell / 2.0 - 1.0).max(2.5 * hairline), COSTLY);
    }
    for (from, to) in scene.route().zip(scene.route().skip(1)) {
        canvas.paint_box(from, to, stroke, PATH);
    }
    let radius = (cell * 0.3).max(6.0 * hairline);
    for (at, colour) in [(scene.query.goal, GOAL), (scene.query.start, START)] {
        canvas.paint_disc(at, radius + hairline, SAFE);
        canvas.paint_disc(at, radius, colour);
    }
    Ok(canvas.image.save_with_format(path, ImageFormat::Png)?)
}

impl Canvas {
    fn with_cells(Scene { grid, .. }: &Scene<'_>) -> Self {
        let counts = [grid.rows(), grid.columns()].map(|count| count as f64);
        let longer = counts[0].max(counts[1]);
        let scale = (TARGET_SIDE / longer).floor().clamp(1.0, MAX_CELL).min(MAX_SIDE / longer);
        let cell = counts.map(|count| scale.max(MIN_SIDE / count));
        let [height, width] = [0, 1].map(|axis| (counts[axis] * cell[axis]).round() as u32);
        let is_ruling = |pixel: u32| scale >= 12.0 && pixel > 0 && pixel.is_multiple_of(scale as u32);
        let image = RgbImage::from_fn(width, height, |x, y| {
            match grid.get(Position::new((f64::from(y) / cell[0]) as usize, (f64::from(x) / cell[1]) as usize)) {
                Some(Cell::Wall) => WALL,
                _ if is_ruling(x) || is_ruling(y) => RULING,
                Some(Cell::Unsafe) => UNSAFE,
                _ => SAFE,
            }
        });
        Self { image, cell }
    }

    fn paint_box(&mut self, from: Position, to: Position, margin: f64, colour: Rgb<u8>) {
        self.paint_around(from, to, margin, colour, |_, _| true);
    }

    fn paint_disc(&mut self, at: Position, radius: f64, colour: Rgb<u8>) {
        self.paint_around(at, at, radius, colour, |down, across| down.hypot(across) <= radius);
    }

    /// Paints the pixels within `margin` of two cells' middles for whose offset from the first `is_inside` holds.
    fn paint_around(
        &mut self,
        from: Position,
        to: Position,
        margin: f64,
        colour: Rgb<u8>,
        is_inside: impl Fn(f64, f64) -> bool,
    ) {
        let middle = |at: Position| [(at.row as f64 + 0.5) * self.cell[0], (at.column as f64 + 0.5) * self.cell[1]];
        let (from, to) = (middle(from), middle(to));
        let span = |axis: usize, limit: u32| {
            let (low, high) = (from[axis].min(to[axis]) - margin, from[axis].max(to[axis]) + margin);
            low.round() as u32..limit.min(high.round() as u32)
        };
        for y in span(0, self.image.height()) {
            for x in span(1, self.image.width()) {
                if is_inside(f64::from(y) + 0.5 - from[0], f64::from(x) + 0.5 - from[1]) {
                    self.image.put_pixel(x, y, colour);
                }
            }
        }
    }
}
