//! `safewalk batch` on 50 x 50 grids as JSON, from a pipe: `cargo bench --bench batch`.
//!
//! It exits with status 1 below 20,000 lines a second.

mod support;

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use support::shared::server::{BINARY, Server, mebibytes_of};
use support::{Grids, Pattern, table_head};

const FLOOR: f64 = 20_000.0;

/// Lines a second, and the peak memory in MiB.
fn run(block: &str, lines: usize, flags: &[&str]) -> (f64, f64) {
    let began = Instant::now();
    let mut command = Command::new(BINARY);
    let mut process =
        command.args(["batch", "-"]).args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (process.stdin.take().unwrap(), BufReader::new(process.stdout.take().unwrap()));
    let answered = std::thread::scope(|scope| {
        scope.spawn(|| (0..lines / block.lines().count()).for_each(|_| input.write_all(block.as_bytes()).unwrap()));
        output.lines().take(lines).count()
    });
    let figures = (lines as f64 / began.elapsed().as_secs_f64(), mebibytes_of(process.id(), "VmHWM"));
    drop(input);
    assert!(process.wait().unwrap().success() && answered == lines);
    figures
}

fn main() -> ExitCode {
    let line = |(id, map): (usize, &support::shared::map::Map)| {
        let grid = format!("{:?}", map.cells.chunks(map.columns).collect::<Vec<_>>());
        format!("{{\"id\": {id}, \"grid\": {grid}, \"health\": 10}}\n")
    };
    let block: String = Grids(50, 50, Pattern::Random).generate(2500 * 2000).iter().enumerate().map(line).collect();
    let server = Server::start(&[]);
    table_head("`safewalk batch`", &["Run", "lines a second", "peak memory, MiB"]);
    let runs: [(&str, usize, &[&str]); 3] = [
        ("in-process", 50_000, &[]),
        ("in-process", 500_000, &[]),
        ("with `--server`", 50_000, &["--server", &server.url()]),
    ];
    let rates = runs.map(|(name, lines, flags)| {
        let (rate, peak) = run(&block, lines, flags);
        println!("| {lines} lines, {name} | {rate:.0} | {peak:.0} |");
        rate
    });
    if rates[0].min(rates[1]) >= FLOOR { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
