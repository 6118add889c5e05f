//! A problem as a JSON object: a whole file for `solve`, or one line for `batch`.

use std::borrow::Cow;
use std::fmt;

use anyhow::{Context, anyhow, bail, ensure};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::cells::explain;
use super::{Notes, Rules, Stated, brackets, line_of};
use crate::text::quoted;
use crate::{Grid, Position};

const KEYS: [&str; 6] = ["id", "grid", "walls", "health", "start", "goal"];

/// The keys and their values, unread and in order. A map would hide a key that is given twice.
pub struct Object<'a>(Vec<(String, &'a RawValue)>);

/// A fault, and the part of the text at which it is.
pub type Located<'a> = (anyhow::Error, &'a str);

pub fn read_file(text: &str, rules: [Rules; 2], notes: &mut Notes) -> anyhow::Result<Stated> {
    let object: Object<'_> = serde_json::from_str(text).map_err(|error| {
        let hint =
            if error.to_string().starts_with("trailing char") { " (for JSON Lines, use `safewalk batch`)" } else { "" };
        anyhow!("line {}: {}{hint}", error.line(), syntax_error(&error))
    })?;
    notes.extend(object.unknown_keys().map(|key| format!("ignored the unknown key {}", quoted(key))));
    let stated = object.read(rules).map_err(|(error, at)| error.context(format!("line {}", line_of(text, at))))?;
    ensure!(stated.grid.is_some() || stated.walls.is_some(), "line 1: found no key `grid`");
    Ok(stated)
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
    pub fn id(&self) -> Option<&'a str> {
        self.values("id").next()
    }

    pub fn unknown_keys(&self) -> impl Iterator<Item = &str> {
        let keys = self.0.iter().map(|(key, _)| key.as_str());
        keys.filter(|key| !KEYS.iter().any(|known| known.eq_ignore_ascii_case(key.trim())))
    }

    /// `rules` are those for the unsafe layer and for the walls.
    pub fn read(&self, [grid_rules, wall_rules]: [Rules; 2]) -> Result<Stated, Located<'a>> {
        self.field("id", |_| Ok(()))?;
        Ok(Stated {
            grid: self.field("grid", |value| layer(value, grid_rules))?,
            walls: self.field("walls", |value| layer(value, wall_rules))?,
            health: self.field("health", |value| health(value))?,
            start: self.field("start", |value| position(value))?,
            goal: self.field("goal", |value| position(value))?,
        })
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(key, _)| key.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value.get())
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

fn layer(value: &mut &str, rules: Rules) -> anyhow::Result<Grid> {
    let is_string = value.starts_with('"');
    let text = if is_string { Cow::Owned(serde_json::from_str(value)?) } else { Cow::Borrowed(*value) };
    if !is_string && !text.starts_with('[') {
        bail!("found {}, expected an array of rows, an array of digit strings, or text", quoted(value));
    }
    // The wire's reader is strict and quick. Only what it refuses needs the lenient one.
    match Grid::from_text(&text, rules.max_cells, &mut || true) {
        Ok(grid) => Ok(rules.orient(grid)),
        Err(error) if is_string => Err(explain(*error.fault)),
        Err(_) => brackets::read_array(value, rules),
    }
}

fn health(value: &str) -> anyhow::Result<u32> {
    let health = value.parse().ok().and_then(whole).map(|health| u32::try_from(health).unwrap_or(u32::MAX));
    health.with_context(|| format!("found {}, expected a whole number, 0 or more", quoted(value)))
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
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
