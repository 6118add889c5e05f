//! Makes a problem of an item of the input and the run's defaults.

use anyhow::{Context, anyhow};

use super::item::{Content, Item};
use crate::cli::read::object::{Object, syntax_error};
use crate::cli::read::problem_input::{AreCut, UnclearThreshold, combine};
use crate::cli::read::{LayerRules, OblongCells, ProblemInput, held};
use crate::client::Problem;
use crate::grid::Grid;
use crate::question::Question;

/// What holds for a line that does not say otherwise.
pub struct Defaults {
    pub question: Question,
    pub rules: LayerRules,
    layers: ProblemInput,
    /// The grid that the `layers` make.
    pub shared: Option<Grid>,
}

pub struct Entry {
    pub line: usize,
    pub id: Option<String>,
    /// False for a line that was never parsed, whose id is unknown.
    pub is_parsed: bool,
    /// Its question is resolved. An error is the line's own fault.
    pub problem: anyhow::Result<Problem>,
    /// For the line's own layers.
    pub are_cut: AreCut,
    pub notes: Vec<String>,
}

impl Defaults {
    pub fn new(question: Question, layers: ProblemInput, rules: LayerRules) -> anyhow::Result<Self> {
        let shared = match combine([layers.grid.as_ref(), layers.walls.as_ref()], None) {
            // The threshold may be meant for the lines' own layers.
            Err(error) if error.is::<UnclearThreshold>() => None,
            combined => combined?.0,
        };
        Ok(Self { question, rules, layers, shared })
    }

    /// An error is no fault of the line, and ends the run.
    pub fn parse(&self, Item { line, content }: Item) -> anyhow::Result<Entry> {
        let is_parsed = !matches!(content, Content::Fault(_));
        let (id, given) = match content {
            Content::Fault(fault) => (None, Err(anyhow!(fault))),
            Content::Layers(layers) => {
                let unpack = || {
                    let walls = layers.1.map(|walls| walls.unpack().context("walls")).transpose()?;
                    Ok(ProblemInput { walls, ..layers.0.unpack().context("grid")?.into() })
                };
                (Some((line - 1).to_string()), unpack())
            }
            Content::Json(text) => match Object::of_line(&text) {
                Ok(object) => (object.id().map(on_one_line), object.read(&self.rules).map_err(|(error, ..)| error)),
                Err(error) => (None, Err(anyhow!(syntax_error(&error)))),
            },
        };
        let (problem, are_cut, notes) = match given.and_then(|given| Ok((self.complete(&given)?, given.notes))) {
            Ok(((problem, are_cut), notes)) => (Ok(problem), are_cut, notes),
            Err(error)
                if error.is::<UnclearThreshold>() || error.is::<OblongCells>() || held::is_out_of_memory(&error) =>
            {
                return Err(error.context(format!("stopped at line {line}")));
            }
            Err(fault) => (Err(fault), [None; 2], Vec::new()),
        };
        Ok(Entry { line, id, is_parsed, problem, are_cut, notes })
    }

    fn complete(&self, own: &ProblemInput) -> anyhow::Result<(Problem, AreCut)> {
        let layers =
            [own.grid.as_ref().or(self.layers.grid.as_ref()), own.walls.as_ref().or(self.layers.walls.as_ref())];
        let is_own = [own.grid.is_some(), own.walls.is_some()];
        let (grid, are_cut) = if is_own == [false; 2] && self.shared.is_some() {
            (None, [None; 2])
        } else {
            let takes_threshold = [is_own[0] && self.rules.grid.threshold().is_some(), is_own[1]];
            combine(layers, takes_threshold.iter().position(|&takes| takes))?
        };
        let size = grid.as_ref().or(self.shared.as_ref()).map(|grid| (grid.rows(), grid.columns()));
        let size = size.context("found no key `grid`, and there is no --grid or --walls")?;
        let question = own.settings.apply(self.question.clone());
        let mut question = if let Some(layer) = layers[0] { layer.marks.complete(question)? } else { question };
        self.layers.raster_header.iter().try_for_each(|header| header.check_cells(&question))?;
        question.resolve(size)?;
        Ok((Problem::of(grid, question), [0, 1].map(|index| are_cut[index].filter(|_| is_own[index]))))
    }
}

/// An id in an array of objects may be spread over lines.
fn on_one_line(id: &str) -> String {
    if id.contains('\n') { id.lines().map(str::trim).collect() } else { id.into() }
}
