//! `safewalk solve`: one grid, answered in words, as JSON, or as a picture.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::builder::{PathBufValueParser, TypedValueParser};

use super::engine::Engine;
use super::field::FieldFile;
use super::options::Options;
use super::problem::{Problem, Question};
use super::read::problem_input::combine;
use super::read::{self, Input};
use super::render::{Scene, picture, sketch};
use super::report::{in_words, json_of};
use super::save::{save, write_png};
use super::usage::{WrongUsage, check_files};
use crate::grid::Grid;

#[derive(clap::Args)]
#[command(after_help = "\
A file may be text, CSV, JSON, .npy, PNG, PGM, PBM, an ESRI .asc or a Moving AI .map; its content tells which.

Examples:
  echo '[[0,1,0],[0,1,0],[0,0,0]]' | safewalk solve - --health 1 --path
  safewalk solve level.csv --start 0,3 --goal 9,0 --json
  safewalk solve dungeon.txt --legend 'S=start,G=goal,.=0,~=5,#=wall' --path
  safewalk solve --walls maze.png --start 0,3 --goal 40,37 --picture route.png
  safewalk solve terrain.npy --damage --moves 8 --goal 0,9 --goal 9,0 --field danger.png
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

    /// Write the least health from every cell: an .npy array, a .csv table or a .png heat map
    #[arg(long, value_name = "OUT", value_parser = PathBufValueParser::new().try_map(FieldFile::parse))]
    field: Option<FieldFile>,

    /// Count the cells that the health can get to from the start, and show them in the sketch and the picture
    #[arg(long)]
    reach: bool,

    #[command(flatten)]
    options: Options,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { file, json, picture, field, reach, options } = arguments;
    let field_path = field.as_ref().map(|field| &*field.path);
    check_files(file.iter().chain(options.files()), &[("--picture", picture.as_deref()), ("--field", field_path)])?;
    let (grid, asked) = read_problem(arguments)?;
    if *reach && asked.health.is_none() {
        return Err(WrongUsage("--reach needs a health: give --health".into()).into());
    }
    let asked = Question { include_field: field.is_some(), include_reach: *reach, ..asked };
    let is_sketched = !json && sketch::fits_terminal(&grid);
    let question = Question { include_path: asked.include_path || picture.is_some() || is_sketched, ..asked.clone() };
    let problem = Problem::new(Some(grid.clone()), (grid.rows(), grid.columns()), question)?;

    let (engine, mut solutions) = (Engine::new(&options.remote, None)?, Vec::new());
    engine.solve(&[&problem], &mut solutions)?;
    engine.client.close();
    let solution = solutions.pop().context("there is no answer")?.map_err(anyhow::Error::msg)?;

    let scene =
        Scene { grid: &grid, start: asked.start.unwrap_or_default(), goals: problem.all_goals(), solution: &solution };
    let mut output = if is_sketched { sketch::draw(&scene) } else { String::new() };
    output += &if *json { json_of(&solution, &asked) } else { in_words(&scene, &asked) };
    let printed = io::stdout().write_all(output.as_bytes());
    if let Some(path) = picture {
        save("--picture", path, |out| write_png(out, &picture::draw(&scene)))?;
    }
    if let Some((file, field)) = field.as_ref().zip(solution.field()) {
        save("--field", &file.path, |out| file.write(out, &scene, field, asked.include_path))?;
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

fn read_problem(Arguments { file, options, .. }: &Arguments) -> anyhow::Result<(Grid, Question)> {
    let [grid_input, wall_input] = [file, &options.walls].map(|path| path.as_deref().map(Input::open).transpose());
    let (grid_input, wall_input) = (grid_input?, wall_input?);
    let names: Vec<_> = grid_input.iter().chain(&wall_input).map(|input| input.name.clone()).collect();
    let rules = options.rules();
    let mut given = grid_input.map(|input| read::problem(input, &rules)).transpose()?.unwrap_or_default();
    if let Some(input) = wall_input {
        given = read::with_walls(given, input, &rules)?;
    }
    let grid = combine([given.grid.as_ref(), given.walls.as_ref()], None);
    let grid = grid.and_then(|(grid, _)| grid.context("there is no grid")).context(names.join(" and "))?;
    let question = options.question(&given.asked);
    let Some(layer) = given.grid else {
        let Some(flag) = options.flag_for_grid() else { return Ok((grid, question)) };
        let cure = "give the file as the grid, or use --threshold and --invert-walls";
        return Err(WrongUsage(format!("{flag} reads the grid, and there are only walls: {cure}")).into());
    };
    Ok((grid, layer.marks.complete(question).with_context(|| names[0].clone())?))
}
