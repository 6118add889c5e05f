//! A matrix as MATLAB, Octave and Julia write it: `A = [0 1; 0 0];`.

use anyhow::Context;

use super::layer::{Layer, LayerBuilder};
use super::notes::Notes;
use super::problem_input::line_of;
use super::rules::Rules;
use super::value::Value;

/// What is between the brackets, if `text` is one matrix. Only a semicolon tells that from a flat list.
pub fn find_rows(text: &str) -> Option<&str> {
    let (before, rest) = text.split_once('[')?;
    let (rows, after) = rest.split_once(']')?;
    let is_alone = (before.trim().is_empty() || before.trim_end().ends_with('=')) && matches!(after.trim(), "" | ";");
    (is_alone && rows.contains(';') && !rows.contains('[')).then_some(rows)
}

/// `rows` are part of `text`.
pub fn read(text: &str, rows: &str, rules: &Rules, notes: &mut Notes) -> anyhow::Result<Layer> {
    let mut layer = LayerBuilder::new(rules);
    for row in rows.split([';', '\n']).filter(|row| !row.trim().is_empty()) {
        let mut tokens = row.split(|c: char| c == ',' || c.is_whitespace()).filter(|token| !token.is_empty());
        let pushed = tokens.try_for_each(|token| layer.push(Value::of_token(token)));
        pushed.and_then(|()| layer.end_row()).with_context(|| format!("line {}", line_of(text, row)))?;
    }
    layer.finish(notes)
}
