//! Draws a grid and its path on a terminal.

use std::collections::HashMap;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use terminal_size::{Height, Width, terminal_size_of};

use super::scene::Scene;
use crate::grid::{Grid, Position};

/// For the legend, the answer and the next prompt.
const OTHER_LINES: usize = 4;

/// False if standard output is no terminal.
pub fn fits_terminal(grid: &Grid) -> bool {
    terminal_size_of(std::io::stdout()).is_some_and(|(Width(width), Height(height))| {
        2 * grid.columns() <= width.into() && grid.rows() + OTHER_LINES <= height.into()
    })
}

/// Two characters a cell, which makes it about square. Colour adds nothing that the characters do not say.
pub fn draw(scene: &Scene<'_>) -> String {
    let arrow = |(from, to): (Position, Position)| {
        let way = |from: usize, to: usize| (to + 1 - from) % 3;
        (from, ["↖^↗", "< >", "↙v↘"][way(from.row, to.row)].chars().nth(way(from.column, to.column)).unwrap_or(' '))
    };
    let mut marks: HashMap<_, _> = scene.steps().map(arrow).collect();
    marks.extend(scene.goals.iter().map(|&goal| (goal, 'G')).chain([(scene.start, 'S')]));
    let is_binary = scene.is_binary();

    let mut sketch = String::new();
    for row in 0..scene.grid.rows() {
        for at in (0..scene.grid.columns()).map(|column| Position::new(row, column)) {
            let (text, style) = match (marks.get(&at), scene.grid.damage(at)) {
                (Some(mark), Some(1..)) => (format!("{mark}!"), AnsiColor::Red.on_default().bold()),
                (Some(mark), _) => (format!("{mark} "), AnsiColor::Cyan.on_default().bold()),
                (None, Some(1..)) if scene.is_in_reach(at) => ("o!".into(), AnsiColor::Green.on_default()),
                (None, Some(0)) if scene.is_in_reach(at) => ("o ".into(), AnsiColor::Green.on_default()),
                (None, Some(1)) if is_binary => ("x ".into(), AnsiColor::Yellow.on_default()),
                (None, Some(100..)) => ("++".into(), AnsiColor::Yellow.on_default()),
                (None, Some(damage @ 1..)) => (format!("{damage:<2}"), AnsiColor::Yellow.on_default()),
                (None, None) => ("##".into(), Style::new()),
                (None, Some(0)) => (". ".into(), Style::new().dimmed()),
            };
            let _ = write!(sketch, "{style}{text}{style:#}");
        }
        sketch.push('\n');
    }
    let hazards = match (is_binary, scene.grid.is_real_valued()) {
        (true, _) => "x unsafe",
        (_, true) => "numbers damage, rounded up (++ over 99)",
        _ => "numbers damage (++ over 99)",
    };
    let reach = if scene.solution.reach().is_some() { "o in reach, " } else { "" };
    format!("{sketch}S start, G goal, arrows path, {reach}! costs health, {hazards}, # wall\n")
}
