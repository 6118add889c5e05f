//! `safewalk serve`: logs, signals and a runtime around the server.

use std::io;
use std::process::ExitCode;

use clap::{Args, ValueEnum};

use crate::server::{self, Config, LogLimit};

#[derive(Args)]
#[command(after_help = "\
Examples:
  safewalk serve
  safewalk serve --listen 0.0.0.0:50051 --tls-cert cert.pem --tls-key key.pem --token-file tokens")]
pub struct Arguments {
    #[command(flatten)]
    config: Config,

    /// The form of the log on standard error
    #[arg(long, env = "SAFEWALK_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,

    /// Shut down when standard input ends, so as not to outlive the program that started this one
    #[arg(long, env = "SAFEWALK_STOP_WITH_STDIN")]
    stop_with_stdin: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

pub fn run(Arguments { config, log_format, stop_with_stdin }: Arguments) -> anyhow::Result<ExitCode> {
    start_logging(log_format);
    // Freeing one large block makes glibc keep that much, and not fault in fresh pages for every message.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
    // These threads only move bytes, so a few keep many workers fed.
    let io_threads = config.workers.get().div_ceil(2);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(io_threads)
        .thread_name("io")
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(async {
        let signal = stop_signal()?;
        let end_of_input = async { tokio::task::spawn_blocking(|| io::copy(&mut io::stdin(), &mut io::sink())).await };
        let stop = async {
            tokio::select! {
                () = signal => {}
                _ = end_of_input, if stop_with_stdin => {}
            }
        };
        server::run(config, stop).await
    });
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS)
}

fn start_logging(format: LogFormat) {
    use tracing_subscriber::prelude::*;

    // The libraries' own lines are about single connections, so one bad client could flood the log with them.
    let ours = tracing_subscriber::filter::Targets::new().with_target("safewalk", tracing::Level::INFO);
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false).log_internal_errors(false);
    let lines = match format {
        LogFormat::Text => lines.boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(ours).init();
    std::panic::set_hook(Box::new(|panic| {
        static PANICS: LogLimit = LogLimit::new();
        if let Some(times) = PANICS.admit() {
            tracing::error!(times, panic = ?panic.to_string(), "a request hit a bug in safewalk; please report it");
        }
    }));
}

/// Listens from now on, so that no signal after the start-up line is missed.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
