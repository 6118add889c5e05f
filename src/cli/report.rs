//! What `solve` prints.

use super::answer::Answer;
use super::problem::Question;
use super::render::{Scene, Surface, short};
use crate::grid::Position;

pub fn json_of(Scene { solution, grid, .. }: &Scene<'_>, question: &Question) -> String {
    let line = Answer::of(solution, question, grid).line(None, question);
    let Some(reach) = solution.reach() else { return line };
    let (cells, Position { row, column }, rows, columns) =
        (reach.positions().count(), reach.origin(), reach.rows(), reach.columns());
    let rest = format!(r#","reach":{{"cells":{cells},"origin":[{row},{column}],"rows":{rows},"columns":{columns}}}}}"#);
    format!("{}{rest}\n", &line[..line.len() - "}\n".len()])
}

pub fn in_words(scene: &Scene<'_>, question: &Question) -> String {
    // A reach alone has no goal.
    let mut words =
        if scene.goals.is_empty() { String::new() } else { verdict(scene, question) + &path(scene, question) };
    if let Some((reach, health)) = scene.solution.reach().zip(question.health) {
        let cells = reach.positions().count();
        words.extend([format!("Health {health} reaches {cells} {}.\n", if cells == 1 { "cell" } else { "cells" })]);
    }
    words
}

/// For someone who has asked for a field alone, and not about any start.
pub fn about_field(Scene { goals, .. }: &Scene<'_>, surface: Surface<'_>) -> String {
    let (cells, most) = surface.values().flatten().fold((0, 0.0), |(cells, most), value| (cells + 1, value.max(most)));
    let (all, name, most) = (surface.values().count(), surface.name(), short(most));
    match (cells, &goals[..]) {
        (0, [Position { row, column }]) => {
            format!("No route: the goal ({row},{column}) is a wall. Move it with --goal.\n")
        }
        (0, _) => "No route: each goal is a wall.\n".into(),
        _ => format!("There is a route from {cells} of {all} cells. The {name} is at most {most}.\n"),
    }
}

fn verdict(Scene { grid, start, goals, solution }: &Scene<'_>, question: &Question) -> String {
    let Some(least) = solution.min_health() else {
        let is_wall = |&at: &Position| grid.damage(at).is_none();
        let wall =
            |end, at: Position, cure| format!("No route: the {end} ({},{}) is a wall.{cure}\n", at.row, at.column);
        return match goals[..] {
            _ if is_wall(start) && !question.free_start => wall("start", *start, " Move it with --start."),
            [goal] if is_wall(&goal) => wall("goal", goal, if question.closest { "" } else { " Move it with --goal." }),
            [_] => "No route: walls cut the goal off from the start.\n".into(),
            _ => "No route: each goal is a wall, or walls cut it off from the start.\n".into(),
        };
    };
    let verdict = match question.health {
        Some(health) if solution.is_survivable(health) => format!("Survivable with health {health}. "),
        Some(health) => format!("Not survivable with health {health}. "),
        None => String::new(),
    };
    match solution.real_damage().filter(|_| question.metric.is_real_valued(grid)) {
        Some(damage) => format!("{verdict}The least damage is {}, which takes a health of {least}.\n", short(damage)),
        None => format!("{verdict}The least health that it takes is {least}.\n"),
    }
}

fn path(Scene { solution, .. }: &Scene<'_>, question: &Question) -> String {
    let Some(path) = solution.path.as_ref().filter(|_| question.include_path) else { return String::new() };
    let (Position { row, column }, is_only_close) = (path.end, solution.min_health().is_none());
    let none = if is_only_close { "none, as no cell is closer" } else { "none, as the start is the goal" };
    let mut words = format!("Path: {}\n", if path.letters.is_empty() { none } else { &path.letters });
    if question.is_fewest_steps {
        words.extend([format!("Steps: {}, with a damage of {}\n", path.letters.len(), path.damage)]);
    }
    if is_only_close {
        let damage = short(solution.real_path_damage().unwrap_or_default());
        words.extend([format!("Closest: {row},{column}, with a damage of {damage}\n")]);
    } else if question.goals().is_some() {
        words.extend([format!("Goal: {row},{column}\n")]);
    }
    words
}
