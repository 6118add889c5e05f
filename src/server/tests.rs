//! Faults of our own, which no input can cause, so they are injected. The rest is tested through the binary.

use std::time::Duration;

use clap::Parser;
use tonic::Code;
use tonic::transport::Channel;

use super::faults::{KILLS_ITS_STREAM, NEVER_ENDS, PANICS};
use super::memory::Use;
use super::state::State;
use super::{Config, serve};
use crate::proto::safe_walk_service_client::SafeWalkServiceClient;
use crate::proto::solve_result::Outcome;
use crate::proto::{Grid, SolveBatchRequest, SolveRequest, grid};

fn request(health: i32) -> SolveRequest {
    let grid = Grid { encoding: Some(grid::Encoding::Text("01".into())), ..Grid::default() };
    SolveRequest { grid: Some(grid), health: Some(health), ..SolveRequest::default() }
}

fn padded_request(health: i32) -> SolveRequest {
    let grid = Grid { encoding: Some(grid::Encoding::Text("0".repeat(100_000))), ..Grid::default() };
    SolveRequest { grid: Some(grid), ..request(health) }
}

fn endless_request() -> SolveRequest {
    padded_request(NEVER_ENDS)
}

struct Running {
    state: &'static State,
    client: SafeWalkServiceClient<Channel>,
    stop: tokio::sync::oneshot::Sender<()>,
    serving: tokio::task::JoinHandle<anyhow::Result<()>>,
}

async fn start() -> Running {
    #[derive(Parser)]
    struct Flags {
        #[command(flatten)]
        config: Config,
    }
    let flags = Flags::parse_from(["", "--workers=1", "--drain-timeout=1s"]);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (state, address) = (State::new(flags.config).unwrap(), listener.local_addr().unwrap());
    let (stop, stopped) = tokio::sync::oneshot::channel();
    let serving = tokio::spawn(serve(state, listener, async { drop(stopped.await) }));
    Running { state, client: SafeWalkServiceClient::connect(format!("http://{address}")).await.unwrap(), stop, serving }
}

/// The limit is only there so that a broken test ends.
async fn in_time<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_mins(1), work).await.expect("it never ended")
}

async fn until(condition: impl Fn() -> bool) {
    let waiting = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    in_time(waiting).await;
}

#[tokio::test]
async fn a_panic_fails_only_its_own_request() {
    let Running { mut client, stop: _stop, .. } = start().await;
    assert_eq!(client.solve(request(PANICS)).await.unwrap_err().code(), Code::Internal);

    let message = SolveBatchRequest { requests: [1, PANICS, 2].map(request).into(), ..Default::default() };
    let mut replies = client.solve_batch(tokio_stream::once(message)).await.unwrap().into_inner();
    let mut outcomes = Vec::new();
    while let Some(reply) = replies.message().await.unwrap() {
        outcomes.extend(reply.results.into_iter().map(|result| match result.outcome.unwrap() {
            Outcome::Response(response) => Ok(response.survivable()),
            Outcome::Error(error) => Err(Code::from(error.code)),
        }));
    }
    assert_eq!(outcomes, [Ok(false), Err(Code::Internal), Ok(true)]);
}

#[tokio::test]
async fn a_stream_whose_task_dies_does_not_end_ok() {
    let Running { mut client, stop: _stop, .. } = start().await;
    let message = SolveBatchRequest { requests: vec![request(1); KILLS_ITS_STREAM], ..Default::default() };
    let mut replies = client.solve_batch(tokio_stream::once(message)).await.unwrap().into_inner();
    assert_eq!(replies.message().await.unwrap_err().code(), Code::Internal);
}

#[tokio::test]
async fn an_easy_call_passes_an_endless_one_and_a_cancel_stops_that() {
    let Running { state, mut client, stop: _stop, .. } = start().await;
    for is_stream in [false, true] {
        let mut other = client.clone();
        let endless = tokio::spawn(async move {
            if is_stream {
                let message = SolveBatchRequest { requests: vec![endless_request()], ..Default::default() };
                drop(other.solve_batch(tokio_stream::once(message)).await.unwrap().into_inner().message().await);
            } else {
                drop(other.solve(endless_request()).await);
            }
        });
        until(|| state.pool.busy_workers() == 1).await;
        assert_eq!(in_time(client.solve(padded_request(2))).await.unwrap().into_inner().min_health, 1);
        let trips = SolveBatchRequest {
            requests: vec![SolveRequest::default(); 50],
            shared_grid: padded_request(2).grid,
            edits: Vec::new(),
        };
        let (mut replies, mut answered) =
            (in_time(client.solve_batch(tokio_stream::once(trips))).await.unwrap().into_inner(), 0);
        while let Some(reply) = in_time(replies.message()).await.unwrap() {
            answered += reply.results.len();
        }
        assert_eq!(answered, 50);
        endless.abort();
        until(|| state.pool.busy_workers() == 0).await;
    }
}

#[tokio::test]
async fn a_call_cancelled_in_the_queue_frees_its_request_at_once() {
    let Running { state, client, stop: _stop, .. } = start().await;
    let call =
        |mut client: SafeWalkServiceClient<Channel>| tokio::spawn(async move { client.solve(endless_request()).await });
    let requests_held = || state.budget.in_use().0[Use::Requests as usize] / 100_000;
    let running = call(client.clone());
    until(|| state.pool.busy_workers() == 1).await;
    let queued = call(client.clone());
    until(|| requests_held() == 2).await;
    tokio::time::sleep(Duration::from_millis(100)).await;
    queued.abort();
    until(|| requests_held() == 1).await;
    running.abort();
}

#[tokio::test]
async fn work_that_outlasts_the_drain_is_stopped_and_ends_unavailable() {
    let Running { state, mut client, stop, serving } = start().await;
    let endless = tokio::spawn(async move { client.solve(endless_request()).await });
    until(|| state.pool.busy_workers() == 1).await;
    drop(stop);
    let status = endless.await.unwrap().unwrap_err();
    assert_eq!((status.code(), status.message()), (Code::Unavailable, "the server is shutting down: retry"));
    until(|| state.pool.busy_workers() == 0).await;
    serving.await.unwrap().unwrap();
}
