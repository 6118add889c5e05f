//! The flags that `solve` and `batch` share.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::read::{Binary, Labels, LayerRules, Legend, NoData, Pixels, Rules, Scale};
use super::remote::RemoteOptions;
use super::settings::{Goal, MetricFlag, MovesFlag, Settings};
use crate::grid::Position;
use crate::question::Question;
use crate::server::{DEFAULT_MAX_CELLS, cell_count};

#[derive(Args)]
pub struct Options {
    /// A layer in which 1 is a wall
    #[arg(long, value_name = "FILE")]
    pub walls: Option<PathBuf>,

    /// The health to start with
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    health: Option<u64>,

    /// Row and column, from 0 [default: top left]
    #[arg(long, value_name = "R,C", value_parser = position, allow_hyphen_values = true)]
    start: Option<Position>,

    /// Row and column, from 0. Repeat it to end at the safest of several goals [default: bottom right]
    #[arg(long, value_name = "R,C", value_parser = position, allow_hyphen_values = true)]
    goal: Vec<Position>,

    /// The steps that a walk may take [default: 4]
    #[arg(long)]
    moves: Option<MovesFlag>,

    /// What a walk pays for [default: cells]
    #[arg(long)]
    metric: Option<MetricFlag>,

    /// A cell's height and width, or one number for both, with --metric distance [default: 1]
    #[arg(long, value_name = "H,W", value_parser = cell_size, allow_hyphen_values = true)]
    cell_size: Option<[f64; 2]>,

    /// Print the path: U, D, L or R for each step, and 7, 9, 1 or 3 for a diagonal, as on a keypad
    #[arg(long)]
    path: bool,

    /// Print the path with the fewest steps that the health survives, instead of the safest
    #[arg(long)]
    fewest_steps: bool,

    /// With no route, print the path to the reachable cell that is nearest to the goal
    #[arg(long)]
    closest: bool,

    /// Count the start as a safe cell, even if it is a wall
    #[arg(long)]
    free_start: bool,

    /// Read each number as a cell's damage, 0 or more, and inf as a wall. In a picture, darker is more
    #[arg(long, conflicts_with = "invert")]
    damage: bool,

    /// What each character or number means, such as 'S=start,G=goal,.=0,~=5,#=wall' or '-1=wall,0..49=0,else=1'
    ///
    /// Left of =: a character, space, tab, comma, equals, a number, a range such as 1..80 or 0.65.., nan,
    /// a colour such as #ffff00, or else.
    /// Right of it: a damage, wall, start, goal, or skip for a character that is no cell
    #[arg(long, conflicts_with_all = ["damage", "invert"], allow_hyphen_values = true)]
    legend: Option<Legend>,

    /// Cut the values in two: a number of N or more is 1, and so is a pixel darker than N of 255
    #[arg(long, value_name = "N", value_parser = threshold, allow_negative_numbers = true)]
    threshold: Option<f64>,

    /// The labels that a table of text or CSV has, where they could be cells
    #[arg(long)]
    labels: Option<Labels>,

    /// What a picture's numbers are, where that is in doubt
    #[arg(long)]
    pixels: Option<Pixels>,

    /// Swap 0 and 1 in the unsafe layer
    #[arg(long)]
    invert: bool,

    /// Swap 0 and 1 in the walls
    #[arg(long)]
    invert_walls: bool,

    /// What NODATA means in a raster of walls, where that is in doubt
    #[arg(long, requires = "walls")]
    walls_nodata: Option<NoData>,

    /// The most cells in one grid
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_CELLS, value_parser = cell_count)]
    max_cells: usize,

    #[command(flatten)]
    pub remote: RemoteOptions,
}

impl Options {
    pub fn rules(&self) -> LayerRules {
        let binary = |invert| Scale::Binary(Binary { threshold: self.threshold, invert, is_always_cut: false });
        let scale = match &self.legend {
            Some(legend) => Scale::Legend(Arc::new(legend.clone())),
            None if self.damage => Scale::Damage,
            None => binary(self.invert),
        };
        let walls_pixels = self.pixels.filter(|_| matches!(scale, Scale::Binary(_)));
        let grid = Rules {
            scale,
            labels: self.labels,
            pixels: self.pixels,
            max_cells: self.max_cells,
            is_walls: false,
            no_data: Some(NoData::Wall),
        };
        let walls = Rules {
            scale: binary(self.invert_walls),
            pixels: walls_pixels,
            is_walls: true,
            no_data: self.walls_nodata,
            ..grid
        };
        LayerRules { grid, walls, is_fewest_steps: self.fewest_steps }
    }

    /// What the flags ask, and what `file` asks where they are silent.
    pub fn question(&self, file: Settings) -> Question {
        let mut flags = Settings::default();
        flags.add(self.health, |question, health| question.health = Some((health as f64).into()));
        flags.add(self.start, |question, start| question.start = Some(start));
        flags.add(Goal::of(self.goal.clone()), Goal::set);
        flags.add(self.moves, |question, moves| question.moves = moves.into());
        flags.add(self.metric, |question, metric| question.metric = metric.into());
        flags.add(self.cell_size, |question, size| question.cell_size = Some(size.map(Into::into)));
        flags.add(Some(self.closest), |question, is_given| question.closest |= is_given);
        flags.add(Some(self.free_start), |question, is_given| question.free_start |= is_given);
        let mut question = Question::default();
        (question.include_path, question.fewest_steps) = (self.path || self.fewest_steps, self.fewest_steps);
        file.then(flags).apply(question)
    }

    /// The flag that reads a grid, and so does nothing for walls alone.
    pub fn flag_for_grid(&self) -> Option<&'static str> {
        self.legend.as_ref().map(|_| "--legend").or(self.invert.then_some("--invert"))
    }

    /// The files that these flags name.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.walls.iter().chain(self.remote.files())
    }
}

fn position(text: &str) -> Result<Position, &'static str> {
    let read = |(row, column): (&str, &str)| Some(Position::new(row.trim().parse().ok()?, column.trim().parse().ok()?));
    text.split_once(',').and_then(read).ok_or("expected a row and a column from 0, such as 0,4")
}

fn cell_size(text: &str) -> Result<[f64; 2], &'static str> {
    let read = |text: &str| text.trim().parse().ok().filter(|length| (1e-9..=1e9).contains(length));
    let (height, width) = text.split_once(',').unwrap_or((text, text));
    read(height).zip(read(width)).map(Into::into).ok_or("expected a height and a width from 1e-9 to 1e9, such as 30,10")
}

fn threshold(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number")
}
