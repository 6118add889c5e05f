//! `--legend`: what each value in a grid means.

use std::str::FromStr;

use super::value::{Value, number_in};
use crate::text::quoted;

/// The characters that are awkward to write in a legend.
const NAMES: [(&str, char); 4] = [("space", ' '), ("tab", '\t'), ("comma", ','), ("equals", '=')];
/// It asks for the character before it to be drawn as an emoji, and is none of its own.
pub const EMOJI_STYLE: char = '\u{fe0f}';

#[derive(Clone)]
pub struct Legend {
    entries: Vec<(Key, Meaning)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Character(char),
    /// Both ends are included.
    Range(f64, f64),
    NotANumber,
    Colour([u8; 3]),
    Else,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Damage(u8),
    /// Any other damage.
    RealDamage(f32),
    Wall,
    Start,
    Goal,
    Skip,
}

impl Meaning {
    /// Infinity is a wall. There is none for a number that is negative, or too large for a float32.
    #[inline(always)]
    pub fn of_cost(cost: f64) -> Option<Self> {
        match cost {
            _ if f64::from(cost as u8).eq(&cost) => Some(Self::Damage(cost as u8)),
            f64::INFINITY => Some(Self::Wall),
            _ => (cost > 0.0 && (cost as f32).is_finite()).then_some(Self::RealDamage(cost as f32)),
        }
    }
}

impl Legend {
    pub fn meaning(&self, value: Value<'_>) -> Option<Meaning> {
        let is_other = match value {
            // These are gaps or accidents more often than cells, so not even `else` takes them.
            Value::Word("" | "...") | Value::Character(char::REPLACEMENT_CHARACTER) | Value::Colour(_) => false,
            Value::Word(_) => !self.is_of_characters(),
            Value::Number(number) => !number.is_nan(),
            _ => true,
        };
        self.listed(value).or_else(|| self.find(|key| is_other && key == Key::Else))
    }

    /// The meaning that `value` has without `else`.
    pub fn listed(&self, value: Value<'_>) -> Option<Meaning> {
        let listed = self.find(|key| match (key, value) {
            (Key::Character(listed), Value::Character(character)) => listed == character,
            (Key::Range(low, high), Value::Number(number)) => (low..=high).contains(&number),
            (Key::Range(low, high), Value::Grey(grey)) => (low..=high).contains(&grey.round()),
            (Key::Range(low, high), Value::Colour(rgb)) => rgb == [rgb[0]; 3] && (low..=high).contains(&rgb[0].into()),
            (Key::Colour(listed), Value::Colour(rgb)) => listed == rgb,
            (Key::NotANumber, Value::Number(number)) => number.is_nan(),
            _ => false,
        });
        listed.or(matches!(value, Value::Character('#') | Value::NoData).then_some(Meaning::Wall))
    }

    /// Whether text is read one character a cell, unless it is plainly a table.
    pub fn is_of_characters(&self) -> bool {
        self.find(|key| matches!(key, Key::Character(character) if character != '#')).is_some()
    }

    pub fn lists(&self, character: char) -> bool {
        self.find(|key| key == Key::Character(character)).is_some()
    }

    pub fn lists_as_cell(&self, character: char) -> bool {
        self.lists(character) && !self.skips(character)
    }

    pub fn skips(&self, character: char) -> bool {
        self.meaning(Value::of_character(character)) == Some(Meaning::Skip)
    }

    pub fn names_colour(&self, rgb: [u8; 3]) -> bool {
        self.find(|key| key == Key::Colour(rgb)).is_some()
    }

    pub fn has(&self, wanted: Meaning) -> bool {
        self.entries.iter().any(|&(_, meaning)| meaning == wanted)
    }

    pub fn rounded(&self, round: fn(f64) -> f64) -> Self {
        let entry = |&(key, meaning)| match key {
            Key::Range(low, high) => (Key::Range(round(low), round(high)), meaning),
            _ => (key, meaning),
        };
        Self { entries: self.entries.iter().map(entry).collect() }
    }

    fn find(&self, matches: impl Fn(Key) -> bool) -> Option<Meaning> {
        self.entries.iter().find(|&&(key, _)| matches(key)).map(|&(_, meaning)| meaning)
    }
}

/// How `character` is written in a legend.
pub fn name_of(character: char) -> String {
    NAMES.iter().find(|&&(_, named)| named == character).map_or_else(|| character.into(), |&(name, _)| name.into())
}

impl FromStr for Legend {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.replace(EMOJI_STYLE, "");
        let entries = text.trim_end().trim_end_matches(',').split(',').map(entry).collect::<Result<_, _>>()?;
        Ok(Self { entries })
    }
}

fn entry(text: &str) -> Result<(Key, Meaning), String> {
    let Some((left, right)) = text.rsplit_once('=').filter(|(left, _)| !left.is_empty()) else {
        return Err(format!("found {}, expected an entry such as S=start (write a comma as comma)", quoted(text)));
    };
    let key = key(left).ok_or_else(|| {
        let left = quoted(left);
        format!("found {left} before =, expected one character, a number, a range such as 1..80, #rrggbb, or else")
    })?;
    let meaning = meaning(right.trim()).ok_or_else(|| {
        format!("found {} after =, expected a damage from 0 to 3.4e38, wall, start, goal or skip", quoted(right))
    })?;
    match (key, meaning) {
        (Key::Range(low, high), _) if low > high => Err(format!("the range {} runs backwards", quoted(left))),
        (Key::Range(..) | Key::NotANumber | Key::Colour(_), Meaning::Skip) => {
            Err(format!("found {}, but only a character other than a digit can be skipped", quoted(text)))
        }
        entry => Ok(entry),
    }
}

fn key(text: &str) -> Option<Key> {
    let text = if text.trim().is_empty() { text } else { text.trim() };
    if let Some(&(_, character)) = NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
        return Some(Key::Character(character));
    }
    if let Some(hex) = text.strip_prefix('#').filter(|hex| hex.len() == 6 && !hex.starts_with('+')) {
        let [_, rgb @ ..] = u32::from_str_radix(hex, 16).ok()?.to_be_bytes();
        return Some(Key::Colour(rgb));
    }
    if let Some((low, high)) = text.split_once("..").filter(|_| text != "..") {
        let end = |end: &str, open: f64| if end.is_empty() { Some(open) } else { end.trim().parse().ok() };
        let (low, high) = (end(low, f64::NEG_INFINITY)?, end(high, f64::INFINITY)?);
        return (!low.is_nan() && !high.is_nan()).then_some(Key::Range(low, high));
    }
    match text.parse::<f64>() {
        Ok(number) if number.is_nan() => Some(Key::NotANumber),
        Ok(number) => Some(Key::Range(number, number)),
        Err(_) if text.eq_ignore_ascii_case("else") => Some(Key::Else),
        Err(_) => text.parse().ok().map(Key::Character),
    }
}

fn meaning(text: &str) -> Option<Meaning> {
    Some(match &*text.to_ascii_lowercase() {
        "wall" => Meaning::Wall,
        "start" => Meaning::Start,
        "goal" => Meaning::Goal,
        "skip" => Meaning::Skip,
        damage => Meaning::of_cost(number_in(damage)?)?,
    })
}
