//! `--legend`: what each value in a grid means.

use std::str::FromStr;

use super::value::Value;
use crate::text::quoted;

/// The characters that are awkward to write in a legend.
const NAMES: [(&str, char); 4] = [("space", ' '), ("tab", '\t'), ("comma", ','), ("equals", '=')];
/// The characters that may be cells, or only stand between them.
pub const SEPARATORS: [char; 5] = [' ', '\t', ',', ';', '"'];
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
    Else,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Damage(u8),
    Wall,
    Start,
    Goal,
    Skip,
}

impl Legend {
    pub fn meaning(&self, value: Value<'_>) -> Option<Meaning> {
        let listed = match value {
            Value::NoData => return Some(Meaning::Wall),
            // Neither is a value, so not even `else` takes them.
            Value::Word("" | "...") | Value::Character(char::REPLACEMENT_CHARACTER) => return None,
            Value::Character('#') => self.listed(Key::Character('#')).or(Some(Meaning::Wall)),
            Value::Character(character) => self.listed(Key::Character(character)),
            Value::Number(number) => self.for_number(number),
            Value::Grey(grey) => self.for_number(grey.round()),
            Value::Word(word) => word.parse().ok().and_then(|number| self.for_number(number)),
        };
        listed.or_else(|| self.listed(Key::Else))
    }

    /// Whether text is read one character a cell, and not as a table of numbers.
    pub fn is_of_characters(&self) -> bool {
        self.entries.iter().any(|&(key, _)| matches!(key, Key::Character(character) if character != '#'))
    }

    pub fn lists(&self, character: char) -> bool {
        self.listed(Key::Character(character)).is_some()
    }

    pub fn has(&self, wanted: Meaning) -> bool {
        self.entries.iter().any(|&(_, meaning)| meaning == wanted)
    }

    pub fn fills_with_spaces(&self) -> bool {
        self.is_of_characters() && self.meaning(Value::Character(' ')).is_some_and(|meaning| meaning != Meaning::Skip)
    }

    pub fn rounded(&self, round: fn(f64) -> f64) -> Self {
        let entry = |&(key, meaning)| match key {
            Key::Range(low, high) => (Key::Range(round(low), round(high)), meaning),
            _ => (key, meaning),
        };
        Self { entries: self.entries.iter().map(entry).collect() }
    }

    fn listed(&self, wanted: Key) -> Option<Meaning> {
        self.entries.iter().find(|&&(key, _)| key == wanted).map(|&(_, meaning)| meaning)
    }

    fn for_number(&self, number: f64) -> Option<Meaning> {
        let matches = |key| match key {
            Key::Range(low, high) => (low..=high).contains(&number),
            _ => key == Key::NotANumber && number.is_nan(),
        };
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
        format!("found {left} before =, expected one character, a number, a range such as 1..80, or else")
    })?;
    let meaning = meaning(right.trim()).ok_or_else(|| {
        format!("found {} after =, expected a damage from 0 to 255, wall, start, goal or skip", quoted(right))
    })?;
    match (key, meaning) {
        (Key::Range(low, high), _) if low > high => Err(format!("the range {} runs backwards", quoted(left))),
        (Key::Range(..) | Key::NotANumber, Meaning::Skip) => {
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
        damage => Meaning::Damage(damage.parse().ok()?),
    })
}
