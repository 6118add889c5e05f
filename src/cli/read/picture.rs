//! PNG, PGM and PBM: one pixel a cell, and black is 1.

use std::io::{BufRead, Cursor};

use anyhow::anyhow;
use image::codecs::png::PngDecoder;
use image::codecs::pnm::PnmDecoder;
use image::{DynamicImage, ImageDecoder, ImageError, ImageResult, LumaA};

use super::cells::{Layer, Rules, Value};
use crate::grid::Grid;
use crate::text::shown;

pub fn read_png(bytes: &[u8], rules: Rules) -> anyhow::Result<Grid> {
    read(PngDecoder::new(Cursor::new(bytes)), rules)
}

pub fn read_pnm(input: impl BufRead, rules: Rules) -> anyhow::Result<Grid> {
    read(PnmDecoder::new(input), rules)
}

fn read(decoder: ImageResult<impl ImageDecoder>, rules: Rules) -> anyhow::Result<Grid> {
    let damaged = |error: ImageError| anyhow!("cannot read the picture: {:.200}", shown(error));
    let decoder = decoder.map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    rules.check_size(height as usize, width as usize)?;
    let pixels = DynamicImage::from_decoder(decoder).map_err(damaged)?.into_luma_alpha16();
    let mut layer = Layer::new(rules);
    for row in pixels.rows() {
        for &LumaA([luma, alpha]) in row {
            // What is transparent shows the white behind it.
            let darkness = f64::from(u16::MAX - luma) * f64::from(alpha) / f64::from(u16::MAX);
            layer.push(Value::Brightness(255.0 - darkness / 257.0))?;
        }
        layer.end_row()?;
    }
    layer.finish()
}
