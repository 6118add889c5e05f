//! Reads a grid from a file, in whichever format its content shows.

mod brackets;
mod cells;
mod dialect;
mod moving_ai;
pub mod npy;
pub mod object;
mod picture;
mod table;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Context, bail, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::text::{quoted, shown};
use crate::{Grid, Position};
pub use cells::Rules;

const MAX_NOTES: usize = 20;

/// What a file or a line of JSON says about a problem. In either layer, 1 reads as unsafe and `#` as a wall.
#[derive(Default)]
pub struct ProblemInput {
    pub grid: Option<Grid>,
    pub walls: Option<Grid>,
    pub health: Option<u32>,
    pub start: Option<Position>,
    pub goal: Option<Position>,
}

/// What a reader passed over, for the user to hear of.
pub type Notes = Vec<String>;

/// A file or standard input, with its first bytes at hand.
pub struct Input {
    pub name: String,
    pub head: Vec<u8>,
    /// Only a regular file has one.
    pub file: Option<File>,
    rest: Box<dyn Read + Send>,
}

impl Input {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let is_standard = path == Path::new("-");
        let name = if is_standard { "standard input".into() } else { shown(path.display()) };
        let open = || {
            let (file, mut rest): (_, Box<dyn Read + Send>) = if is_standard {
                (None, Box::new(io::stdin()))
            } else {
                let file = File::open(path)?;
                (file.metadata()?.is_file().then(|| file.try_clone()).transpose()?, Box::new(file))
            };
            let mut head = Vec::new();
            // A first line may be shorter than the longest signature, and its writer may be waiting for the answer.
            while head.len() < npy::MAGIC.len() && !head.ends_with(b"}\n") {
                if rest.by_ref().take(1).read_to_end(&mut head)? == 0 {
                    break;
                }
            }
            io::Result::Ok(Self { name: name.clone(), head, file, rest })
        };
        open().with_context(|| name.clone())
    }

    pub fn into_reader(self) -> impl Read + Send + use<> {
        Cursor::new(self.head).chain(self.rest)
    }

    /// Reads the one problem in it, and tells the user what was passed over.
    pub fn read(self, rules: [Rules; 2]) -> anyhow::Result<ProblemInput> {
        let (name, mut notes) = (self.name.clone(), Notes::new());
        let stated = read(&self.head.clone(), self.into_reader(), rules, &mut notes);
        for note in notes.iter().take(MAX_NOTES) {
            super::tell(format_args!("note: {name}: {note}"));
        }
        if notes.len() > MAX_NOTES {
            super::tell(format_args!("note: {name}: and {} more like these", notes.len() - MAX_NOTES));
        }
        stated.context(name)
    }

    /// Reads a file that is given as the walls.
    pub fn read_walls(self, rules: Rules) -> anyhow::Result<Grid> {
        let name = self.name.clone();
        let stated = self.read([rules; 2])?;
        let has_more = stated.health.is_some() || stated.start.or(stated.goal).is_some();
        if has_more || (stated.walls.is_some() && stated.grid.is_some()) {
            super::tell(format_args!("note: {name}: ignored all but its walls, as it is given as --walls"));
        }
        stated.walls.or(stated.grid).with_context(|| format!("{name}: found no grid"))
    }
}

/// `rules` are those for the unsafe layer and for the walls.
fn read(head: &[u8], input: impl Read, rules: [Rules; 2], notes: &mut Notes) -> anyhow::Result<ProblemInput> {
    let grid = match head {
        npy::MAGIC => npy::read_grid(input, rules[0])?,
        [0x89, b'P', b'N', b'G', ..] => picture::read_png(&read_all(input, rules[0])?, rules[0])?,
        [b'P', b'1'..=b'6', b' ' | b'\t' | b'\r' | b'\n', ..] => picture::read_pnm(BufReader::new(input), rules[0])?,
        _ => return read_text(&decode(&read_all(input, rules[0])?)?, rules, notes),
    };
    Ok(ProblemInput { grid: Some(grid), ..ProblemInput::default() })
}

fn read_text(text: &str, rules: [Rules; 2], notes: &mut Notes) -> anyhow::Result<ProblemInput> {
    let content = text.trim_start();
    ensure!(!content.is_empty(), "line 1: the file is empty");
    let grid = if let Some(first) = text.lines().position(|line| line.trim_start().starts_with('{')) {
        // The lines above are blanked, not cut, so that line numbers hold.
        let mut lines: Vec<_> = text.split('\n').collect();
        for (index, line) in lines[..first].iter_mut().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            ensure!(
                line.trim() != "[",
                "line 1: found an array of objects (for `safewalk batch`, put one on each line)"
            );
            notes.push(format!("skipped line {}: {}", index + 1, quoted(std::mem::take(line))));
        }
        return object::read_file(&lines.join("\n"), rules, notes);
    } else if moving_ai::is_map(content) {
        moving_ai::read(text, rules[0])?
    } else if let Some(opening) = brackets::find_opening(text) {
        return brackets::read_file(text, opening, rules[0], notes);
    } else {
        table::read(text, rules[0], notes)?
    };
    Ok(ProblemInput { grid: Some(grid), ..ProblemInput::default() })
}

/// Bounded, so that endless input is refused too.
fn read_all(input: impl Read, rules: Rules) -> anyhow::Result<Vec<u8>> {
    // numpy's default text takes 25 characters a cell, and UTF-16 doubles that.
    let limit = 64 * rules.max_cells as u64 + (16 << 20);
    let mut bytes = Vec::new();
    let length = input.take(limit + 1).read_to_end(&mut bytes)? as u64;
    ensure!(
        length <= limit,
        "the file is too long for a grid of at most {} cells (raise --max-cells)",
        rules.max_cells
    );
    Ok(bytes)
}

/// Text with LF between its lines, and without the fence that Markdown puts around it.
fn decode(bytes: &[u8]) -> anyhow::Result<String> {
    let text = encoding_of(bytes).decode(bytes).0;
    if text.contains('\0') {
        bail!(
            "this is a binary file, but not .npy, PNG, PGM or PBM (save a picture as PNG or a sheet as CSV, or unpack it)"
        );
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    Ok(text.split('\n').map(|line| if line.starts_with("```") { "" } else { line }).collect::<Vec<_>>().join("\n"))
}

/// UTF-16 shows in its byte order mark, or else in the zero half of its first characters.
pub fn encoding_of(head: &[u8]) -> &'static Encoding {
    match head {
        [0xFF, 0xFE, ..] | [1..=255, 0, 1..=255, 0, ..] => UTF_16LE,
        [0xFE, 0xFF, ..] | [0, 1..=255, 0, 1..=255, ..] => UTF_16BE,
        _ => UTF_8,
    }
}

/// One grid from an unsafe layer and a layer of walls, of which either may stand alone.
pub fn combine(grid: Option<&Grid>, walls: Option<&Grid>) -> anyhow::Result<Option<Grid>> {
    let size = |layer: &Grid| format!("{} x {}", layer.rows(), layer.columns());
    Ok(match (grid, walls) {
        (Some(grid), Some(walls)) if (grid.rows(), grid.columns()) != (walls.rows(), walls.columns()) => {
            bail!("the layers differ in size: the grid is {} and the walls are {}", size(grid), size(walls))
        }
        (_, Some(walls)) => Some(walls.as_walls_over(grid)),
        (_, None) => grid.cloned(),
    })
}

/// The line, from 1, on which `part` of `text` begins.
fn line_of(text: &str, part: &str) -> usize {
    let offset = part.as_ptr().addr() - text.as_ptr().addr();
    text[..offset].matches('\n').count() + 1
}
