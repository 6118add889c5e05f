//! Builds a legend to start from, for text that seems to be a map of characters.

use super::legend::{EMOJI_STYLE, SEPARATORS, name_of};
use super::rules::Rules;
use super::value::{is_cell, is_number};
use crate::text::shown;

/// More would be prose, and too long for a message.
const MAX_CHARACTERS: usize = 30;
const WALLS: &str = "#+-|█";
const FLOORS: &str = " ._";
const STARTS: &str = "S@";
const GOALS: &str = "GE>";

struct Drawing {
    /// How often each character occurs.
    counts: Vec<(char, usize)>,
    /// Whether there are separators between the cells.
    is_spaced: bool,
}

pub fn added_to(error: anyhow::Error, advice: Option<String>) -> anyhow::Error {
    match advice {
        Some(advice) => anyhow::anyhow!("{error:#}; {advice}"),
        None => error,
    }
}

/// The advice to give about `text`, which has one row a line.
pub fn for_text(text: &str, rules: &Rules) -> Option<String> {
    let flag = rules.legend().is_none().then(|| drawing(text))??.flag();
    Some(format!("for a map of characters, say what each means, such as {flag}{}", rules.legend_caveat()))
}

/// For a legend that lists no character, whose `else` would take each row of a drawing for one cell.
pub fn check_is_table(text: &str) -> anyhow::Result<()> {
    let has_numbers = text.lines().flat_map(|row| row.split(SEPARATORS)).any(is_number);
    match (!has_numbers).then(|| drawing(text)).flatten() {
        Some(drawing) => anyhow::bail!(
            "found a map of characters, but a legend that lists none other than # reads a table of numbers \
             (list them, as in {})",
            drawing.flag()
        ),
        None => Ok(()),
    }
}

/// The same for a JSON string, or an array that has strings in it.
pub fn for_json(json: &str, rules: &Rules) -> Option<String> {
    /// Parsing takes many times the text's size.
    const MAX_BYTES: usize = 4 << 20;
    let start = &json[..json.floor_char_boundary(MAX_BYTES)];
    let mut values = serde_json::Deserializer::from_str(start).into_iter();
    let row = |row: &serde_json::Value| match row.as_array() {
        Some(cells) => cells.iter().map(serde_json::Value::as_str).collect::<Option<String>>(),
        None => row.as_str().map(str::to_owned),
    };
    let text = match values.next()?.ok()? {
        serde_json::Value::String(text) if text.trim_start().starts_with('[') => return None,
        serde_json::Value::String(text) => text.replace('/', "\n"),
        rows => rows.as_array()?.iter().map(row).collect::<Option<Vec<_>>>()?.join("\n"),
    };
    for_text(&text, rules)
}

fn drawing(text: &str) -> Option<Drawing> {
    let rows = text.lines().filter(|row| !row.trim().is_empty());
    let mut counts = Vec::<(char, usize)>::new();
    for character in rows.clone().flat_map(str::chars).filter(|&character| character != EMOJI_STYLE) {
        match counts.iter_mut().find(|(known, _)| *known == character) {
            Some((_, count)) => *count += 1,
            None => counts.push((character, 1)),
        }
        (counts.len() <= MAX_CHARACTERS).then_some(())?;
    }
    let count_of = |is_wanted: fn(char) -> bool| -> usize {
        counts.iter().filter(|&&(character, _)| is_wanted(character)).map(|&(_, count)| count).sum()
    };
    let digits = count_of(|character| character.is_ascii_digit());
    let fields = |row| str::split(row, SEPARATORS).filter(|field| !field.is_empty());
    let is_numeric = |field: &str| is_cell(field) || field.chars().all(|c| c.is_ascii_digit() || "#/".contains(c));
    let has_words = !rows.clone().flat_map(fields).all(is_numeric);
    let is_drawn = has_words || (digits == 0 && count_of(|character| character == ' ') > 0);
    let is_spaced = has_words
        && rows.clone().flat_map(fields).all(|field| field.trim_end_matches(EMOJI_STYLE).chars().count() == 1)
        && is_constant(rows.clone().map(|row| fields(row).count()));
    let has_few_digits = 4 * digits < count_of(|character| !SEPARATORS.contains(&character));
    let is_printable = count_of(|c| c == char::REPLACEMENT_CHARACTER || (c != '\t' && shown(c) != c.to_string())) == 0;
    let is_labelled = rows.clone().all(|row| fields(row).nth(1).is_some() && fields(row).skip(1).all(is_number));
    let commas = rows.clone().map(|row| row.matches([',', ';', '\t']).count());
    let is_table = is_labelled || (commas.clone().all(|count| count > 0) && is_constant(commas));
    let is_map = is_spaced || (!is_table && (has_few_digits || is_constant(rows.map(|row| row.chars().count()))));
    (is_drawn && is_map && is_printable).then_some(Drawing { counts, is_spaced })
}

fn is_constant(mut lengths: impl Iterator<Item = usize>) -> bool {
    lengths.next().is_some_and(|first| lengths.all(|length| length == first))
}

impl Drawing {
    /// As it is typed in a shell.
    fn flag(&self) -> String {
        let start = self.counts.iter().find(|&&(character, count)| count == 1 && STARTS.contains(character));
        let entry = |found @ &(character, _): &(char, usize)| {
            let meaning = match character {
                _ if self.is_spaced && SEPARATORS.contains(&character) => "skip".into(),
                _ if Some(found) == start => "start".into(),
                _ if GOALS.contains(character) => "goal".into(),
                _ if WALLS.contains(character) => "wall".into(),
                _ if FLOORS.contains(character) => "0".into(),
                _ => character.to_digit(10).unwrap_or(1).to_string(),
            };
            format!("{}={meaning}", name_of(character))
        };
        let legend = self.counts.iter().map(entry).collect::<Vec<_>>().join(",");
        format!("--legend '{}'", legend.replace('\'', r"'\''"))
    }
}
