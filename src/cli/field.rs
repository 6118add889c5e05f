//! `--field` and `--damage-field`: a number for each cell, as a file.

use std::io::Write;
use std::path::PathBuf;

use npyz::WriterBuilder;

use super::read::RasterHeader;
use super::render::{Scene, Surface, heat_map};
use super::save::write_png;

#[derive(Clone)]
pub struct FieldFile {
    pub path: PathBuf,
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Npy,
    Csv,
    Png,
    Asc,
}

impl FieldFile {
    pub fn parse(path: PathBuf) -> Result<Self, &'static str> {
        let format = match path.extension().map(std::ffi::OsStr::to_ascii_lowercase) {
            Some(extension) if extension == "npy" => Format::Npy,
            Some(extension) if extension == "csv" => Format::Csv,
            Some(extension) if extension == "png" => Format::Png,
            Some(extension) if extension == "asc" => Format::Asc,
            _ => return Err("expected a name that ends in .npy, .csv, .png or .asc"),
        };
        Ok(Self { path, format })
    }

    /// A heat map shows the path only `with_path`. A raster gets the input's `header`.
    pub fn write(
        &self,
        out: &mut dyn Write,
        scene: &Scene<'_>,
        surface: Surface<'_>,
        (with_path, header): (bool, &RasterHeader),
    ) -> anyhow::Result<()> {
        let (rows, columns) = (scene.grid.rows(), scene.grid.columns());
        match (self.format, surface) {
            (Format::Npy, Surface::Healths(field)) => {
                write_npy(out, (rows, columns), field.values().iter().map(|&health| health as i32))
            }
            (Format::Npy, Surface::Damages(field)) => write_npy(out, (rows, columns), field.values().iter().copied()),
            // A row of one empty cell would be a blank line, which readers skip.
            (Format::Csv, _) => write_table(out, surface, columns, b",", if columns == 1 { "\"\"" } else { "" }),
            (Format::Asc, _) => {
                // The input's own mark for a gap may be a number that a field holds, such as 0 or 255.
                let gap = header.no_data.as_deref().filter(|gap| gap.starts_with('-') && gap.parse() != Ok(0.0));
                let gap = gap.unwrap_or("-9999");
                writeln!(out, "{}NODATA_value {gap}", header.other_lines)?;
                write_table(out, surface, columns, b" ", gap)
            }
            (Format::Png, _) => write_png(out, &heat_map::draw(scene, surface, with_path)),
        }
    }
}

fn write_npy<T: npyz::AutoSerialize>(
    out: &mut dyn Write,
    (rows, columns): (usize, usize),
    values: impl Iterator<Item = T>,
) -> anyhow::Result<()> {
    let options = npyz::WriteOptions::new().default_dtype().shape(&[rows as u64, columns as u64]);
    let mut array = options.writer(out).begin_nd()?;
    array.extend(values)?;
    Ok(array.finish()?)
}

fn write_table(
    out: &mut dyn Write,
    surface: Surface<'_>,
    columns: usize,
    separator: &[u8],
    gap: &str,
) -> anyhow::Result<()> {
    for (value, count) in surface.values().zip(1_usize..) {
        match (value, surface) {
            (None, _) => out.write_all(gap.as_bytes())?,
            (Some(health), Surface::Healths(_)) => write!(out, "{}", health as u32)?,
            (Some(damage), Surface::Damages(_)) => write!(out, "{damage:?}")?,
        }
        out.write_all(if count.is_multiple_of(columns) { b"\n" } else { separator })?;
    }
    Ok(())
}
