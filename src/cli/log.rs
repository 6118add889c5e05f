//! The server's log. A thread of its own writes it, so that a slow reader never holds up serving.

use std::io;
use std::sync::mpsc;
use std::time::Duration;

use clap::ValueEnum;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::prelude::*;

use crate::server::LogLimit;

/// Lines beyond this many that wait for the reader are dropped.
const MAX_WAITING_LINES: usize = 16_384;
const BETWEEN_DROP_COUNTS: Duration = Duration::from_secs(1);
/// How long the last lines may take. A drain leaves this much time.
const LAST_WAIT: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

pub struct Log(WorkerGuard);

impl Log {
    pub fn start(format: LogFormat) -> Self {
        let (writer, guard) =
            NonBlockingBuilder::default().buffered_lines_limit(MAX_WAITING_LINES).finish(io::stderr());
        let counter = writer.error_counter();
        // The libraries' own lines are about single connections, so one bad client could flood the log with them.
        let ours = tracing_subscriber::filter::Targets::new().with_target("safewalk", tracing::Level::INFO);
        let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false).log_internal_errors(false);
        let lines = match format {
            LogFormat::Text => lines.boxed(),
            LogFormat::Json => lines.json().flatten_event(true).boxed(),
        };
        tracing_subscriber::registry().with(lines).with(ours).init();
        std::panic::set_hook(Box::new(|panic| {
            static PANICS: LogLimit = LogLimit::new();
            if let Some(times) = PANICS.admit() {
                tracing::error!(times, panic = panic.to_string(), "a request hit a bug in safewalk; please report it");
            }
        }));
        std::thread::spawn(move || report_drops(|| counter.dropped_lines()));
        Self(guard)
    }

    /// Gives the lines that still wait a moment to be written.
    pub fn finish(self) {
        let (done, is_done) = mpsc::channel::<()>();
        std::thread::spawn(move || drop((self.0, done)));
        let _ = is_done.recv_timeout(LAST_WAIT);
    }
}

/// A report that is dropped too raises the total, and so is made again.
fn report_drops(count: impl Fn() -> usize) {
    let mut reported = 0;
    loop {
        std::thread::sleep(BETWEEN_DROP_COUNTS);
        let total = count();
        if std::mem::replace(&mut reported, total) < total {
            tracing::warn!(total, "dropped lines, as the log is not read fast enough");
        }
    }
}
