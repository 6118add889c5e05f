//! A Moving AI `.map`: four header lines, then one character a cell.

use anyhow::{Context, bail, ensure};

use super::cells::{Layer, Rules, Value};
use crate::grid::Grid;
use crate::text::quoted;

pub fn is_map(text: &str) -> bool {
    let mut first_words = text.lines().filter_map(|line| line.split_whitespace().next());
    let mut next_is = |words: &[&str]| first_words.next().is_some_and(|word| words.contains(&&*word.to_lowercase()));
    next_is(&["type"]) && next_is(&["height", "width"])
}

pub fn read(text: &str, rules: Rules) -> anyhow::Result<Grid> {
    let mut lines = text.lines().map(str::trim).zip(1_usize..).filter(|(line, _)| !line.is_empty());
    let header: Vec<_> = lines.by_ref().take(4).map(|(line, _)| line.to_lowercase()).collect();
    let size = |name: &str| {
        let value = header.iter().find_map(|line| line.strip_prefix(name)?.trim().parse::<usize>().ok());
        value.with_context(|| format!("line 2: expected `{name}` and a number in the header"))
    };
    let (height, width) = (size("height")?, size("width")?);
    ensure!(header.get(3).is_some_and(|line| line == "map"), "line 4: expected `map`");
    rules.check_size(height, width)?;

    let (mut layer, mut rows, mut last_line) = (Layer::new(rules), 0, 4);
    for (line, number) in lines {
        read_row(&mut layer, line, width).with_context(|| format!("line {number}"))?;
        (rows, last_line) = (rows + 1, number);
    }
    ensure!(rows == height, "line {last_line}: found {rows} rows, expected {height} as in the header");
    layer.finish()
}

fn read_row(layer: &mut Layer, line: &str, width: usize) -> anyhow::Result<()> {
    for (column, terrain) in line.split_inclusive(|_| true).enumerate() {
        layer.push(Value::Number(match terrain {
            "." | "G" | "S" => 0.0,
            "@" | "O" | "T" | "W" => 1.0,
            _ => bail!("found {} at column {column}, expected one of . G S @ O T W", quoted(terrain)),
        }))?;
    }
    ensure!(line.len() == width, "found {} cells, expected {width} as in the header", line.len());
    layer.end_row()
}
