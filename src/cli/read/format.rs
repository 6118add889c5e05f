//! Tells the format of text from its start.

use anyhow::{bail, ensure};

use super::input::{POINTS, ROS_MAP, TILED_MAP};
use super::legend::Legend;
use super::row::{SEPARATORS, is_run_together};
use super::rules::Rules;
use super::value::{Value, is_cell};
use super::{drawing, esri, moving_ai, object, paste, suggestion};

/// The lines that show how a table's cells are parted.
const TELLING_LINES: usize = 10_000;
const GRASS_RASTER: &str = "a GRASS ASCII raster; convert it: gdal_translate -of AAIGrid FILE map.asc";

pub enum Format<'a> {
    Object,
    MovingAi,
    Esri,
    /// With what is between its brackets.
    Matlab(&'a str),
    Array {
        before: &'a str,
    },
    Drawing(&'a Legend),
    Table {
        separator: char,
    },
}

impl<'a> Format<'a> {
    pub fn of(head: &'a str, rules: &'a Rules) -> anyhow::Result<Self> {
        let lines: Vec<_> = head.lines().filter(|line| !line.trim().is_empty()).take(TELLING_LINES).collect();
        ensure!(!lines.is_empty(), "line 1: the file is empty");
        if let Some(foreign) = foreign(&lines, rules) {
            bail!("the file is {foreign}");
        }
        let lists = |character| rules.legend().is_some_and(|legend| legend.lists(character));
        // A bracket that the legend lists is a cell, unless there are strings in the file.
        let is_syntax = |bracket| !lists(bracket) || (head.contains('"') && !lists('"'));
        Ok(if lines.iter().any(|line| object::is_opening(line)) && is_syntax('{') {
            Self::Object
        } else if moving_ai::is_map(&lines) {
            Self::MovingAi
        } else if esri::is_raster(&lines) {
            Self::Esri
        } else if let Some(rows) = paste::find_matlab(head).filter(|_| is_syntax('[')) {
            Self::Matlab(rows)
        } else if let Some(opening) = paste::find_opening(head).filter(|_| is_syntax('[')) {
            Self::Array { before: &head[..opening] }
        } else if let Some(legend) = rules.legend().filter(|legend| legend.is_of_characters() || !has_numbers(&lines)) {
            let separator = drawing::separator(&lines.iter().copied(), legend)?;
            separator.map_or(Self::Drawing(legend), |separator| Self::Table { separator })
        } else if head.contains(' ') && head.chars().all(|c| matches!(c, '#' | ' ' | '\n')) {
            return suggestion::for_text(Err(anyhow::anyhow!("found only walls and spaces")), head, rules);
        } else {
            Self::Table { separator: separator(&lines) }
        })
    }
}

/// A format that would pass for a grid, and how to convert it.
fn foreign(lines: &[&str], rules: &Rules) -> Option<&'static str> {
    let begins = |start| lines.iter().take(20).any(|line| line.trim_start().starts_with(start));
    let names = lines[0].split(SEPARATORS).filter(|name| !name.is_empty()).take(4).map(str::to_lowercase);
    let names: Vec<_> = names.filter(|_| lines[0].len() < 100).collect();
    match &names.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["x", "y", _] | ["row", "col" | "column", _] if rules.labels.is_none() => Some(POINTS),
        _ if begins("<map ") => Some(TILED_MAP),
        _ if begins("image:") && begins("resolution:") => Some(ROS_MAP),
        _ if begins("north:") && begins("rows:") => Some(GRASS_RASTER),
        _ => None,
    }
}

fn has_numbers(lines: &[&str]) -> bool {
    let is_numeric = |field: &str| {
        matches!(Value::of_token(field), Value::Number(_))
            || (is_run_together(field) && field.contains(char::is_numeric))
    };
    lines.iter().any(|line| line.contains([',', ';', '\t']) || line.split([' ', '"']).any(is_numeric))
}

/// Judged by the last rows, since the first line may be a title. A comma yields to the others, as it may be decimal.
fn separator(lines: &[&str]) -> char {
    let is_edge = |c: char| c.is_whitespace() || SEPARATORS.contains(&c);
    let ends_in_cell = |line: &&&str| {
        let last = line.trim_end_matches(is_edge).rsplit(is_edge).next();
        last.is_some_and(|last| is_cell(last) || is_run_together(last))
    };
    let in_row = |row: &&str| {
        let is_unquoted = |&separator: &char| row.trim().split('"').step_by(2).any(|part| part.contains(separator));
        [';', '\t', ',', ' '].into_iter().find(is_unquoted)
    };
    // The very last row may be cut short, and have lost every separator.
    let found = lines.iter().rev().filter(ends_in_cell).chain(lines.last()).take(2).find_map(in_row);
    // Tabs around a lone cell are empty cells, not indentation.
    found.unwrap_or(if lines.iter().any(|line| line.contains('\t')) { '\t' } else { ' ' })
}
