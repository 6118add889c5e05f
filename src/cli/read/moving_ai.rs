//! A Moving AI `.map`: four header lines, then one character a cell.

use anyhow::{Context, bail, ensure};

use super::layer::{Layer, LayerBuilder};
use super::rules::Rules;
use super::text::Text;
use super::value::Value;
use crate::text::quoted;

pub fn is_map(lines: &[&str]) -> bool {
    let mut first_words = lines.iter().filter_map(|line| line.split_whitespace().next());
    let mut next_is = |words: &[&str]| first_words.next().is_some_and(|word| words.contains(&&*word.to_lowercase()));
    next_is(&["type"]) && next_is(&["height", "width"])
}

pub fn read(mut text: Text, rules: &Rules) -> anyhow::Result<Layer> {
    let mut lines = std::iter::from_fn(|| text.next_line().transpose());
    let header = lines.by_ref().take(4).map(|line| Ok(line?.text.trim().to_lowercase()));
    let header = header.collect::<anyhow::Result<Vec<_>>>()?;
    let size = |name: &str| {
        let value = header.iter().find_map(|line| line.strip_prefix(name)?.trim().parse::<usize>().ok());
        value.with_context(|| format!("line 2: expected `{name}` and a number in the header"))
    };
    let (height, width) = (size("height")?, size("width")?);
    ensure!(header.get(3).is_some_and(|line| line == "map"), "line 4: expected `map`");
    rules.check_size(height, width)?;

    let rules = &rules.without_threshold();
    let (mut layer, mut last_line) = (LayerBuilder::new(rules), 4);
    for line in lines {
        let line = line?;
        read_row(&mut layer, line.text.trim(), width).with_context(|| format!("line {}", line.number))?;
        last_line = line.number;
    }
    let rows = layer.position().row;
    ensure!(rows == height, "line {last_line}: found {rows} rows, expected {height} as in the header");
    layer.finish()
}

fn read_row(layer: &mut LayerBuilder<'_>, line: &str, width: usize) -> anyhow::Result<()> {
    if layer.rules().legend().is_some() {
        layer.push_characters(line)?;
    } else {
        for (column, terrain) in line.split_inclusive(|_| true).enumerate() {
            layer.push(Value::Number(match terrain {
                "." | "G" | "S" => 0.0,
                "@" | "O" | "T" | "W" => 1.0,
                _ => {
                    bail!("found {} at column {column}, expected one of . G S @ O T W (or a --legend)", quoted(terrain))
                }
            }))?;
        }
    }
    let cells = layer.position().column;
    ensure!(cells == width, "found {cells} cells, expected {width} as in the header");
    layer.end_row()
}
