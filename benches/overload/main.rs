//! Peak memory and latency under strain, each on a new server: `cargo bench --bench overload [-- FILTER]`.
//!
//! It exits with status 1 if a row is over its limit.

#[path = "../support/mod.rs"]
mod support;

mod bound;
mod passing;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use fastrand::Rng;
use support::shared::map::WALL;
use support::shared::raw::{Connection, frame, gzip, gzip_frame, prefix};
use support::shared::server::Server;
use support::shared::{patterns, wire};
use support::{figure, is_wanted, table_head};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tonic::Code;

/// What was measured, and what else was seen.
type Measured = (f64, String);

/// Each cell unsafe with probability 0.5.
fn random_square(side: usize) -> wire::Grid {
    let mut rng = Rng::with_seed(3286);
    wire::square(side, || rng.u8(..))
}

/// Also one cell in eight a wall, though none near the corners.
fn random_square_with_walls(side: usize) -> wire::Grid {
    let (mut rng, length) = (Rng::with_seed(1), side * side / 8);
    let wall =
        |index: usize| if index < side || index >= length - side { 0 } else { rng.u8(..) & rng.u8(..) & rng.u8(..) };
    wire::Grid { walls: (0..length).map(wall).collect(), ..random_square(side) }
}

fn diagonals(side: usize) -> wire::SolveRequest {
    wire::SolveRequest { moves: wire::Moves::Eight.into(), ..wire::with_path(wire::request(random_square(side))) }
}

/// Seconds of work.
fn fewest_steps() -> wire::SolveRequest {
    wire::SolveRequest { objective: wire::Objective::FewestSteps.into(), health: Some(100), ..diagonals(2048) }
}

async fn one_call(request: wire::SolveRequest) -> Measured {
    let server = Server::start(&[]);
    let began = Instant::now();
    assert!(!server.client().await.solve(request).await.unwrap().into_inner().no_route);
    (server.mebibytes("VmHWM"), format!("answered in {:.2?}", began.elapsed()))
}

async fn crowd(method: &'static str) -> Measured {
    let server = Server::start(&["--memory-budget=512MiB"]);
    let request = wire::request(random_square(8192));
    let bytes = bytes::Bytes::from(if method == "Solve" { frame(&request) } else { frame(&wire::message([request])) });
    let mut calls = JoinSet::new();
    for _ in 0..150 {
        let (connection, bytes) = (Connection::open(&server).await, bytes.clone());
        calls.spawn(async move {
            sleep(Duration::from_millis(200)).await;
            let mut call = connection.call(method, &[]).await;
            call.send(bytes).close();
            call.end().await.1.code()
        });
    }
    let codes = calls.join_all().await;
    let [answered, refused] =
        [Code::Ok, Code::Unavailable].map(|code| codes.iter().filter(|&&seen| seen == code).count());
    assert!(answered > 0 && answered + refused == codes.len());
    (server.mebibytes("VmHWM"), format!("{answered} answered, {refused} told to retry"))
}

async fn refused(bytes: Vec<u8>) -> Measured {
    let server = Server::start(&[]);
    let mut call = Connection::open(&server).await.call("SolveBatch", &[("grpc-encoding", "gzip")]).await;
    let began = Instant::now();
    call.send(bytes);
    assert_eq!(call.end().await.1.code(), Code::ResourceExhausted);
    (server.mebibytes("VmHWM"), format!("refused in {:.1?}", began.elapsed()))
}

async fn many_paths() -> Measured {
    let server = Server::start(&["--memory-budget=160MiB"]);
    let rng = &mut Rng::with_seed(3286);
    let map = patterns::city(rng, 2048, WALL);
    let queries = (0..100_000).map(|_| wire::with_path(wire::between(patterns::safe_place(rng, &map), (0, 0))));
    let messages = tokio_stream::once(wire::sharing(wire::bits(&map), queries));
    let mut replies = server.client().await.solve_batch(messages).await.unwrap().into_inner();
    sleep(Duration::from_secs(10)).await;
    let mut steps = 0;
    while let Some(reply) = replies.message().await.unwrap() {
        steps += wire::outcomes(reply).map(|outcome| outcome.unwrap().path.len()).sum::<usize>();
    }
    (server.mebibytes("VmHWM"), format!("{} MiB of paths", steps >> 20))
}

/// The longest that a worker stays busy after a cancel, in ms, over cancels at many points of one huge problem.
async fn cancel(request: wire::SolveRequest) -> Measured {
    cancel_call(&Server::start(&[]), "Solve", frame(&request).into()).await
}

async fn cancel_first_fraction() -> Measured {
    let edits = vec![wire::Edit { damage: 2.5, ..wire::edit((1, 1), Some(0)) }];
    let message = wire::SolveBatchRequest { edits, ..wire::sharing(random_square(8192), []) };
    cancel_call(&Server::start(&[]), "SolveBatch", frame(&message).into()).await
}

async fn cancel_call(server: &Server, method: &str, bytes: bytes::Bytes) -> Measured {
    let mut slowest = Duration::ZERO;
    for delay in (0..10).map(|step| Duration::from_millis(80 * step)) {
        let mut call = Connection::open(server).await.call(method, &[]).await;
        call.send(bytes.clone()).close();
        support::shared::server::until(|| server.metric("busy_workers") > 0).await;
        sleep(delay).await;
        let cancelled = Instant::now();
        call.input.send_reset(h2::Reason::CANCEL);
        server.until_idle().await;
        slowest = slowest.max(cancelled.elapsed());
    }
    let cancelled = server.metric(r#"calls_total{code="CANCELLED""#);
    (slowest.as_secs_f64() * 1000.0, format!("the slowest of {cancelled}"))
}

async fn row(name: &str, limit: f64, unit: &str, measure: impl AsyncFnOnce() -> Measured) -> bool {
    if !is_wanted(name) {
        return true;
    }
    let (value, note) = measure().await;
    println!(
        "| {name} | {} {unit} | {limit} {unit}{} | {note} |",
        figure(value),
        if value <= limit { "" } else { ", MISSED" }
    );
    value <= limit
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    table_head("Under strain", &["Case", "measured", "limit", "note"]);
    let peak = "MiB";
    let hardest = || wire::with_path(wire::request(random_square_with_walls(16384)));
    let field = || wire::SolveRequest { include_field: true, ..diagonals(4096) };
    let empty_requests = || gzip_frame(&gzip(&[0x0A, 0].repeat(2_000_000)));
    let are_met = [
        row("16384 x 16384", 320.0, peak, async || one_call(wire::request(random_square(16384))).await).await,
        row("16384 x 16384 with walls and the path", 1024.0, peak, async || one_call(hardest()).await).await,
        row("150 calls of 8192 x 8192 at once, budget 512MiB", 640.0, peak, async || crowd("Solve").await).await,
        row("150 streams of the same", 640.0, peak, async || crowd("SolveBatch").await).await,
        row("2,000,000 empty requests, gzipped", 80.0, peak, async || refused(empty_requests()).await).await,
        row("A header that announces 1 GiB", 80.0, peak, async || refused(prefix(false, 1 << 30)).await).await,
        row("A gzip bomb of 1 GiB", 80.0, peak, async || refused(gzip_frame(&gzip(&vec![0; 1 << 30]))).await).await,
        row("100,000 paths on 2048 x 2048, read late, budget 160MiB", 160.0, peak, many_paths).await,
        row("Bound: twelve 4096 x 4096 paths, 8 workers, budget 256MiB", 100.0, "%", async || {
            bound::large_searches(256, 8).await
        })
        .await,
        row("Bound: the same, 32 workers, budget 1GiB", 100.0, "%", async || bound::large_searches(1024, 32).await)
            .await,
        row("Bound: 32 streams of one query a message", 100.0, "%", async || bound::tiny_messages(32, 1).await).await,
        row("Bound: 64 such streams on one connection", 100.0, "%", async || bound::tiny_messages(1, 64).await).await,
        row("Bound: 3,500 reflection streams, unread", 100.0, "%", bound::unread_reflection).await,
        row("Bound: 59,000 replies of 58 KB, unread", 100.0, "%", bound::unread_replies).await,
        row("Bound: 256 streams that only send, budget 32MiB", 100.0, "%", bound::full_streams).await,
        row("Bound: waves of unread fields, 32 workers, budget 1GiB", 100.0, "%", bound::waves_of_fields).await,
        row("Bound: 900 idle connections", 100.0, "%", bound::idle_connections).await,
        row("Passing: a small call, 100 streams of 1024 x 1024", 100.0, "ms", async || {
            passing::small_call_beside_grids(1024, 100).await
        })
        .await,
        row("Passing: a small call, a stream of 8192 x 8192", 100.0, "ms", async || {
            passing::small_call_beside_grids(8192, 1).await
        })
        .await,
        row("Passing: a trip on 256 x 256, a stream of hard problems", 100.0, "ms", async || {
            passing::trip_beside_hard_problems(256, 1, 1).await
        })
        .await,
        row("Passing: a trip on 16384 x 16384, the same", 100.0, "ms", async || {
            passing::trip_beside_hard_problems(16384, 1, 1).await
        })
        .await,
        row("Passing: a trip of 800 steps on 16384 x 16384, four such streams", 100.0, "ms", async || {
            passing::trip_beside_hard_problems(16384, 400, 4).await
        })
        .await,
        row("Passing: a grid of 1 MiB, four such streams", 100.0, "ms", passing::grid_beside_hard_problems).await,
        row("Passing: a small call, four streams that give 8192 x 8192 a fraction", 100.0, "ms", async || {
            passing::small_call_beside_first_fractions().await
        })
        .await,
        row("Passing: 2048 x 2048, 8 streams of unread fields", 2000.0, "ms", passing::beside_unread_fields).await,
        row("Passing: 2048 x 2048, 50 stalled messages of 64 MiB", 2000.0, "ms", passing::beside_stalled_messages)
            .await,
        row("From a cancel until the work on 16384 x 16384 stops", 100.0, "ms", async || cancel(hardest()).await).await,
        row("The same with diagonals and the field, 4096 x 4096", 100.0, "ms", async || cancel(field()).await).await,
        row("The same by distance, 4096 x 4096", 100.0, "ms", async || {
            cancel(wire::SolveRequest { metric: wire::Metric::Distance.into(), ..field() }).await
        })
        .await,
        row("The same for the flow, 4096 x 4096", 100.0, "ms", async || {
            cancel(wire::SolveRequest { include_flow: true, ..diagonals(4096) }).await
        })
        .await,
        row("The same for the fewest steps, 2048 x 2048", 100.0, "ms", async || cancel(fewest_steps()).await).await,
        row("The same for the first fraction of 8192 x 8192", 100.0, "ms", cancel_first_fraction).await,
    ];
    if are_met.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
