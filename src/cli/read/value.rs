//! What a file holds for one cell, before anything says what it means.

use std::fmt;

use crate::text::quoted;

#[derive(Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Number(f64),
    /// From 0 for black to 255 for white.
    Grey(f64),
    /// Never a digit.
    Character(char),
    /// Any other text.
    Word(&'a str),
    /// A gap that the format itself declares.
    NoData,
}

impl<'a> Value<'a> {
    /// Reads one cell of text, which has lost its quotes.
    pub fn of_token(token: &'a str) -> Self {
        let mut characters = token.chars();
        match (characters.next(), characters.next()) {
            (Some(only), None) => Self::of_character(only),
            _ => number_in(token).map_or(Self::Word(token), Self::Number),
        }
    }

    #[inline]
    pub fn of_character(character: char) -> Self {
        character.to_digit(10).map_or(Self::Character(character), |digit| Self::Number(digit.into()))
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Number(number) => formatter.write_str(format!("{number:?}").trim_end_matches(".0")),
            Self::Grey(grey) => write!(formatter, "a pixel of brightness {}", short_grey(grey)),
            Self::Character(character) => formatter.write_str(&quoted(&character.to_string())),
            Self::Word("") | Self::NoData => formatter.write_str("an empty cell"),
            Self::Word(word) => formatter.write_str(&quoted(word)),
        }
    }
}

/// Rounded down, but finely enough to tell any two greys of a 16-bit picture apart.
pub fn short_grey(grey: f64) -> f64 {
    (grey * 1000.0).floor() / 1000.0
}

/// Whether `token` is a cell of a table: a number, or `#`.
pub fn is_cell(token: &str) -> bool {
    token == "#" || number_in(token).is_some()
}

/// Whether `token` is a number as programs write one, `nan` and `inf` included.
pub fn is_number(token: &str) -> bool {
    token.parse::<f64>().is_ok()
}

/// A finite number, perhaps with a decimal comma, or TRUE or FALSE.
pub fn number_in(token: &str) -> Option<f64> {
    let number = match token.parse() {
        Ok(number) => number,
        _ if token.eq_ignore_ascii_case("false") => 0.0,
        _ if token.eq_ignore_ascii_case("true") => 1.0,
        _ if token.contains(',') => token.replacen(',', ".", 1).parse().ok()?,
        _ => return None,
    };
    f64::is_finite(number).then_some(number)
}
