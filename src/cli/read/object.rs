//! A problem as a JSON object: a whole file for `solve`, or one line for `batch`.

use std::fmt;

use anyhow::{Context, anyhow, bail, ensure};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::json_layer;
use super::notes::Notes;
use super::problem_input::{ProblemInput, line_of};
use super::rules::LayerRules;
use crate::cli::problem::Goal;
use crate::grid::Position;
use crate::text::quoted;

const KEYS: [&str; 6] = ["id", "grid", "walls", "health", "start", "goal"];

/// The keys and their values, unread and in order. A map would hide a key that is given twice.
pub struct Object<'a>(Vec<(String, &'a str)>);

/// A fault, the value that has it, and how many lines into that it is.
pub type Located<'a> = (anyhow::Error, &'a str, usize);

pub fn is_in(text: &str) -> bool {
    text.lines().any(is_opening)
}

fn is_opening(line: &str) -> bool {
    line.trim_start().starts_with('{')
}

pub fn read_file(text: &str, rules: &LayerRules, notes: &mut Notes) -> anyhow::Result<ProblemInput> {
    let (mut start, mut lines_above) = (0, 0);
    for line in text.split_inclusive('\n').take_while(|line| !is_opening(line)) {
        (start, lines_above) = (start + line.len(), lines_above + 1);
        ensure!(line.trim() != "[", "line 1: found an array of objects (for `safewalk batch`, put one on each line)");
        if !line.trim().is_empty() {
            notes.push(format!("skipped line {lines_above}: {}", quoted(line.trim_end())));
        }
    }
    let text = &text[start..];
    let object = Object::parse(text.as_bytes()).map_err(|error| {
        let hint =
            if error.to_string().starts_with("trailing char") { " (for JSON Lines, use `safewalk batch`)" } else { "" };
        anyhow!("line {}: {}{hint}", lines_above + error.line(), syntax_error(&error))
    })?;
    let at_line = |(error, value, lines): Located<'_>| {
        error.context(format!("line {}", lines_above + line_of(text, value) + lines))
    };
    let given = object.read(rules, notes).map_err(at_line)?;
    ensure!(given.grid.is_some() || given.walls.is_some(), "line 1: found no key `grid`");
    Ok(given)
}

/// serde's message without its line, and without the input that it may quote.
pub fn syntax_error(error: &serde_json::Error) -> String {
    if error.is_data() {
        return "expected a JSON object, such as {\"grid\":[[0,1]]}".into();
    }
    let message = error.to_string();
    format!("not JSON: {} at character {}", message.split(" at line").next().unwrap_or_default(), error.column())
}

impl<'a> Object<'a> {
    fn parse(text: &'a [u8]) -> serde_json::Result<Self> {
        str::from_utf8(text).ok().and_then(Self::parse_quickly).map_or_else(|| serde_json::from_slice(text), Ok)
    }

    /// Files that were joined end to end have a byte order mark at each seam.
    pub fn of_line(line: &'a [u8]) -> serde_json::Result<Self> {
        Self::parse(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_end())
    }

    /// serde takes longer to step over an array of digits than all else takes, and the grid's reader checks it
    /// anyway. So this goes member by member and only finds where such an array ends. Faults are left to serde.
    fn parse_quickly(text: &'a str) -> Option<Self> {
        fn take<'a, T: Deserialize<'a>>(rest: &'a str) -> Option<(T, &'a str)> {
            let mut values = serde_json::Deserializer::from_str(rest).into_iter();
            Some((values.next()?.ok()?, &rest[values.byte_offset()..]))
        }
        let (mut members, mut rest) = (Vec::new(), text.trim_ascii().strip_prefix('{')?);
        loop {
            let (key, after_key) = take::<String>(rest)?;
            let value = after_key.trim_ascii_start().strip_prefix(':')?.trim_ascii_start();
            let digits = matches!(&*key, "grid" | "walls").then(|| split_digit_array(value)).flatten();
            let (value, after) = digits.or_else(|| take::<&RawValue>(value).map(|(raw, after)| (raw.get(), after)))?;
            members.push((key, value));
            match after.trim_ascii_start() {
                "}" => return Some(Self(members)),
                more => rest = more.strip_prefix(',')?,
            }
        }
    }

    pub fn id(&self) -> Option<&'a str> {
        self.values("id").next()
    }

    pub fn read(&self, rules: &LayerRules, notes: &mut Notes) -> Result<ProblemInput, Located<'a>> {
        let unknown = self.0.iter().filter(|(key, _)| !KEYS.iter().any(|known| known.eq_ignore_ascii_case(key.trim())));
        notes.extend(unknown.map(|(key, _)| format!("ignored the unknown key {}", quoted(key))));
        self.field("id", |_, _| Ok(()))?;
        Ok(ProblemInput {
            grid: self.field("grid", |value, line| json_layer::read(value, line, &rules.grid, notes))?,
            walls: self.field("walls", |value, line| json_layer::read(value, line, &rules.walls, notes))?,
            health: self.field("health", |value, _| health(value))?,
            start: self.field("start", |value, _| position(value))?,
            goal: self.field("goal", |value, _| goal(value))?,
        })
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(key, _)| key.trim().eq_ignore_ascii_case(name)).map(|&(_, value)| value)
    }

    /// A null counts as no value. `read` may count the lines up to its fault.
    fn field<T>(
        &self,
        name: &'static str,
        read: impl FnOnce(&str, &mut usize) -> anyhow::Result<T>,
    ) -> Result<Option<T>, Located<'a>> {
        let (mut values, mut lines) = (self.values(name), 0);
        match (values.next(), values.next()) {
            (_, Some(second)) => Err((anyhow!("{name}: the key is given twice"), second, 0)),
            (None | Some("null"), _) => Ok(None),
            (Some(value), _) => read(value, &mut lines).context(name).map(Some).map_err(|error| (error, value, lines)),
        }
    }
}

/// An array of rows with no string or object in it, and what follows.
fn split_digit_array(text: &str) -> Option<(&str, &str)> {
    let before_next_string = &text[..text.find('"').unwrap_or(text.len())];
    let length = before_next_string.rfind("]]").filter(|_| text.starts_with("[["))? + 2;
    Some(text.split_at(length))
}

fn health(value: &str) -> anyhow::Result<u32> {
    let health = value.parse().ok().and_then(whole).map(|health| u32::try_from(health).unwrap_or(u32::MAX));
    health.with_context(|| format!("found {}, expected a whole number, 0 or more", quoted(value)))
}

fn goal(value: &str) -> anyhow::Result<Goal> {
    match serde_json::from_str::<Vec<&RawValue>>(value) {
        Ok(goals) if goals.is_empty() => bail!("found an empty list, expected at least one position"),
        Ok(goals) if goals[0].get().starts_with('[') => {
            goals.iter().map(|goal| position(goal.get())).collect::<Result<_, _>>().map(Goal::List)
        }
        _ => position(value).map(Goal::One),
    }
}

fn position(value: &str) -> anyhow::Result<Position> {
    let read = |[row, column]: [f64; 2]| Some(Position::new(whole(row)?, whole(column)?));
    let position = serde_json::from_str(value).ok().and_then(read);
    position.with_context(|| format!("found {}, expected [row, column], two whole numbers from 0", quoted(value)))
}

/// pandas writes 3 as 3.0 in a column that has a gap.
fn whole(number: f64) -> Option<usize> {
    (number >= 0.0 && number.fract() == 0.0).then_some(number as usize)
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = entries.next_entry::<_, &RawValue>()? {
            self.0.push((key, value.get()));
        }
        Ok(self)
    }
}
