//! The server's settings, each a flag and an environment variable.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use bytesize::ByteSize;

use super::memory::Budget;
use crate::grid::Grid;
use crate::solver::Cpu;

/// 16384 x 16384.
pub const DEFAULT_MAX_CELLS: usize = 1 << 28;

#[derive(clap::Args)]
pub struct Config {
    /// Where to serve gRPC; port 0 picks a free one
    #[arg(long, env = "SAFEWALK_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:50051")]
    pub listen: String,

    /// The threads that solve
    #[arg(long, env = "SAFEWALK_WORKERS", value_name = "N", default_value_t = available_cpus())]
    pub workers: NonZeroUsize,

    /// The vector instructions to solve with: avx512, avx2 or portable. The answers are the same
    #[arg(long, env = "SAFEWALK_CPU", value_name = "NAME", default_value = Cpu::fastest().name(), value_parser = cpu)]
    pub cpu: Cpu,

    /// The most cells in one grid
    #[arg(long, env = "SAFEWALK_MAX_CELLS", value_name = "N", default_value_t = DEFAULT_MAX_CELLS, value_parser = cell_count)]
    pub max_cells: usize,

    /// The largest request message, also once decompressed, and the largest field
    #[arg(long, env = "SAFEWALK_MAX_MESSAGE_SIZE", value_name = "SIZE", default_value = "80MiB", value_parser = size)]
    pub max_message_size: usize,

    /// The memory for all work in flight: requests, grids, searches and unsent results
    #[arg(long, env = "SAFEWALK_MEMORY_BUDGET", value_name = "SIZE", default_value = "1GiB", value_parser = size)]
    pub memory_budget: usize,

    /// The most calls in progress, idle streams included
    #[arg(long, env = "SAFEWALK_MAX_CALLS", value_name = "N", default_value = "1024")]
    pub max_calls: NonZeroU32,

    /// The most open connections
    #[arg(long, env = "SAFEWALK_MAX_CONNECTIONS", value_name = "N", default_value = "1024")]
    pub max_connections: NonZeroU32,

    /// Ask a client to reconnect after about this long, so that new replicas get load. Open streams go on
    #[arg(long, env = "SAFEWALK_MAX_CONNECTION_AGE", value_name = "TIME", value_parser = duration)]
    pub max_connection_age: Option<Duration>,

    /// How long a begun message may take to arrive, and how long results may wait unread
    #[arg(long, env = "SAFEWALK_STALL_TIMEOUT", value_name = "TIME", default_value = "60s", value_parser = duration)]
    pub stall_timeout: Duration,

    /// How long a shutdown may take
    #[arg(long, env = "SAFEWALK_DRAIN_TIMEOUT", value_name = "TIME", default_value = "20s", value_parser = duration)]
    pub drain_timeout: Duration,

    /// Serve TLS with this certificate chain (PEM)
    #[arg(long, env = "SAFEWALK_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,

    /// The certificate's private key (PEM)
    #[arg(long, env = "SAFEWALK_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,

    /// Require client certificates signed by one of these authorities (PEM)
    #[arg(long, env = "SAFEWALK_TLS_CLIENT_CA", value_name = "FILE", requires = "tls_cert")]
    pub tls_client_ca: Option<PathBuf>,

    /// Require one of the bearer tokens in this file, one a line
    #[arg(long, env = "SAFEWALK_TOKEN_FILE", value_name = "FILE")]
    pub token_file: Option<PathBuf>,

    /// Serve /metrics and /healthz here, over plain HTTP
    #[arg(long, env = "SAFEWALK_METRICS_LISTEN", value_name = "ADDR")]
    pub metrics_listen: Option<String>,

    /// Log one line as each call ends
    #[arg(long, env = "SAFEWALK_ACCESS_LOG", value_parser = clap::builder::BoolishValueParser::new())]
    pub access_log: bool,
}

impl Config {
    /// Checks the settings that are only wrong in combination.
    pub(super) fn check(&self) -> anyhow::Result<()> {
        let least = Budget::least_for(self.max_message_size);
        ensure!(
            self.memory_budget >= least,
            "--memory-budget {} is too small for one message of --max-message-size {}: it takes at least {least} bytes",
            ByteSize(self.memory_budget as u64),
            ByteSize(self.max_message_size as u64),
        );
        ensure!(!self.stall_timeout.is_zero(), "--stall-timeout must be more than 0s");
        ensure!(self.max_connection_age != Some(Duration::ZERO), "--max-connection-age must be more than 0s");
        Ok(())
    }
}

pub fn available_cpus() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

fn cpu(name: &str) -> Result<Cpu, String> {
    let names = || Cpu::available().map(Cpu::name).collect::<Vec<_>>().join(", ");
    Cpu::available()
        .find(|cpu| cpu.name() == name)
        .ok_or_else(|| format!("expected one that this CPU has: {}", names()))
}

pub fn cell_count(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|count| (1..=Grid::MAX_CELLS).contains(count));
    count.ok_or_else(|| format!("expected a number from 1 to {}", Grid::MAX_CELLS))
}

fn size(text: &str) -> Result<usize, &'static str> {
    let bytes = text.parse::<ByteSize>().ok().and_then(|size| usize::try_from(size.0).ok());
    bytes.filter(|bytes| (1..usize::MAX / 2).contains(bytes)).ok_or("expected a size such as 512MiB")
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    // Without a bound, a deadline could overflow the clock.
    const YEAR: Duration = Duration::from_hours(24 * 366);
    let duration = humantime::parse_duration(text).ok().filter(|&duration| duration <= YEAR);
    duration.ok_or("expected a time such as 500ms or 5s, of at most a year")
}
