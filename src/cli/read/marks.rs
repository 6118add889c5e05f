//! The ends that a grid marks, by its legend.

use anyhow::anyhow;

use super::legend::{Legend, Meaning};
use crate::cli::settings::Goal;
use crate::grid::Position;
use crate::proto::convert::MAX_GOALS;
use crate::question::Question;

/// Each is absent unless the legend names that end. A fault counts only if nothing overrides the mark.
#[derive(Default)]
pub struct Marks {
    start: Option<Result<Position, String>>,
    goal: Option<Result<Goal, String>>,
}

impl Marks {
    pub fn new(legend: &Legend, starts: &[Position], goals: Vec<Position>) -> Self {
        let missing = |end| format!("found no {end}, though --legend names one (mark it, or give --{end})");
        let start = legend.has(Meaning::Start).then(|| match *starts {
            [] => Err(missing("start")),
            [start] => Ok(start),
            [first, second, ..] => Err(format!(
                "found a start at row {}, column {} and another at row {}, column {} (mark one, or give --start)",
                first.row, first.column, second.row, second.column
            )),
        });
        let goal = legend.has(Meaning::Goal).then(|| match goals.len() {
            ..=MAX_GOALS => Goal::of(goals).ok_or_else(|| missing("goal")),
            _ => Err(format!("found more goals than the limit of {MAX_GOALS}")),
        });
        Self { start, goal }
    }

    /// Gives `question` the ends that it lacks.
    pub fn complete(&self, mut question: Question) -> anyhow::Result<Question> {
        if let Some(start) = self.start.clone().filter(|_| question.start.is_none()) {
            question.start = Some(start.map_err(|fault| anyhow!(fault))?);
        }
        if let Some(goal) = self.goal.clone().filter(|_| question.goals().is_empty()) {
            Goal::set(&mut question, goal.map_err(|fault| anyhow!(fault))?);
        }
        Ok(question)
    }
}
