//! PNG, PGM and PBM: one pixel a cell, and black is 1.

use std::fmt::Display;
use std::io::BufReader;

use anyhow::{Context, anyhow, ensure};
use image::codecs::pnm::PnmDecoder;
use image::{DynamicImage, ImageBuffer, ImageDecoder};
use png::{InterlaceInfo, Transformations};

use super::held;
use super::input::Input;
use super::layer::{Layer, LayerBuilder};
use super::notes::Notes;
use super::rules::Rules;
use super::value::Value;
use crate::text::shown;

/// For a PNG's one row and what it holds beside pixels. The decoder keeps a few rows.
const MAX_ROW_BYTES: usize = 256 << 20;
const PIECE_PIXELS: usize = 1 << 14;

/// Luma and alpha.
type Pixel = [u16; 2];

/// How a decoder gives pixels.
#[derive(Clone, Copy)]
struct Samples {
    channels: usize,
    /// From two bytes, if a sample takes two.
    wide: Option<fn([u8; 2]) -> u16>,
}

struct Picture<'a> {
    layer: LayerBuilder<'a>,
    width: usize,
    first: Option<Pixel>,
    /// Whether the luma varies, and the alpha.
    varies: [bool; 2],
    has_grey: bool,
}

pub fn read_png(input: Input, rules: &Rules, notes: &mut Notes) -> anyhow::Result<Layer> {
    let file = BufReader::new(input.into_seekable(2 * rules.max_held_bytes() as u64)?);
    let limits = png::Limits { bytes: MAX_ROW_BYTES.min(2 * rules.max_held_bytes()) };
    let mut decoder = png::Decoder::new_with_limits(file, limits);
    // These are compressed, and could unpack to any size.
    decoder.set_ignore_iccp_chunk(true);
    decoder.set_ignore_text_chunk(true);
    decoder.set_transformations(Transformations::EXPAND);
    let mut picture = Picture::new(decoder.read_header_info().map_err(damaged)?.size(), rules)?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let (colour, depth) = reader.output_color_type();
    let wide = (depth == png::BitDepth::Sixteen).then_some(u16::from_be_bytes as _);
    let samples = Samples { channels: colour.samples(), wide };

    // An interlaced picture comes in seven passes over all of it.
    let (height, row_bytes) = (reader.info().height as usize, picture.width * size_of::<Pixel>());
    let mut passes = held::zeroed(if reader.info().interlaced { height * row_bytes } else { 0 })?;
    while let Some(row) = reader.next_interlaced_row().map_err(damaged)? {
        if let InterlaceInfo::Adam7(pass) = row.interlace() {
            let pixels: Vec<_> = samples.pixels(row.data()).collect();
            png::expand_interlaced_row(&mut passes, row_bytes, bytemuck::cast_slice(&pixels), pass, 32);
        } else {
            samples.pixels(row.data()).try_for_each(|pixel| picture.push(pixel))?;
        }
    }
    passes.as_chunks::<4>().0.iter().try_for_each(|&bytes| picture.push(bytemuck::cast(bytes)))?;
    picture.finish(notes)
}

pub fn read_pnm(input: Input, rules: &Rules, notes: &mut Notes) -> anyhow::Result<Layer> {
    let decoder = PnmDecoder::new(BufReader::new(input.into_reader())).map_err(damaged)?;
    let (mut picture, colour) = (Picture::new(decoder.dimensions(), rules)?, decoder.color_type());
    let wide = (colour.bytes_per_pixel() > colour.channel_count()).then_some(u16::from_ne_bytes as _);
    let mut bytes = held::zeroed(decoder.total_bytes() as usize)?;
    decoder.read_image(&mut bytes).map_err(damaged)?;
    Samples { channels: colour.channel_count().into(), wide }
        .pixels(&bytes)
        .try_for_each(|pixel| picture.push(pixel))?;
    picture.finish(notes)
}

fn damaged(error: impl Display) -> anyhow::Error {
    anyhow!("cannot read the picture, which may be damaged or cut short: {:.200}", shown(error))
}

impl Samples {
    fn pixels(self, bytes: &[u8]) -> impl Iterator<Item = Pixel> {
        let pixel_bytes = self.channels * if self.wide.is_some() { 2 } else { 1 };
        bytes.chunks(PIECE_PIXELS * pixel_bytes).flat_map(move |piece| {
            let row = self.image(piece, (piece.len() / pixel_bytes) as u32).unwrap_or_default();
            bytemuck::pod_collect_to_vec::<u16, Pixel>(&row.into_luma_alpha16())
        })
    }

    fn image(self, bytes: &[u8], width: u32) -> Option<DynamicImage> {
        let words = |wide| bytes.as_chunks().0.iter().copied().map(wide).collect();
        Some(match (self.channels, self.wide) {
            (1, None) => DynamicImage::ImageLuma8(ImageBuffer::from_raw(width, 1, bytes.to_vec())?),
            (2, None) => DynamicImage::ImageLumaA8(ImageBuffer::from_raw(width, 1, bytes.to_vec())?),
            (3, None) => DynamicImage::ImageRgb8(ImageBuffer::from_raw(width, 1, bytes.to_vec())?),
            (_, None) => DynamicImage::ImageRgba8(ImageBuffer::from_raw(width, 1, bytes.to_vec())?),
            (1, Some(wide)) => DynamicImage::ImageLuma16(ImageBuffer::from_raw(width, 1, words(wide))?),
            (2, Some(wide)) => DynamicImage::ImageLumaA16(ImageBuffer::from_raw(width, 1, words(wide))?),
            (3, Some(wide)) => DynamicImage::ImageRgb16(ImageBuffer::from_raw(width, 1, words(wide))?),
            (_, Some(wide)) => DynamicImage::ImageRgba16(ImageBuffer::from_raw(width, 1, words(wide))?),
        })
    }
}

impl<'a> Picture<'a> {
    fn new((width, height): (u32, u32), rules: &'a Rules) -> anyhow::Result<Self> {
        rules.check_size(height as usize, width as usize)?;
        Ok(Self {
            layer: LayerBuilder::new(rules),
            width: width as usize,
            first: None,
            varies: [false; 2],
            has_grey: false,
        })
    }

    #[inline]
    fn push(&mut self, [luma, alpha]: Pixel) -> anyhow::Result<()> {
        let first = *self.first.get_or_insert([luma, alpha]);
        self.varies[0] |= luma != first[0];
        self.varies[1] |= alpha != first[1];
        // What is transparent shows the white behind it.
        let darkness = f64::from(u16::MAX - luma) * f64::from(alpha) / f64::from(u16::MAX);
        let grey = 255.0 - darkness / 257.0;
        self.has_grey |= grey > 1.0 && grey < 255.0;
        self.layer.push(Value::Grey(grey))?;
        if self.layer.position().column == self.width { self.layer.end_row() } else { Ok(()) }
    }

    fn finish(self, notes: &mut Notes) -> anyhow::Result<Layer> {
        let rules = self.layer.rules();
        let (layer, [luma_varies, alpha_varies]) = (self.layer.finish(notes)?, self.varies);
        if let Some(threshold) = rules.threshold().filter(|&threshold| threshold <= 1.0 && self.has_grey) {
            notes.push(format!(
                "in a picture, --threshold is out of 255, so with {threshold} every grey reads as white"
            ));
        }
        let first = layer.grid.cells().next().context("found no cells")?;
        if (luma_varies || alpha_varies) && !layer.marks.is_any_named() && layer.grid.cells().all(|cell| cell == first)
        {
            ensure!(
                !alpha_varies,
                "every pixel reads alike, as what is drawn shows only in the transparency, and transparent counts as \
                 white (save it as black on a white background)"
            );
            notes.push(format!(
                "the pixels differ, but all read alike (--threshold is a grey out of 255, and --legend says what \
                 each grey means{})",
                rules.legend_caveat()
            ));
        }
        Ok(layer)
    }
}
