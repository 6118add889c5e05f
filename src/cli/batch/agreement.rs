//! Whether what an earlier run wrote for a problem is as good as this run's answer. Their paths may differ.

use anyhow::{Context, ensure};

use super::earlier::mismatch;
use super::entry::Entry;
use crate::cli::answer::{self, Answer};
use crate::grid::{Grid, Position, Step};
use crate::query::Moves;
use crate::question::Question;
use crate::solution::Solution;

const DAMAGE_OPENING: &str = "\"damage\":";
const PATH_OPENING: &str = "\"path\":\"";

/// `question` has been resolved.
pub fn check_agrees(
    old: &[u8],
    new: &Answer<'_>,
    entry: &Entry,
    question: &Question,
    grid: &Grid,
) -> anyhow::Result<()> {
    let line = entry.line;
    let old = Answer::in_line(old, entry.id.as_deref(), question, new.is_real_valued)
        .with_context(|| mismatch(format_args!("its answer to line {line} has another id or other fields")))?;
    let is_same = |was: f64, is: f64| if new.is_real_valued { is_near(was, is) } else { was.eq(&is) };
    let is_same_damage = old.damage.zip(new.damage).map_or(old.damage == new.damage, |(was, is)| is_same(was, is));
    // Two sums that agree may lie on either side of a whole number.
    let from_old_sum = Solution::without_path(old.damage.filter(|_| is_same_damage && new.whole_damage.is_some()));
    let [was, is] = [old.whole_damage, from_old_sum.whole_damage().or(new.whole_damage)].map(|damage| {
        damage.map_or_else(|| "no route".into(), |damage| format!("min_health {}", answer::min_health(damage)))
    });
    ensure!(was == is, mismatch(format_args!("it has {was} for line {line}, which now gives {is}")));
    ensure!(is_same_damage, mismatch(format_args!("it has another damage for line {line}")));

    let replay = |answer: &Answer<'_>| {
        let (end, damage, length) = walk(answer.path?, question, grid)?;
        let is_told_rightly = answer.path_end.is_none_or(|told| told == [end.row, end.column])
            && answer.path_damage.is_none_or(|told| new.is_real_valued || f64::from(told).eq(&damage));
        let squared = |goal: &Position| goal.row.abs_diff(end.row).pow(2) + goal.column.abs_diff(end.column).pow(2);
        is_told_rightly.then_some((end, question.goals().iter().map(squared).min()?, damage, length))
    };
    let is_as_good = match replay(&old).zip(replay(new)) {
        None => old.path == new.path,
        // Another of the closest cells is as good, however long the way to it.
        Some((was, is)) if was.1 > 0 && was.0 != is.0 => {
            was.1 == is.1 && (question.fewest_steps || is_same(was.2, is.2))
        }
        Some((was, is)) => (was.1, was.3) == (is.1, is.3) && is_same(was.2, is.2),
    };
    ensure!(is_as_good, mismatch(format_args!("its path for line {line} is not one of the best")));
    Ok(())
}

/// Real sums agree to 1 part in 10⁹.
fn is_near(was: f64, is: f64) -> bool {
    (was - is).abs() <= 1e-9 * is
}

/// The end, the damage and the length of a path, if it can be walked.
fn walk(path: &str, question: &Question, grid: &Grid) -> Option<(Position, f64, u64)> {
    let (start, pricing, cost_at) = (question.start(), question.pricing(), |at| question.real_damage_at(grid, at));
    path.chars().try_fold((start, pricing.cost_of_ending(cost_at(start)?), 0), |(at, damage, length), letter| {
        let step = Step::of_letter(letter)?;
        let next = step.from(at);
        let corners = [Position::new(at.row, next.column), Position::new(next.row, at.column)];
        let is_allowed = match question.moves {
            Moves::Four => !step.is_diagonal(),
            Moves::Eight => corners.into_iter().all(|corner| corner == start || grid.damage(corner).is_some()),
            Moves::EightCutting => true,
        };
        let step_length = if question.fewest_steps { 1 } else { step.length() };
        let cost = pricing.cost_of_step(step, cost_at(next)?.into(), cost_at(at)?.into());
        is_allowed.then_some((next, damage + cost, length + step_length))
    })
}

/// Whether an `unfinished` line could be the start of `line`, or of one that differs only in its path, its message, or the
/// last digits of its damage.
pub fn could_begin(unfinished: &[u8], line: &str, entry: &Entry, may_be_error: bool) -> bool {
    let error = answer::error_opening(entry.id.as_deref(), entry.line);
    if (may_be_error || line.starts_with(&error)) && unfinished.iter().zip(error.bytes()).all(|(&old, new)| old == new)
    {
        return true;
    }
    let id_length = entry.id.as_ref().map_or(0, String::len);
    let after =
        |opening: &str| line.rfind(opening).filter(|&at| at > id_length).map_or(line.len(), |at| at + opening.len());
    let unfinished = &with_new_damage(unfinished, line.split_at(after(DAMAGE_OPENING)));
    let (opening, path) = line.as_bytes().split_at(after(PATH_OPENING));
    // Compare the rest of each line without its steps and its numbers.
    let shape = |rest: &[u8]| -> Vec<u8> {
        let after_steps = rest.iter().copied().skip_while(|&byte| Step::of_letter(byte.into()).is_some());
        after_steps.filter(|byte| !byte.is_ascii_digit()).collect()
    };
    opening.starts_with(unfinished)
        || unfinished.strip_prefix(opening).is_some_and(|rest| shape(path).starts_with(&shape(rest)))
}

/// The `unfinished` line with the new damage in place of its own, if that agrees or is cut short. The new line is split
/// before its damage.
fn with_new_damage(unfinished: &[u8], (before, new): (&str, &str)) -> Vec<u8> {
    fn split_number(text: &str) -> (&str, &str) {
        text.split_at(text.find(|c| !"0123456789.e+-".contains(c)).unwrap_or(text.len()))
    }
    let replace = || {
        let ((was, rest), (is, _)) =
            (split_number(str::from_utf8(unfinished).ok()?.strip_prefix(before)?), split_number(new));
        let damage = is.parse().ok()?;
        (rest.is_empty() || is_near(was.parse().ok()?, damage)).then(|| [before, is, rest].concat().into_bytes())
    };
    replace().unwrap_or_else(|| unfinished.to_vec())
}
