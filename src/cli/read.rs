//! Reads a grid from a file, in whichever format its content shows.
//!
//! Each format's reader gives [`value::Value`]s, and [`layer::LayerBuilder`] turns those into cells.

mod brackets;
mod characters;
mod dialect;
mod esri;
pub mod held;
pub mod input;
mod items;
mod json_layer;
mod layer;
mod layout;
mod legend;
mod marks;
mod matlab;
mod moving_ai;
mod notes;
mod npy;
pub mod object;
mod picture;
mod problem_input;
mod refusal;
mod row_major;
mod rules;
pub mod stack;
mod suggestion;
mod table;
mod text;
mod value;

use anyhow::{Context, ensure};

use crate::text::tell;
pub use input::Input;
pub use layer::Layer;
pub use legend::Legend;
pub use notes::{Note, Notes};
pub use problem_input::{ProblemInput, combine};
pub use rules::{Binary, Labels, LayerRules, Rules, Scale};
use text::{Head, Text};

/// Reads the one problem in `input`, and tells the user what was passed over.
pub fn problem(input: Input, rules: &LayerRules) -> anyhow::Result<ProblemInput> {
    let (name, mut notes) = (input.name.clone(), Notes::default());
    let given = read(input, rules, &mut notes);
    notes.tell(&name);
    given.context(name)
}

/// Reads a file that is given as the walls.
pub fn walls(input: Input, rules: &Rules) -> anyhow::Result<Layer> {
    let name = input.name.clone();
    let given = problem(input, &LayerRules { grid: rules.clone(), walls: rules.clone() })?;
    let has_more = given.health.is_some() || given.start.is_some() || given.goal.is_some();
    if has_more || (given.walls.is_some() && given.grid.is_some()) {
        tell(format_args!("note: {name}: ignored all but its walls, as it is given as --walls"));
    }
    given.walls.or(given.grid).with_context(|| format!("{name}: found no grid"))
}

pub fn read(input: Input, rules: &LayerRules, notes: &mut Notes) -> anyhow::Result<ProblemInput> {
    let layer = match input.head[..] {
        _ if input.head.starts_with(npy::MAGIC) => npy::read_grid(input, &rules.grid, notes)?,
        [0x89, b'P', b'N', b'G', ..] => picture::read_png(input, &rules.grid, notes)?,
        [b'P', b'1'..=b'6', b' ' | b'\t' | b'\r' | b'\n', ..] => picture::read_pnm(input, &rules.grid, notes)?,
        _ => return read_text(input, rules, notes),
    };
    Ok(layer.into())
}

fn read_text(input: Input, both: &LayerRules, notes: &mut Notes) -> anyhow::Result<ProblemInput> {
    let (rules, legend) = (&both.grid, both.grid.legend().filter(|legend| legend.is_of_characters()));
    let (head, text) = Text::open(input, rules)?;
    ensure!(!head.is_whole || !head.text.trim().is_empty(), "line 1: the file is empty");
    // A bracket that the legend lists is a cell, unless there are strings in the file.
    let is_syntax =
        |bracket| legend.is_none_or(|legend| !legend.lists(bracket) || (head.text.contains('"') && !legend.lists('"')));

    let layer = if object::is_in(&head.text) && is_syntax('{') {
        return object::read_file(&text.rest()?, both, notes);
    } else if moving_ai::is_map(&head.text) {
        moving_ai::read(text, rules, notes)?
    } else if esri::is_raster(&head.text) {
        esri::read(text, rules, notes)?
    } else if let Some(rows) = matlab::find_rows(&head.text).filter(|_| head.is_whole && is_syntax('[')) {
        matlab::read(&head.text, rows, rules, notes)?
    } else if let Some(opening) = brackets::find_opening(&head.text).filter(|_| is_syntax('[')) {
        let (before, array) = head.text.split_at(opening);
        let given = brackets::read_file(before, text, rules, notes);
        return given.map_err(|error| suggestion::added_to(error, suggestion::for_json(array, rules)));
    } else if let Some(legend) = legend {
        characters::read_file(&text.rest()?, legend, rules, notes)?
    } else {
        read_table(&head, text, rules, notes)?
    };
    Ok(layer.into())
}

/// A map of characters ends up here when no legend lists them, and is not refused if all that is read of it is walls.
fn read_table(head: &Head, text: Text, rules: &Rules, notes: &mut Notes) -> anyhow::Result<Layer> {
    if rules.legend().is_some() {
        suggestion::check_is_table(&head.text)?;
    }
    let layer = table::read(head, text, rules, notes);
    let is_doubtful = layer.as_ref().map_or(true, |layer| layer.grid.cells().all(|cell| cell.is_none()));
    let Some(advice) = is_doubtful.then(|| suggestion::for_text(&head.text, rules)).flatten() else { return layer };
    if layer.is_ok() {
        notes.push(format!("found only walls; {advice}"));
    } else {
        // They tell of titles and labels that are none.
        *notes = Notes::default();
    }
    layer.map_err(|error| suggestion::added_to(error, Some(advice)))
}
