//! `safewalk solve`: one grid, answered in words, as JSON, or as a picture.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::builder::{PathBufValueParser, TypedValueParser};

use super::engine::Engine;
use super::field::{FieldFile, Format};
use super::options::Options;
use super::read::problem_input::combine;
use super::read::{self, Input, RasterHeader};
use super::render::{Scene, Surface, picture, sketch};
use super::report::{about_field, in_words, json_of, note_goals_on_walls};
use super::save::{save, write_png};
use super::usage::{WrongUsage, check_files};
use crate::client::Problem;
use crate::grid::{Cell, Grid, Position};
use crate::query::Metric;
use crate::question::Question;

#[derive(clap::Args)]
#[command(after_help = "\
A file may be text, CSV, JSON, .npy, PNG, PGM, PBM, an ESRI .asc or a Moving AI .map; its content tells which.

Examples:
  echo '[[0,1,0],[0,1,0],[0,0,0]]' | safewalk solve - --health 1 --path
  safewalk solve level.csv --start 0,3 --goal 9,0 --json
  safewalk solve dungeon.txt --legend 'S=start,G=goal,.=0,~=5,#=wall' --path
  safewalk solve --walls maze.png --start 0,3 --goal 40,37 --picture route.png
  safewalk solve terrain.asc --damage --moves 8 --metric distance --goal 0,9 --damage-field cost.asc
  safewalk solve terrain.asc --damage --goal 0,9 --goal 30,2 --nearest-goal sites.png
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

    /// Write which way to go from every cell, as text: a letter of the path, 5 on a goal, or # with no route
    #[arg(long, value_name = "OUT")]
    next_steps: Option<PathBuf>,

    /// Write which goal that leads to, counted from 0, in the formats of a field
    #[arg(long, value_name = "OUT", value_parser = PathBufValueParser::new().try_map(FieldFile::parse))]
    nearest_goal: Option<FieldFile>,

    /// Count the cells that the health can get to from the start, and show them in the sketch and the picture
    #[arg(long)]
    reach: bool,

    /// Bound the reach by this damage, instead of by the health
    #[arg(long, value_name = "N", requires = "reach", value_parser = damage, allow_negative_numbers = true)]
    max_damage: Option<f64>,

    #[command(flatten)]
    options: Options,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { file, json, picture, next_steps, options, .. } = arguments;
    let fields = arguments.fields().map(|(flag, file)| (flag, file.map(|file| &*file.path)));
    let outputs = [("--picture", picture.as_deref()), ("--next-steps", next_steps.as_deref())];
    check_files(file.iter().chain(options.files()), &[&outputs[..], &fields].concat())?;
    let (grid, mut asked, header) = read_problem(arguments)?;
    (asked.include_field, asked.include_damage_field) = (arguments.field.is_some(), arguments.damage_field.is_some());
    asked.include_flow = next_steps.is_some() || arguments.nearest_goal.is_some();
    (asked.include_reach, asked.max_damage) = (arguments.reach, arguments.max_damage.map(Into::into));
    check_usage(arguments, &grid, &asked, header.is_some())?;
    header.iter().try_for_each(|header| header.check_cells(&asked))?;

    let is_about_start = *json
        || picture.is_some()
        || asked.include_path
        || asked.include_reach
        || asked.start.is_some()
        || asked.health.is_some();
    let is_about_all = !is_about_start && (asked.include_damage_field || asked.include_flow);
    let is_sketched = !json && !is_about_all && sketch::fits_terminal(&grid);
    let mut question = asked.clone();
    question.resolve(grid.size())?;
    question.include_path |= picture.is_some() || is_sketched;
    if is_about_all {
        question.ignore_start(grid.size());
    }
    // A reach alone has no goal.
    let goals = if asked.include_reach { asked.goals() } else { question.goals() }.to_vec();
    note_goals_on_walls(&grid, &asked);

    let (engine, mut solutions) = (Engine::new(&options.remote, None)?, Vec::new());
    engine.solve(&[Problem::of(Some(grid.clone()), question)], &mut solutions)?;
    engine.client.close();
    let solution = solutions.pop().context("there is no answer")?.map_err(anyhow::Error::msg)?;

    let scene = Scene { grid: &grid, start: asked.start(), goals, solution: &solution };
    let surfaces = [
        solution.field().map(Surface::Healths),
        solution.damage_field().map(Surface::Damages),
        solution.flow().map(Surface::Goals),
    ];
    let mut output = if is_sketched { sketch::draw(&scene) } else { String::new() };
    output += &match surfaces[1].or(surfaces[0]).or(surfaces[2]) {
        _ if *json => json_of(&scene, &asked),
        Some(surface) if is_about_all || (!is_about_start && solution.damage.is_none()) => about_field(&scene, surface),
        _ => in_words(&scene, &asked),
    };
    // This turns colours on in a Windows console, and drops them where they are unwanted.
    let printed = anstream::stdout().write_all(output.as_bytes());
    if let Some(path) = picture {
        save("--picture", path, |out| write_png(out, &picture::draw(&scene)))?;
    }
    if let Some((path, flow)) = next_steps.as_ref().zip(solution.flow()) {
        let mut rows = flow.next_steps().chunks(flow.columns()).flat_map(|row| [row, b"\n"]);
        save("--next-steps", path, |out| Ok(rows.try_for_each(|bytes| out.write_all(bytes))?))?;
    }
    let header = header.unwrap_or_default();
    for ((flag, file), surface) in arguments.fields().into_iter().zip(surfaces) {
        if let Some((file, surface)) = file.zip(surface) {
            save(flag, &file.path, |out| file.write(out, &scene, surface, (asked.include_path, &header)))?;
        }
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    fn fields(&self) -> [(&'static str, Option<&FieldFile>); 3] {
        [("--field", &self.field), ("--damage-field", &self.damage_field), ("--nearest-goal", &self.nearest_goal)]
            .map(|(flag, file)| (flag, file.as_ref()))
    }
}

fn damage(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&damage| damage >= 0.0).ok_or("expected a number, 0 or more")
}

/// Refuses what the flags ask, where this input cannot give it.
fn check_usage(arguments: &Arguments, grid: &Grid, asked: &Question, is_raster: bool) -> Result<(), WrongUsage> {
    let mut fields = arguments.fields().into_iter().filter_map(|(_, file)| file);
    let last = Position::new(grid.rows() - 1, grid.columns() - 1);
    let goal @ Position { row, column } = if asked.include_reach { asked.start() } else { last };
    let has_wall_for_goal = asked.goals().is_empty() && grid.get(goal) == Some(Cell::Wall);
    Err(WrongUsage(if asked.include_reach && asked.health.or(asked.max_damage).is_none() {
        "--reach needs a health: give --health, or else --max-damage".into()
    } else if asked.cell_size.is_some() && asked.metric == Metric::Cells {
        "a cell's size counts only by distance: give --metric distance".into()
    } else if !is_raster && fields.any(|file| file.format == Format::Asc) {
        "an .asc file takes its header from the input, which is no raster: write .npy or .csv".into()
    } else if has_wall_for_goal && (asked.include_field || asked.include_damage_field || asked.include_flow) {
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
    let question = options.question(given.settings);
    let Some(layer) = given.grid else {
        let Some(flag) = options.flag_for_grid() else { return Ok((grid, question, given.raster_header)) };
        let cure = "give the file as the grid, or use --threshold and --invert-walls";
        return Err(WrongUsage(format!("{flag} reads the grid, and there are only walls: {cure}")).into());
    };
    Ok((grid, layer.marks.complete(question).with_context(|| names[0].clone())?, given.raster_header))
}
