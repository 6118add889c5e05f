//! An ESRI ASCII raster: lines of a name and a number, then the cells, in which line ends mean nothing.

use anyhow::{Context, bail, ensure};

use super::layer::{Layer, LayerBuilder};
use super::problem_input::ProblemInput;
use super::raster_header::RasterHeader;
use super::rules::{NoData, Rules};
use super::text::Text;
use super::value::{Value, is_cell, number_in};
use crate::text::quoted;

/// The format's own, for a header that gives none.
const DEFAULT_NO_DATA: f64 = -9999.0;
const MAX_HEADER_LINES: usize = 20;
const MAX_HEADER_BYTES: usize = 64 << 10;

#[derive(Default)]
struct Header {
    no_data: Option<f64>,
    kept: RasterHeader,
}

pub fn is_raster(lines: &[&str]) -> bool {
    let mut settings =
        lines.iter().copied().take(MAX_HEADER_LINES).take_while(|line| is_header(line)).filter_map(setting);
    settings.any(|(name, value)| name == "ncols" && value.starts_with(|c: char| c.is_ascii_digit()))
}

pub fn read(mut text: Text, rules: &Rules) -> anyhow::Result<ProblemInput> {
    let (mut header, mut next) = (Header::default(), text.next_line()?);
    while let Some(line) = next.as_ref().filter(|line| is_header(&line.text)) {
        header.add(&line.text).with_context(|| format!("line {}", line.number))?;
        next = text.next_line()?;
    }
    let [columns, rows] = header.kept.axes.map(|axis| axis.cells);
    let (rows, columns) = rows.zip(columns).context("line 1: expected ncols and nrows in the header")?;
    rules.check_size(rows, columns)?;

    let looks_swapped = next.as_ref().is_some_and(|line| line.text.split_whitespace().count() == rows);
    let mut layer = LayerBuilder::new(rules);
    while let Some(line) = next {
        let mut push = |(index, token): (usize, &str)| {
            ensure!(
                layer.position().row < rows,
                "found more than the {rows} rows of {columns} that the header declares"
            );
            ensure!(
                !(looks_swapped && index > 0 && layer.position().column == 0),
                "found lines of {rows} cells, where ncols is {columns} (swap ncols and nrows, or put each row on a line)"
            );
            match header.value(token) {
                Value::NoData if rules.no_data == Some(NoData::Open) => layer.push_safe()?,
                value => layer.push(value)?,
            }
            if layer.position().column == columns { layer.end_row() } else { Ok(()) }
        };
        line.text
            .split_whitespace()
            .enumerate()
            .try_for_each(&mut push)
            .with_context(|| format!("line {}", line.number))?;
        next = text.next_line()?;
    }
    let end = layer.position();
    if end.row < rows {
        let more = if end.column > 0 { format!(" and {} cells", end.column) } else { String::new() };
        bail!("the header declares {rows} rows of {columns}, but the file has {} rows{more}", end.row);
    }
    let layer = Layer { is_no_data_unclear: rules.no_data.is_none(), ..layer.finish()? };
    Ok(ProblemInput { raster_header: Some(header.kept.into()), ..layer.into() })
}

/// A row may begin with `nan`.
fn is_header(line: &str) -> bool {
    line.split_whitespace().next().is_some_and(|word| word.starts_with(char::is_alphabetic) && !is_cell(word))
}

fn setting(line: &str) -> Option<(String, &str)> {
    line.trim().split_once(char::is_whitespace).map(|(name, value)| (name.to_ascii_lowercase(), value.trim()))
}

impl Header {
    fn add(&mut self, line: &str) -> anyhow::Result<()> {
        let Some((name, value)) = setting(line) else { return Ok(()) };
        let unexpected = |expected| format!("found {} after {name}, expected {expected}", quoted(value));
        let (number, [x, y]) = (number_in(value), &mut self.kept.axes);
        let whole = number.filter(|size| size.fract() == 0.0).map(|size| size as usize);
        let (whole, finite) = (whole.with_context(|| unexpected("a whole number")), number.filter(|it| it.is_finite()));
        match &*name {
            "ncols" => x.cells = Some(whole?),
            "nrows" => y.cells = Some(whole?),
            "cellsize" => (x.cell_size, y.cell_size) = (finite, finite),
            "dx" => x.cell_size = finite,
            "dy" => y.cell_size = finite,
            "xllcorner" => x.corner = finite,
            "yllcorner" => y.corner = finite,
            "xllcenter" => x.centre = finite,
            "yllcenter" => y.centre = finite,
            "nodata_value" | "nodata" => {
                (self.no_data, self.kept.no_data) =
                    (Some(number.with_context(|| unexpected("a number"))?), Some(value.into()));
                return Ok(());
            }
            _ => {}
        }
        ensure!(self.kept.other_lines.len() + line.len() < MAX_HEADER_BYTES, "found a header of over 64 KiB");
        self.kept.other_lines.extend([line.trim(), "\n"]);
        Ok(())
    }

    fn value<'a>(&self, token: &'a str) -> Value<'a> {
        let no_data = self.no_data.unwrap_or(DEFAULT_NO_DATA);
        // The largest float is a common choice, and the header and the cells round it differently.
        let is_largest = |number: f64| no_data.abs() > 1e38 && (number / no_data - 1.0).abs() < 1e-4;
        // GDAL compares them as float32.
        let is_no_data = |number: f64| number.is_nan() || (number as f32).eq(&(no_data as f32)) || is_largest(number);
        match Value::of_token(token) {
            Value::Number(number) if is_no_data(number) => Value::NoData,
            value => value,
        }
    }
}
