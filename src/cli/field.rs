//! `--field`: the least health from each cell, as a file.

use std::io::Write;
use std::path::PathBuf;

use npyz::WriterBuilder;

use super::render::{Scene, heat_map};
use super::save::write_png;
use crate::solution::Field;

#[derive(Clone)]
pub struct FieldFile {
    pub path: PathBuf,
    format: Format,
}

#[derive(Clone, Copy)]
enum Format {
    Npy,
    Csv,
    Png,
}

impl FieldFile {
    pub fn parse(path: PathBuf) -> Result<Self, &'static str> {
        let format = match path.extension().map(std::ffi::OsStr::to_ascii_lowercase) {
            Some(extension) if extension == "npy" => Format::Npy,
            Some(extension) if extension == "csv" => Format::Csv,
            Some(extension) if extension == "png" => Format::Png,
            _ => return Err("expected a name that ends in .npy, .csv or .png"),
        };
        Ok(Self { path, format })
    }

    pub fn write(&self, out: &mut dyn Write, scene: &Scene<'_>, field: &Field, with_path: bool) -> anyhow::Result<()> {
        let (rows, columns) = (scene.grid.rows(), scene.grid.columns());
        match self.format {
            Format::Npy => {
                let options = npyz::WriteOptions::new().default_dtype().shape(&[rows as u64, columns as u64]);
                let mut array = options.writer(out).begin_nd()?;
                array.extend(field.values().iter().map(|&health| health as i32))?;
                array.finish()?;
            }
            Format::Csv => {
                for (&health, count) in field.values().iter().zip(1_usize..) {
                    match health {
                        // A row of one empty cell would be a blank line, which readers skip.
                        Field::NO_ROUTE if columns == 1 => out.write_all(b"\"\"")?,
                        Field::NO_ROUTE => {}
                        _ => write!(out, "{health}")?,
                    }
                    out.write_all(if count.is_multiple_of(columns) { b"\n" } else { b"," })?;
                }
            }
            Format::Png => write_png(out, &heat_map::draw(scene, field, with_path))?,
        }
        Ok(())
    }
}
