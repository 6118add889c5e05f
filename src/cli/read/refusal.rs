//! Says why a value is no cell, and which flag would make it one.

use anyhow::anyhow;

use super::legend::{SEPARATORS, name_of};
use super::rules::{Rules, Scale};
use super::value::{Value, short_grey};
use crate::grid::Position;
use crate::text::shown;

#[cold]
pub fn refusal(value: Value<'_>, at: Position, rules: &Rules) -> anyhow::Error {
    let cause = match (value, &rules.scale) {
        (Value::Word("..."), _) => return anyhow!("found '...', where numpy has left cells out (use numpy.save)"),
        (Value::Word(""), _) if at == Position::new(0, 0) => {
            " (give every cell a value; if this is the corner of labels, use --labels both)".into()
        }
        (Value::Word(""), _) => " (give every cell a value)".into(),
        (Value::Character(char::REPLACEMENT_CHARACTER), _) => ", which is not UTF-8 (save the file as UTF-8)".into(),
        (_, Scale::Legend(_)) => format!(", which --legend does not list (add {})", entry_for(value)),
        (_, Scale::Damage) => ", expected a whole number from 0 to 255, or inf or # for a wall \
             (for other values, use --legend in place of --damage)"
            .into(),
        (_, Scale::Binary(_)) => not_binary(value, rules),
    };
    anyhow!("found {value} at row {}, column {}{cause}", at.row, at.column)
}

fn not_binary(value: Value<'_>, rules: &Rules) -> String {
    let caveat = rules.legend_caveat();
    match value {
        Value::Grey(grey) => format!(
            ", expected black or white (--threshold {} reads only darker pixels as 1; \
             --legend says what each grey means{caveat})",
            short_grey(grey)
        ),
        Value::Number(number) if !number.is_nan() => {
            let is_damage = f64::from(number as u8).eq(&number) && caveat.is_empty();
            let damage = if is_damage { "--damage reads costs; " } else { "" };
            format!(
                ", expected 0 or 1 (with --threshold N, N or more is 1; \
                 {damage}--legend says what each value means{caveat})"
            )
        }
        _ if entry_for(value) == "nan=wall" => format!(", expected a number (use --legend 'nan=wall,…'{caveat})"),
        _ => ", expected 0, 1 or # for a wall".into(),
    }
}

fn entry_for(value: Value<'_>) -> String {
    match value {
        Value::Character(character) if SEPARATORS.contains(&character) => {
            format!("{0}=skip if it is no cell, or {0}=0, for example", name_of(character))
        }
        Value::Character(character) => format!("{}=0, for example", shown(name_of(character))),
        Value::Grey(grey) => format!("{}=0, for example", grey.round()),
        Value::Number(number) if number.is_nan() => "nan=wall".into(),
        Value::Word(word) if word.eq_ignore_ascii_case("nan") => "nan=wall".into(),
        Value::Number(_) => format!("{value}=0, for example"),
        _ => "else=wall, if it is a cell".into(),
    }
}
