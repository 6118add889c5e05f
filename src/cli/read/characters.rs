//! A map that is drawn in characters: one a cell, and one row a line.

use anyhow::Context;

use super::layer::{Layer, LayerBuilder};
use super::legend::{EMOJI_STYLE, Legend, Meaning, SEPARATORS, name_of};
use super::notes::Notes;
use super::rules::Rules;
use super::text::Gap;
use super::value::{Value, is_number};
use crate::text::quoted;

pub fn read_file(text: &str, legend: &Legend, rules: &Rules, notes: &mut Notes) -> anyhow::Result<Layer> {
    let (mut layer, width) = (LayerBuilder::new(rules), filled_width(text.lines(), rules));
    let is_unlisted_space = |c: char| c.is_whitespace() && legend.meaning(Value::Character(c)).is_none();
    let mut gap = None;
    notes.extend(SEPARATORS.into_iter().filter_map(|separator| doubt(text, separator, legend)));
    for (line, number) in text.trim_end_matches('\n').lines().zip(1..) {
        let (line, has_begun) = (line.trim_end_matches(is_unlisted_space), layer.position().row > 0);
        // Between rows, an editor may have stripped a line of its spaces.
        if cell_count(line, legend) == 0 && !(has_begun && width.is_some()) {
            gap = gap.or(Some(Gap { number, has_separators: !line.trim().is_empty() }));
            continue;
        }
        match gap.take() {
            Some(gap) if has_begun => gap.note(notes),
            Some(_) if width.is_some() => notes.push(format!("began at line {number}, as those above it are empty")),
            _ => {}
        }
        push_row(&mut layer, line, width).with_context(|| format!("line {number}"))?;
    }
    layer.finish(notes)
}

/// What is lost if `text` is really a table, with `separator` between its cells.
fn doubt(text: &str, separator: char, legend: &Legend) -> Option<String> {
    let is_skipped = legend.meaning(Value::Character(separator))? == Meaning::Skip;
    // One that the legend itself lists as a cell is in no doubt.
    (is_skipped || !legend.lists(separator)).then_some(())?;
    let rows = text.lines().map(str::trim).filter(|row| !row.is_empty());
    rows.clone().all(|row| row.contains(separator)).then_some(())?;
    let mut fields = rows.flat_map(|row| row.trim_end_matches(separator).split(separator));
    let is_long_number = |field: &str| field.len() > 1 && is_number(field);
    if !is_skipped {
        let name = name_of(separator);
        let is_table = fields.all(|field| field.trim().chars().count() == 1 || is_long_number(field.trim()));
        let note = format!("took each {name} for a cell, by else (if it only parts the cells, add {name}=skip)");
        return is_table.then_some(note);
    }
    // Spaces may align columns, and quotes come in pairs.
    let is_blank = |field: &str| field.is_empty() && !matches!(separator, ' ' | '"');
    Some(match fields.find(|field| is_blank(field) || is_long_number(field.trim()))? {
        "" => "skipped an empty cell (give every cell a value)".into(),
        number => format!(
            "read {} as one cell a character (a table of numbers needs a legend that lists only numbers)",
            quoted(number.trim())
        ),
    })
}

pub fn push_rows<'a>(
    layer: &mut LayerBuilder<'_>,
    mut rows: impl Iterator<Item = &'a str> + Clone,
) -> anyhow::Result<()> {
    let width = filled_width(rows.clone(), layer.rules());
    rows.try_for_each(|row| push_row(layer, row, width))
}

/// The width to which short rows are filled with spaces, if those are cells.
fn filled_width<'a>(rows: impl Iterator<Item = &'a str>, rules: &Rules) -> Option<usize> {
    let legend = rules.legend().filter(|legend| legend.fills_with_spaces())?;
    rows.map(|row| cell_count(row, legend)).max()
}

fn cell_count(row: &str, legend: &Legend) -> usize {
    if !legend.has(Meaning::Skip) {
        return row.chars().count() - row.matches(EMOJI_STYLE).count();
    }
    let is_cell = |&c: &char| c != EMOJI_STYLE && legend.meaning(Value::of_character(c)) != Some(Meaning::Skip);
    row.chars().filter(is_cell).count()
}

fn push_row(layer: &mut LayerBuilder<'_>, row: &str, width: Option<usize>) -> anyhow::Result<()> {
    layer.push_characters(row)?;
    (layer.position().column..width.unwrap_or(0)).try_for_each(|_| layer.push(Value::Character(' ')))?;
    layer.end_row()
}
