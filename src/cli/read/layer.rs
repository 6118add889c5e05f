//! Turns a file's values into cells, the same way for every format.

use anyhow::anyhow;

use super::held;
use super::legend::{EMOJI_STYLE, Meaning};
use super::marks::Marks;
use super::rules::{Binary, Rules, Scale, plain};
use super::suggestion::refusal;
use super::value::Value;
use crate::grid::{Digits, Grid, GridBuilder, GridError, GridErrorKind, Position};
use crate::proto::convert::MAX_GOALS;

pub struct Layer {
    pub grid: Grid,
    pub marks: Marks,
    pub threshold: Threshold,
    /// Whether the cells that read as walls are a raster's NODATA, which may be meant as open.
    pub is_no_data_unclear: bool,
}

/// What a layer makes of `--threshold`.
pub enum Threshold {
    /// There is none, or it changes nothing.
    Idle,
    Needed,
    /// The layer has only 0s and 1s, which it makes all alike. This is the grid without it.
    Flattens(Box<Grid>),
}

pub struct LayerBuilder<'a> {
    rules: &'a Rules,
    cells: GridBuilder,
    /// The reading without the threshold, until a value rules that out.
    uncut: Option<GridBuilder>,
    is_changed_by_threshold: bool,
    is_inverted: bool,
    starts: Vec<Position>,
    goals: Vec<Position>,
}

impl Layer {
    /// Reads text in the wire's strict form, which is quick. Anything else is left to a [`LayerBuilder`].
    pub fn read_strictly(text: &str, rules: &Rules) -> Option<Self> {
        let digits = match rules.scale {
            Scale::Binary(Binary { threshold: None, invert: false, .. }) => Digits::Binary,
            Scale::Damage => Digits::Damage,
            _ => return None,
        };
        let grid = Grid::from_text(text, digits, rules.max_cells, &mut || true).ok()?;
        Some(Self { grid, marks: Marks::default(), threshold: Threshold::Idle, is_no_data_unclear: false })
    }
}

impl<'a> LayerBuilder<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        let binary = if let Scale::Binary(binary) = rules.scale { binary } else { Binary::default() };
        let cells = GridBuilder::new(rules.max_cells);
        let uncut = (binary.threshold.is_some() && !binary.is_always_cut).then(|| cells.clone());
        let (starts, goals) = Default::default();
        Self { rules, cells, uncut, is_changed_by_threshold: false, is_inverted: binary.invert, starts, goals }
    }

    pub fn rules(&self) -> &'a Rules {
        self.rules
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value<'_>) -> anyhow::Result<()> {
        let meaning = match self.rules.meaning(value) {
            Some(Meaning::Skip) if matches!(value, Value::Character(_)) => return Ok(()),
            Some(Meaning::Skip) | None => return Err(refusal(value, self.position(), self.rules)),
            Some(Meaning::RealDamage(damage)) => return self.cells.push_real(damage).map_err(explain),
            Some(meaning) => meaning,
        };
        // One more than is allowed is enough to refuse them.
        match meaning {
            Meaning::Start if self.starts.len() < 2 => self.starts.push(self.position()),
            Meaning::Goal if self.goals.len() <= MAX_GOALS => {
                self.goals.try_reserve(1).map_err(|_| held::out_of_memory(2 * size_of_val(&self.goals[..])))?;
                self.goals.push(self.position());
            }
            _ => {}
        }
        let cell = |meaning| match meaning {
            Meaning::Damage(damage) => Some(damage ^ u8::from(self.is_inverted)),
            _ => (meaning != Meaning::Wall).then_some(0),
        };
        if let Some(uncut) = &mut self.uncut {
            match plain(value) {
                Some(plain) => {
                    self.is_changed_by_threshold |= plain != meaning;
                    uncut.push(cell(plain)).map_err(explain)?;
                }
                None => self.uncut = None,
            }
        }
        self.cells.push(cell(meaning)).map_err(explain)
    }

    /// Adds a 0, whatever the rules.
    pub fn push_safe(&mut self) -> anyhow::Result<()> {
        self.uncut.iter_mut().chain([&mut self.cells]).try_for_each(|cells| cells.push(0)).map_err(explain)
    }

    /// One character a cell.
    pub fn push_characters(&mut self, text: &str) -> anyhow::Result<()> {
        let mut characters = text.chars().filter(|&character| character != EMOJI_STYLE);
        characters.try_for_each(|character| self.push(Value::of_character(character)))
    }

    /// Where the next cell goes.
    pub fn position(&self) -> Position {
        self.cells.position()
    }

    pub fn end_row(&mut self) -> anyhow::Result<()> {
        self.uncut.iter_mut().chain([&mut self.cells]).try_for_each(GridBuilder::end_row).map_err(explain)
    }

    pub fn finish(self) -> anyhow::Result<Layer> {
        let threshold = match self.uncut {
            Some(uncut) if self.is_changed_by_threshold => Threshold::Flattens(Box::new(uncut.finish()?)),
            None if self.rules.threshold().is_some() => Threshold::Needed,
            _ => Threshold::Idle,
        };
        let marks = self.rules.legend().map(|legend| Marks::new(legend, &self.starts, self.goals));
        Ok(Layer { grid: self.cells.finish()?, marks: marks.unwrap_or_default(), threshold, is_no_data_unclear: false })
    }
}

#[cold]
fn explain(error: GridError) -> anyhow::Error {
    if error.kind() == GridErrorKind::TooLarge { anyhow!("{error} (raise --max-cells)") } else { error.into() }
}
