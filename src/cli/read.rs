//! Reads a grid from a file in the one way that it can be read, or refuses it with the cause and a next step.
//!
//! The format is picked once. Its reader gives [`value::Value`]s, and [`layer::LayerBuilder`] makes those cells.

mod array;
mod drawing;
mod esri;
mod format;
pub mod held;
pub mod input;
mod items;
mod layer;
mod layout;
mod legend;
mod marks;
mod moving_ai;
mod npy;
pub mod object;
mod paste;
mod picture;
pub mod problem_input;
mod raster_header;
mod row;
mod row_major;
mod rules;
pub mod stack;
mod suggestion;
mod table;
mod text;
mod value;

use anyhow::{Context, ensure};

use crate::text::tell;
use format::Format;
pub use input::Input;
pub use legend::Legend;
pub use problem_input::ProblemInput;
pub use raster_header::{OblongCells, RasterHeader};
pub use rules::{Binary, Labels, LayerRules, NoData, Pixels, Rules, Scale};
use text::Text;

/// The most notes that a file or a run gets.
pub const MAX_NOTES: usize = 20;

/// Reads the one problem in `input`, and tells the user what was certainly no part of it.
pub fn problem(input: Input, rules: &LayerRules) -> anyhow::Result<ProblemInput> {
    let name = input.name.clone();
    let given = read(input, rules).context(name.clone())?;
    given.notes.iter().take(MAX_NOTES).for_each(|note| tell(format_args!("note: {name}: {note}")));
    Ok(given)
}

/// Adds the file that is given as the walls. What else it says counts where `given` is silent.
pub fn with_walls(given: ProblemInput, input: Input, rules: &LayerRules) -> anyhow::Result<ProblemInput> {
    let name = input.name.clone();
    let file = problem(input, &LayerRules { grid: rules.walls.clone(), ..rules.clone() })?;
    ensure!(
        file.grid.is_none() || file.walls.is_none(),
        "{name}: found both a grid and walls (give it as the grid, not as --walls)"
    );
    if let (Some(grid), Some(walls)) = (&given.raster_header, &file.raster_header) {
        walls.check_same_place(grid).context(name)?;
    }
    let (settings, raster_header) = (file.settings.then(given.settings), given.raster_header.or(file.raster_header));
    Ok(ProblemInput { walls: file.walls.or(file.grid), settings, raster_header, ..given })
}

pub fn read(input: Input, rules: &LayerRules) -> anyhow::Result<ProblemInput> {
    match input.head[..] {
        _ if input.head.starts_with(npy::MAGIC) => npy::read_grid(input, &rules.grid).map(Into::into),
        [0x89, b'P', b'N', b'G', ..] => picture::read_png(input, &rules.grid).map(Into::into),
        [b'P', b'1'..=b'6', b' ' | b'\t' | b'\r' | b'\n', ..] => picture::read_pnm(input, &rules.grid).map(Into::into),
        _ => read_text(input, rules),
    }
}

fn read_text(input: Input, both: &LayerRules) -> anyhow::Result<ProblemInput> {
    let (rules, is_csv) = (&both.grid, matches!(&*input.extension, "csv" | "tsv"));
    let (head, text) = Text::open(input, rules)?;
    match Format::of(&head, rules)? {
        Format::Object => object::read_file(&text.rest()?, both),
        Format::MovingAi => moving_ai::read(text, rules).map(Into::into),
        Format::Esri => esri::read(text, rules),
        Format::Matlab(rows) => paste::read_matlab(&head, rows, rules).map(Into::into),
        Format::Array { before } => {
            suggestion::for_json(paste::read(before, text, rules), &head[before.len()..], rules)
        }
        Format::Drawing(legend) => drawing::read_file(&text.rest()?, legend, rules).map(Into::into),
        Format::Table { separator } => suggestion::for_text(table::read(text, separator, is_csv, rules), &head, rules),
    }
}
