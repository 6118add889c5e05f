//! An array that was pasted with text around it: LeetCode's `grid = [[...]], health = 1`, or MATLAB's `A = [0 1; 0 0];`.

use std::io::{self, Read};

use anyhow::{Context, bail, ensure};

use super::array;
use super::layer::{Layer, LayerBuilder};
use super::problem_input::ProblemInput;
use super::rules::Rules;
use super::text::{Text, line_of};
use super::value::Value;
use crate::question::Question;
use crate::text::quoted;

/// What numpy and torch print beside an array.
const ARRAY_SETTINGS: [&str; 3] = ["dtype", "shape", "device"];
/// These names count as settings even when a colon follows them in place of `=`.
const QUESTIONS: [&str; 5] = ["health", "start", "goal", "goals", "moves"];
/// Bounds what the notes take.
const MAX_LINES: usize = 1000;

/// Where the first array of rows begins, or else any array that the text starts with.
pub fn find_opening(text: &str) -> Option<usize> {
    let mut brackets = text.match_indices('[').map(|(offset, _)| offset);
    let of_rows = brackets.clone().find(|&offset| text[offset + 1..].trim_start().starts_with(['[', '"', '\'']));
    let starts_with_cells = |&offset: &usize| !text[offset + 1..].starts_with(char::is_alphabetic);
    of_rows.or_else(|| brackets.next().filter(|&offset| text[..offset].trim().is_empty()).filter(starts_with_cells))
}

/// `before` is what `text` has before the array.
pub fn read(before: &str, mut text: Text, rules: &Rules) -> anyhow::Result<ProblemInput> {
    io::copy(&mut text.reader.by_ref().take(before.len() as u64), &mut io::sink())?;
    let mut line = line_of(before, &before[before.len()..]);
    let layer = array::read(&mut text.reader, &mut line, rules).with_context(|| format!("line {line}"))?;
    let (mut given, after) = (ProblemInput::from(layer), text.rest()?);
    let line_after = |offset: usize| line + line_of(&after, &after[offset..]) - 1;
    if let Some(offset) = find_opening(&after) {
        bail!(
            "line {}: found a second array (give walls as --walls, and many grids to `safewalk batch`)",
            line_after(offset)
        );
    }
    // The array's own name is the last, with at most a call such as `np.array(` between.
    let is_call = |text: &str| text.trim().chars().all(|c| c.is_alphabetic() || "._(".contains(c));
    let above = before.rsplit_once('=').filter(|(_, call)| is_call(call)).map_or(before, |(above, _)| above);
    read_around(above, 1, &mut given)?;
    let answer = after.find("Output").unwrap_or(after.len());
    read_around(&after[..answer], line, &mut given)?;
    given.notes.extend((answer < after.len()).then(|| format!("skipped the output, from line {}", line_after(answer))));
    Ok(given)
}

/// Takes a health from text beside the grid, and refuses whatever else may be part of the question.
pub fn read_around(text: &str, first_line: usize, given: &mut ProblemInput) -> anyhow::Result<()> {
    for (line, number) in text.split_inclusive('\n').zip(first_line..) {
        let mut has_setting = false;
        for (name, value) in settings(line) {
            has_setting = true;
            if name.eq_ignore_ascii_case("health") && given.settings.apply(Question::default()).health.is_none() {
                let unexpected = || format!("line {number}: found health {}, expected a whole number", quoted(value));
                let health: u64 = value.parse().with_context(unexpected)?;
                given.settings.add(Some(health as f64), |question, health| question.health = Some(health.into()));
            } else if !ARRAY_SETTINGS.contains(&name) {
                bail!(
                    "line {number}: found a value for {}, which would be ignored, as only one health is read beside \
                     the grid (delete it, and ask with flags such as --start and --goal)",
                    quoted(name)
                );
            }
        }
        let has_letters = line.contains(char::is_alphabetic);
        ensure!(
            has_letters || !line.contains(char::is_numeric),
            "line {number}: found {} beside the grid (if it is the health, write `health =` before it)",
            quoted(line.trim())
        );
        let shares_line_with_array =
            !line.ends_with('\n') && first_line == 1 || (number == first_line && line.starts_with([',', ')']));
        if has_letters && !has_setting && !shares_line_with_array && given.notes.len() < MAX_LINES {
            given.notes.push(format!("skipped line {number}: {}", quoted(line.trim())));
        }
    }
    Ok(())
}

/// The words on either side of each `=`.
fn settings(line: &str) -> impl Iterator<Item = (&str, &str)> {
    line.match_indices(['=', ':']).filter_map(|(offset, sign)| {
        let before = line[..offset].trim_end().trim_end_matches(['"', '\'']);
        let name = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()?;
        let value = line[offset + 1..].trim_start().split(|c: char| c.is_whitespace() || ",;)".contains(c)).next()?;
        let is_setting = sign == "=" || QUESTIONS.iter().any(|question| question.eq_ignore_ascii_case(name));
        (is_setting && name.starts_with(char::is_alphabetic) && !value.starts_with('=')).then_some((name, value))
    })
}

/// What is between the brackets, if `text` is one matrix. Only a semicolon tells that from a flat list.
pub fn find_matlab(text: &str) -> Option<&str> {
    let (before, rest) = text.split_once('[')?;
    let (rows, after) = rest.split_once(']')?;
    let is_named = before.trim_end().strip_suffix('=').is_some_and(|name| !name.contains('='));
    let is_alone = (before.trim().is_empty() || is_named) && matches!(after.trim(), "" | ";");
    (is_alone && rows.contains(';') && !rows.contains('[')).then_some(rows)
}

/// `rows` are part of `text`.
pub fn read_matlab(text: &str, rows: &str, rules: &Rules) -> anyhow::Result<Layer> {
    let mut layer = LayerBuilder::new(rules);
    for row in rows.split([';', '\n']).filter(|row| !row.trim().is_empty()) {
        let mut tokens = row.split(|c: char| c == ',' || c.is_whitespace()).filter(|token| !token.is_empty());
        let pushed = tokens.try_for_each(|token| layer.push(Value::of_token(token)));
        pushed.and_then(|()| layer.end_row()).with_context(|| format!("line {}", line_of(text, row)))?;
    }
    layer.finish()
}
