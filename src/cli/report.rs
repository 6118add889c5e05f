//! What is said about a solution in words.

use super::answer::{Answer, min_health};
use super::read::MAX_NOTES;
use super::render::{Scene, Surface, short};
use crate::grid::{Cell, Grid, Position};
use crate::question::Question;
use crate::text::tell;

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
    if let Some(reach) = scene.solution.reach() {
        let (cells, health) = (reach.positions().count(), question.health().unwrap_or_default());
        let bound = question
            .max_damage
            .map_or_else(|| format!("Health {health}"), |most| format!("A damage of {}", short(most.get())));
        words.extend([format!("{bound} reaches {cells} {}.\n", if cells == 1 { "cell" } else { "cells" })]);
    }
    words
}

/// For someone who has asked for a field or a flow alone, and not about any start.
pub fn about_field(Scene { goals, .. }: &Scene<'_>, surface: Surface<'_>) -> String {
    let (cells, most) = surface.values().flatten().fold((0, 0.0), |(cells, most), value| (cells + 1, value.max(most)));
    let (all, name, most) = (surface.values().count(), surface.name(), short(most));
    match (cells, &goals[..]) {
        (0, [Position { row, column }]) => {
            format!("No route: the goal ({row},{column}) is a wall. Move it with --goal.\n")
        }
        (0, _) => "No route: each goal is a wall.\n".into(),
        _ if matches!(surface, Surface::Goals(_)) => format!("There is a route from {cells} of {all} cells.\n"),
        _ => format!("There is a route from {cells} of {all} cells. The {name} is at most {most}.\n"),
    }
}

/// The solver passes over those goals of a list, which may be a slip of the user's.
pub fn note_goals_on_walls(grid: &Grid, question: &Question) {
    let is_wall = |&&goal: &&Position| grid.get(goal) == Some(Cell::Wall) && question.free_cell() != Some(goal);
    for Position { row, column } in
        question.goal_list.iter().flat_map(|goals| goals.iter()).filter(is_wall).take(MAX_NOTES)
    {
        tell(format_args!("note: the goal {row},{column} is a wall, so no walk ends there"));
    }
}

fn verdict(Scene { grid, start, goals, solution }: &Scene<'_>, question: &Question) -> String {
    let Some(least) = solution.whole_damage().map(min_health) else {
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
    let verdict = match question.health().zip(question.is_survivable(solution)) {
        Some((health, true)) => format!("Survivable with health {health}. "),
        Some((health, false)) => format!("Not survivable with health {health}. "),
        None => String::new(),
    };
    match solution.real_damage().filter(|_| question.is_real_valued(grid)) {
        Some(damage) => format!("{verdict}The least damage is {}, which takes a health of {least}.\n", short(damage)),
        None => format!("{verdict}The least health that it takes is {least}.\n"),
    }
}

fn path(Scene { solution, .. }: &Scene<'_>, question: &Question) -> String {
    let Some(path) = solution.path.as_ref().filter(|_| question.include_path) else { return String::new() };
    let (Position { row, column }, is_only_close) = (path.end, solution.min_health().is_none());
    let none = if is_only_close { "none, as no cell is closer" } else { "none, as the start is the goal" };
    let mut words = format!("Path: {}\n", if path.letters.is_empty() { none } else { &path.letters });
    if question.fewest_steps {
        words.extend([format!("Steps: {}, with a damage of {}\n", path.letters.len(), path.damage)]);
    }
    if is_only_close {
        let damage = short(solution.real_path_damage().unwrap_or_default());
        words.extend([format!("Closest: {row},{column}, with a damage of {damage}\n")]);
    } else if question.goal_list.is_some() {
        words.extend([format!("Goal: {row},{column}\n")]);
    }
    words
}
