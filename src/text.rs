//! Users' text, made safe to write to a terminal or a log.

use std::fmt::Display;
use std::io::{self, Write};

/// `text` with anything that a terminal would act on escaped.
pub fn shown(text: impl Display) -> String {
    let mut shown = String::new();
    for character in text.to_string().chars() {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

/// The start of `text`, escaped and in quotes.
pub fn quoted(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(40)];
    format!("'{}{}'", shown(start), if start.len() < text.len() { "…" } else { "" })
}

/// A line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn tell(line: std::fmt::Arguments<'_>) {
    let _ = writeln!(io::stderr(), "{line}");
}
