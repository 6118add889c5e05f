//! Turns a file's values into cells, the same way for every format.

use anyhow::{anyhow, bail};

use crate::grid::{Cell, Grid, GridBuilder, GridError, GridErrorKind};
use crate::text::quoted;

const DAMAGE: &str = "a whole number from 0 to 255, or inf or # for a wall";

#[derive(Clone, Copy)]
pub struct Rules {
    pub threshold: Option<f64>,
    pub invert: bool,
    pub is_damage: bool,
    /// Guessed if absent.
    pub labels: Option<Labels>,
    pub max_cells: usize,
}

/// The labels that a table has.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Labels {
    /// Every row and column holds cells
    None,
    /// The first column labels the rows
    Rows,
    /// The first row labels the columns
    Columns,
    /// Both of those
    Both,
}

#[derive(Clone, Copy)]
pub struct LayerRules {
    pub grid: Rules,
    pub walls: Rules,
}

impl Rules {
    pub fn check_size(self, rows: usize, columns: usize) -> anyhow::Result<()> {
        let max_cells = self.max_cells;
        match rows.saturating_mul(columns) {
            0 => bail!("found no cells, expected at least one"),
            cells if cells > max_cells => {
                bail!("found {rows} x {columns} cells, over the limit of {max_cells} (raise --max-cells)")
            }
            _ => Ok(()),
        }
    }

    /// Reads text in the wire's strict form, which is quick.
    pub fn read_strictly(self, text: &str) -> anyhow::Result<Grid> {
        let grid = if self.is_damage { Grid::from_damage_text(text) } else { text.parse() };
        let grid = grid.map_err(|error| {
            let message = error.to_string();
            anyhow!(
                message.split_once(": ").map_or(&*message, |(_field, cause)| cause).replace("damage_text", "--damage")
            )
        })?;
        self.check_size(grid.rows(), grid.columns())?;
        self.orient(grid)
    }

    fn orient(self, grid: Grid) -> anyhow::Result<Grid> {
        let inverted = || Grid::from_fn(grid.rows(), grid.columns(), |at| grid.damage(at).map(|damage| 1 - damage));
        Ok(if self.invert { inverted()? } else { grid })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    Number(f64),
    /// From 0 for black to 255 for white.
    Brightness(f64),
    Wall,
}

impl Value {
    /// Reads one cell of text, which has lost its quotes and spaces.
    pub fn parse(token: &str) -> Option<Self> {
        Some(Self::Number(match token {
            "#" => return Some(Self::Wall),
            "0" => 0.0,
            "1" => 1.0,
            _ if token.eq_ignore_ascii_case("false") => 0.0,
            _ if token.eq_ignore_ascii_case("true") => 1.0,
            _ => token.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())?,
        }))
    }

    /// The cell that this is without any threshold.
    pub fn plain(self) -> Option<Cell> {
        match self {
            Self::Number(0.0) | Self::Brightness(255.0) => Some(Cell::Safe),
            Self::Number(1.0) | Self::Brightness(0.0) => Some(Cell::Unsafe),
            Self::Wall => Some(Cell::Wall),
            _ => None,
        }
    }

    fn cut_at(self, threshold: f64) -> Cell {
        match self {
            Self::Number(number) if number >= threshold => Cell::Unsafe,
            Self::Brightness(brightness) if brightness < threshold => Cell::Unsafe,
            Self::Wall => Cell::Wall,
            _ => Cell::Safe,
        }
    }
}

/// A threshold leaves a file of 0s and 1s alone, and which kind a file is shows only at its end.
/// So both readings are built, until a value rules the plain one out.
pub struct Layer {
    rules: Rules,
    plain: Option<GridBuilder>,
    cut: GridBuilder,
}

impl Layer {
    pub fn new(rules: Rules) -> Self {
        Self { rules, plain: Some(GridBuilder::new(rules.max_cells)), cut: GridBuilder::new(rules.max_cells) }
    }

    /// For part of a file that has other values than 0 and 1 elsewhere.
    pub fn thresholded(rules: Rules) -> Self {
        Self { plain: None, ..Self::new(rules) }
    }

    pub fn push_token(&mut self, token: &str) -> anyhow::Result<()> {
        match Value::parse(token) {
            Some(value) => self.push(value),
            None if self.rules.is_damage && token.parse() == Ok(f64::INFINITY) => self.push(Value::Wall),
            None if token.is_empty() => bail!("found an empty cell {}", self.place()),
            None if token == "..." => bail!("found '...', where numpy has left cells out (save it with numpy.save)"),
            None if self.rules.is_damage => bail!("found {} {}, expected {DAMAGE}", quoted(token), self.place()),
            None => bail!("found {} {}, expected 0, 1 or # for a wall", quoted(token), self.place()),
        }
    }

    pub fn push(&mut self, value: Value) -> anyhow::Result<()> {
        if self.rules.is_damage {
            let damage = match value {
                Value::Wall | Value::Number(f64::INFINITY) => None,
                Value::Brightness(brightness) => Some(255 - brightness.round() as u8),
                Value::Number(number) if f64::from(number as u8).eq(&number) => Some(number as u8),
                Value::Number(number) => bail!("found {number:?} {}, expected {DAMAGE}", self.place()),
            };
            return self.plain.iter_mut().try_for_each(|plain| plain.push(damage)).map_err(explain);
        }
        match (value.plain(), value, self.rules.threshold) {
            (Some(cell), ..) => self.plain.iter_mut().try_for_each(|plain| plain.push(cell)).map_err(explain)?,
            (None, Value::Number(number), _) if number.is_nan() => bail!("found NaN {}", self.place()),
            (None, Value::Number(number), None) => {
                let number = format!("{number:?}");
                let number = number.trim_end_matches(".0");
                bail!(
                    "found {number} {}, expected 0 or 1 (with --threshold N, N or more is 1; --damage reads costs)",
                    self.place()
                )
            }
            (None, Value::Brightness(brightness), None) => bail!(
                "found a pixel of brightness {brightness:.0} {}, expected black or white \
                 (with --threshold N, darker than N of 255 is 1)",
                self.place()
            ),
            _ => self.plain = None,
        }
        self.rules.threshold.map_or(Ok(()), |threshold| self.cut.push(value.cut_at(threshold))).map_err(explain)
    }

    pub fn end_row(&mut self) -> anyhow::Result<()> {
        self.plain.iter_mut().chain([&mut self.cut]).try_for_each(GridBuilder::end_row).map_err(explain)
    }

    pub fn finish(self) -> anyhow::Result<Grid> {
        self.rules.orient(self.plain.unwrap_or(self.cut).finish().map_err(explain)?)
    }

    fn place(&self) -> String {
        let at = self.plain.as_ref().unwrap_or(&self.cut).position();
        format!("at row {}, column {}", at.row, at.column)
    }
}

fn explain(error: GridError) -> anyhow::Error {
    if error.kind() == GridErrorKind::TooLarge { anyhow!("{error} (raise --max-cells)") } else { error.into() }
}
