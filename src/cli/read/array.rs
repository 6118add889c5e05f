//! An array of rows in brackets, as JSON has it or as numpy and Python print it, and a grid in a JSON string.

use std::borrow::Cow;
use std::io::BufRead;

use anyhow::{bail, ensure};

use super::items::Items;
use super::layer::{Layer, LayerBuilder};
use super::legend::Legend;
use super::rules::Rules;
use super::text::line_of;
use super::value::Value;
use super::{drawing, held, suggestion};
use crate::text::quoted;

/// Reads a layer that is one JSON value. `line` is moved on to the fault.
pub fn read_json(value: &str, line: &mut usize, rules: &Rules) -> anyhow::Result<Layer> {
    let layer = match value.bytes().next() {
        Some(b'"') => {
            held::check_room(3 * value.len())?;
            read_string(&serde_json::from_str::<String>(value)?, rules)
        }
        Some(b'[') => Layer::read_strictly(value, rules).map_or_else(|| read_whole(value, line, rules), Ok),
        _ => bail!("found {}, expected an array of rows, an array of digit strings, or text", quoted(value)),
    };
    suggestion::for_json(layer, value, rules)
}

fn read_string(text: &str, rules: &Rules) -> anyhow::Result<Layer> {
    if let Some(layer) = Layer::read_strictly(text, rules) {
        return Ok(layer);
    }
    let text = if rules.legend().is_some() { text.trim_matches(['\r', '\n']) } else { text.trim_ascii() };
    if text.starts_with('[') && !rules.legend().is_some_and(|legend| legend.lists('[')) {
        return read_whole(text.trim_end(), &mut 0, rules);
    }
    let mut layer = LayerBuilder::new(rules);
    drawing::push_rows(&mut layer, text.lines().flat_map(|line| line.split('/')))?;
    layer.finish()
}

fn read_whole(text: &str, line: &mut usize, rules: &Rules) -> anyhow::Result<Layer> {
    let mut rest = text.as_bytes();
    let layer = read(&mut rest, line, rules)?;
    ensure!(rest.is_empty(), "found {} after the array", quoted(&text[text.len() - rest.len()..]));
    Ok(layer)
}

/// Reads the array that `reader` starts with. `line` is moved on to its end, or to the fault.
pub fn read(reader: impl BufRead, line: &mut usize, rules: &Rules) -> anyhow::Result<Layer> {
    let (mut rows, first_line) = (Items::open(reader, rules.max_held_bytes())?, *line);
    // How a legend of characters reads one string depends on the others, so they wait for the last.
    let (mut layer, mut strings) = (LayerBuilder::new(rules), Vec::new());
    let do_strings_wait = rules.legend().is_some_and(Legend::is_of_characters);
    loop {
        let row = rows.next_item();
        *line = first_line + rows.lines;
        let row = row?;
        let is_string = row.as_ref().is_some_and(|row| row.starts_with(['"', '\'']));
        if let Some(mut row) = row.as_deref().filter(|_| is_string) {
            held::check_room(3 * row.len())?;
            for part in [take_token(&mut row).trim_end_matches(['\r', '\n']), "\n"] {
                held::append(&mut strings, part.as_bytes(), rules.max_held_bytes())?;
            }
        }
        if !(strings.is_empty() || (is_string && do_strings_wait)) {
            drawing::push_rows(&mut layer, str::from_utf8(&strings)?.lines())?;
            strings.clear();
        }
        match row.as_deref() {
            None => return layer.finish(),
            Some(_) if is_string => {}
            Some(row) => {
                let mut rest = row;
                push_row(&mut layer, &mut rest).inspect_err(|_| *line += line_of(row, rest) - 1)?;
            }
        }
    }
}

/// `rest` is left at the fault.
fn push_row(layer: &mut LayerBuilder<'_>, rest: &mut &str) -> anyhow::Result<()> {
    match rest.strip_prefix('[') {
        Some(cells) => *rest = cells,
        None if *rest == "..." => layer.push(Value::Word(rest))?,
        None => bail!(
            "found {}, expected a row (put each row in brackets, and one more pair around them all)",
            quoted(rest)
        ),
    }
    loop {
        *rest = rest.trim_start();
        match *rest.as_bytes() {
            [digit @ b'0'..=b'9', b',', ..] => {
                layer.push(Value::Number((digit - b'0').into()))?;
                *rest = &rest[2..];
            }
            [b']', ..] => return layer.end_row(),
            [b'[', ..] => bail!("found an array inside a row, expected one grid (for a stack, use `safewalk batch`)"),
            _ => {
                layer.push(Value::of_token(&take_token(rest)))?;
                *rest = rest.trim_start().strip_prefix(',').unwrap_or(rest);
            }
        }
    }
}

/// A string without its quotes and escapes, or a bare word.
fn take_token<'a>(rest: &mut &'a str) -> Cow<'a, str> {
    let in_quotes = |quote| rest.strip_prefix(quote)?.split_once(quote);
    let ends_token = |c: char| c.is_whitespace() || matches!(c, ',' | '[' | ']');
    let bare = || rest.split_at(rest.find(ends_token).unwrap_or(rest.len()));
    let (token, after) = in_quotes('"').or_else(|| in_quotes('\'')).unwrap_or_else(bare);
    if token.contains('\\') && rest.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        if let Some(Ok(string)) = strings.next() {
            *rest = &rest[strings.byte_offset()..];
            return string.into();
        }
    }
    *rest = after;
    // That is how Python prints a backslash.
    if token.contains('\\') { token.replace(r"\\", r"\").into() } else { token.into() }
}
