//! A problem as a JSON object: a whole file for `solve`, or one line for `batch`.

use std::borrow::Cow;
use std::fmt;

use anyhow::{Context, anyhow, bail, ensure};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::brackets;
use super::cells::{LayerRules, Rules};
use super::problem_input::{Notes, ProblemInput, line_of};
use crate::cli::problem::Goal;
use crate::grid::{Grid, Position};
use crate::text::quoted;

const KEYS: [&str; 6] = ["id", "grid", "walls", "health", "start", "goal"];

/// The keys and their values, unread and in order. A map would hide a key that is given twice.
pub struct Object<'a>(Vec<(String, &'a str)>);

/// A fault, and the part of the text at which it is.
pub type Located<'a> = (anyhow::Error, &'a str);

pub fn read_file(text: &str, rules: LayerRules, notes: &mut Notes) -> anyhow::Result<ProblemInput> {
    let object = Object::parse(text.as_bytes()).map_err(|error| {
        let hint =
            if error.to_string().starts_with("trailing char") { " (for JSON Lines, use `safewalk batch`)" } else { "" };
        anyhow!("line {}: {}{hint}", error.line(), syntax_error(&error))
    })?;
    notes.extend(object.unknown_keys().map(|key| format!("ignored the unknown key {}", quoted(key))));
    let given = object.read(rules).map_err(|(error, at)| error.context(format!("line {}", line_of(text, at))))?;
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
    pub fn parse(text: &'a [u8]) -> serde_json::Result<Self> {
        str::from_utf8(text).ok().and_then(Self::parse_quickly).map_or_else(|| serde_json::from_slice(text), Ok)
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

    pub fn unknown_keys(&self) -> impl Iterator<Item = &str> {
        let keys = self.0.iter().map(|(key, _)| key.as_str());
        keys.filter(|key| !KEYS.iter().any(|known| known.eq_ignore_ascii_case(key.trim())))
    }

    pub fn read(&self, rules: LayerRules) -> Result<ProblemInput, Located<'a>> {
        self.field("id", |_| Ok(()))?;
        Ok(ProblemInput {
            grid: self.field("grid", |value| layer(value, rules.grid))?,
            walls: self.field("walls", |value| layer(value, rules.walls))?,
            health: self.field("health", |value| health(value))?,
            start: self.field("start", |value| position(value))?,
            goal: self.field("goal", |value| goal(value))?,
        })
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(key, _)| key.trim().eq_ignore_ascii_case(name)).map(|&(_, value)| value)
    }

    /// A null counts as no value. `read` may move its argument to the fault.
    fn field<T>(
        &self,
        name: &'static str,
        read: impl FnOnce(&mut &'a str) -> anyhow::Result<T>,
    ) -> Result<Option<T>, Located<'a>> {
        let mut values = self.values(name);
        match (values.next(), values.next()) {
            (_, Some(second)) => Err((anyhow!("{name}: the key is given twice"), second)),
            (None | Some("null"), _) => Ok(None),
            (Some(mut value), _) => read(&mut value).context(name).map(Some).map_err(|error| (error, value)),
        }
    }
}

/// An array of rows with no string or object in it, and what follows.
fn split_digit_array(text: &str) -> Option<(&str, &str)> {
    let before_next_string = &text[..text.find('"').unwrap_or(text.len())];
    let length = before_next_string.rfind("]]").filter(|_| text.starts_with("[["))? + 2;
    Some(text.split_at(length))
}

fn layer(value: &mut &str, rules: Rules) -> anyhow::Result<Grid> {
    let is_string = value.starts_with('"');
    let text = if is_string { Cow::Owned(serde_json::from_str(value)?) } else { Cow::Borrowed(*value) };
    if !is_string && !text.starts_with('[') {
        bail!("found {}, expected an array of rows, an array of digit strings, or text", quoted(value));
    }
    // The wire's reader is strict and quick. Only what it refuses needs the lenient one.
    match rules.read_strictly(&text) {
        Err(_) if !is_string => {
            let grid = brackets::read_array(value, rules)?;
            ensure!(value.is_empty(), "found {} after the array", quoted(value));
            Ok(grid)
        }
        read => read,
    }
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
    position.with_context(|| format!("found {}, expected [row, column], each 0 or more", quoted(value)))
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
