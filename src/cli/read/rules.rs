//! What the flags say about reading a file.

use std::sync::Arc;

use anyhow::bail;

use super::legend::{Legend, Meaning};
use super::value::{Value, is_cell};

#[derive(Clone)]
pub struct Rules {
    pub scale: Scale,
    pub labels: Option<Labels>,
    pub pixels: Option<Pixels>,
    pub max_cells: usize,
    pub is_walls: bool,
    /// Absent for walls, unless the user says.
    pub no_data: Option<NoData>,
}

/// What a raster's NODATA means.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum NoData {
    /// Nobody can stand there
    Wall,
    /// There is no wall, as around a barrier that was rasterized
    Open,
}

/// What a file's values mean.
#[derive(Clone)]
pub enum Scale {
    Binary(Binary),
    Damage,
    Legend(Arc<Legend>),
}

#[derive(Clone, Copy, Default)]
pub struct Binary {
    pub threshold: Option<f64>,
    pub invert: bool,
    /// Set for a stack of walls in which some grid needs the threshold, so that all its grids are read alike.
    pub is_always_cut: bool,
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

/// What a picture's numbers are.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Pixels {
    /// Each pixel's grey, from 0 for black to 255 for white
    Grey,
    /// The value that the file stores, or the index into its palette
    Stored,
}

#[derive(Clone)]
pub struct LayerRules {
    pub grid: Rules,
    pub walls: Rules,
    /// A key of an object must not contradict this.
    pub is_fewest_steps: bool,
}

impl Rules {
    /// Before any `--invert`.
    #[inline(always)]
    pub fn meaning(&self, value: Value<'_>) -> Option<Meaning> {
        let bit = |is_one: bool| Some(Meaning::Damage(is_one.into()));
        match (&self.scale, value) {
            (Scale::Legend(legend), _) => legend.meaning(value),
            (Scale::Damage, Value::Number(cost)) => Meaning::of_cost(cost),
            (Scale::Damage, Value::Grey(grey)) => Some(Meaning::Damage(255 - grey.round() as u8)),
            (&Scale::Binary(Binary { threshold: Some(threshold), .. }), Value::Grey(grey)) => bit(grey < threshold),
            // Below a positive threshold, a negative number more often means unknown than safe.
            (&Scale::Binary(Binary { threshold: Some(threshold), .. }), Value::Number(number)) => {
                bit(number >= threshold).filter(|_| number >= 0.0 || (number < 0.0 && threshold <= 0.0))
            }
            _ => plain(value),
        }
    }

    /// Whether someone who gave these flags could mean `token` as a cell.
    pub fn could_be_cell(&self, token: &str) -> bool {
        self.meaning(Value::of_token(token)).is_some() || (self.is_damage() && is_cell(token))
    }

    pub fn threshold(&self) -> Option<f64> {
        if let Scale::Binary(binary) = self.scale { binary.threshold } else { None }
    }

    pub fn is_damage(&self) -> bool {
        matches!(self.scale, Scale::Damage)
    }

    pub fn legend(&self) -> Option<&Legend> {
        if let Scale::Legend(legend) = &self.scale { Some(legend) } else { None }
    }

    /// These rules, with `round` applied to each number that a value is compared with.
    pub fn rounded(&self, round: fn(f64) -> f64) -> Self {
        let scale = match &self.scale {
            &Scale::Binary(binary) => Scale::Binary(Binary { threshold: binary.threshold.map(round), ..binary }),
            Scale::Damage => Scale::Damage,
            Scale::Legend(legend) => Scale::Legend(Arc::new(legend.rounded(round))),
        };
        Self { scale, ..*self }
    }

    /// For a format that has no numbers.
    pub fn without_threshold(&self) -> Self {
        let Scale::Binary(binary) = self.scale else { return self.clone() };
        Self { scale: Scale::Binary(Binary { threshold: None, ..binary }), ..*self }
    }

    /// What else must change in the command before a legend applies to this file.
    pub fn legend_caveat(&self) -> &'static str {
        match self.scale {
            _ if self.is_walls => " once this file is given as the grid instead of the walls",
            Scale::Damage => " in place of --damage",
            Scale::Binary(Binary { invert: true, .. }) => " in place of --invert",
            _ => "",
        }
    }

    /// The most bytes of one thing that is held whole, such as a line. Python's JSON takes three for a cell.
    pub fn max_held_bytes(&self) -> usize {
        4 * self.max_cells + (32 << 20)
    }

    pub fn check_size(&self, rows: usize, columns: usize) -> anyhow::Result<()> {
        let max_cells = self.max_cells;
        match rows.saturating_mul(columns) {
            0 => bail!("found no cells, expected at least one"),
            cells if cells > max_cells => {
                bail!("found {rows} x {columns} cells, over the limit of {max_cells} (raise --max-cells)")
            }
            _ => Ok(()),
        }
    }
}

/// What `value` is without any flag.
#[inline(always)]
#[expect(clippy::float_cmp, reason = "only exactly these count")]
pub fn plain(value: Value<'_>) -> Option<Meaning> {
    let bit = |is_zero: bool, is_one: bool| (is_zero | is_one).then_some(Meaning::Damage(is_one.into()));
    match value {
        Value::Number(number) => bit(number == 0.0, number == 1.0),
        Value::Grey(grey) => bit(grey == 255.0, grey == 0.0),
        Value::Character('#') | Value::NoData => Some(Meaning::Wall),
        _ => None,
    }
}
