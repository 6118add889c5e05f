//! Reads a grid from a file, in whichever format its content shows.

mod brackets;
mod cells;
mod dialect;
mod input;
mod moving_ai;
pub mod npy;
pub mod object;
mod picture;
mod problem_input;
mod table;
#[cfg(test)]
mod tests;

use std::io::{BufReader, Read};

use anyhow::{Context, bail, ensure};

use crate::grid::Grid;
use crate::text::{quoted, tell};
pub use cells::{Labels, LayerRules, Rules};
pub use input::{Input, encoding_of};
use problem_input::Notes;
pub use problem_input::{ProblemInput, combine};

const MAX_NOTES: usize = 20;

/// Reads the one problem in `input`, and tells the user what was passed over.
pub fn problem(input: Input, rules: LayerRules) -> anyhow::Result<ProblemInput> {
    let (name, mut notes) = (input.name.clone(), Notes::new());
    let given = read(&input.head.clone(), input.into_reader(), rules, &mut notes);
    for note in notes.iter().take(MAX_NOTES) {
        tell(format_args!("note: {name}: {note}"));
    }
    if notes.len() > MAX_NOTES {
        tell(format_args!("note: {name}: and {} more like these", notes.len() - MAX_NOTES));
    }
    given.context(name)
}

/// Reads a file that is given as the walls.
pub fn walls(input: Input, rules: Rules) -> anyhow::Result<Grid> {
    let name = input.name.clone();
    let given = problem(input, LayerRules { grid: rules, walls: rules })?;
    let has_more = given.health.is_some() || given.start.is_some() || given.goal.is_some();
    if has_more || (given.walls.is_some() && given.grid.is_some()) {
        tell(format_args!("note: {name}: ignored all but its walls, as it is given as --walls"));
    }
    given.walls.or(given.grid).with_context(|| format!("{name}: found no grid"))
}

fn read(head: &[u8], input: impl Read, rules: LayerRules, notes: &mut Notes) -> anyhow::Result<ProblemInput> {
    let grid = match head {
        npy::MAGIC => npy::read_grid(input, rules.grid)?,
        [0x89, b'P', b'N', b'G', ..] => picture::read_png(&read_all(input, rules.grid)?, rules.grid)?,
        [b'P', b'1'..=b'6', b' ' | b'\t' | b'\r' | b'\n', ..] => picture::read_pnm(BufReader::new(input), rules.grid)?,
        _ => return read_text(&decode(&read_all(input, rules.grid)?)?, rules, notes),
    };
    Ok(ProblemInput { grid: Some(grid), ..ProblemInput::default() })
}

fn read_text(text: &str, rules: LayerRules, notes: &mut Notes) -> anyhow::Result<ProblemInput> {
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
        moving_ai::read(text, rules.grid)?
    } else if let Some(opening) = brackets::find_opening(text) {
        return brackets::read_file(text, opening, rules.grid, notes);
    } else {
        table::read(text, rules.grid, notes)?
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
