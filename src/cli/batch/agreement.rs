//! Whether what an earlier run wrote for a problem is as good as this run's answer. Their paths may differ.

use anyhow::{Context, ensure};

use super::earlier::mismatch;
use super::entry::Entry;
use crate::cli::answer::{self, Answer};
use crate::cli::problem::Problem;
use crate::grid::{Grid, Position, Step};
use crate::query::Moves;

const PATH_OPENING: &str = "\"path\":\"";

pub fn check_agrees(old: &[u8], new: &Answer<'_>, entry: &Entry, problem: &Problem, grid: &Grid) -> anyhow::Result<()> {
    let (line, question) = (entry.line, &problem.question);
    let old = Answer::in_line(old, entry.id.as_deref(), question, new.is_real_valued)
        .with_context(|| mismatch(format_args!("its answer to line {line} has another id or other fields")))?;
    let [was, is] = [&old, new]
        .map(|answer| answer.min_health.map_or_else(|| "no route".into(), |least| format!("min_health {least}")));
    ensure!(was == is, mismatch(format_args!("it has {was} for line {line}, which now gives {is}")));
    let is_same = |was: f64, is: f64| (was - is).abs() <= if new.is_real_valued { 1e-9 * is } else { 0.0 };
    ensure!(
        old.damage.zip(new.damage).map_or(old.damage == new.damage, |(was, is)| is_same(was, is)),
        mismatch(format_args!("it has another damage for line {line}"))
    );
    let cost = |answer: &Answer<'_>| {
        let (end, damage, length) = walk(answer.path?, problem, grid)?;
        let is_told_rightly = answer.path_end.is_none_or(|told| told == [end.row, end.column])
            && answer.path_damage.is_none_or(|told| new.is_real_valued || f64::from(told).eq(&damage));
        // Another of the closest cells is as good, however long the way to it.
        let squared = |goal: Position| goal.row.abs_diff(end.row).pow(2) + goal.column.abs_diff(end.column).pow(2);
        let off = problem.all_goals().into_iter().map(squared).min()?;
        let is_same_end = off == 0 || new.path_end == Some([end.row, end.column]);
        is_told_rightly.then_some((damage, (off, if is_same_end { length } else { walk(new.path?, problem, grid)?.2 })))
    };
    ensure!(
        cost(&old).zip(cost(new)).map_or(old.path == new.path, |(was, is)| is_same(was.0, is.0) && was.1 == is.1),
        mismatch(format_args!("its path for line {line} is not one of the best"))
    );
    Ok(())
}

/// The end, the damage and the length of a path, if it can be walked.
fn walk(path: &str, Problem { question, .. }: &Problem, grid: &Grid) -> Option<(Position, f64, u64)> {
    let start = question.start.unwrap_or_default();
    let cost_at = |at| if question.free_start && at == start { Some(0.0) } else { grid.real_damage(at) };
    path.chars().try_fold(
        (start, question.metric.cost_of_ending(cost_at(start)?), 0),
        |(at, damage, length), letter| {
            let step = Step::of_letter(letter)?;
            let next = step.from(at);
            let corners = [Position::new(at.row, next.column), Position::new(next.row, at.column)];
            let is_allowed = match question.moves {
                Moves::Four => !step.is_diagonal(),
                Moves::Eight => corners.into_iter().all(|corner| corner == start || grid.damage(corner).is_some()),
                Moves::EightCutting => true,
            };
            let step_length = if question.is_fewest_steps { 1 } else { step.length() };
            let cost = question.metric.cost_of_step(step, cost_at(next)?.into(), cost_at(at)?.into());
            is_allowed.then_some((next, damage + cost, length + step_length))
        },
    )
}

/// Whether an `unfinished` line could be the start of `line`, or of one that differs only in its path or its message.
pub fn could_begin(unfinished: &[u8], line: &str, entry: &Entry, may_be_error: bool) -> bool {
    let error = answer::error_opening(entry.id.as_deref(), entry.line);
    if (may_be_error || line.starts_with(&error)) && unfinished.iter().zip(error.bytes()).all(|(&old, new)| old == new)
    {
        return true;
    }
    let id_length = entry.id.as_ref().map_or(0, String::len);
    let path_start =
        line.rfind(PATH_OPENING).filter(|&at| at > id_length).map_or(line.len(), |at| at + PATH_OPENING.len());
    let (opening, path) = line.as_bytes().split_at(path_start);
    // What is left of the rest without the steps, and the numbers that go with them.
    let shape = |rest: &[u8]| -> Vec<u8> {
        let after_steps = rest.iter().copied().skip_while(|&byte| Step::of_letter(byte.into()).is_some());
        after_steps.filter(|byte| !byte.is_ascii_digit()).collect()
    };
    opening.starts_with(unfinished)
        || unfinished.strip_prefix(opening).is_some_and(|rest| shape(path).starts_with(&shape(rest)))
}
