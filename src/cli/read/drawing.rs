//! A map that is drawn in characters: one a cell, and one row a line.

use std::collections::HashSet;

use anyhow::{Context, ensure};

use super::layer::{Layer, LayerBuilder};
use super::legend::{EMOJI_STYLE, Legend, Meaning, name_of};
use super::rules::Rules;
use super::text::Spacing;
use super::value::{Value, is_cell};
use crate::text::quoted;

/// A first or last line with this many letters and digits of its own is taken for words.
const TELLING_LETTERS: usize = 3;

/// What parts the cells of `rows`, if they are a table and no drawing.
pub fn separator<'a>(rows: &(impl Iterator<Item = &'a str> + Clone), legend: &Legend) -> anyhow::Result<Option<char>> {
    let separators = [';', '\t', ',', ' '];
    for separator in separators.into_iter().filter(|&separator| !legend.lists_as_cell(separator)) {
        let fields = |row: &'a str| {
            row.split(separator).map(|field| field.trim().trim_matches('"')).filter(|field| !field.is_empty())
        };
        let is_parted = |row| fields(row).nth(1).is_some();
        let is_one_cell = |field: &str| field.trim_end_matches(EMOJI_STYLE).chars().count() == 1 || is_cell(field);
        let is_tidy =
            rows.clone().any(is_parted) && rows.clone().all(|row| is_parted(row) && fields(row).all(is_one_cell));
        if legend.skips(separator) && (is_tidy || (separator != ' ' && rows.clone().any(is_parted))) {
            return Ok(Some(separator));
        }
        if is_tidy {
            // Spreadsheets in other countries save commas as semicolons.
            let is_table = separators.into_iter().any(|other| legend.skips(other));
            let name = name_of(separator);
            ensure!(
                is_table,
                "each {name} may be a cell, or only part the cells (say which in --legend: {name}=0, or {name}=skip)"
            );
            return Ok(Some(separator));
        }
    }
    Ok(None)
}

pub fn read_file(text: &str, legend: &Legend, rules: &Rules) -> anyhow::Result<Layer> {
    let width = |row: &str| cell_count(row, legend);
    let all = text.lines().zip(1..);
    let drawn = all.clone().map(|(row, _)| row).filter(|row| !row.trim().is_empty());
    let widest = drawn.clone().map(width).max().unwrap_or(0);
    // Spaces at a line's end are cells by `else` only if the lines are evenly filled with them.
    let is_even = drawn.clone().all(|row| width(row) == widest);
    let shows_spaces = drawn.clone().any(|row| row.trim_end().contains(' ') || !row.ends_with(' '));
    let is_filled = legend.lists_as_cell(' ');
    let keeps_spaces = is_filled || (is_even && shows_spaces && legend.meaning(Value::Character(' ')).is_some());
    let is_stray = |c: char| c.is_whitespace() && !legend.lists_as_cell(c) && !(c == ' ' && keeps_spaces);
    let rows = all.map(|(row, number)| (row.trim_end_matches(is_stray), number));
    let rows = rows.filter(|(row, _)| width(row) > 0 && (!row.trim().is_empty() || width(row) >= widest));

    for edge in rows.clone().next().into_iter().chain(rows.clone().last()) {
        check_is_row(edge, rows.clone(), legend)?;
    }
    let (mut layer, mut spacing) = (LayerBuilder::new(rules), Spacing::default());
    let filled_width = rows.clone().filter(|_| is_filled).map(|(row, _)| width(row)).max();
    for (row, number) in rows {
        spacing.check(number)?;
        push_row(&mut layer, row, filled_width).with_context(|| format!("line {number}"))?;
    }
    layer.finish()
}

/// Refuses a title or a footer that `else` would take for cells.
fn check_is_row<'a>(
    (line, number): (&str, usize),
    rows: impl Iterator<Item = (&'a str, usize)> + Clone,
    legend: &Legend,
) -> anyhow::Result<()> {
    let mut others = rows.filter(|&(_, other)| other != number).map(|(row, _)| row).peekable();
    let is_by_else =
        |&c: &char| legend.listed(Value::of_character(c)).is_none() && legend.meaning(Value::of_character(c)).is_some();
    let mut own: HashSet<_> = line.chars().take(200).filter(|&c| c != EMOJI_STYLE).filter(is_by_else).collect();
    own.retain(|&character| !others.clone().any(|row| row.contains(character)));
    let has_words = own.iter().filter(|character| character.is_alphanumeric()).count() >= TELLING_LETTERS;
    let is_shortest = || others.clone().all(|row| cell_count(row, legend) > cell_count(line, legend));
    ensure!(
        own.is_empty() || !(has_words || is_shortest()) || others.peek().is_none(),
        "line {number}: found {}, which may be a title or a row (delete it, or list its characters in --legend)",
        quoted(line)
    );
    Ok(())
}

/// Rows that were strings, and so have no title or blank line.
pub fn push_rows<'a>(
    layer: &mut LayerBuilder<'_>,
    mut rows: impl Iterator<Item = &'a str> + Clone,
) -> anyhow::Result<()> {
    let legend = layer.rules().legend().filter(|legend| legend.is_of_characters());
    if let Some(separator) = legend.map(|legend| separator(&rows, legend)).transpose()?.flatten() {
        return rows.try_for_each(|row| {
            let fields = row.trim().trim_end_matches(separator).split(separator);
            let mut cells = fields.filter(|field| separator != ' ' || !field.is_empty());
            cells.try_for_each(|cell| layer.push(Value::of_token(cell.trim()))).and_then(|()| layer.end_row())
        });
    }
    let filled = legend.filter(|legend| legend.lists_as_cell(' '));
    let width = filled.and_then(|legend| rows.clone().map(|row| cell_count(row, legend)).max());
    rows.try_for_each(|row| push_row(layer, row, width))
}

fn cell_count(row: &str, legend: &Legend) -> usize {
    let has_skips = legend.has(Meaning::Skip);
    row.chars().filter(|&c| c != EMOJI_STYLE && !(has_skips && legend.skips(c))).count()
}

/// A short row is filled with spaces to `width`.
fn push_row(layer: &mut LayerBuilder<'_>, row: &str, width: Option<usize>) -> anyhow::Result<()> {
    layer.push_characters(row)?;
    (layer.position().column..width.unwrap_or(0)).try_for_each(|_| layer.push(Value::Character(' ')))?;
    layer.end_row()
}
