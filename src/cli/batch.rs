//! `safewalk batch`: one line of JSON out for each problem in.
//!
//! One thread reads chunks of input and hands them to the pool, and this one writes what comes back, in order.

mod agreement;
pub mod chunk;
pub mod earlier;
pub mod entry;
mod fingerprints;
mod item;
mod lines;
mod output;
pub mod source;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, mpsc};

use anyhow::{Context, anyhow, bail};
use futures_executor::block_on;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::sync::Semaphore;

use super::engine::Engine;
use super::options::Options;
use super::read::problem_input::LAYER_NAMES;
use super::read::{self, Input, MAX_NOTES};
use super::report::note_goals_on_walls;
use super::usage::check_files;
use crate::pool::{JobHandle, Lane, Pool};
use crate::server::available_cpus;
use crate::text::tell;
use chunk::{Answered, Run};
use earlier::Earlier;
use entry::Defaults;
use item::Item;
use output::Output;
use source::Source;

/// No more input is read while the workers hold this much.
const MAX_INPUT_BYTES: usize = 256 << 20;

#[derive(clap::Args)]
#[command(after_help = r#"A line has any of grid, walls, health, start, goal, goals, moves, metric,
cell_size, closest, free_start and id. The flags are its defaults.

Examples:
  echo '{"id":1,"grid":["010","000"],"health":1}' | safewalk batch - --path
  safewalk batch levels.jsonl --output labels.jsonl
  safewalk batch levels.npy --health 10 --output labels.jsonl --resume
  safewalk batch trips.jsonl --walls city.map --server http://127.0.0.1:50051"#)]
pub struct Arguments {
    /// JSON Lines, a JSON array of objects or of grids, a 3-D .npy stack, or - for standard input
    file: PathBuf,

    /// The unsafe layer for every line that has no grid of its own
    #[arg(long, value_name = "FILE")]
    grid: Option<PathBuf>,

    /// Write to this new file instead of standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Go on with an output file from where it stops
    #[arg(long, requires = "output")]
    resume: bool,

    #[command(flatten)]
    options: Options,
}

type Job = JobHandle<Answered>;

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { file, grid, output, resume, options } = arguments;
    let output = output.filter(|path| path != Path::new("-"));
    check_files([&file].into_iter().chain(&grid).chain(options.files()), &[("--output", output.as_deref())])?;
    let progress = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    let (source, run) = prepare(Input::open(&file)?, grid, &options, &progress)?;
    let (mut output, earlier) = Output::open(output.as_deref(), resume)?;
    let template =
        if progress.length().is_some() { "{wide_bar} {percent}% {msg}, {eta} left" } else { "{spinner} {msg}" };
    progress.set_style(ProgressStyle::with_template(template)?);

    let run = Arc::new(run);
    let workers = available_cpus().get().max(run.engine.client.threads());
    // This bound is what keeps memory constant.
    let (sender, jobs) = mpsc::sync_channel(2 * workers);
    let (pool, reader_run) = (Arc::new(Pool::new(workers)?), Arc::clone(&run));
    let reader_pool = Arc::clone(&pool);
    let reader =
        std::thread::Builder::new().spawn(move || hand_out(source, earlier, &reader_pool, &reader_run, &sender))?;

    let written = write_in_order(jobs, &mut output, &progress);
    progress.finish_and_clear();
    let (lines, faults) = written?;
    reader.join().map_err(|_| anyhow!("reading hit a bug"))??;
    output.finish()?;
    run.engine.client.close();
    if faults > 0 {
        tell(format_args!("error: {faults} of {lines} problems are faulty; each has an \"error\" in the output"));
    }
    Ok(if faults > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn prepare(
    input: Input,
    grid: Option<PathBuf>,
    options: &Options,
    progress: &ProgressBar,
) -> anyhow::Result<(Source, Run)> {
    let rules = options.rules();
    let mut given = grid.map(|path| read::problem(Input::open(&path)?, &rules)).transpose()?.unwrap_or_default();
    let mut walls = options.walls.as_deref().map(Input::open).transpose()?;
    let source = Source::open(input, &mut walls, &rules, progress)?;
    // These are the walls of every line. A stack has had its own.
    if let Some(walls) = walls {
        given = read::with_walls(given, walls, &rules)?;
    }
    let question = options.question(std::mem::take(&mut given.settings));
    let defaults = Defaults::new(question, given, rules).context("--grid and --walls")?;
    defaults.shared.iter().for_each(|grid| note_goals_on_walls(grid, &defaults.question));
    let engine = Engine::new(&options.remote, defaults.shared.as_ref())?;
    let run = Run::new(engine, defaults, source.has_bools());
    Ok((source, run))
}

fn hand_out(
    mut source: Source,
    mut earlier: Earlier,
    pool: &Pool,
    run: &Arc<Run>,
    jobs: &mpsc::SyncSender<Job>,
) -> anyhow::Result<()> {
    let (room, max_items) = (Arc::new(Semaphore::new(MAX_INPUT_BYTES)), run.max_items());
    let take_room = |bytes: usize| block_on(Arc::clone(&room).acquire_many_owned(bytes.min(MAX_INPUT_BYTES) as u32));
    // The first chunks are short, so that a few slow lines are spread over the workers too.
    for chunk in 1.. {
        drop(take_room(1)?);
        let items = source.next_chunk(max_items.min(chunk))?;
        if items.is_empty() {
            break;
        }
        let earlier_lines =
            earlier.next_lines(items.len(), 2 * run.defaults.rules.grid.max_held_bytes()).context("--output")?;
        let (taken, run) = (take_room(items.iter().map(Item::bytes).sum())?, Arc::clone(run));
        let job = pool.spawn(Lane::Long, move |_| (run.answer(items, &earlier_lines), drop(taken)).0);
        if jobs.send(job).is_err() {
            return Ok(());
        }
    }
    earlier.expect_end()
}

/// Returns the number of problems, and of faulty ones.
fn write_in_order(
    jobs: mpsc::Receiver<Job>,
    output: &mut Output,
    progress: &ProgressBar,
) -> anyhow::Result<(usize, usize)> {
    let (mut problems, mut faults, mut told) = (0, 0, HashSet::new());
    // For each layer, the first line that was read without the threshold, and the first with it.
    let mut first_lines = [[None; 2]; 2];
    let is_terminal = output.is_terminal();
    for job in jobs {
        let answered = job.wait().map_err(|_| anyhow!("solving hit a bug"))?;
        for (line, note) in answered.notes {
            if told.len() < MAX_NOTES && told.insert(note.to_lowercase()) {
                progress.suspend(|| tell(format_args!("note: line {line}: {note}")));
            }
        }
        for ((lines, new), layer) in first_lines.iter_mut().zip(answered.first_lines).zip(LAYER_NAMES) {
            *lines = [lines[0].or(new[0]), lines[1].or(new[1])];
            if let [Some(uncut), Some(cut)] = lines {
                bail!(
                    "--threshold would apply to the {layer} of line {cut}, but not to that of line {uncut}, which has only \
                     0s and 1s while the other layer needs it (run the two kinds apart, or read the grid with --legend)"
                );
            }
        }
        let mut write = || output.write(answered.kept_bytes, &answered.lines, &answered.fingerprints);
        if is_terminal { progress.suspend(write) } else { write() }?;
        answered.end?;
        (problems, faults) = (problems + answered.problems, faults + answered.faults);
        progress.set_message(format!("{problems} answered"));
    }
    Ok((problems, faults))
}
