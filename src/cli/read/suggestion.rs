//! The next step to take when a value is no cell. Nothing here decides how a file is read.

use anyhow::anyhow;

use super::held;
use super::legend::{EMOJI_STYLE, Meaning, name_of};
use super::row::SEPARATORS;
use super::rules::{Binary, Pixels, Rules, Scale};
use super::value::{Value, is_cell, short_grey};
use crate::grid::Position;
use crate::text::shown;

/// More would be prose, and too long for a message.
const MAX_CHARACTERS: usize = 30;
/// What is looked at for a legend to suggest.
const MAX_BYTES: usize = 1 << 18;

#[cold]
pub fn refusal(value: Value<'_>, at: Position, rules: &Rules) -> anyhow::Error {
    let caveat = rules.legend_caveat();
    let cause = match (value, &rules.scale) {
        (Value::Word("..."), _) => return anyhow!("found '...', where numpy has left cells out (use numpy.save)"),
        (Value::Word(""), _) => " (give every cell a value)".into(),
        (Value::Character(char::REPLACEMENT_CHARACTER), _) => ", which is not UTF-8 (save the file as UTF-8)".into(),
        (Value::Colour(_), _) if rules.pixels == Some(Pixels::Stored) => {
            ", for which no one number is stored (use --pixels grey, or name each colour in --legend)".into()
        }
        (Value::Colour([red, green, blue]), _) => format!(
            " (name each colour, as in --legend '#{red:02x}{green:02x}{blue:02x}=wall,…'{caveat}, or say with --pixels \
             whether it counts by its grey or by its stored index)"
        ),
        (Value::Number(number), Scale::Damage) if number.is_nan() => {
            " (write inf or # for a wall, or use --legend 'nan=wall,…' in place of --damage)".into()
        }
        (Value::Number(number), _) if number.is_nan() => format!(" (use --legend 'nan=wall,…'{caveat})"),
        (Value::Character(character), Scale::Legend(_)) if SEPARATORS.contains(&character) => {
            format!(", which --legend does not list (add {0}=skip if it is no cell, or {0}=0)", name_of(character))
        }
        (Value::Word(_), Scale::Legend(_)) => ", which is neither a number nor one character".into(),
        (_, Scale::Legend(_)) => {
            let key = match value {
                Value::Character(character) => shown(name_of(character)),
                Value::Grey(grey) => grey.round().to_string(),
                _ => value.to_string(),
            };
            format!(", which --legend does not list (add {key}=0, for example)")
        }
        (_, Scale::Damage) => format!(
            ", expected a number from 0 to 3.4e38, or inf or # for a wall (for other values, use --legend{caveat})"
        ),
        (Value::Grey(..=1.0), _) => format!(
            ", expected black or white (--pixels stored reads the numbers of a mask; --legend says what each grey \
             means{caveat})"
        ),
        (Value::Grey(grey), _) => format!(
            ", expected black or white (--threshold {} reads only darker pixels as 1; --legend says what each grey \
             means{caveat})",
            short_grey(grey)
        ),
        (Value::Number(_), &Scale::Binary(Binary { threshold: Some(threshold), .. })) => format!(
            ", which may mean safe or unknown (say which in --legend{caveat}, as in '{value}=wall,{threshold}..=1,else=0')"
        ),
        (Value::Number(number), _) => {
            let is_damage = Meaning::of_cost(number).is_some() && caveat.is_empty();
            format!(
                ", expected 0 or 1 (with --threshold N, N or more is 1; {}--legend says what each value means{caveat})",
                if is_damage { "--damage reads costs; " } else { "" }
            )
        }
        _ => ", expected 0, 1 or # for a wall".into(),
    };
    anyhow!("found {value} at row {}, column {}{cause}", at.row, at.column)
}

/// Adds a legend to start from to an error, if `text` seems to be a map of characters.
pub fn for_text<T>(read: anyhow::Result<T>, text: &str, rules: &Rules) -> anyhow::Result<T> {
    read.map_err(|error| match legend_for(&text[..text.floor_char_boundary(MAX_BYTES)]) {
        Some(legend) if rules.legend().is_none() && !held::is_out_of_memory(&error) => anyhow!(
            "{error:#}; for a map of characters, say what each means, such as --legend '{}'{}",
            legend.replace('\'', r"'\''"),
            rules.legend_caveat()
        ),
        _ => error,
    })
}

/// The same for a JSON string, or an array that has strings in it.
pub fn for_json<T>(read: anyhow::Result<T>, json: &str, rules: &Rules) -> anyhow::Result<T> {
    let row = |row: &serde_json::Value| match row.as_array() {
        Some(cells) => cells.iter().map(serde_json::Value::as_str).collect::<Option<String>>(),
        None => row.as_str().map(str::to_owned),
    };
    let start = &json[..json.floor_char_boundary(MAX_BYTES)];
    let text = || match serde_json::Deserializer::from_str(start).into_iter().next()?.ok()? {
        serde_json::Value::String(text) => (!text.starts_with('[')).then(|| text.replace('/', "\n")),
        rows => Some(rows.as_array()?.iter().map(row).collect::<Option<Vec<_>>>()?.join("\n")),
    };
    read.or_else(|error| for_text(Err(error), &text().unwrap_or_default(), rules))
}

fn legend_for(text: &str) -> Option<String> {
    let text = text.replace(EMOJI_STYLE, "");
    let (rows, mut characters) = (text.lines().filter(|row| !row.trim().is_empty()), Vec::new());
    for character in rows.clone().flat_map(str::chars) {
        let is_printable = character != char::REPLACEMENT_CHARACTER && shown(character) == character.to_string();
        ((is_printable || character == '\t') && characters.len() <= MAX_CHARACTERS).then_some(())?;
        characters.extend((!characters.contains(&character)).then_some(character));
    }
    let fields = rows.clone().flat_map(|row| row.split(SEPARATORS));
    let has_words =
        fields.clone().any(|field| !is_cell(field) && field.contains(|c| !matches!(c, '0'..='9' | '#' | '/')));
    let is_spaced = has_words && fields.clone().all(|field| field.chars().count() == 1);
    let is_table = rows.clone().all(|row| row.contains([',', ';', '\t']));
    let has_few_digits = 4 * text.matches(char::is_numeric).count() < fields.map(str::len).sum();
    (is_spaced || (has_few_digits && !is_table && (has_words || characters.contains(&' ')))).then_some(())?;
    let start = characters.iter().find(|&&c| matches!(c, 'S' | '@') && text.matches(c).count() == 1);
    let entry = |character: &char| {
        let meaning = match character {
            _ if is_spaced && SEPARATORS.contains(character) => "skip".into(),
            _ if Some(character) == start => "start".into(),
            'G' | 'E' | '>' => "goal".into(),
            '#' | '+' | '-' | '|' | '█' => "wall".into(),
            ' ' | '.' | '_' => "0".into(),
            _ => character.to_digit(10).unwrap_or(1).to_string(),
        };
        format!("{}={meaning}", name_of(*character))
    };
    Some(characters.iter().map(entry).collect::<Vec<_>>().join(","))
}
