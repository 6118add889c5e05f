//! Writes grids as other programs do.

use std::io::{Cursor, Write};

use fastrand::Rng;
use image::{DynamicImage, GrayImage, ImageFormat, Luma};

use crate::support::map::Map;
use crate::support::patterns;

/// Each cell as `words[cell]`.
pub fn table(map: &Map, words: [&str; 2], between_cells: &str, between_rows: &str) -> String {
    let row = |row: &[u8]| row.iter().map(|&cell| words[usize::from(cell)]).collect::<Vec<_>>().join(between_cells);
    map.cells.chunks(map.columns).map(row).collect::<Vec<_>>().join(between_rows)
}

pub fn json(map: &Map) -> String {
    format!("[[{}]]", table(map, ["0", "1"], ",", "],["))
}

/// As pandas writes a data frame by default.
pub fn labelled(map: &Map, separator: &str) -> String {
    let header = (0..map.columns).fold(String::new(), |header, column| format!("{header}{separator}{column}"));
    let rows = table(map, ["0", "1"], separator, "\n");
    rows.lines().enumerate().fold(header, |text, (index, row)| format!("{text}\n{index}{separator}{row}"))
}

/// As R writes a table with named rows.
pub fn named(map: &Map) -> String {
    let header = (0..map.columns).map(|column| format!("\"V{column}\"")).collect::<Vec<_>>().join(" ");
    let rows = table(map, ["0", "1"], " ", "\n");
    let name = if map.columns > 1 { "north" } else { "" };
    rows.lines().enumerate().fold(header, |text, (index, row)| format!("{text}\n\"{name}{}\" {row}", index + 1))
}

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

/// `values` are in row-major order, whichever order the file gets.
pub fn npy(shape: &[usize], dtype: &str, is_column_major: bool, values: &[u8]) -> Vec<u8> {
    let (sizes, order) = (format!("{shape:?}").replace('[', "(").replace(']', ",)"), ["False", "True"]);
    let header = format!(
        "{{'descr': '{dtype}', 'fortran_order': {}, 'shape': {sizes}, }}\n",
        order[usize::from(is_column_major)]
    );
    let item = |index: usize| {
        let transposed =
            shape.iter().fold((0, index), |(offset, rest), size| (offset * size + rest % size, rest / size)).0;
        let value = values[if is_column_major { transposed } else { index }];
        match dtype {
            "<f2" => half::f16::from(value).to_le_bytes().to_vec(),
            ">f4" => f32::from(value).to_be_bytes().to_vec(),
            "<f8" => f64::from(value).to_le_bytes().to_vec(),
            ">i2" => i16::from(value).to_be_bytes().to_vec(),
            "<i8" => i64::from(value).to_le_bytes().to_vec(),
            _ => vec![value],
        }
    };
    let items: Vec<_> = (0..values.len()).flat_map(item).collect();
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &items].concat()
}

/// Each cell with the brightness `shades[cell]`.
pub fn png(map: &Map, shades: [u8; 2], convert: fn(DynamicImage) -> DynamicImage) -> Vec<u8> {
    let pixel = |x, y| Luma([shades[usize::from(map.at((y as usize, x as usize)))]]);
    let mut bytes = Cursor::new(Vec::new());
    let image = GrayImage::from_fn(map.columns as u32, map.rows as u32, pixel);
    convert(image.into()).write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// A PNG from its header's fields, the chunks before its pixels, and its rows as they are before compression.
pub fn raw_png([width, height]: [u32; 2], fields: [u8; 5], chunks: &[(&[u8; 4], &[u8])], rows: &[u8]) -> Vec<u8> {
    let chunk = |&(name, data): &(&[u8; 4], &[u8])| {
        let (mut checksum, body) = (flate2::Crc::new(), [name, data].concat());
        checksum.update(&body);
        [&(data.len() as u32).to_be_bytes()[..], &body, &checksum.sum().to_be_bytes()].concat()
    };
    let (header, pixels) = ([&width.to_be_bytes()[..], &height.to_be_bytes(), &fields].concat(), zlib(rows));
    let all = [&[(b"IHDR", &header[..])], chunks, &[(b"IDAT", &pixels[..]), (b"IEND", &[])]].concat();
    b"\x89PNG\r\n\x1a\n".iter().copied().chain(all.iter().flat_map(chunk)).collect()
}

pub fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

pub fn interlaced_png(map: &Map) -> Vec<u8> {
    let passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)];
    let mut rows = Vec::new();
    for (top, left, down, across) in passes.into_iter().filter(|pass| pass.1 < map.columns) {
        for row in (top..map.rows).step_by(down) {
            rows.push(0);
            rows.extend((left..map.columns).step_by(across).map(|column| 255 * (1 - map.at((row, column)))));
        }
    }
    raw_png([map.columns as u32, map.rows as u32], [8, 0, 0, 0, 1], &[], &rows)
}

/// JSON Lines with every kind of line: with and without an id, a health, a grid and a route, blank, and bad.
pub fn mixed_lines(count: usize) -> String {
    let rng = &mut Rng::with_seed(1);
    let line = |index: usize| {
        let grid = patterns::random(rng, 1 + index % 7, 1 + index % 70, 0.5, 0.2).text("/");
        match index % 11 {
            3 => "\n".to_owned(),
            5 => format!("{{\"id\":\"é {index}\",\"grid\":\"0x\"}}\n"),
            7 => format!("{{\"grid\":\"{grid}\"}}\n"),
            9 => format!("{{\"id\":{index},\"goal\":[0,{}]}}\n", index % 3),
            _ => format!("{{\"id\":{index},\"grid\":\"{grid}\",\"health\":{}}}\n", index % 20),
        }
    };
    (0..count).map(line).collect()
}
