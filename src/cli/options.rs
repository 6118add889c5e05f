//! The flags that `solve` and `batch` share.

use std::path::PathBuf;

use clap::Args;

use super::read::{LayerRules, Rules};
use super::remote::RemoteOptions;
use crate::grid::Position;
use crate::server::{DEFAULT_MAX_CELLS, cell_count};

#[derive(Args)]
pub struct Options {
    /// A layer in which 1 is a wall
    #[arg(long, value_name = "FILE")]
    pub walls: Option<PathBuf>,

    /// The health to start with
    #[arg(long, value_name = "N")]
    pub health: Option<u32>,

    /// Row and column, from 0 [default: top left]
    #[arg(long, value_name = "R,C", value_parser = position)]
    pub start: Option<Position>,

    /// Row and column, from 0 [default: bottom right]
    #[arg(long, value_name = "R,C", value_parser = position)]
    pub goal: Option<Position>,

    /// Print the path: one of U, D, L and R a step
    #[arg(long)]
    pub path: bool,

    /// In a file that is not just 0 and 1, a number of N or more is 1, and so is a pixel darker than N of 255
    #[arg(long, value_name = "N", value_parser = threshold, allow_negative_numbers = true)]
    threshold: Option<f64>,

    /// Swap 0 and 1 in the unsafe layer
    #[arg(long)]
    invert: bool,

    /// Swap 0 and 1 in the walls
    #[arg(long)]
    invert_walls: bool,

    /// The most cells in one grid
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_CELLS, value_parser = cell_count)]
    max_cells: usize,

    #[command(flatten)]
    pub remote: RemoteOptions,
}

impl Options {
    pub fn rules(&self) -> LayerRules {
        let grid = Rules { threshold: self.threshold, invert: self.invert, max_cells: self.max_cells };
        LayerRules { grid, walls: Rules { invert: self.invert_walls, ..grid } }
    }
}

fn position(text: &str) -> Result<Position, &'static str> {
    let read = |(row, column): (&str, &str)| Some(Position::new(row.trim().parse().ok()?, column.trim().parse().ok()?));
    text.split_once(',').and_then(read).ok_or("expected a row and a column, such as 0,4")
}

fn threshold(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number")
}
