//! What a worker does with a chunk: parse, solve, and write the lines.

use anyhow::{Context, bail, ensure};

use super::agreement::{check_agrees, could_begin};
use super::earlier::{EarlierLine, mismatch};
use super::entry::{Defaults, Entry};
use super::fingerprints::{self, Fingerprint};
use super::item::Item;
use crate::cli::answer::{self, Answer};
use crate::cli::engine::Engine;
use crate::client::Problem;
use crate::grid::Grid;
use crate::solution::rounding::TOO_MUCH;

/// What holds for every line.
pub struct Run {
    pub engine: Engine,
    pub defaults: Defaults,
    shared_fingerprint: Fingerprint,
    has_bools: bool,
}

pub struct Answered {
    /// The length of the earlier run's lines that were found right. `lines` follow them.
    pub kept_bytes: usize,
    pub lines: String,
    /// One for each kept line, and each new one.
    pub fingerprints: Vec<Fingerprint>,
    pub problems: usize,
    pub faults: usize,
    /// Each with its line.
    pub notes: Vec<(usize, String)>,
    /// For the grid and the walls, the first line that was read without the threshold, and the first with it.
    pub first_lines: [[Option<usize>; 2]; 2],
    /// A failure here ends the run, after `lines`.
    pub end: anyhow::Result<()>,
}

impl Run {
    pub fn new(engine: Engine, defaults: Defaults, has_bools: bool) -> Self {
        Self { engine, shared_fingerprint: fingerprints::of_shared(defaults.shared.as_ref()), defaults, has_bools }
    }

    /// The most items in a chunk. On a shared grid, a short line can be much work, and a path as long as the grid.
    pub fn max_items(&self) -> usize {
        const PATH_BYTES: usize = 16 << 20;
        match &self.defaults.shared {
            Some(grid) if self.defaults.question.include_path => {
                (PATH_BYTES / (grid.rows() * grid.columns())).clamp(1, 64)
            }
            Some(_) => 64,
            None => 256,
        }
    }

    /// `earlier` has the output that the first items got from an earlier run. It is checked, and not repeated.
    pub fn answer(&self, items: Vec<Item>, earlier: &[EarlierLine]) -> Answered {
        let (lines, fingerprints, notes, first_lines) = Default::default();
        let mut answered = Answered {
            kept_bytes: 0,
            lines,
            fingerprints,
            problems: items.len(),
            faults: 0,
            notes,
            first_lines,
            end: Ok(()),
        };
        let mut entries = Vec::with_capacity(items.len());
        let parsed = items.into_iter().try_for_each(|item| {
            let mut entry = self.defaults.parse(item)?;
            answered.notes.extend(entry.notes.drain(..).map(|note| (entry.line, note)));
            for (lines, is_cut) in answered.first_lines.iter_mut().zip(entry.are_cut) {
                is_cut.map(|is_cut| lines[usize::from(is_cut)].get_or_insert(entry.line));
            }
            entries.push(entry);
            anyhow::Ok(())
        });
        answered.end = self.solve(&entries, earlier, &mut answered).and(parsed);
        answered
    }

    fn solve(&self, entries: &[Entry], earlier: &[EarlierLine], answered: &mut Answered) -> anyhow::Result<()> {
        let fingerprint = |entry: &Entry, line: &[u8]| fingerprints::of_line(self.shared_fingerprint, entry, line);
        let is_vouched = |(entry, old): (&Entry, &EarlierLine)| {
            old.fingerprint.is_some_and(|kept| kept == fingerprint(entry, &old.text))
        };
        let mut are_vouched: Vec<_> = entries.iter().zip(earlier).map(is_vouched).collect();
        are_vouched.resize(entries.len(), false);
        let unsolved = entries.iter().zip(&are_vouched).filter(|&(_, is_vouched)| !is_vouched);
        let problems: Vec<_> = unsolved.filter_map(|(entry, _)| entry.problem.as_ref().ok().cloned()).collect();
        let mut solutions = Vec::new();
        let solved = self.engine.solve(&problems, &mut solutions);
        let mut solutions = solutions.into_iter();

        for (index, entry @ Entry { line, id, .. }) in entries.iter().enumerate() {
            let outcome = match &entry.problem {
                _ if are_vouched[index] => None,
                Err(fault) => Some(Err(format!("{fault:#}"))),
                Ok(problem) => match solutions.next() {
                    Some(solution) => Some(solution.map(|solution| (problem, solution))),
                    None => return solved.with_context(|| format!("stopped at line {line}")),
                },
            };
            let outcome = outcome.as_ref().map(|outcome| {
                outcome.as_ref().map(|(problem, solution)| {
                    (*problem, Answer::of(solution, &problem.question, self.grid_of(problem)))
                })
            });
            match (earlier.get(index), outcome) {
                (Some(old), outcome) if old.text.ends_with(b"\n") => {
                    outcome.map_or(Ok(()), |outcome| self.check(entry, old, outcome))?;
                    answered.faults += usize::from(is_error(entry, &old.text));
                    answered.kept_bytes += old.text.len();
                    answered.fingerprints.push(fingerprint(entry, &old.text));
                }
                (unfinished, outcome) => {
                    let outcome = outcome.context("a line has no answer")?;
                    answered.faults += usize::from(outcome.is_err());
                    let may_be_error =
                        self.was_refused_at_first(entry) || outcome.as_ref().is_ok_and(|it| is_huge(&it.1));
                    let text = match outcome {
                        Ok((problem, answer)) => answer.line(id.as_deref(), &problem.question),
                        Err(fault) => answer::error_line(id.as_deref(), *line, fault),
                    };
                    ensure!(
                        unfinished.is_none_or(|old| could_begin(&old.text, &text, entry, may_be_error)),
                        mismatch(format_args!(
                            "its unfinished last line is not the start of the answer to line {line}"
                        ))
                    );
                    answered.fingerprints.push(fingerprint(entry, text.as_bytes()));
                    answered.lines += &text;
                }
            }
        }
        solved
    }

    /// Whether an `old` line with no matching fingerprint is as good as what this run found.
    fn check(
        &self,
        entry: &Entry,
        old: &EarlierLine,
        found: Result<(&Problem, Answer<'_>), &String>,
    ) -> anyhow::Result<()> {
        let line = entry.line;
        match (is_error(entry, &old.text), found) {
            (true, Err(_)) => Ok(()),
            (true, Ok((_, answer))) if is_huge(&answer) => Ok(()),
            (true, Ok(_)) if old.fingerprint.is_none() && self.was_refused_at_first(entry) => Ok(()),
            (true, Ok(_)) => bail!(mismatch(format_args!("it has an error for line {line}, which now has an answer"))),
            (false, Err(fault)) => {
                bail!(mismatch(format_args!("line {line} has no error there, but is faulty now: {fault}")))
            }
            (false, Ok((problem, answer))) => {
                check_agrees(&old.text, &answer, entry, &problem.question, self.grid_of(problem))
            }
        }
    }

    /// Files of format 1 may have an error for a list of goals, a bool of 255 or a fraction, which earlier releases refused.
    fn was_refused_at_first(&self, entry: &Entry) -> bool {
        let is_newer =
            |problem: &Problem| problem.question.goal_list.is_some() || self.grid_of(problem).is_real_valued();
        self.has_bools || entry.problem.as_ref().is_ok_and(is_newer)
    }

    fn grid_of<'a>(&'a self, problem: &'a Problem) -> &'a Grid {
        problem.grid.as_ref().or(self.defaults.shared.as_ref()).expect("a line with no grid is no problem")
    }
}

/// Files of format 1 may have an error for such a cost too.
fn is_huge(answer: &Answer<'_>) -> bool {
    answer.whole_damage >= Some(TOO_MUCH.into())
}

fn is_error(Entry { line, id, is_parsed, .. }: &Entry, text: &[u8]) -> bool {
    text.starts_with(answer::error_opening(id.as_deref(), *line).as_bytes())
        || (!is_parsed && answer::is_error_for(text, *line))
}
