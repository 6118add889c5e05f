//! What a file holds for one cell, before anything says what it means.

use std::fmt;

use crate::text::quoted;

/// What programs write for a gap in the data, beside `nan`.
const GAPS: [&str; 4] = ["na", "n/a", "null", "none"];

#[derive(Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Number(f64),
    /// From 0 for black to 255 for white.
    Grey(f64),
    /// A pixel that the legend names, or that no number stands for.
    Colour([u8; 3]),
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
            Self::Number(number) if number.is_nan() => formatter.write_str("a missing value (NaN)"),
            Self::Number(number) => formatter.write_str(format!("{number:?}").trim_end_matches(".0")),
            Self::Grey(grey) => write!(formatter, "a pixel of brightness {}", short_grey(grey)),
            Self::Colour([red, green, blue]) => write!(formatter, "the colour #{red:02x}{green:02x}{blue:02x}"),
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

/// A number, perhaps with a decimal comma, or TRUE or FALSE. A gap is NaN, and a number that overflows is none.
pub fn number_in(token: &str) -> Option<f64> {
    let is = |word: &str| token.eq_ignore_ascii_case(word);
    let number = match token.parse() {
        Ok(number) => number,
        _ if is("false") => 0.0,
        _ if is("true") => 1.0,
        _ if GAPS.into_iter().any(is) => f64::NAN,
        _ if token.len() < 100 && token.contains(',') => token.replacen(',', ".", 1).parse().ok()?,
        _ => return None,
    };
    (f64::is_finite(number) || !token.contains(char::is_numeric)).then_some(number)
}
