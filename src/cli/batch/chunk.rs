//! What a worker does with a chunk: parse, solve, and write the lines.

use anyhow::{Context, anyhow, bail, ensure};

use super::earlier::{EarlierLine, mismatch};
use super::item::{Content, Item};
use crate::cli::answer::{self, Answer};
use crate::cli::engine::Engine;
use crate::cli::problem::{Problem, Question};
use crate::cli::read::object::{Object, syntax_error};
use crate::cli::read::{LayerRules, Note, Notes, ProblemInput, combine};
use crate::query::QueryError;

/// What holds for every line.
pub struct Run {
    pub engine: Engine,
    pub defaults: ProblemInput,
    /// The rows and columns of the grid that the defaults make.
    pub shared_size: Option<(usize, usize)>,
    pub rules: LayerRules,
    pub question: Question,
    pub has_bools: bool,
}

pub struct Answered {
    pub lines: String,
    pub problems: usize,
    pub faults: usize,
    /// Each with its line.
    pub notes: Vec<(usize, Note)>,
    /// A failure here ends the run, after `lines`.
    pub end: anyhow::Result<()>,
}

struct Entry {
    line: usize,
    id: Option<String>,
    is_kept: bool,
    /// An error is the line's own fault.
    problem: anyhow::Result<Problem>,
}

impl Run {
    /// The most items in a chunk. On a shared grid, a short line can be much work, and a path as long as the grid.
    pub fn max_items(&self) -> usize {
        const PATH_BYTES: usize = 16 << 20;
        match self.shared_size {
            Some((rows, columns)) if self.question.include_path => (PATH_BYTES / (rows * columns)).clamp(1, 64),
            Some(_) => 64,
            None => 256,
        }
    }

    /// `earlier` has the output that the first items got from an earlier run. It is checked, and not repeated.
    pub fn answer(&self, items: Vec<Item>, earlier: &[EarlierLine]) -> Answered {
        let mut notes = Vec::new();
        let entries: Vec<_> = items.into_iter().map(|item| self.parse(item, &mut notes)).collect();
        let (old, new) = entries.split_at(earlier.len());
        let mut answered = Answered { lines: String::new(), problems: entries.len(), faults: 0, notes, end: Ok(()) };
        let checked =
            old.iter().zip(earlier).try_for_each(|(entry, line)| self.check(entry, line, &mut answered.faults));
        answered.end = checked.and_then(|()| self.solve(new, &mut answered));
        answered
    }

    fn parse(&self, Item { line, content }: Item, all_notes: &mut Vec<(usize, Note)>) -> Entry {
        let (mut notes, is_kept) = (Notes::default(), !matches!(content, Content::Fault(_)));
        let (id, given) = match content {
            Content::Fault(fault) => (None, Err(anyhow!(fault))),
            Content::Layers(layers) => {
                let unpack = || {
                    let walls = layers.1.map(|walls| walls.unpack(&mut notes).context("walls")).transpose()?;
                    Ok(ProblemInput { walls, ..layers.0.unpack(&mut notes).context("grid")?.into() })
                };
                (Some((line - 1).to_string()), unpack())
            }
            Content::Json(text) => match Object::of_line(&text) {
                Ok(object) => {
                    (object.id().map(str::to_owned), object.read(&self.rules, &mut notes).map_err(|(error, ..)| error))
                }
                Err(error) => (None, Err(anyhow!(syntax_error(&error)))),
            },
        };
        all_notes.extend(notes.kept.into_iter().map(|note| (line, note)));
        Entry { line, id, is_kept, problem: given.and_then(|given| self.with_defaults(&given)) }
    }

    fn with_defaults(&self, own: &ProblemInput) -> anyhow::Result<Problem> {
        let defaults = &self.defaults;
        let grid = match (&own.grid, &own.walls) {
            (None, None) => None,
            (grid, walls) => {
                combine(grid.as_ref().or(defaults.grid.as_ref()), walls.as_ref().or(defaults.walls.as_ref()))?
            }
        };
        let size = grid.as_ref().map(|grid| (grid.rows(), grid.columns())).or(self.shared_size);
        let size = size.context("found no key `grid`, and there is no --grid or --walls")?;
        let question = match own.grid.as_ref().or(defaults.grid.as_ref()) {
            Some(layer) => layer.marks.complete(own.over(&self.question))?,
            None => own.over(&self.question),
        };
        Ok(Problem::new(grid, size, question)?)
    }

    fn solve(&self, entries: &[Entry], answered: &mut Answered) -> anyhow::Result<()> {
        let problems: Vec<_> = entries.iter().filter_map(|entry| entry.problem.as_ref().ok()).collect();
        let mut solutions = Vec::new();
        let solved = self.engine.solve(&problems, &mut solutions);
        let mut solutions = solutions.into_iter();
        for Entry { line, id, problem, .. } in entries {
            let text = match problem {
                Err(fault) => Err(format!("{fault:#}")),
                Ok(Problem { question, .. }) => match solutions.next() {
                    Some(Ok(solution)) => Ok(Answer::of(&solution).line(id.as_deref(), question)),
                    Some(Err(fault)) => Err(fault.to_string()),
                    None => return solved.with_context(|| format!("stopped at line {line}")),
                },
            };
            answered.faults += usize::from(text.is_err());
            answered.lines += &text.unwrap_or_else(|fault| answer::error_line(id.as_deref(), *line, &fault));
        }
        solved
    }

    /// Whether this run would have written the same `earlier` line. Unless that is sampled, its solution is trusted.
    fn check(&self, entry: &Entry, earlier: &EarlierLine, faults: &mut usize) -> anyhow::Result<()> {
        let (Entry { line, id, problem, is_kept }, text) = (entry, &earlier.text);
        // The id of a line that was not kept is unknown.
        let is_error = text.starts_with(answer::error_opening(id.as_deref(), *line).as_bytes())
            || (!is_kept && answer::is_error_for(text, *line));
        *faults += usize::from(is_error);
        let other_fields = || mismatch(format_args!("its answer to line {line} has another id or other fields"));
        let problem = match problem {
            Err(_) if is_error => return Ok(()),
            Err(fault) => {
                bail!(mismatch(format_args!("line {line} has an answer there, but is faulty now: {fault:#}")))
            }
            // To the first release, a list of goals was a fault of the line, and so was a bool of 255.
            Ok(problem) if is_error && (problem.question.goals().is_some() || self.has_bools) => return Ok(()),
            Ok(problem) => problem,
        };
        if is_error {
            ensure!(self.min_health(problem)?.is_err(), other_fields());
            return Ok(());
        }
        let written = Answer::in_line(text, id.as_deref(), &problem.question).with_context(other_fields)?.min_health;
        if earlier.is_sampled {
            let in_words =
                |least: Option<u32>| least.map_or_else(|| "no route".into(), |least| format!("min_health {least}"));
            let found = self.min_health(problem)?.map_or_else(|fault| fault.to_string(), in_words);
            let written = in_words(written);
            ensure!(
                found == written,
                mismatch(format_args!("it has {written} for line {line}, which now gives {found}"))
            );
        }
        Ok(())
    }

    fn min_health(&self, problem: &Problem) -> anyhow::Result<Result<Option<u32>, QueryError>> {
        let mut solutions = Vec::new();
        self.engine.solve(&[problem], &mut solutions)?;
        Ok(solutions.pop().context("there is no answer")?.map(|solution| solution.min_health()))
    }
}
