//! A picture with a square for each cell, and the marks that go on it.

use image::{Rgb, RgbImage};

use super::scene::Scene;
use crate::grid::Position;

pub const PAPER: Rgb<u8> = Rgb([250, 250, 246]);
pub const WALL: Rgb<u8> = Rgb([62, 66, 76]);
pub const NO_ROUTE: Rgb<u8> = Rgb([170, 172, 178]);
const RULING: Rgb<u8> = Rgb([205, 205, 200]);
const PATH: Rgb<u8> = Rgb([20, 105, 220]);
const START: Rgb<u8> = Rgb([20, 160, 80]);
const GOAL: Rgb<u8> = Rgb([150, 50, 200]);

/// A small grid is enlarged toward this many pixels on its longer side.
const TARGET_SIDE: f64 = 1100.0;
/// A larger grid is sampled down to this.
const MAX_SIDE: f64 = 4096.0;
const MAX_CELL: f64 = 64.0;
/// Keeps a thin grid visible.
const MIN_SIDE: f64 = 32.0;

pub struct Canvas {
    pub image: RgbImage,
    /// Pixels a cell, down and across.
    cell: [f64; 2],
    /// However small the cells get, a line this wide is visible when the whole picture is in view.
    hairline: f64,
}

impl Canvas {
    /// `colour` is asked about the cells that are not walls.
    pub fn new(Scene { grid, .. }: &Scene<'_>, colour: impl Fn(Position, f32) -> Rgb<u8>) -> Self {
        let counts = [grid.rows(), grid.columns()].map(|count| count as f64);
        let longer = counts[0].max(counts[1]);
        let scale = (TARGET_SIDE / longer).floor().clamp(1.0, MAX_CELL).min(MAX_SIDE / longer);
        let cell = counts.map(|count| scale.max(MIN_SIDE / count));
        let [height, width] = [0, 1].map(|axis| (counts[axis] * cell[axis]).round() as u32);
        let is_ruling = |pixel: u32| scale >= 12.0 && pixel > 0 && pixel.is_multiple_of(scale as u32);
        let image = RgbImage::from_fn(width, height, |x, y| {
            let at = Position::new((f64::from(y) / cell[0]) as usize, (f64::from(x) / cell[1]) as usize);
            match grid.real_damage(at) {
                None => WALL,
                _ if is_ruling(x) || is_ruling(y) => RULING,
                Some(damage) => colour(at, damage),
            }
        });
        Self { image, cell, hairline: (f64::from(width.max(height)) / 800.0).max(1.0) }
    }

    pub fn fill_cell(&mut self, at: Position, colour: Rgb<u8>) {
        let margin = (self.cell[0].min(self.cell[1]) / 2.0 - 1.0).max(2.5 * self.hairline);
        self.paint_around(at, at, margin, colour, |_, _| true);
    }

    pub fn draw_path(&mut self, scene: &Scene<'_>) {
        let stroke = (self.cell[0].min(self.cell[1]) / 9.0).max(self.hairline);
        for (from, to) in scene.steps() {
            self.draw_line(from, to, stroke, PATH);
        }
    }

    /// A thin line for each of `steps`, if the cells are large enough to tell those apart.
    pub fn draw_steps(&mut self, steps: impl Iterator<Item = (Position, Position)>) {
        let side = self.cell[0].min(self.cell[1]);
        steps.take_while(|_| side >= 8.0).for_each(|(from, to)| self.draw_line(from, to, (side / 24.0).max(0.6), WALL));
    }

    pub fn draw_ends(&mut self, scene: &Scene<'_>, with_start: bool) {
        let radius = (self.cell[0].min(self.cell[1]) * 0.3).max(6.0 * self.hairline);
        let goals = scene.goals.iter().map(|&goal| (goal, GOAL));
        for (at, colour) in goals.chain(with_start.then_some((scene.start, START))) {
            self.draw_line(at, at, radius + self.hairline, PAPER);
            self.draw_line(at, at, radius, colour);
        }
    }

    /// Paints whatever is within `radius` of the line between the middles of two cells.
    fn draw_line(&mut self, from: Position, to: Position, radius: f64, colour: Rgb<u8>) {
        let [line_down, line_across] = [0, 1].map(|axis| self.middle(to)[axis] - self.middle(from)[axis]);
        let squared_length = line_down.powi(2) + line_across.powi(2) + f64::MIN_POSITIVE;
        self.paint_around(from, to, radius, colour, |down, across| {
            let along = ((down * line_down + across * line_across) / squared_length).clamp(0.0, 1.0);
            (down - along * line_down).hypot(across - along * line_across) <= radius
        });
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
        let (from, to) = (self.middle(from), self.middle(to));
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

    fn middle(&self, at: Position) -> [f64; 2] {
        [(at.row as f64 + 0.5) * self.cell[0], (at.column as f64 + 0.5) * self.cell[1]]
    }
}
