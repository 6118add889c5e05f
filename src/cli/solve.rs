//! `safewalk solve`: one grid, answered in words, as JSON, or as a picture.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

use super::engine::Engine;
use super::options::Options;
use super::problem::Problem;
use super::read::{self, Input, ProblemInput, combine};
use super::scene::Scene;
use super::usage::check_files;
use super::{answer, picture, sketch};
use crate::grid::{Cell, Grid};
use crate::query::{Query, ResolvedQuery, Solution};
use crate::text::shown;

#[derive(clap::Args)]
#[command(after_help = "\
A file may be text, CSV, JSON, .npy, PNG, PGM, PBM or a Moving AI .map; its content tells which.

Examples:
  echo '[[0,1,0],[0,1,0],[0,0,0]]' | safewalk solve - --health 1 --path
  safewalk solve level.csv --start 0,3 --goal 9,0 --json
  safewalk solve --walls maze.png --start 0,3 --goal 40,37 --picture route.png
  safewalk solve keepout.pgm --walls floor.pgm --threshold 128")]
pub struct Arguments {
    /// A layer in which 1 is unsafe, or - for standard input
    #[arg(required_unless_present = "walls")]
    file: Option<PathBuf>,

    /// Print one JSON object instead of words
    #[arg(long)]
    json: bool,

    /// Write a PNG of the grid and the path
    #[arg(long, value_name = "OUT")]
    picture: Option<PathBuf>,

    #[command(flatten)]
    options: Options,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { file, json, picture, options } = arguments;
    check_files(&[file, &options.walls], "--picture", picture.as_deref())?;
    let (grid, given) = read_problem(arguments)?;
    let is_sketched = !json && sketch::fits_terminal(&grid);
    let include_path = options.path || picture.is_some() || is_sketched;
    let asked = Query { start: options.start.or(given.start), goal: options.goal.or(given.goal), include_path };
    let query = asked.resolve(grid.rows(), grid.columns())?;

    let (engine, mut solutions) = (Engine::new(&options.remote, None)?, Vec::new());
    engine.solve(&[&Problem { grid: Some(grid.clone()), query }], &mut solutions)?;
    engine.close();
    let solution = solutions.pop().context("there is no answer")?;

    let (scene, health) = (Scene { grid: &grid, query, path: solution.path() }, options.health.or(given.health));
    let mut output = if is_sketched { sketch::draw(&scene) } else { String::new() };
    output += &if *json {
        answer::line(None, &solution, health, options.path)
    } else {
        words(&grid, query, &solution, health)
    };
    if let Some(path) = solution.path().filter(|_| options.path && !json) {
        output.extend(["Path: ", if path.is_empty() { "none, as the start is the goal" } else { path }, "\n"]);
    }
    let printed = io::stdout().write_all(output.as_bytes());
    if let Some(path) = picture {
        picture::save(&scene, path).with_context(|| format!("--picture {}", shown(path.display())))?;
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

fn read_problem(Arguments { file, options, .. }: &Arguments) -> anyhow::Result<(Grid, ProblemInput)> {
    let [grid_input, wall_input] = [file, &options.walls].map(|path| path.as_deref().map(Input::open).transpose());
    let (grid_input, wall_input) = (grid_input?, wall_input?);
    let names: Vec<_> = grid_input.iter().chain(&wall_input).map(|input| input.name.clone()).collect();
    let rules = options.rules();
    let given = grid_input.map(|input| read::problem(input, rules)).transpose()?.unwrap_or_default();
    let walls = wall_input.map(|input| read::walls(input, rules.walls)).transpose()?;
    let grid = combine(given.grid.as_ref(), walls.as_ref().or(given.walls.as_ref()));
    let grid = grid.and_then(|grid| grid.context("there is no grid")).context(names.join(" and "))?;
    Ok((grid, given))
}

fn words(grid: &Grid, query: ResolvedQuery, solution: &Solution, health: Option<u32>) -> String {
    let Some(least) = solution.min_health() else {
        let ends = [("start", query.start), ("goal", query.goal)];
        return match ends.into_iter().find(|&(_, at)| grid.get(at) == Some(Cell::Wall)) {
            Some((end, at)) => {
                format!("No route: the {end} ({},{}) is a wall. Move it with --{end}.\n", at.row, at.column)
            }
            None => "No route: walls cut the goal off from the start.\n".into(),
        };
    };
    let verdict = match health {
        Some(health) if solution.is_survivable(health) => format!("Survivable with health {health}. "),
        Some(health) => format!("Not survivable with health {health}. "),
        None => String::new(),
    };
    format!("{verdict}The least health that it takes is {least}.\n")
}
