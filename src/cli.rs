//! The command line: flags in, exit status out.

mod serve;

use std::io::Write;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};

/// Finds the least health that a walk across a grid of safe and unsafe cells takes
#[derive(Parser)]
#[command(version, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the gRPC service
    Serve(serve::Arguments),
}

/// Runs the command in the process's arguments.
#[must_use]
pub fn main() -> ExitCode {
    let outcome = match Arguments::try_parse().unwrap_or_else(|error| exit_for_usage(&error)).command {
        Command::Serve(arguments) => serve::run(arguments),
    };
    outcome.unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "error: {error:#}");
        ExitCode::FAILURE
    })
}

/// Wrong usage gets one line, which a service's log keeps whole.
fn exit_for_usage(error: &clap::Error) -> ! {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let text = error.to_string();
    let lines = text.lines().take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    let words: Vec<_> = lines.flat_map(str::split_whitespace).collect();
    let _ = writeln!(std::io::stderr(), "{} (see --help)", words.join(" "));
    std::process::exit(error.exit_code())
}
