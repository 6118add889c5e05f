//! The command line: flags in, exit status out.

mod answer;
mod batch;
mod engine;
mod field;
#[cfg(any(test, feature = "__fuzz"))]
pub mod fuzz;
mod log;
mod options;
mod read;
mod remote;
mod render;
mod report;
mod save;
mod serve;
mod settings;
mod solve;
mod usage;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};

use crate::text::{shown, tell};
use usage::WrongUsage;

const WRONG_USAGE: u8 = 2;

/// Finds the least health that a walk across a grid of safe and unsafe cells takes
#[derive(Parser)]
#[command(
    version,
    max_term_width = 110,
    after_help = "\
Examples:
  safewalk serve
  safewalk solve level.csv --health 3 --path
  safewalk batch levels.jsonl --output labels.jsonl

Exit status: 0 if everything was answered, 1 if something was not, 2 for wrong usage."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the gRPC service
    Serve(serve::Arguments),
    /// Solve one grid from a file
    Solve(solve::Arguments),
    /// Solve many problems, with one line of JSON for each
    Batch(batch::Arguments),
}

/// Runs the command in `arguments`, the first of which is the program's name, and gives its exit status.
#[must_use]
pub fn main(arguments: Vec<OsString>) -> u8 {
    let outcome = parse(arguments).and_then(|command| match command {
        Command::Serve(arguments) => serve::run(arguments),
        Command::Solve(arguments) => solve::run(&arguments),
        Command::Batch(arguments) => batch::run(arguments),
    });
    let failure = |error: anyhow::Error| {
        // Whoever closed the pipe has seen enough.
        if !error.downcast_ref().is_some_and(is_closed_pipe) {
            tell(format_args!("error: {error:#}"));
        }
        if error.is::<WrongUsage>() { WRONG_USAGE } else { 1 }
    };
    outcome.map_or_else(failure, |code| u8::from(code != ExitCode::SUCCESS))
}

fn is_closed_pipe(error: &io::Error) -> bool {
    const ERROR_PIPE_NOT_CONNECTED: i32 = 233;
    error.kind() == io::ErrorKind::BrokenPipe
        || (cfg!(windows) && error.raw_os_error() == Some(ERROR_PIPE_NOT_CONNECTED))
}

/// Wrong usage gets one line, which a service's log keeps whole.
fn parse(arguments: Vec<OsString>) -> anyhow::Result<Command> {
    let error = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => return Ok(arguments.command),
        Err(error) if error.use_stderr() && error.kind() != ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            error
        }
        Err(help) => help.exit(),
    };
    let text = error.to_string();
    let lines = text.lines().take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    let words: Vec<_> = lines.flat_map(str::split_whitespace).skip(1).collect();
    Err(WrongUsage(shown(words.join(" "))).into())
}
