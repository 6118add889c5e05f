//! An array of rows in brackets: JSON, what numpy and Python print, and LeetCode's `grid = [[...]], health = 1`.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use anyhow::{Context, bail, ensure};

use super::items::Items;
use super::layer::{Layer, LayerBuilder};
use super::legend::Legend;
use super::notes::Notes;
use super::problem_input::{ProblemInput, line_of};
use super::rules::Rules;
use super::text::Text;
use super::value::Value;
use super::{characters, held};
use crate::text::quoted;

/// Where the first array of rows begins, or else any array that the text starts with.
pub fn find_opening(text: &str) -> Option<usize> {
    let mut brackets = text.match_indices('[').map(|(offset, _)| offset);
    let of_rows = brackets.clone().find(|&offset| text[offset + 1..].trim_start().starts_with(['[', '"', '\'']));
    let starts_with_cells = |&offset: &usize| !text[offset + 1..].starts_with(char::is_alphabetic);
    of_rows.or_else(|| brackets.next().filter(|&offset| text[..offset].trim().is_empty()).filter(starts_with_cells))
}

/// `before` is what `text` has before the array.
pub fn read_file(before: &str, mut text: Text, rules: &Rules, notes: &mut Notes) -> anyhow::Result<ProblemInput> {
    io::copy(&mut text.reader.by_ref().take(before.len() as u64), &mut io::sink())?;
    let mut line = line_of(before, &before[before.len()..]);
    let layer = read_array(&mut text.reader, &mut line, rules, notes).with_context(|| format!("line {line}"))?;
    let after = text.rest()?;
    let line_after = |part| line + line_of(&after, part) - 1;
    if let Some(rest) = after.find('[').map(|offset| &after[offset + 1..]) {
        ensure!(!rest.trim_start().starts_with(['[', '0', '1']), "line {}: found a second array", line_after(rest));
    }
    let find = |name| {
        let late = setting(name, &after).map(|value| (value, line_after(value)));
        late.or_else(|| setting(name, before).map(|value| (value, line_of(before, value))))
    };
    let ends = ["start", "goal"].into_iter().filter(|end| find(end).is_some());
    notes.extend(ends.map(|end| format!("ignored `{end} =`; give it as --{end}")));
    let lines_above = before.rsplit_once('\n').into_iter().flat_map(|(above, _)| above.lines().zip(1..));
    let health = find("health");
    for (text, number) in lines_above.chain(after.lines().zip(line..).skip(1)) {
        let is_health = health.is_some_and(|(_, health_line)| health_line == number);
        if !is_health && text.contains(char::is_alphanumeric) && !text.trim_end().ends_with('=') {
            notes.push(format!("skipped line {number}: {}", quoted(text.trim())));
        }
    }
    let health = health.map(|(value, line)| {
        value.parse().with_context(|| format!("line {line}: found health {}, expected a whole number", quoted(value)))
    });
    Ok(ProblemInput { health: health.transpose()?, ..layer.into() })
}

/// The word after `name =`.
fn setting<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    let signs = text.match_indices(['=', ':']).map(|(offset, _)| (text[..offset].trim_end(), &text[offset + 1..]));
    let word_before = |before: &'a str| before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
    let (_, value) = signs
        .into_iter()
        .find(|(before, _)| word_before(before).is_some_and(|word| word.eq_ignore_ascii_case(name)))?;
    value.trim_start().split(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | ')')).next()
}

/// Reads the array that `reader` starts with. `line` is moved on to its end, or to the fault.
pub fn read_array(reader: impl BufRead, line: &mut usize, rules: &Rules, notes: &mut Notes) -> anyhow::Result<Layer> {
    let (mut rows, mut layer, first_line) =
        (Items::open(reader, rules.max_held_bytes())?, LayerBuilder::new(rules), *line);
    // Rows that are filled with spaces wait until the widest is known.
    let (mut waiting, is_filled) = (Vec::new(), rules.legend().is_some_and(Legend::fills_with_spaces));
    loop {
        let row = rows.next_item().map(|row| row.map(|row| String::from_utf8_lossy(row).into_owned()));
        *line = first_line + rows.lines;
        let row = row?;
        let string = row.as_deref().filter(|row| row.starts_with(['"', '\''])).map(|mut row| take_token(&mut row));
        if let Some(string) = &string {
            held::append(
                &mut waiting,
                [string.trim_end_matches(['\r', '\n']), "\n"].concat().as_bytes(),
                rules.max_held_bytes(),
            )?;
        }
        if !is_filled || string.is_none() {
            characters::push_rows(&mut layer, str::from_utf8(&waiting)?.lines())?;
            waiting.clear();
        }
        match row.as_deref() {
            None => return layer.finish(notes),
            Some(_) if string.is_some() => {}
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
