//! Clients that stop sending or reading.

use std::time::Duration;

use tokio::time::sleep;
use tonic::Code;

use crate::assert_status;
use crate::support::raw::{Connection, frame};
use crate::support::server::{Server, until};
use crate::support::wire::*;

#[tokio::test]
async fn a_message_that_stops_or_trickles_is_a_stall_but_an_idle_stream_is_not() {
    let server = Server::start(&["--stall-timeout=400ms"]);
    let connection = Connection::open(&server).await;
    let bytes = frame(&message([numbered(100)]));
    let mut idle = connection.call("SolveBatch", &[]).await;
    idle.send(bytes.clone());

    for (method, sent) in [("Solve", 0), ("SolveBatch", 2), ("SolveBatch", 20)] {
        let mut call = connection.call(method, &[]).await;
        call.send(bytes[..sent].to_vec());
        assert_status(&call.end().await.1, Code::ResourceExhausted, "--stall-timeout");
    }
    let mut trickle = connection.call("SolveBatch", &[]).await;
    for piece in bytes.chunks(8) {
        trickle.send(piece.to_vec());
        sleep(Duration::from_millis(100)).await;
    }
    trickle.close();
    assert_status(&trickle.end().await.1, Code::ResourceExhausted, "--stall-timeout");

    idle.send(bytes).close();
    let (results, end) = idle.results().await;
    assert_eq!((min_healths(&results), end.code()), (vec![101, 101], Code::Ok));
}

#[tokio::test]
async fn a_client_that_only_writes_is_let_go_and_then_learns_why() {
    let server = Server::start(&["--stall-timeout=2s"]);
    let mut call = Connection::open(&server).await.call("SolveBatch", &[]).await;
    call.send(frame(&message(vec![with_path(numbered(1000)); 100])).repeat(120));
    call.flush().await;
    server.until_idle().await;
    let (results, end) = call.results().await;
    assert!(min_healths(&results).iter().all(|&least| least == 1001) && !results.is_empty());
    assert_status(&end, Code::ResourceExhausted, "read while you send");
}

#[tokio::test]
async fn a_client_that_writes_on_after_a_bad_message_gets_to_the_status_too() {
    let server = Server::start(&[]);
    let mut call = Connection::open(&server).await.call("SolveBatch", &[]).await;
    call.send(frame(&message(vec![with_path(numbered(1000)); 70]))).send(vec![9; 2 << 20]);
    call.flush().await;
    let (results, end) = call.results().await;
    assert_eq!((results.len(), end.code()), (70, Code::ResourceExhausted));
}

#[tokio::test]
async fn a_large_reply_that_is_not_read_is_freed_too() {
    let server = Server::start(&["--stall-timeout=1s"]);
    let mut call = Connection::open(&server).await.call("Solve", &[]).await;
    call.send(frame(&with_path(numbered(1_000_000)))).close();
    until(|| server.metric(r#"refusals_total{reason="stall""#) == 1).await;
    server.until_idle().await;
    assert_eq!(call.end().await.1.code(), Code::ResourceExhausted);
}

#[tokio::test]
async fn a_call_keeps_its_place_until_its_reply_has_left_or_has_been_unread_too_long() {
    let server = Server::start(&["--max-calls=1", "--stall-timeout=2s"]);
    let (connection, mut client) = (Connection::with_window(&server.address, 0).await, server.client().await);
    let mut unread = connection.call("Solve", &[]).await;
    unread.send(frame(&with_path(numbered(60_000)))).close();
    until(|| server.metric("calls_total") == 1).await;
    assert_status(&client.solve(numbered(1)).await.unwrap_err(), Code::Unavailable, "--max-calls");
    assert_eq!(unread.end().await.1.code(), Code::ResourceExhausted);
    client.solve(numbered(1)).await.unwrap();
    assert_eq!(server.refusals("stall"), 1);
    let mut next = connection.call("SolveBatch", &[]).await;
    next.close();
    assert_eq!(next.end().await.1.code(), Code::Ok, "the connection is still good");
}

#[tokio::test]
async fn reflection_that_is_not_read_is_capped_and_stalls_too() {
    let server = Server::start(&["--max-calls=2", "--stall-timeout=2s"]);
    let (connection, mut calls) = (Connection::open(&server).await, Vec::new());
    for _ in 0..10 {
        calls.push(connection.reflect(1000).await);
    }
    until(|| server.refusals("calls") == 4 && server.refusals("stall") >= 6).await;
    assert_eq!(calls.remove(0).end().await.1.code(), Code::ResourceExhausted);
}
