//! `safewalk solve`: one grid, answered in words, as JSON, or as a picture.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::builder::{PathBufValueParser, TypedValueParser};

use super::engine::Engine;
use super::field::{FieldFile, Format};
use super::options::Options;
use super::problem::{Problem, Question};
use super::read::problem_input::combine;
use super::read::{self, Input, RasterHeader};
use super::render::{Scene, Surface, picture, sketch};
use super::report::{about_field, in_words, json_of};
use super::save::{save, write_png};
use super::usage::{WrongUsage, check_files};
use crate::grid::{Cell, Grid, Position};

#[derive(clap::Args)]
#[command(after_help = "\
A file may be text, CSV, JSON, .npy, PNG, PGM, PBM, an ESRI .asc or a Moving AI .map; its content tells which.

Examples:
  echo '[[0,1,0],[0,1,0],[0,0,0]]' | safewalk solve - --health 1 --path
  safewalk solve level.csv --start 0,3 --goal 9,0 --json
  safewalk solve dungeon.txt --legend 'S=start,G=goal,.=0,~=5,#=wall' --path
  safewalk solve --walls maze.png --start 0,3 --goal 40,37 --picture route.png
  safewalk solve terrain.asc --damage --moves 8 --metric distance --goal 0,9 --damage-field cost.asc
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

    /// Write the least health from every cell: an .npy array, a .csv table, a .png heat map or an .asc raster
    #[arg(long, value_name = "OUT", value_parser = PathBufValueParser::new().try_map(FieldFile::parse))]
    field: Option<FieldFile>,

    /// Write the least damage from every cell, with its fractions, in the same formats
    #[arg(long, value_name = "OUT", value_parser = PathBufValueParser::new().try_map(FieldFile::parse))]
    damage_field: Option<FieldFile>,

    /// Count the cells that the health can get to from the start, and show them in the sketch and the picture
    #[arg(long)]
    reach: bool,

    #[command(flatten)]
    options: Options,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { file, json, picture, field, damage_field, reach, options } = arguments;
    let fields = [("--field", field.as_ref()), ("--damage-field", damage_field.as_ref())];
    let [first, second] = fields.map(|(flag, file)| (flag, file.map(|file| &*file.path)));
    check_files(file.iter().chain(options.files()), &[("--picture", picture.as_deref()), first, second])?;
    let (grid, asked, header) = read_problem(arguments)?;
    check_usage(arguments, &grid, &asked, header.is_some())?;
    let (include_field, include_damage_field) = (field.is_some(), damage_field.is_some());
    let asked = Question { include_field, include_damage_field, include_reach: *reach, ..asked };
    let has_no_start =
        !(*json || asked.include_path || picture.is_some() || asked.start.is_some() || asked.health.is_some());
    let is_sketched = !json && sketch::fits_terminal(&grid) && !(has_no_start && include_damage_field);
    let question = Question { include_path: asked.include_path || picture.is_some() || is_sketched, ..asked.clone() };
    let mut problem = Problem::new(Some(grid.clone()), (grid.rows(), grid.columns()), question)?;
    if has_no_start && include_damage_field {
        // A health has an upper limit, which the way from the default start might pass.
        (problem.question.start, problem.question.free_start) = (problem.all_goals().pop(), true);
    }

    let (engine, mut solutions) = (Engine::new(&options.remote, None)?, Vec::new());
    engine.solve(&[&problem], &mut solutions)?;
    engine.client.close();
    let solution = solutions.pop().context("there is no answer")?.map_err(anyhow::Error::msg)?;

    let scene =
        Scene { grid: &grid, start: asked.start.unwrap_or_default(), goals: problem.all_goals(), solution: &solution };
    let surfaces = [solution.field().map(Surface::Healths), solution.damage_field().map(Surface::Damages)];
    let mut output = if is_sketched { sketch::draw(&scene) } else { String::new() };
    output += &match surfaces {
        _ if *json => json_of(&scene, &asked),
        [_, Some(surface)] if has_no_start => about_field(&scene, surface),
        [Some(surface), _] if has_no_start && solution.min_health().is_none() => about_field(&scene, surface),
        _ => in_words(&scene, &asked),
    };
    let printed = io::stdout().write_all(output.as_bytes());
    if let Some(path) = picture {
        save("--picture", path, |out| write_png(out, &picture::draw(&scene)))?;
    }
    let header = header.unwrap_or_default();
    for ((flag, file), surface) in fields.into_iter().zip(surfaces) {
        if let Some((file, surface)) = file.zip(surface) {
            save(flag, &file.path, |out| file.write(out, &scene, surface, (asked.include_path, &header)))?;
        }
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

/// Refuses what the flags ask, where this input cannot give it.
fn check_usage(arguments: &Arguments, grid: &Grid, asked: &Question, is_raster: bool) -> Result<(), WrongUsage> {
    let fields = || arguments.field.iter().chain(&arguments.damage_field);
    let last = Position::new(grid.rows() - 1, grid.columns() - 1);
    let goal @ Position { row, column } = if arguments.reach { asked.start.unwrap_or_default() } else { last };
    let has_wall_for_goal = asked.goal.is_none() && grid.get(goal) == Some(Cell::Wall);
    Err(WrongUsage(if arguments.reach && asked.health.is_none() {
        "--reach needs a health: give --health".into()
    } else if !is_raster && fields().any(|file| file.format == Format::Asc) {
        "an .asc file takes its header from the input, which is no raster: write .npy or .csv".into()
    } else if has_wall_for_goal && fields().next().is_some() {
        format!("the default goal ({row},{column}) is a wall, so the field would be empty: give --goal")
    } else {
        return Ok(());
    }))
}

fn read_problem(
    Arguments { file, options, .. }: &Arguments,
) -> anyhow::Result<(Grid, Question, Option<Box<RasterHeader>>)> {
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
        let Some(flag) = options.flag_for_grid() else { return Ok((grid, question, given.raster_header)) };
        let cure = "give the file as the grid, or use --threshold and --invert-walls";
        return Err(WrongUsage(format!("{flag} reads the grid, and there are only walls: {cure}")).into());
    };
    Ok((grid, layer.marks.complete(question).with_context(|| names[0].clone())?, given.raster_header))
}
