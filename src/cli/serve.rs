//! `safewalk serve`: logs, signals and a runtime around the server.

use std::io;
use std::process::ExitCode;

use clap::Args;
use futures_util::{Stream, stream};

use super::log::{Log, LogFormat};
use crate::server::{self, Config};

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
    #[arg(long, env = "SAFEWALK_STOP_WITH_STDIN", value_parser = clap::builder::BoolishValueParser::new())]
    stop_with_stdin: bool,
}

pub fn run(Arguments { config, log_format, stop_with_stdin }: Arguments) -> anyhow::Result<ExitCode> {
    server::configure_allocator(config.memory_budget);
    let log = Log::start(log_format);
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
        server::run(config, stop, reload_signals()?).await
    });
    runtime.shutdown_background();
    log.finish();
    outcome.map(|()| ExitCode::SUCCESS)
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

#[cfg(unix)]
fn reload_signals() -> io::Result<impl Stream<Item = ()> + Unpin> {
    let mut hangup = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())?;
    Ok(stream::poll_fn(move |context| hangup.poll_recv(context)))
}

#[cfg(windows)]
#[expect(clippy::unnecessary_wraps, reason = "the one for Unix can fail")]
fn reload_signals() -> io::Result<impl Stream<Item = ()> + Unpin> {
    Ok(stream::pending())
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
