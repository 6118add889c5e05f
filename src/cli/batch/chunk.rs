//! What a worker does with a chunk: parse, solve, and write the lines.

use anyhow::{Context, anyhow, ensure};

use super::output::mismatch;
use super::source::{Content, Item};
use crate::cli::answer::{self, Answer};
use crate::cli::engine::Engine;
use crate::cli::problem::{Problem, Question};
use crate::cli::read::object::{Object, syntax_error};
use crate::cli::read::{LayerRules, ProblemInput, combine};

/// What holds for every line.
pub struct Run {
    pub engine: Engine,
    pub defaults: ProblemInput,
    /// The rows and columns of the grid that the defaults make.
    pub shared_size: Option<(usize, usize)>,
    pub rules: LayerRules,
    pub question: Question,
}

pub struct Answered {
    pub lines: String,
    pub problems: usize,
    pub faults: usize,
    /// Each with a line that has it.
    pub unknown_keys: Vec<(usize, String)>,
    /// A failure here ends the run, after `lines`.
    pub end: anyhow::Result<()>,
}

struct Entry {
    line: usize,
    id: Option<String>,
    /// An error is the line's own fault.
    problem: anyhow::Result<Problem>,
}

impl Run {
    /// `earlier` has the output that the first items got from an earlier run. It is checked, and not repeated.
    pub fn answer(&self, items: &[Item], earlier: &[Vec<u8>]) -> Answered {
        let mut unknown_keys = Vec::new();
        let entries: Vec<_> = items.iter().map(|item| self.parse(item, &mut unknown_keys)).collect();
        let (old, new) = entries.split_at(earlier.len());
        let mut answered =
            Answered { lines: String::new(), problems: items.len(), faults: 0, unknown_keys, end: Ok(()) };
        let checked =
            old.iter().zip(earlier).try_for_each(|(entry, line)| self.check(entry, line, &mut answered.faults));
        answered.end = checked.and_then(|()| self.solve(new, &mut answered));
        answered
    }

    fn parse(&self, &Item { line, ref content }: &Item, unknown_keys: &mut Vec<(usize, String)>) -> Entry {
        let (id, given) = match content {
            Content::Layers { grid, walls } => {
                let unpack = || {
                    let walls =
                        walls.as_ref().map(|walls| walls.unpack(self.rules.walls).context("walls")).transpose()?;
                    Ok(ProblemInput {
                        grid: Some(grid.unpack(self.rules.grid).context("grid")?),
                        walls,
                        ..ProblemInput::default()
                    })
                };
                (Some((line - 1).to_string()), unpack())
            }
            // Files that were joined end to end have a byte order mark at each seam.
            Content::Json(text) => match Object::parse(text.strip_prefix(BOM).unwrap_or(text).trim_ascii_end()) {
                Ok(object) => {
                    unknown_keys.extend(object.unknown_keys().map(|key| (line, key.to_owned())));
                    (object.id().map(str::to_owned), object.read(self.rules).map_err(|(error, _)| error))
                }
                Err(error) => (None, Err(anyhow!(syntax_error(&error)))),
            },
        };
        Entry { line, id, problem: given.and_then(|given| self.with_defaults(&given)) }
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
        Ok(Problem::new(grid, size, own.over(&self.question))?)
    }

    fn solve(&self, entries: &[Entry], answered: &mut Answered) -> anyhow::Result<()> {
        let problems: Vec<_> = entries.iter().filter_map(|entry| entry.problem.as_ref().ok()).collect();
        let mut solutions = Vec::new();
        let solved = self.engine.solve(&problems, &mut solutions);
        let mut solutions = solutions.into_iter();
        for Entry { line, id, problem } in entries {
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

    /// Whether this run, given the same solution, would have written the same `earlier` line.
    fn check(&self, Entry { line, id, problem }: &Entry, earlier: &[u8], faults: &mut usize) -> anyhow::Result<()> {
        let is_error = earlier.starts_with(answer::error_opening(id.as_deref(), *line).as_bytes());
        *faults += usize::from(is_error);
        let matches = match problem {
            Err(_) => is_error,
            Ok(problem) if !is_error => Answer::in_line(earlier, id.as_deref(), &problem.question).is_some(),
            // In the first release, a list of goals was a fault of the line.
            Ok(problem) if problem.question.goals().is_some() => true,
            Ok(problem) => {
                let mut solutions = Vec::new();
                self.engine.solve(&[problem], &mut solutions)?;
                solutions.iter().all(Result::is_err)
            }
        };
        ensure!(matches, mismatch(format_args!("its answer to line {line} has another id or other fields")));
        Ok(())
    }
}

const BOM: &[u8] = "\u{feff}".as_bytes();
