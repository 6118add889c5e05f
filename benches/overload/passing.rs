//! How long an easy request takes beside other streams, in ms.

use std::time::{Duration, Instant};

use fastrand::Rng;
use tokio::sync::mpsc;
use tokio::time::sleep;
use tokio_stream::wrappers::UnboundedReceiverStream;

use crate::support::percentile;
use crate::support::shared::raw::{Connection, frame, prefix};
use crate::support::shared::server::{Server, until};
use crate::support::shared::{patterns, wire};
use crate::{Measured, fewest_steps, random_square};

/// The slowest answer to `request`, which goes on one stream if there is a `shared` grid.
async fn slowest(
    server: &Server,
    shared: Option<wire::Grid>,
    request: wire::SolveRequest,
    flood: impl Future<Output = ()>,
) -> Measured {
    let (mut client, mut times, (trips, messages)) = (server.client().await, Vec::new(), mpsc::unbounded_channel());
    let mut replies = client.solve_batch(UnboundedReceiverStream::new(messages)).await.unwrap().into_inner();
    let is_shared = shared.is_some();
    if let Some(grid) = shared {
        trips.send(wire::sharing(grid, [request.clone()])).unwrap();
        replies.message().await.unwrap();
    }
    flood.await;
    for _ in 0..200 {
        sleep(Duration::from_millis(20)).await;
        let sent = Instant::now();
        if is_shared {
            trips.send(wire::message([request.clone()])).unwrap();
            wire::outcomes(replies.message().await.unwrap().unwrap()).for_each(|outcome| drop(outcome.unwrap()));
        } else {
            client.solve(request.clone()).await.unwrap();
        }
        times.push(sent.elapsed());
    }
    assert!(percentile(&mut times, 95) <= Duration::from_millis(50), "the p95 is over its limit");
    (percentile(&mut times, 100).as_secs_f64() * 1000.0, format!("p50 {:.1?}", percentile(&mut times, 50)))
}

/// Has `streams` send `message` without end.
async fn flood(server: &Server, streams: usize, message: wire::SolveBatchRequest) {
    for _ in 0..streams {
        let messages = tokio_stream::iter(std::iter::repeat(message.clone()));
        let mut replies = server.client().await.solve_batch(messages).await.unwrap().into_inner();
        tokio::spawn(async move { while let Ok(Some(_)) = replies.message().await {} });
    }
    sleep(Duration::from_secs(1)).await;
}

pub async fn small_call_beside_grids(side: usize, streams: usize) -> Measured {
    let (server, message) = (Server::start(&[]), wire::message(vec![wire::request(random_square(side)); 2]));
    slowest(&server, None, wire::numbered(100), flood(&server, streams, message)).await
}

/// The trip goes `span` cells down and as many across.
pub async fn trip_beside_hard_problems(side: usize, span: usize, streams: usize) -> Measured {
    let (server, trip) = (Server::start(&[]), wire::with_path(wire::between((9, 9), (9 + span, 9 + span))));
    slowest(&server, Some(random_square(side)), trip, flood(&server, streams, wire::message([fewest_steps()]))).await
}

pub async fn grid_beside_hard_problems() -> Measured {
    let (server, map) = (Server::start(&[]), patterns::random(&mut Rng::with_seed(1), 1024, 1024, 0.5, 0.0));
    slowest(&server, None, wire::request(wire::cells(&map)), flood(&server, 4, wire::message([fewest_steps()]))).await
}

/// Each stream has a worker fill a layer of 256 MiB, which is then freed.
pub async fn small_call_beside_first_fractions() -> Measured {
    let server = Server::start(&["--memory-budget=4GiB"]);
    let edits = vec![wire::Edit { damage: 0.5, ..wire::edit((1, 1), Some(0)) }];
    let message =
        wire::SolveBatchRequest { edits, ..wire::sharing(random_square(8192), [wire::between((0, 0), (0, 1))]) };
    let mut streams = Vec::new();
    let flood = async {
        for _ in 0..4 {
            let (mut client, message) = (server.client().await, message.clone());
            streams.push(tokio::spawn(async move {
                while let [Ok(_)] = wire::batch(&mut client, [message.clone()]).await.0[..] {}
            }));
        }
        sleep(Duration::from_secs(1)).await;
    };
    let measured = slowest(&server, None, wire::numbered(100), flood).await;
    assert!(streams.iter().all(|stream| !stream.is_finished()), "a stream failed, so the load was less");
    measured
}

/// One `Solve` of 2048 x 2048 with the path, beside streams that send `bytes` and then neither send nor read.
async fn beside_stalls(streams: usize, bytes: Vec<u8>) -> Measured {
    let (server, mut calls) = (Server::start(&[]), Vec::new());
    for _ in 0..streams {
        calls.push(Connection::open(&server).await.call("SolveBatch", &[]).await);
        calls.last_mut().unwrap().send(bytes.clone());
    }
    sleep(Duration::from_secs(1)).await;
    until(|| server.metric("busy_workers") == 0).await;
    let map = patterns::random(&mut Rng::with_seed(1), 2048, 2048, 0.5, 0.0);
    let (request, mut client) = (wire::with_path(wire::request(wire::cells(&map))), server.client().await);
    let sent = Instant::now();
    client.solve(request).await.unwrap();
    (sent.elapsed().as_secs_f64() * 1000.0, format!("{} of them told to retry", server.refusals("memory")))
}

pub async fn beside_unread_fields() -> Measured {
    let field = wire::SolveRequest { include_field: true, ..wire::SolveRequest::default() };
    beside_stalls(8, frame(&wire::sharing(random_square(4096), vec![field; 9]))).await
}

pub async fn beside_stalled_messages() -> Measured {
    beside_stalls(50, [prefix(false, 64 << 20), vec![0; 100_000]].concat()).await
}
