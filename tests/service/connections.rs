//! The caps on calls and connections, and what a connection survives.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tonic::Code;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use crate::support::raw::{Connection, frame};
use crate::support::server::{Server, until};
use crate::support::wire::*;
use crate::{assert_status, long_batch};

async fn assert_usable(connection: &Connection) {
    let mut call = connection.call("Solve", &[]).await;
    call.send(frame(&numbered(1))).close();
    assert_eq!(call.end().await.1.code(), Code::Ok);
}

async fn is_closed_by_server(mut socket: TcpStream) -> bool {
    tokio::time::timeout(Duration::from_secs(45), socket.read_to_end(&mut Vec::new())).await.is_ok()
}

#[tokio::test]
async fn thousands_of_tiny_messages_under_backpressure_leave_the_connection_open() {
    let server = Server::start(&["--workers=1"]);
    let connection = Connection::open(&server).await;
    let mut call = connection.call("SolveBatch", &[]).await;
    call.send(long_batch());
    for _ in 0..20_000 {
        call.send(frame(&message([numbered(1)])));
    }
    let mut crumbs = connection.call("SolveBatch", &[]).await;
    for &byte in &frame(&message([numbered(30_000)])) {
        crumbs.send(vec![byte]);
    }
    crumbs.close();
    assert_eq!(min_healths(&crumbs.results().await.0), [30_001]);
    until(|| server.metric("problems_total") > 30).await;
    assert_usable(&connection).await;
}

#[tokio::test]
async fn connections_that_never_speak_are_closed() {
    let server = Server::start(&["--stall-timeout=200ms"]);
    for greeting in ["", "PRI * HT", "GET / HTTP/1.1\r\nhost: test\r\n\r\n"] {
        let mut socket = TcpStream::connect(&server.address).await.unwrap();
        socket.write_all(greeting.as_bytes()).await.unwrap();
        assert!(is_closed_by_server(socket).await);
    }
}

#[tokio::test]
async fn calls_are_capped_but_health_still_answers() {
    let server = Server::start(&["--max-calls=1"]);
    let mut client = server.client().await;
    let _open = client.solve_batch(tokio_stream::pending()).await.unwrap();
    assert_status(&client.solve(numbered(1)).await.unwrap_err(), Code::Unavailable, "--max-calls");
    HealthClient::new(server.channel().await).check(HealthCheckRequest::default()).await.unwrap();
}

#[tokio::test]
async fn connections_are_capped() {
    let server = Server::start(&["--max-connections=1"]);
    let first = Connection::open(&server).await;
    assert_usable(&first).await;
    assert!(is_closed_by_server(TcpStream::connect(&server.address).await.unwrap()).await);
    assert_eq!(server.metric(r#"refusals_total{reason="connections""#), 1);
    assert_usable(&first).await;
}

#[cfg(unix)]
#[tokio::test]
async fn running_out_of_file_descriptors_is_survived_and_logged_once() {
    let script = ["-c", r#"ulimit -n 32 && exec "$0" serve"#, crate::support::server::BINARY];
    let server = Server::spawn(std::process::Command::new("sh").args(script));
    let before = Connection::open(&server).await;
    assert_usable(&before).await;
    let flood: Vec<_> = (0..40).map(|_| std::net::TcpStream::connect(&server.address).unwrap()).collect();
    let complaints = || server.log().iter().filter(|line| line.contains("open files")).count();
    until(|| complaints() > 0).await;
    assert_usable(&before).await;
    drop(flood);
    assert_usable(&Connection::open(&server).await).await;
    assert_eq!(complaints(), 1);
}

#[tokio::test]
async fn an_old_connection_is_asked_to_reconnect_while_its_stream_goes_on() {
    let server = Server::start(&["--max-connection-age=1s"]);
    let connection = Connection::open(&server).await;
    let mut call = connection.call("SolveBatch", &[]).await;
    assert_eq!(connection.goaway().await, Some(h2::Reason::NO_ERROR));
    call.send(frame(&message([numbered(7)]))).close();
    let (results, end) = call.results().await;
    assert_eq!((min_healths(&results), end.code()), (vec![8], Code::Ok));
    assert_usable(&Connection::open(&server).await).await;
}
