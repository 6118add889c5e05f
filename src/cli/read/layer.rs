//! Turns a file's values into cells, the same way for every format.

use anyhow::anyhow;

use super::legend::{EMOJI_STYLE, Legend, Meaning};
use super::marks::Marks;
use super::notes::Notes;
use super::refusal::refusal;
use super::rules::{Binary, Rules, Scale};
use super::value::Value;
use crate::grid::{Digits, Grid, GridBuilder, GridError, GridErrorKind, Position};
use crate::proto::convert::MAX_GOALS;

pub struct Layer {
    pub grid: Grid,
    pub marks: Marks,
    /// Whether the threshold made the cells.
    pub is_cut: bool,
}

pub struct LayerBuilder<'a> {
    rules: &'a Rules,
    cells: GridBuilder,
    /// A threshold leaves a file of 0s and 1s alone, and which kind a file is shows only at its end.
    /// So the reading without it is built too, until a value rules that out.
    uncut: Option<GridBuilder>,
    negative_cells: usize,
    is_picture: bool,
    starts: Vec<Position>,
    goals: Vec<Position>,
}

impl Layer {
    /// Reads text in the wire's strict form, which is quick, or gives `None` if the rules need each value.
    pub fn read_strictly(text: &str, rules: &Rules, notes: &mut Notes) -> Option<Result<Self, GridError>> {
        let digits = match rules.scale {
            Scale::Binary(Binary { is_always_cut: false, .. }) => Digits::Binary,
            Scale::Damage => Digits::Damage,
            _ => return None,
        };
        let grid = Grid::from_text(text, digits, rules.max_cells, &mut || true);
        Some(grid.and_then(|grid| {
            note_unused_threshold(&grid, rules, notes);
            Ok(Self { grid: orient(grid, rules)?, marks: Marks::default(), is_cut: false })
        }))
    }
}

impl<'a> LayerBuilder<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        let cells = GridBuilder::new(rules.max_cells);
        let may_be_uncut =
            matches!(rules.scale, Scale::Binary(Binary { threshold: Some(_), is_always_cut: false, .. }));
        let uncut = may_be_uncut.then(|| cells.clone());
        Self { rules, cells, uncut, negative_cells: 0, is_picture: false, starts: Vec::new(), goals: Vec::new() }
    }

    pub fn rules(&self) -> &'a Rules {
        self.rules
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value<'_>) -> anyhow::Result<()> {
        self.is_picture = matches!(value, Value::Grey(_));
        let cell = match self.rules.scale {
            Scale::Binary(Binary { threshold: None, .. }) => plain(value),
            Scale::Binary(Binary { threshold: Some(threshold), .. }) => self.cut(value, threshold),
            Scale::Damage => damage(value),
            Scale::Legend(ref legend) => self.look_up(value, legend),
        };
        match cell {
            Some(Meaning::Damage(damage)) => self.cells.push(damage).map_err(explain),
            Some(Meaning::Wall) => self.cells.push(None).map_err(explain),
            Some(Meaning::Start | Meaning::Goal) => self.cells.push(0).map_err(explain),
            Some(Meaning::Skip) if matches!(value, Value::Character(_)) => Ok(()),
            _ => Err(refusal(value, self.cells.position(), self.rules)),
        }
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

    pub fn finish(self, notes: &mut Notes) -> anyhow::Result<Layer> {
        let rules = self.rules;
        let is_cut = rules.threshold().is_some() && self.uncut.is_none();
        let grid = self.uncut.unwrap_or(self.cells).finish()?;
        if !is_cut && !self.is_picture {
            note_unused_threshold(&grid, rules, notes);
        }
        if let count @ 1.. = self.negative_cells {
            let cells = if count == 1 { "1 negative cell is".into() } else { format!("{count} negative cells are") };
            let advice = format!("if that means unknown, use --legend '-1=wall,…'{}", rules.legend_caveat());
            notes.push_on("negative cells", format!("{cells} below --threshold, and so read as 0 ({advice})"));
        }
        let marks = rules.legend().map(|legend| Marks::new(legend, &self.starts, &self.goals)).unwrap_or_default();
        Ok(Layer { grid: orient(grid, rules)?, marks, is_cut })
    }

    #[inline(always)]
    fn cut(&mut self, value: Value<'_>, threshold: f64) -> Option<Meaning> {
        if let Some(uncut) = &mut self.uncut {
            // If it is full, so is the other reading, which says so.
            match plain(value) {
                Some(Meaning::Damage(damage)) => drop(uncut.push(damage)),
                Some(_) => drop(uncut.push(None)),
                None => self.uncut = None,
            }
        }
        match value {
            Value::Number(number) if !number.is_nan() => {
                self.negative_cells += usize::from(number < threshold.min(0.0));
                Some(Meaning::Damage((number >= threshold).into()))
            }
            Value::Grey(grey) => Some(Meaning::Damage((grey < threshold).into())),
            _ => plain(value),
        }
    }

    fn look_up(&mut self, value: Value<'_>, legend: &Legend) -> Option<Meaning> {
        let meaning = legend.meaning(value);
        // One more than is allowed is enough to refuse them.
        match meaning {
            Some(Meaning::Start) if self.starts.len() < 2 => self.starts.push(self.cells.position()),
            Some(Meaning::Goal) if self.goals.len() <= MAX_GOALS => self.goals.push(self.cells.position()),
            _ => {}
        }
        meaning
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

#[inline(always)]
fn damage(value: Value<'_>) -> Option<Meaning> {
    match value {
        Value::Number(f64::INFINITY) => Some(Meaning::Wall),
        Value::Word(word) if word.parse() == Ok(f64::INFINITY) => Some(Meaning::Wall),
        Value::Number(number) => f64::from(number as u8).eq(&number).then_some(Meaning::Damage(number as u8)),
        Value::Grey(grey) => Some(Meaning::Damage(255 - grey.round() as u8)),
        _ => plain(value),
    }
}

/// For a grid of 0s and 1s that the threshold would have read otherwise.
fn note_unused_threshold(grid: &Grid, rules: &Rules, notes: &mut Notes) {
    let Some(threshold) = rules.threshold().filter(|&threshold| threshold <= 0.0 || threshold > 1.0) else { return };
    let kept = u8::from(threshold > 1.0);
    if grid.cells().any(|cell| cell == Some(kept)) {
        let advice = format!("--legend says what each value means{}", rules.legend_caveat());
        let text = format!("--threshold is not used, as every number is 0 or 1, so {kept} is still {kept} ({advice})");
        notes.push_on("unused threshold", text);
    }
}

fn orient(grid: Grid, rules: &Rules) -> Result<Grid, GridError> {
    if !matches!(rules.scale, Scale::Binary(Binary { invert: true, .. })) {
        return Ok(grid);
    }
    Grid::from_fn(grid.rows(), grid.columns(), |at| grid.damage(at).map(|damage| 1 - damage))
}

#[cold]
fn explain(error: GridError) -> anyhow::Error {
    if error.kind() == GridErrorKind::TooLarge { anyhow!("{error} (raise --max-cells)") } else { error.into() }
}
