//! PNG, PGM and PBM: one pixel a cell, and black is 1.

use std::fmt::Display;
use std::io::{self, BufReader, Read};

use anyhow::{anyhow, bail, ensure};
use image::codecs::pnm::{PnmDecoder, PnmSubtype};
use image::{DynamicImage, ImageBuffer, ImageDecoder, ImageResult};
use png::{ColorType, InterlaceInfo, Transformations};

use super::held;
use super::input::Input;
use super::layer::{Layer, LayerBuilder, Threshold};
use super::rules::{Pixels, Rules, Scale};
use super::value::Value;
use crate::text::shown;

/// For a PNG's one row and what it holds beside pixels. The decoder keeps a few rows.
const MAX_ROW_BYTES: usize = 256 << 20;
const PIECE_PIXELS: usize = 1 << 14;

/// A value in the four bytes that an interlaced picture holds for it: a float32, or this bit and a colour.
type Pixel = u32;
const COLOUR: Pixel = 1 << 31;

/// How a decoder gives pixels.
#[derive(Clone, Copy)]
struct Samples {
    channels: usize,
    /// From two bytes, if a sample takes two.
    wide: Option<fn([u8; 2]) -> u16>,
    /// The numbers that the file stores for black and white. The decoder stretches them to fill a sample.
    range: [u32; 2],
}

struct Picture<'a> {
    layer: LayerBuilder<'a>,
    width: usize,
    /// The first pixel's luma and alpha.
    first: Option<[u16; 2]>,
    /// Whether each of those varies.
    varies: [bool; 2],
}

pub fn read_png(input: Input, rules: &Rules) -> anyhow::Result<Layer> {
    let file = BufReader::new(input.into_seekable(2 * rules.max_held_bytes() as u64)?);
    let limits = png::Limits { bytes: MAX_ROW_BYTES.min(2 * rules.max_held_bytes()) };
    let mut decoder = png::Decoder::new_with_limits(file, limits);
    // These are compressed, and could unpack to any size.
    decoder.set_ignore_iccp_chunk(true);
    decoder.set_ignore_text_chunk(true);
    let header = decoder.read_header_info().map_err(damaged)?;
    let (size, bits, has_palette) = (header.size(), header.bit_depth as usize, header.color_type == ColorType::Indexed);
    let white = if has_palette { 255 } else { (1 << bits) - 1 };
    let mut picture = Picture::new(size, white, rules)?;
    held::check_room(8 * header.raw_row_length() + 16 * picture.width)?;
    let wants_indexes = has_palette && rules.pixels == Some(Pixels::Stored);
    decoder.set_transformations(if wants_indexes { Transformations::IDENTITY } else { Transformations::EXPAND });
    let mut reader = decoder.read_info().map_err(damaged)?;
    let wide = (bits == 16).then_some(u16::from_be_bytes as _);
    let samples = Samples { channels: reader.output_color_type().0.samples(), wide, range: [0, white] };
    let palette = reader.info().palette.as_deref().unwrap_or_default().as_chunks().0.to_vec();

    // An interlaced picture comes in seven passes over all of it.
    let (width, row_bytes) = (picture.width, picture.width * size_of::<Pixel>());
    let mut passes = held::zeroed(if reader.info().interlaced { size.1 as usize * row_bytes } else { 0 })?;
    let mut pixels = Vec::new();
    while let Some(row) = reader.next_interlaced_row().map_err(damaged)? {
        pixels.clear();
        if wants_indexes {
            let unpack = |&byte: &u8| (0..8).step_by(bits).map(move |shift| byte << shift >> (8 - bits));
            pixels.extend(row.data().iter().flat_map(unpack).take(width).map(|index| {
                let named = palette.get(usize::from(index)).copied().filter(|&rgb| picture.names(rgb));
                named.map_or(f32::from(index).to_bits(), colour)
            }));
        } else {
            samples.pieces(row.data()).for_each(|piece| picture.convert(&piece, samples, &mut pixels));
        }
        if let InterlaceInfo::Adam7(pass) = row.interlace() {
            png::expand_interlaced_row(&mut passes, row_bytes, bytemuck::cast_slice(&pixels), pass, 32);
        } else {
            pixels.iter().try_for_each(|&pixel| picture.push(pixel))?;
        }
    }
    passes.as_chunks().0.iter().try_for_each(|&bytes| picture.push(Pixel::from_ne_bytes(bytes)))?;
    picture.finish()
}

pub fn read_pnm(input: Input, rules: &Rules) -> anyhow::Result<Layer> {
    let is_plain = matches!(input.head[1], b'1'..=b'3');
    let file = Uncommented { text: input.into_reader(), is_plain, is_in_comment: false };
    let decoder = PnmDecoder::new(BufReader::new(file)).map_err(damaged)?;
    let (white, colour) = (decoder.header().maximal_sample(), decoder.color_type());
    let mut picture = Picture::new(decoder.dimensions(), white, rules)?;
    let samples = Samples {
        channels: colour.channel_count().into(),
        wide: (colour.bytes_per_pixel() > colour.channel_count()).then_some(u16::from_ne_bytes as _),
        range: if matches!(decoder.subtype(), PnmSubtype::Bitmap(_)) { [1, 0] } else { [0, white] },
    };
    let mut bytes = held::zeroed(decoder.total_bytes() as usize)?;
    held::check_room(bytes.len())?;
    if samples.wide.is_some() { read_wide(decoder, &mut bytes) } else { decoder.read_image(&mut bytes) }
        .map_err(damaged)?;
    let mut pixels = Vec::new();
    for piece in samples.pieces(&bytes) {
        picture.convert(&piece, samples, &mut pixels);
        pixels.drain(..).try_for_each(|pixel| picture.push(pixel))?;
    }
    picture.finish()
}

/// Stretches samples of two bytes to fill them. The decoder would do so in float32, which loses some stored numbers, so it
/// is told that they need no stretching.
fn read_wide(decoder: PnmDecoder<impl Read>, bytes: &mut [u8]) -> ImageResult<()> {
    let (samples, header) = decoder.into_inner();
    let (magic, white) = (header.subtype().magic_constant().escape_ascii(), header.maximal_sample());
    let full = format!("{magic} {} {} {}\n", header.width(), header.height(), u16::MAX);
    PnmDecoder::new(full.as_bytes().chain(samples))?.read_image(bytes)?;
    for sample in bytes.as_chunks_mut().0 {
        let stored = u32::from(u16::from_ne_bytes(*sample)).min(white);
        *sample = (((stored * u32::from(u16::MAX) + white / 2) / white) as u16).to_ne_bytes();
    }
    Ok(())
}

/// Blanks the comments of a plain PNM, which the decoder takes only in the header.
struct Uncommented<R> {
    text: R,
    is_plain: bool,
    is_in_comment: bool,
}

impl<R: Read> Read for Uncommented<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        for byte in &mut buffer[..if self.is_plain { length } else { 0 }] {
            self.is_in_comment = *byte == b'#' || (self.is_in_comment && !matches!(byte, b'\n' | b'\r'));
            *byte = if self.is_in_comment { b' ' } else { *byte };
        }
        Ok(length)
    }
}

fn damaged(error: impl Display) -> anyhow::Error {
    anyhow!("cannot read the picture, which may be damaged or cut short: {:.200}", shown(error))
}

fn colour([red, green, blue]: [u8; 3]) -> Pixel {
    COLOUR | Pixel::from_be_bytes([0, red, green, blue])
}

impl Samples {
    fn pieces(self, bytes: &[u8]) -> impl Iterator<Item = DynamicImage> {
        let pixel_bytes = self.channels * if self.wide.is_some() { 2 } else { 1 };
        bytes.chunks(PIECE_PIXELS * pixel_bytes).filter_map(move |bytes| {
            let width = (bytes.len() / pixel_bytes) as u32;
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
        })
    }
}

impl<'a> Picture<'a> {
    fn new((width, height): (u32, u32), white: u32, rules: &'a Rules) -> anyhow::Result<Self> {
        rules.check_size(height as usize, width as usize)?;
        ensure!(
            matches!(white, 1 | 255) || rules.pixels.is_some() || matches!(rules.scale, Scale::Binary(_)),
            "the picture stores numbers from 0 to {white} (say whether you mean those, with --pixels stored, or greys \
             from 0 to 255, with --pixels grey)"
        );
        ensure!(
            rules.pixels == Some(Pixels::Stored) || rules.threshold().is_none_or(|grey| grey <= 0.0 || grey >= 1.0),
            "in a picture --threshold is a grey out of 255, so below 1 it would leave only pure black (scale it, say \
             what each grey means with --legend{}, or use --pixels stored)",
            rules.legend_caveat()
        );
        Ok(Self { layer: LayerBuilder::new(rules), width: width as usize, first: None, varies: [false; 2] })
    }

    fn names(&self, rgb: [u8; 3]) -> bool {
        self.layer.rules().legend().is_some_and(|legend| legend.names_colour(rgb))
    }

    fn convert(&mut self, piece: &DynamicImage, samples: Samples, pixels: &mut Vec<Pixel>) {
        let rules = self.layer.rules();
        let is_stored = rules.pixels == Some(Pixels::Stored);
        let goes_by_grey =
            rules.pixels.map_or(matches!(rules.scale, Scale::Binary(_)), |pixels| pixels == Pixels::Grey);
        let colours = (!goes_by_grey || rules.legend().is_some()).then(|| piece.to_rgba16());
        for (index, &[luma, alpha]) in piece.to_luma_alpha16().as_chunks().0.iter().enumerate() {
            let first = *self.first.get_or_insert([luma, alpha]);
            self.varies = [self.varies[0] || luma != first[0], self.varies[1] || alpha != first[1]];
            // What is transparent shows the white behind it.
            let seen = |sample: u16| 255.0 - f64::from(u16::MAX - sample) * f64::from(alpha) / 65535.0 / 257.0;
            let [black, white] = samples.range.map(f64::from);
            let number =
                if is_stored { (black + (white - black) * f64::from(luma) / 65535.0).round() } else { seen(luma) };
            let samples = colours.as_ref().map(|colours| [0, 1, 2].map(|part| colours.as_raw()[4 * index + part]));
            let rgb = samples.map(|samples| samples.map(|sample| seen(sample).round() as u8));
            let is_unclear = |rgb: [u8; 3]| !goes_by_grey && rgb != [rgb[0]; 3];
            pixels
                .push(rgb.filter(|&rgb| is_unclear(rgb) || self.names(rgb)).map_or((number as f32).to_bits(), colour));
        }
    }

    #[inline]
    fn push(&mut self, pixel: Pixel) -> anyhow::Result<()> {
        let ([_, rgb @ ..], number) = (pixel.to_be_bytes(), f32::from_bits(pixel).into());
        self.layer.push(match self.layer.rules().pixels {
            _ if pixel & COLOUR != 0 => Value::Colour(rgb),
            Some(Pixels::Stored) => Value::Number(number),
            _ => Value::Grey(number),
        })?;
        if self.layer.position().column == self.width { self.layer.end_row() } else { Ok(()) }
    }

    fn finish(self) -> anyhow::Result<Layer> {
        let rules = self.layer.rules();
        let layer = self.layer.finish()?;
        let first = layer.grid.cells().next().flatten();
        let is_flat = || layer.grid.cells().all(|cell| cell == first);
        match self.varies {
            [luma, true] if (!luma || rules.legend().is_none()) && is_flat() => bail!(
                "every pixel reads alike, as what is drawn shows only in the transparency, and transparent counts as \
                 white (save it as black on a white background)"
            ),
            [true, _] if matches!(layer.threshold, Threshold::Needed) && rules.pixels.is_none() && is_flat() => bail!(
                "the pixels differ, but --threshold reads them all alike (say what each grey means with --legend{}; \
                 --pixels stored reads a mask of 0s and 1s, and --pixels grey keeps this reading)",
                rules.legend_caveat()
            ),
            _ => Ok(layer),
        }
    }
}
