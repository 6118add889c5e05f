//! A problem as a JSON object: a whole file for `solve`, or one line for `batch`.

use std::fmt;

use anyhow::{Context, anyhow, bail, ensure};
use clap::ValueEnum;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::problem_input::ProblemInput;
use super::rules::LayerRules;
use super::text::line_of;
use super::{array, held, paste};
use crate::cli::settings::{Goal, MetricFlag, MovesFlag, Settings};
use crate::grid::Position;
use crate::query::{Metric, Moves};
use crate::text::quoted;

/// The keys other than `id`, which is too short to have near misses.
const KEYS: [&str; 11] =
    ["grid", "walls", "health", "start", "goal", "goals", "moves", "metric", "cell_size", "closest", "free_start"];
/// Bounds what a line's keys take.
const MAX_KEYS: usize = 10_000;

/// The keys and their values, unread and in order. A map would hide a key that is given twice.
pub struct Object<'a>(Vec<(String, &'a str)>);

/// A fault, the value that has it, and how many lines into that it is.
pub type Located<'a> = (anyhow::Error, &'a str, usize);

pub fn is_opening(line: &str) -> bool {
    line.trim_start().starts_with('{')
}

pub fn read_file(text: &str, rules: &LayerRules) -> anyhow::Result<ProblemInput> {
    let (before, json) =
        text.split_at(text.split_inclusive('\n').take_while(|line| !is_opening(line)).map(str::len).sum());
    ensure!(before.trim() != "[", "line 1: found an array of objects, which is for `safewalk batch`");
    let mut objects = serde_json::Deserializer::from_str(json).into_iter::<Object<'_>>();
    let object = objects.next().context("found no object")?;
    let object =
        object.map_err(|error| anyhow!("line {}: {}", line_of(text, json) - 1 + error.line(), syntax_error(&error)))?;
    let after = json[objects.byte_offset()..].trim();
    ensure!(
        after.is_empty(),
        "line {}: found more after the object (for JSON Lines, use `safewalk batch`)",
        line_of(text, after)
    );
    let at_line = |(error, value, lines): Located<'_>| error.context(format!("line {}", line_of(text, value) + lines));
    let mut given = object.read(rules).map_err(at_line)?;
    ensure!(given.grid.is_some() || given.walls.is_some(), "line 1: found no key `grid`");
    paste::read_around(before, 1, &mut given)?;
    Ok(given)
}

/// serde's message without its line, and without the input that it may quote.
pub fn syntax_error(error: &serde_json::Error) -> String {
    if error.is_data() {
        return format!("expected a JSON object of up to {MAX_KEYS} keys, such as {{\"grid\":[[0,1]]}}");
    }
    let (message, place) = (error.to_string(), format!(" at line {} column {}", error.line(), error.column()));
    format!("not JSON: {} at character {}", message.trim_end_matches(&place), error.column())
}

impl<'a> Object<'a> {
    /// Files that were joined end to end have a byte order mark at each seam.
    pub fn of_line(line: &'a [u8]) -> serde_json::Result<Self> {
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_end();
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
                more => rest = more.strip_prefix(',').filter(|_| members.len() < MAX_KEYS)?,
            }
        }
    }

    pub fn id(&self) -> Option<&'a str> {
        self.values("id").next()
    }

    pub fn read(&self, rules: &LayerRules) -> Result<ProblemInput, Located<'a>> {
        let mut notes = Vec::new();
        for &(ref key, value) in &self.0 {
            let is_ours = KEYS.iter().chain(&["id"]).any(|ours| ours.eq_ignore_ascii_case(key.trim()));
            if !is_ours && value != "null" {
                notes.extend(check_other_key(key.trim(), value, rules).map_err(|error| (error, value, 0))?);
            }
        }
        self.field("id", |_, _| Ok(()))?;
        let one = self.field("goal", |value, _| goal(value))?;
        let several = self.field("goals", |value, _| match (goal(value)?, &one) {
            (_, Some(_)) => bail!("found beside goal, expected only one of the two"),
            (Goal::One(goal), None) => Ok(Goal::List(vec![goal].into())),
            (goals, None) => Ok(goals),
        })?;
        let grid = self.field("grid", |value, line| array::read_json(value, line, &rules.grid))?;
        let walls = self.field("walls", |value, line| array::read_json(value, line, &rules.walls))?;
        let mut settings = Settings::default();
        settings.add(self.field("health", |value, _| health(value))?, |question, it| question.health = Some(it.into()));
        settings.add(self.field("start", |value, _| position(value))?, |question, it| question.start = Some(it));
        settings.add(one.or(several), Goal::set);
        settings.add(self.field("moves", |value, _| moves(value))?, |question, it| question.moves = it);
        settings.add(self.field("metric", |value, _| metric(value))?, |question, it| question.metric = it);
        let size = self.field("cell_size", |value, _| cell_size(value))?;
        settings.add(size, |question, it| question.cell_size = Some(it.map(Into::into)));
        settings.add(self.field("closest", |value, _| switch(value))?, |question, it| question.closest = it);
        settings.add(self.field("free_start", |value, _| switch(value))?, |question, it| question.free_start = it);
        Ok(ProblemInput { grid, walls, settings, notes, raster_header: None })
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

/// Refuses a key that asks something which would not be heard. Gives the note for a key that is the user's own.
fn check_other_key(key: &str, value: &str, rules: &LayerRules) -> anyhow::Result<Option<String>> {
    let name = key[..key.floor_char_boundary(20)].to_ascii_lowercase();
    let is_near =
        |ours: &&str| ours.len().abs_diff(name.chars().count()) <= 1 && strsim::osa_distance(ours, &name) == 1;
    if let Some(meant) = KEYS.into_iter().find(is_near) {
        bail!("found the key {}, which is probably meant as `{meant}` (if it is your own, rename it)", quoted(key));
    }
    let word =
        || value[..value.floor_char_boundary(40)].trim_matches('"').to_ascii_lowercase().replace(['-', ' '], "_");
    let (flag, is_on, asked) = match &*name {
        "damage" => ("--damage", rules.grid.is_damage(), switch(value).ok()),
        "fewest_steps" | "fewest-steps" | "feweststeps" => {
            ("--fewest-steps", rules.is_fewest_steps, switch(value).ok())
        }
        "objective" => {
            let asked = match word().trim_start_matches("objective_") {
                "fewest_steps" | "2" => Some(true),
                "least_damage" | "unspecified" | "0" | "1" => Some(false),
                _ => None,
            };
            ("--fewest-steps", rules.is_fewest_steps, asked)
        }
        _ => return Ok(Some(format!("ignored the unknown key {}", quoted(key)))),
    };
    ensure!(
        asked == Some(is_on),
        "found the key {}, but {flag} decides that for every line, and is {} (make them agree, or rename the key)",
        quoted(key),
        if is_on { "given" } else { "not given" }
    );
    Ok(None)
}

/// An array of rows with no string or object in it, and what follows.
fn split_digit_array(text: &str) -> Option<(&str, &str)> {
    let before_next_string = &text[..text.find('"').unwrap_or(text.len())];
    let length = before_next_string.rfind("]]").filter(|_| text.starts_with("[["))? + 2;
    Some(text.split_at(length))
}

fn health(value: &str) -> anyhow::Result<f64> {
    let health = value.parse().ok().filter(|&health| whole(health).is_some());
    health.with_context(|| format!("found {}, expected a whole number, 0 or more", quoted(value)))
}

/// Spreadsheets and pandas write booleans in many ways.
fn switch(value: &str) -> anyhow::Result<bool> {
    let is_among = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(value.trim_matches('"')));
    let switch = is_among(["true", "1", "1.0"]).then_some(true).or(is_among(["false", "0", "0.0"]).then_some(false));
    switch.with_context(|| format!("found {}, expected true or false", quoted(value)))
}

fn moves(value: &str) -> anyhow::Result<Moves> {
    let moves = MovesFlag::from_str(value.trim_matches('"').trim_end_matches(".0"), true).ok().map(Into::into);
    moves.with_context(|| format!("found {}, expected 4, 8 or \"8-cutting\"", quoted(value)))
}

fn metric(value: &str) -> anyhow::Result<Metric> {
    let metric = MetricFlag::from_str(value.trim_matches('"'), true).ok().map(Into::into);
    metric.with_context(|| format!("found {}, expected \"cells\" or \"distance\"", quoted(value)))
}

fn cell_size(value: &str) -> anyhow::Result<[f64; 2]> {
    let size = serde_json::from_str(value).or_else(|_| serde_json::from_str(value).map(|side: f64| [side; 2])).ok();
    size.with_context(|| format!("found {}, expected [height, width], or one number for both", quoted(value)))
}

fn goal(value: &str) -> anyhow::Result<Goal> {
    // A goal takes 6 characters at least, and up to 96 bytes as it is gathered.
    held::check_room(16 * value.len())?;
    match serde_json::from_str::<Vec<&RawValue>>(value) {
        Ok(goals) if goals.is_empty() => bail!("found an empty list, expected at least one position"),
        Ok(goals) if goals[0].get().starts_with('[') => goals
            .iter()
            .map(|goal| position(goal.get()))
            .collect::<Result<Vec<_>, _>>()
            .map(|goals| Goal::List(goals.into())),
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
            if self.0.len() == MAX_KEYS {
                return Err(serde::de::Error::custom("too many keys"));
            }
            self.0.push((key, value.get()));
        }
        Ok(self)
    }
}
