//! SIGTERM and Ctrl-C.

use rustix::process::Signal;
use tokio::net::TcpStream;
use tokio_stream::StreamExt;
use tonic::Code;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use crate::assert_status;
use crate::support::raw::{Connection, frame};
use crate::support::server::{Server, until};
use crate::support::wire::*;

#[tokio::test]
async fn a_watch_an_endless_stream_and_a_silent_connection_do_not_hold_it_up() {
    for signal in [Signal::TERM, Signal::INT] {
        let mut server = Server::start(&["--drain-timeout=1h", "--stall-timeout=1h"]);
        let mut health = HealthClient::new(server.channel().await);
        let watch = health.watch(HealthCheckRequest::default()).await.unwrap().into_inner();
        let _silent = TcpStream::connect(&server.address).await.unwrap();
        let endless = tokio_stream::iter(0..).map(|index| message([numbered(index % 100)]));
        let mut client = server.client().await;
        let batch = tokio::spawn(async move { stream(&mut client, endless).await });
        until(|| server.metric("problems_total") > 1000).await;

        server.signal(signal);
        let (results, end) = batch.await.unwrap();
        assert!(min_healths(&results).into_iter().eq((1..=100).cycle().take(results.len().max(1000))));
        assert_status(&end, Code::Unavailable, "shutting down");
        let statuses: Vec<_> = watch.map(|reply| reply.unwrap().status()).collect().await;
        assert_eq!(statuses, [ServingStatus::Serving, ServingStatus::NotServing]);
        assert!(server.exit_status().await.success());
    }
}

#[tokio::test]
async fn accepted_work_is_answered_while_the_port_is_closed() {
    let mut server = Server::start(&["--drain-timeout=1h"]);
    let connection = Connection::open(&server).await;
    let mut unary = connection.call("Solve", &[]).await;
    unary.send(frame(&numbered(1)));
    // Its results are too many to be sent until they are read.
    let mut unread = connection.call("SolveBatch", &[]).await;
    unread.send(frame(&sharing(text(&"0".repeat(10_000)), vec![with_path(SolveRequest::default()); 1000])));
    until(|| server.metric("open_calls") == 2 && server.metric("problems_total") > 0).await;

    server.signal(Signal::TERM);
    until(|| server.get("/healthz").starts_with("HTTP/1.1 503")).await;
    until(|| std::net::TcpStream::connect(&server.address).is_err()).await;
    assert_eq!(server.metric("open_calls"), 2);

    unary.close();
    assert_eq!(unary.end().await.1.code(), Code::Ok);
    let (results, end) = unread.results().await;
    assert_eq!((results.len(), end.code()), (1000, Code::Unavailable));
    assert!(server.exit_status().await.success());
}

#[tokio::test]
async fn the_drain_timeout_ends_what_is_left() {
    let mut server = Server::start(&["--drain-timeout=2s"]);
    let mut client = server.client().await;
    let long = sharing(rough_square(2048), vec![SolveRequest::default(); 100_000]);
    let batch = tokio::spawn(async move { batch(&mut client, [long]).await });
    let mut never_read = Connection::open(&server).await.call("Solve", &[]).await;
    never_read.send(frame(&with_path(numbered(1_000_000)))).close();
    until(|| server.metric("open_calls") == 2 && server.metric("problems_total") > 1).await;

    server.signal(Signal::TERM);
    assert_status(&batch.await.unwrap().1, Code::Unavailable, "shutting down");
    assert!(server.exit_status().await.success());
}

#[tokio::test]
async fn a_stream_that_is_cut_in_mid_reply_is_not_said_to_be_unprocessed() {
    let mut server = Server::start(&["--drain-timeout=2s"]);
    let mut call = Connection::open(&server).await.call("SolveBatch", &[]).await;
    call.send(frame(&message([numbered(1), with_path(numbered(1_000_000))])));
    until(|| server.metric("problems_total") == 2).await;
    server.signal(Signal::TERM);
    until(|| server.log().concat().contains("outlast")).await;
    let (results, end) = call.results().await;
    assert!(results.len() == 1 && end.code() != Code::Ok && !end.message().contains("refused"), "{end:?}");
    assert!(server.exit_status().await.success());
}
