//! `--field`, `--damage-field` and `--nearest-goal`: a number for each cell, as a file.

use std::io::Write;
use std::path::PathBuf;

use npyz::WriterBuilder;

use super::read::RasterHeader;
use super::render::{Scene, Surface, flow_map, heat_map};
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

    /// A picture shows the path only `with_path`. A raster gets the input's `header`.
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
            (Format::Npy, Surface::Goals(flow)) => write_npy(out, (rows, columns), flow.nearest_goals()),
            // A row of one empty cell would be a blank line, which readers skip.
            (Format::Csv, _) => write_table(out, surface, columns, b",", if columns == 1 { "\"\"" } else { "" }),
            (Format::Asc, _) => {
                writeln!(out, "{}NODATA_value {}", header.other_lines, header.gap())?;
                write_table(out, surface, columns, b" ", header.gap())
            }
            (Format::Png, Surface::Goals(flow)) => write_png(out, &flow_map::draw(scene, flow, with_path)),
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
            (Some(damage), Surface::Damages(_)) => write!(out, "{damage:?}")?,
            (Some(whole), _) => write!(out, "{}", whole as u32)?,
        }
        out.write_all(if count.is_multiple_of(columns) { b"\n" } else { separator })?;
    }
    Ok(())
}
