//! An array of rows in brackets: JSON, what numpy and Python print, and LeetCode's `grid = [[...]], health = 1`.

use anyhow::{Context, bail, ensure};

use super::cells::{Layer, Rules};
use super::problem_input::{Notes, ProblemInput, line_of};
use crate::grid::Grid;
use crate::text::quoted;

/// Where the first array of rows begins, or else any array that the text starts with.
pub fn find_opening(text: &str) -> Option<usize> {
    let mut brackets = text.match_indices('[').map(|(offset, _)| offset);
    let of_rows = brackets.clone().find(|&offset| text[offset + 1..].trim_start().starts_with(['[', '"', '\'']));
    let starts_with_cells = |&offset: &usize| !text[offset + 1..].starts_with(char::is_alphabetic);
    of_rows.or_else(|| brackets.next().filter(|&offset| text[..offset].trim().is_empty()).filter(starts_with_cells))
}

pub fn read_file(text: &str, opening: usize, rules: Rules, notes: &mut Notes) -> anyhow::Result<ProblemInput> {
    let (before, mut after) = text.split_at(opening);
    let grid = read_array(&mut after, rules).with_context(|| format!("line {}", line_of(text, after)))?;
    if let Some(offset) = after.find('[') {
        let line = line_of(text, &after[offset..]);
        ensure!(!after[offset + 1..].trim_start().starts_with(['[', '0', '1']), "line {line}: found a second array");
    }
    let value_of = |name| setting(name, after).or_else(|| setting(name, before));
    let ends = ["start", "goal"].into_iter().filter(|end| value_of(end).is_some());
    notes.extend(ends.map(|end| format!("ignored `{end} =`; give it as --{end}")));
    let health = value_of("health").map(|value| {
        let problem =
            || format!("line {}: found health {}, expected a whole number", line_of(text, value), quoted(value));
        value.parse().with_context(problem).map(|health| (health, line_of(text, value)))
    });
    let health = health.transpose()?;
    let array_lines = line_of(text, &text[opening..])..=line_of(text, after);
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        let is_used = array_lines.contains(&number) || health.is_some_and(|(_, health_line)| health_line == number);
        if !is_used && line.contains(char::is_alphanumeric) && !line.ends_with('=') {
            notes.push(format!("skipped line {number}: {}", quoted(line)));
        }
    }
    Ok(ProblemInput { grid: Some(grid), health: health.map(|(health, _)| health), ..ProblemInput::default() })
}

/// The word after `name =`.
fn setting<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    let lowercase = text.to_ascii_lowercase();
    let is_whole_word =
        |&(offset, _): &(usize, &str)| !text[..offset].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let mut after_names =
        lowercase.match_indices(name).filter(is_whole_word).map(|(offset, _)| &text[offset + name.len()..]);
    let value = after_names.find_map(|after| after.trim_start().strip_prefix(['=', ':']))?;
    value.trim_start().split(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | ')')).next()
}

/// Reads the array that `rest` starts with. `rest` is left after it, or at the fault.
pub fn read_array(rest: &mut &str, rules: Rules) -> anyhow::Result<Grid> {
    let mut layer = Layer::new(rules);
    each_item(rest, |rest| {
        if rest.starts_with('[') {
            each_item(rest, |rest| {
                ensure!(!rest.starts_with('['), "found an array inside a row, expected one grid of two dimensions");
                layer.push_token(take_token(rest))
            })?;
        } else if rest.starts_with(['"', '\'']) {
            take_token(rest).split_inclusive(|_| true).try_for_each(|digit| layer.push_token(digit))?;
        } else if rest.starts_with("...") {
            layer.push_token("...")?;
        } else {
            bail!("found {}, expected a row (put one pair of brackets around all the rows)", quoted(take_token(rest)));
        }
        layer.end_row()
    })?;
    layer.finish()
}

/// Calls `read_item` at each item of the array that `rest` starts with. Commas between them are optional.
fn each_item(rest: &mut &str, mut read_item: impl FnMut(&mut &str) -> anyhow::Result<()>) -> anyhow::Result<()> {
    *rest = rest.strip_prefix('[').context("expected an array of rows, an array of digit strings, or text")?;
    loop {
        ensure!(!rest.trim_start().is_empty(), "the text ends before the closing ]");
        *rest = rest.trim_start();
        if let Some(after) = rest.strip_prefix(']') {
            *rest = after;
            return Ok(());
        }
        read_item(rest)?;
        *rest = rest.trim_start().strip_prefix(',').unwrap_or(rest);
    }
}

fn take_token<'a>(rest: &mut &'a str) -> &'a str {
    let in_quotes = |quote| rest.strip_prefix(quote)?.split_once(quote);
    let ends_token = |c: char| c.is_whitespace() || matches!(c, ',' | '[' | ']');
    let bare = || rest.split_at(rest.find(ends_token).unwrap_or(rest.len()));
    let (token, after) = in_quotes('"').or_else(|| in_quotes('\'')).unwrap_or_else(bare);
    *rest = after;
    token
}
