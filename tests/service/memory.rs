//! The memory budget.

use std::time::Duration;

use tokio::task::JoinSet;
use tonic::Code;
use tonic::codec::CompressionEncoding;

use crate::assert_status;
use crate::support::patterns;
use crate::support::raw::{Call, Connection, frame, prefix};
use crate::support::server::{Server, until};
use crate::support::wire::*;

const BUDGET: usize = 8 << 20;

fn small_server() -> Server {
    Server::start(&["--memory-budget=8MiB", "--max-message-size=3MiB", "--workers=3"])
}

/// Takes most of the share for requests, with minutes of work.
async fn hog(server: &Server) -> Call {
    let ballast = request(cells(&patterns::all_unsafe(1600, 1600)));
    let requests = std::iter::repeat_n(SolveRequest::default(), 99_999).chain([ballast]);
    let mut call = Connection::open(server).await.call("SolveBatch", &[]).await;
    call.send(frame(&sharing(rough_square(1024), requests)));
    until(|| server.metric("problems_total") > 0).await;
    call
}

/// Too large to pass the queue as a quick one.
fn large_request() -> SolveRequest {
    request(cells(&patterns::all_unsafe(1300, 1300)))
}

#[tokio::test]
async fn when_it_is_spent_unary_calls_are_refused_and_streams_wait_without_stalling() {
    let server = Server::start(&["--memory-budget=8MiB", "--max-message-size=3MiB", "--stall-timeout=1s"]);
    let (hog, mut client) = (hog(&server).await, server.client().await);
    let (mut hog_input, reader) = hog.read_in_background();
    let mut other = server.client().await;
    let waiting = tokio::spawn(async move { batch(&mut other, [message([large_request()])]).await });
    assert_status(&client.solve(large_request()).await.unwrap_err(), Code::Unavailable, "--memory-budget");

    let quick = request(cells(&patterns::all_unsafe(1100, 1100)));
    assert_eq!(client.solve(quick).await.unwrap().into_inner().min_health, 2200, "a quick call still passes");
    assert!(!waiting.is_finished() && !reader.is_finished());
    hog_input.send_reset(h2::Reason::CANCEL);
    let (results, end) = waiting.await.unwrap();
    assert_eq!((min_healths(&results), end.code()), (vec![2600], Code::Ok));
}

#[tokio::test]
async fn a_message_that_stalls_makes_way_for_one_that_waits() {
    let server = small_server();
    let mut stalled = Vec::new();
    for _ in 0..6 {
        stalled.push(Connection::open(&server).await.call("SolveBatch", &[]).await);
        stalled.last_mut().unwrap().send(prefix(false, 3 << 20)).send(vec![0; 100_000]);
    }
    until(|| server.memory("requests") >= 3 << 20).await;
    server.client().await.solve(large_request()).await.unwrap();
    assert_status(&stalled.remove(0).end().await.1, Code::Unavailable, "others were waiting");
    assert!(server.refusals("memory") > 0);
}

#[tokio::test]
async fn results_that_are_not_read_make_way_and_one_connection_gets_only_its_share() {
    let server = Server::start(&["--memory-budget=32MiB", "--max-message-size=8MiB", "--workers=1"]);
    let (connection, mut unread) = (Connection::open(&server).await, Vec::new());
    let field = SolveRequest { include_field: true, ..SolveRequest::default() };
    for _ in 0..12 {
        unread.push(connection.call("SolveBatch", &[]).await);
        unread.last_mut().unwrap().send(frame(&sharing(square(800, || 0), vec![field.clone(); 9])));
    }
    until(|| server.memory("results") >= 16 << 20 && server.metric("busy_workers") == 0).await;
    assert!(server.memory("results") < 20 << 20 && server.refusals("memory") == 0);
    server.client().await.solve(with_path(request(rough_square(4096)))).await.unwrap();
    assert!(server.refusals("memory") > 0);
}

#[tokio::test]
async fn spare_buffers_go_at_rest() {
    let server = small_server();
    server.client().await.solve(request(square(1400, || 0))).await.unwrap();
    assert!(server.memory("searches") > 1 << 20);
    until(|| server.metric("memory_used_bytes") == 0).await;
}

#[tokio::test]
async fn streams_that_together_need_far_more_all_finish() {
    let server = small_server();
    let mut streams = JoinSet::new();
    for index in 0..16 {
        let mut client = server.client().await;
        if index % 4 != 0 {
            client = client.send_compressed(CompressionEncoding::Gzip);
        }
        // Only one of these searches fits at a time.
        let messages = vec![message([request(square(2048, || 0))]); 4];
        streams.spawn(async move { batch(&mut client, messages).await });
    }
    while let Some(ended) = streams.join_next().await {
        assert!(server.metric("memory_used_bytes") <= BUDGET);
        let (results, end) = ended.unwrap();
        assert_eq!((min_healths(&results), end.code()), (vec![1; 4], Code::Ok));
    }
    server.until_idle().await;
}

#[tokio::test]
async fn a_problem_that_could_never_fit_gets_its_own_error() {
    let server = small_server();
    let mut client = server.client().await;
    let huge = request(square(4096, || 0));
    assert_status(
        &client.solve(huge.clone()).await.unwrap_err(),
        Code::ResourceExhausted,
        "takes more than the 8.0 MiB",
    );
    let (results, end) = batch(&mut client, [message([huge, numbered(1)])]).await;
    assert_eq!(results[0].as_ref().unwrap_err().code, Code::ResourceExhausted as i32);
    assert_eq!((min_healths(&results[1..]), end.code()), (vec![2], Code::Ok));
    let (_, end) = batch(&mut client, [sharing(square(4096, || 0), [])]).await;
    assert_status(&end, Code::ResourceExhausted, "raise --memory-budget");
}

#[tokio::test]
async fn a_shared_grid_that_finds_no_room_is_told_to_retry_and_is_freed_with_its_stream() {
    let server = small_server();
    let mut client = server.client().await;
    let opening = sharing(square(2800, || 0), []);
    let mut holder = Connection::open(&server).await.call("SolveBatch", &[]).await;
    holder.send(frame(&opening));
    until(|| server.memory("shared_grids") > 0 && server.memory("requests") == 0).await;
    assert_status(&batch(&mut client, [opening.clone()]).await.1, Code::Unavailable, "--memory-budget");
    holder.close();
    server.until_idle().await;
    assert_eq!(batch(&mut client, [opening]).await.1.code(), Code::Ok);
}

#[tokio::test]
async fn results_that_are_not_read_hold_up_the_work_instead_of_piling_up() {
    let server = small_server();
    let queries = vec![with_path(between((0, 0), (0, 19_999))); 1000];
    let mut call = Connection::open(&server).await.call("SolveBatch", &[]).await;
    call.send(frame(&sharing(text(&"0".repeat(20_000)), queries))).close();
    until(|| server.memory("results") > 0).await;
    let mut answered = 0;
    while answered < server.metric("problems_total") {
        answered = server.metric("problems_total");
        tokio::time::sleep(Duration::from_millis(300)).await;
    }
    assert!(answered * 20_000 < BUDGET / 4);
    assert_eq!(server.client().await.solve(numbered(1)).await.unwrap().into_inner().min_health, 2);
    let (results, end) = call.results().await;
    assert_eq!((results.len(), end.code()), (1000, Code::Ok));
}

#[tokio::test]
async fn one_stream_reads_only_a_little_ahead() {
    let server = Server::start(&["--workers=1"]);
    let slow = frame(&sharing(rough_square(2048), vec![SolveRequest::default(); 100_000]));
    let mut call = Connection::open(&server).await.call("SolveBatch", &[]).await;
    call.send(slow).send(frame(&message([request(square(2048, || 0))])).repeat(40));
    until(|| server.metric("problems_total") > 30).await;
    assert!(server.memory("requests") < 3 << 20);
}

#[tokio::test]
async fn an_index_is_counted_is_freed_with_its_stream_and_can_be_done_without() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let map = patterns::random(rng, 600, 600, 0.25, 0.1);
    let queries: Vec<_> =
        (0..5000).map(|_| between(patterns::any_place(rng, &map), patterns::any_place(rng, &map))).collect();
    let mut answers = Vec::new();
    for (budget, index_bytes) in
        [("--memory-budget=1GiB", 600 * 600..usize::MAX), ("--memory-budget=2MiB", 0..(2 << 20) / 8)]
    {
        let server = Server::start(&[budget, "--max-message-size=1MiB"]);
        let mut call = Connection::open(&server).await.call("SolveBatch", &[]).await;
        call.send(frame(&sharing(bits(&map), queries.clone())));
        until(|| server.metric("problems_total") == queries.len()).await;
        assert!(index_bytes.contains(&server.memory("indexes")));
        call.close();
        answers.push(call.results().await.0);
        server.until_idle().await;
    }
    assert_eq!(answers[0], answers[1]);
    assert!(queries.iter().zip(&answers[0]).rev().take(10).all(|(query, result)| is_right(
        &map,
        query,
        result.as_ref().unwrap()
    )));
}

#[tokio::test]
async fn announcing_a_message_takes_nothing() {
    let server = small_server();
    let connection = Connection::open(&server).await;
    let mut announcers = Vec::new();
    for method in ["Solve", "SolveBatch"].repeat(20) {
        announcers.push(connection.call(method, &[]).await);
        announcers.last_mut().unwrap().send(prefix(false, 3 << 20));
    }
    until(|| server.metric("open_calls") == announcers.len()).await;
    server.client().await.solve(request(cells(&patterns::all_unsafe(1000, 1000)))).await.unwrap();
}

#[tokio::test]
async fn a_problem_that_cannot_fit_beside_its_own_message_is_not_told_to_retry() {
    let server = small_server();
    let (tight, ballast) = (request(square(2704, || 0)), request(cells(&patterns::all_unsafe(1000, 1000))));
    let (alone, _) = batch(&mut server.client().await, [message([tight.clone()])]).await;
    let (packed, end) = batch(&mut server.client().await, [message([tight, ballast])]).await;
    assert!(alone[0].is_ok() && packed[1].is_ok() && end.code() == Code::Ok);
    assert_eq!(packed[0].as_ref().unwrap_err().code, Code::ResourceExhausted as i32);
}

#[tokio::test]
async fn a_problem_that_cannot_fit_beside_an_idle_shared_grid_ends_and_holds_nobody_up() {
    let server = Server::start(&["--memory-budget=8MiB", "--max-message-size=3MiB", "--workers=2"]);
    let mut holder = Connection::open(&server).await.call("SolveBatch", &[]).await;
    holder.send(frame(&sharing(square(2400, || 0), [])));
    until(|| server.memory("shared_grids") > 0 && server.memory("requests") == 0).await;

    let rng = &mut fastrand::Rng::with_seed(1);
    let mut streams = JoinSet::new();
    for (side, include_path) in [(1632, true), (1400, false)] {
        let request = SolveRequest { include_path, ..request(cells(&patterns::random(rng, side, side, 0.5, 0.0))) };
        let mut client = server.client().await;
        streams.spawn(async move { batch(&mut client, [message([request])]).await });
    }
    for (results, end) in tokio::time::timeout(Duration::from_secs(45), streams.join_all()).await.expect("a livelock") {
        assert!(matches!((&results[..], end.code()), ([Ok(_)], Code::Ok) | ([], Code::Unavailable)), "{end:?}");
    }
    holder.close();
    server.until_idle().await;
}

#[tokio::test]
async fn a_problem_does_not_wait_for_its_own_streams_read_ahead() {
    let server = small_server();
    let small = message([request(bits(&patterns::all_unsafe(1100, 1100)))]);
    let large = message([with_path(request(rough_square(2272)))]);
    let messages = [vec![small.clone(); 3], vec![large], vec![small; 20]].concat();
    let (results, end) = batch(&mut server.client().await, messages).await;
    assert_eq!(
        (min_healths(&results), end.code()),
        ([vec![2200; 3], vec![2 * 2272 - 1], vec![2200; 20]].concat(), Code::Ok)
    );
    // Each wait for memory is followed by another job.
    assert!(server.metric("queue_wait_seconds_count") < 100);
}

#[tokio::test]
async fn buffers_from_an_earlier_problem_make_way() {
    let server = Server::start(&["--memory-budget=8MiB", "--max-message-size=3MiB", "--workers=1"]);
    // The first leaves large buffers for a search, and the second needs large ones for a path. Both would not fit.
    let requests = [request(square(2600, || 0)), with_path(request(rough_square(2200)))];
    let (results, end) = batch(&mut server.client().await, requests.map(|request| message([request]))).await;
    assert_eq!((min_healths(&results), end.code()), (vec![1, 2 * 2200 - 1], Code::Ok));
}
