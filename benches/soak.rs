//! Good and rude clients together against one server: `cargo bench --bench soak [-- 5m]`.
//!
//! It exits with status 1 if an answer is wrong or lost, or if the server's memory grows.

mod support;

use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use fastrand::Rng;
use support::shared::map::Map;
use support::shared::patterns;
use support::shared::raw::{Connection, frame, gzip, gzip_frame, prefix};
use support::shared::server::Server;
use support::shared::wire::{self, Outcome, SolveRequest, SolveResponse};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tonic::{Code, Status};

const FLAGS: [&str; 3] = ["--memory-budget=48MiB", "--max-message-size=8MiB", "--stall-timeout=3s"];
/// A call that takes longer than this is taken to hang.
const PATIENCE: Duration = Duration::from_mins(1);

/// A request, and its answer, which the oracle has confirmed.
type Case = (SolveRequest, SolveResponse);

#[derive(Clone, Copy)]
enum Count {
    Sent,
    Answered,
    Refused,
    /// Given up by their own client, through a cancel, a deadline or a stall.
    Abandoned,
    Wrong,
    Lost,
}

struct Soak {
    server: Server,
    small: Vec<Case>,
    large: Vec<Case>,
    shared_grid: wire::Grid,
    on_shared_grid: Vec<Case>,
    counts: [AtomicUsize; 6],
}

fn case(rng: &mut Rng, map: &Map, grid: Option<wire::Grid>) -> Case {
    let (start, goal) = (patterns::any_place(rng, map), patterns::any_place(rng, map));
    let (health, include_path) = (rng.u32(..60), rng.bool());
    let request = SolveRequest { grid, health: Some(health as i32), include_path, ..wire::between(start, goal) };
    let [start, goal] = [start, goal].map(|(row, column)| safewalk::Position::new(row, column));
    let query = safewalk::Query::new().start(start).goal(goal).with_path();
    let solution = safewalk::Solver::new().solve(&map.grid(), query).unwrap();
    let response = SolveResponse {
        survivable: Some(solution.is_survivable(health)),
        min_health: solution.min_health().map_or(i32::MAX, |least| least as i32),
        path: solution.path().filter(|_| include_path).unwrap_or_default().into(),
        no_route: solution.min_health().is_none(),
        ..SolveResponse::default()
    };
    assert!(wire::is_right(map, &request, &response));
    (request, response)
}

impl Soak {
    fn new() -> Self {
        let rng = &mut Rng::with_seed(3286);
        let mut cases = |count, sides: std::ops::Range<usize>| -> Vec<Case> {
            let one = |index| {
                let (rows, columns) = (rng.usize(sides.clone()), rng.usize(sides.clone()));
                let map = patterns::random(rng, rows, columns, patterns::mixed_share(index), 0.15 * (index % 3) as f64);
                let grid = [wire::bits, wire::cells, |map: &Map| wire::text(&map.text("/"))][rng.usize(..3)](&map);
                case(rng, &map, Some(grid))
            };
            (0..count).map(one).collect()
        };
        let (small, large) = (cases(3000, 1..100), cases(20, 800..1900));
        let map = patterns::random(rng, 400, 400, 0.25, 0.1);
        let on_shared_grid = (0..500).map(|_| case(rng, &map, None)).collect();
        let (server, shared_grid) = (Server::start(&FLAGS), wire::bits(&map));
        Self { server, small, large, shared_grid, on_shared_grid, counts: Default::default() }
    }

    fn add(&self, kind: Count, count: usize) {
        self.counts[kind as usize].fetch_add(count, Relaxed);
    }

    /// Accounts for one call. `own_doing` is the status that its client's behaviour calls for.
    fn judge(&self, cases: &[&Case], (results, end): (Vec<Outcome>, Status), own_doing: Option<(Code, Count)>) {
        let right =
            cases.iter().zip(&results).filter(|((_, expected), result)| result.as_ref() == Ok(expected)).count();
        let rest = match (end.code(), own_doing) {
            (Code::Unavailable, _) if end.message().contains("retry") => Count::Refused,
            (code, Some((expected, kind))) if code == expected => kind,
            _ => Count::Lost,
        };
        let missing = cases.len().saturating_sub(results.len());
        if matches!(rest, Count::Lost) && missing > 0 {
            eprintln!("lost {missing}: {end:?}");
        }
        self.add(Count::Sent, cases.len());
        self.add(Count::Answered, right);
        self.add(Count::Wrong, results.len() - right);
        self.add(rest, missing);
    }

    /// A stream's messages, and the cases in them.
    fn batch(&self, rng: &mut Rng) -> (Vec<&Case>, Vec<u8>) {
        let (pool, count, in_a_message) = match rng.u8(..4) {
            0 => (&self.large, rng.usize(1..8), 1),
            1 => (&self.on_shared_grid, rng.usize(1..2000), 500),
            _ => (&self.small, rng.usize(1..1000), [1, 256][rng.usize(..2)]),
        };
        let cases: Vec<_> = (0..count).map(|_| &pool[rng.usize(..pool.len())]).collect();
        let mut bytes = frame(&wire::sharing(self.shared_grid.clone(), []));
        for chunk in cases.chunks(in_a_message) {
            let plain = frame(&wire::message(chunk.iter().map(|(request, _)| request.clone())));
            bytes.extend(if rng.u8(..16) == 0 { gzip_frame(&gzip(&plain[5..])) } else { plain });
        }
        (cases, bytes)
    }

    async fn unary(&self, client: &mut wire::Client, rng: &mut Rng) {
        let pool = if rng.u8(..20) == 0 { &self.large } else { &self.small };
        let case = &pool[rng.usize(..pool.len())];
        let ended = match client.solve(case.0.clone()).await {
            Ok(response) => (vec![Ok(response.into_inner())], Status::ok("")),
            Err(status) => (Vec::new(), status),
        };
        self.judge(&[case], ended, None);
    }

    async fn stream(&self, connection: &Connection, manner: usize, rng: &mut Rng) {
        let (cases, mut bytes) = self.batch(rng);
        let deadline = if manner == 3 { format!("{}m", rng.u8(1..100)) } else { "1H".into() };
        let mut call = connection.call("SolveBatch", &[("grpc-encoding", "gzip"), ("grpc-timeout", &deadline)]).await;
        let own_doing = match manner {
            // Reads late, and sometimes too late.
            1 => {
                call.send(bytes).close();
                sleep(Duration::from_millis(rng.u64(..5000))).await;
                Some((Code::ResourceExhausted, Count::Abandoned))
            }
            2 => {
                call.send(bytes);
                sleep(Duration::from_millis(rng.u64(..100))).await;
                call.input.send_reset(h2::Reason::CANCEL);
                Some((Code::Cancelled, Count::Abandoned))
            }
            3 => {
                call.send(bytes);
                Some((Code::DeadlineExceeded, Count::Abandoned))
            }
            // Stops in the middle of a message.
            4 => {
                bytes.pop();
                call.send(bytes);
                Some((Code::ResourceExhausted, Count::Abandoned))
            }
            // Ends on a malformed message, which must not cost it any result before.
            5 => {
                let garbage = [vec![0, 0, 0, 0, 2, 0x0A, 9], prefix(false, 1 << 30), gzip_frame(&[7; 99]), vec![9; 5]];
                call.send(bytes).send(garbage[rng.usize(..garbage.len())].clone()).close();
                None
            }
            _ => {
                call.send(bytes).close();
                None
            }
        };
        self.judge(&cases, call.results().await, own_doing);
    }

    /// Clients 0 to 5 each have one manner, as do the next six, and so on. Every fourth six calls `Solve`.
    async fn client(&self, number: usize, until: Instant) {
        let rng = &mut Rng::with_seed(number as u64);
        while Instant::now() < until {
            let (connection, mut client) = (Connection::open(&self.server).await, self.server.client().await);
            for _ in 0..10 {
                let turn = async {
                    if number / 6 % 4 == 3 {
                        self.unary(&mut client, rng).await
                    } else {
                        self.stream(&connection, number % 6, rng).await
                    }
                };
                if Instant::now() < until && timeout(PATIENCE, turn).await.is_err() {
                    eprintln!("a call of client {number} hung");
                    self.add(Count::Lost, 1);
                }
            }
        }
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let length = support::argument().map_or(Duration::from_mins(5), |text| humantime::parse_duration(&text).unwrap());
    let soak: &Soak = Box::leak(Box::new(Soak::new()));
    let (until, mut clients) = (Instant::now() + length, JoinSet::new());
    for number in 0..24 {
        clients.spawn(soak.client(number, until));
    }
    let mut peaks = [0.0_f64; 5];
    for peak in &mut peaks {
        for _ in 0..100 {
            sleep(length / 500).await;
            *peak = peak.max(soak.server.mebibytes("VmRSS"));
        }
    }
    clients.join_all().await;
    soak.server.until_idle().await;

    let [sent, answered, refused, abandoned, wrong, lost] = soak.counts.each_ref().map(|count| count.load(Relaxed));
    println!("sent {sent}, answered {answered}, refused {refused}, abandoned {abandoned}, wrong {wrong}, lost {lost}");
    println!("peak memory {:.0} MiB; highest in each fifth of the run: {peaks:.0?}", soak.server.mebibytes("VmHWM"));
    soak.server.signal(rustix::process::Signal::TERM);
    let is_flat = peaks[4] <= 1.2 * peaks[0].max(peaks[1]);
    if wrong + lost == 0 && answered > 0 && is_flat { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
