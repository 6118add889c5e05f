//! Good and rude clients against replicas that reload, drain and die: `cargo bench --bench soak [-- 1h]`.
//!
//! It needs `haproxy`, and exits with status 1 if an answer is wrong or lost, or if memory or open files grow.

#[path = "../support/mod.rs"]
mod support;

mod cases;
mod counts;
mod fleet;
mod polite;
mod rude;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use cases::Cases;
use counts::{Count, Counts};
use fastrand::Rng;
use fleet::Fleet;
use support::shared::raw::Connection;
use support::table_head;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

/// A call that takes longer than this is taken to hang.
const PATIENCE: Duration = Duration::from_mins(2);
const BETWEEN_RELOADS: Duration = Duration::from_secs(5);
const BETWEEN_REPLACEMENTS: Duration = Duration::from_mins(1);

struct Soak {
    cases: Cases,
    authority: Vec<u8>,
    until: Instant,
    polite: Counts,
    rude: Counts,
}

impl Soak {
    async fn polite_client(&self, number: u64, address: String) {
        let (rng, client) = (&mut Rng::with_seed(100 + number), &mut polite::client(&address, None));
        while Instant::now() < self.until {
            within_patience(&self.polite, polite::batch(client, &self.cases, &self.polite, rng)).await;
        }
    }

    /// Clients 0 to 5 each have one manner, as do the next six. The rest call `Solve`.
    async fn rude_client(&self, number: u64, address: String) {
        let (rng, client) = (&mut Rng::with_seed(number), &mut polite::client(&address, Some(&self.authority)));
        while Instant::now() < self.until {
            if number < 12 {
                let connection = Connection::with_tls(&address, &self.authority).await;
                within_patience(&self.rude, rude::stream(&connection, number % 6, &self.cases, &self.rude, rng)).await;
            } else {
                within_patience(&self.rude, rude::unary(client, &self.cases, &self.rude, rng)).await;
            }
        }
    }
}

async fn within_patience(counts: &Counts, call: impl Future<Output = ()>) {
    if timeout(PATIENCE, call).await.is_err() {
        eprintln!("a call hung");
        counts.add(Count::Lost, 1);
    }
}

/// Prints the highest sample in each fifth of the run, and returns whether the last is near the first two.
fn is_flat(what: &str, samples: &[f64]) -> bool {
    let highest = |fifth: &[f64]| fifth.iter().copied().fold(0.0, f64::max);
    let peaks: Vec<_> = samples.chunks(samples.len().div_ceil(5)).map(highest).collect();
    println!("{what}, the highest in each fifth of the run: {peaks:.0?}");
    peaks[peaks.len() - 1] <= 1.2 * peaks[0].max(peaks[1])
}

#[tokio::main]
async fn main() -> ExitCode {
    let length = support::argument().map_or(Duration::from_hours(1), |text| humantime::parse_duration(&text).unwrap());
    let (cases, mut fleet) = (Cases::new().await, Fleet::start().await);
    let (began, files_before) = (Instant::now(), fleet.lasting.open_files());
    let soak: &Soak = Box::leak(Box::new(Soak {
        cases,
        authority: fleet.files.read("ca.pem"),
        until: began + length,
        polite: Counts::default(),
        rude: Counts::default(),
    }));
    let mut clients = JoinSet::new();
    for number in 0..8 {
        clients.spawn(soak.polite_client(number, fleet.address.clone()));
    }
    for number in 0..16 {
        clients.spawn(soak.rude_client(number, fleet.lasting.address.clone()));
    }

    let (mut memory, mut files, mut reloads, mut replacements, mut is_sound) = (Vec::new(), Vec::new(), 0, 0, true);
    while began.elapsed() < length {
        sleep(Duration::from_millis(500)).await;
        memory.push(fleet.lasting.mebibytes("VmRSS"));
        files.push(fleet.lasting.open_files() as f64);
        for line in fleet.lasting.take_log().iter().filter(|line| line.contains("\"ERROR\"") || line.contains("cannot"))
        {
            eprintln!("{line}");
            is_sound = false;
        }
        if began.elapsed() >= BETWEEN_RELOADS * (reloads + 1) {
            reloads += 1;
            fleet.reload(reloads as usize);
        }
        if began.elapsed() >= BETWEEN_REPLACEMENTS * (replacements + 1) {
            replacements += 1;
            is_sound &= fleet.replace_one(replacements % 2 == 0).await;
        }
    }
    clients.join_all().await;
    fleet.lasting.until_idle().await;

    table_head("The soak", &["Clients", "Sent", "Answered", "Refused", "Given up", "Wrong", "Lost", "Calls resumed"]);
    is_sound &= soak.polite.report("Through HAProxy") & soak.rude.report("Direct");
    println!(
        "\n{reloads} reloads and {replacements} replacements; the lasting replica peaked at {:.0} MiB",
        fleet.lasting.mebibytes("VmHWM")
    );
    println!("it had {files_before} open files before, and {} after", fleet.lasting.open_files());
    is_sound &= is_flat("MiB", &memory) & is_flat("open files", &files);
    if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
