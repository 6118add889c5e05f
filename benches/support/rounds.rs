//! Measures the server's whole CPU time, and compares it with a textbook search's.

use super::shared::server::Server;
use super::shared::wire;
use super::{figure, micros_each};

pub const COLUMNS: [&str; 5] = ["Work", "textbook, µs", "server, µs", "ratio", "floor"];
/// The textbook and the server take turns, and the round with the middle ratio counts.
pub const ROUNDS: usize = 5;
/// For a row that is only shown.
pub const NO_FLOOR: f64 = 0.0;

/// Microseconds a problem.
#[derive(Clone, Copy)]
pub struct Round {
    pub textbook: f64,
    pub server: f64,
}

/// Each request four times, packed as a client would pack grids of this many `cells`.
pub fn in_messages(requests: &[wire::SolveRequest], cells: usize) -> Vec<wire::SolveBatchRequest> {
    let repeated: Vec<_> = requests.iter().cycle().take(4 * requests.len()).cloned().collect();
    repeated.chunks(if cells < 10_000 { 256 } else { 2 }).map(|chunk| wire::message(chunk.to_vec())).collect()
}

/// Streams `messages`, checks the first answers against `expected`, and returns the server's time for each problem.
pub async fn serve(server: &Server, messages: Vec<wire::SolveBatchRequest>, expected: &[Option<u32>]) -> f64 {
    let count: usize = messages.iter().map(|message| message.requests.len()).sum();
    let before = server.cpu_time();
    let (results, end) = wire::batch(&mut server.client().await, messages).await;
    let time = server.cpu_time().saturating_sub(before);
    assert_eq!((results.len(), end.code()), (count, tonic::Code::Ok));
    let least = |damage: &Option<u32>| damage.map_or(i32::MAX, |damage| damage as i32 + 1);
    assert!(wire::min_healths(&results[..expected.len()]).into_iter().eq(expected.iter().map(least)));
    micros_each(time, count)
}

impl Round {
    pub fn middle(rounds: &[Self]) -> Self {
        let mut rounds = rounds.to_vec();
        rounds.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
        rounds[rounds.len() / 2]
    }

    pub fn ratio(self) -> f64 {
        self.textbook / self.server
    }

    /// Prints a row of the table, with `more` columns at its end. Returns whether it meets its `floor`.
    pub fn report(self, name: &str, floor: f64, more: &str) -> bool {
        let is_met = self.ratio() >= floor;
        let [textbook, server, ratio] = [self.textbook, self.server, self.ratio()].map(figure);
        let floor = if floor > NO_FLOOR { format!("{floor}x") } else { String::new() };
        println!(
            "| {name} | {textbook} | {server} | {ratio}x | {floor}{} |{more}",
            if is_met { "" } else { ", MISSED" }
        );
        is_met
    }
}

/// The nanoseconds and the peak bytes for each of the `cells`, of five calls to a new server.
pub async fn cost_a_cell(requests: &[wire::SolveRequest], cells: usize) -> [f64; 2] {
    let server = Server::start(&["--max-message-size=256MiB", "--memory-budget=2GiB"]);
    let (mut client, at_rest) = (server.client().await, server.mebibytes("VmRSS"));
    for request in requests.iter().cycle().take(5) {
        client.solve(request.clone()).await.unwrap();
    }
    let bytes = (server.mebibytes("VmHWM") - at_rest) * f64::from(1 << 20) / cells as f64;
    [1000.0 * micros_each(server.cpu_time(), 5 * cells), bytes]
}
