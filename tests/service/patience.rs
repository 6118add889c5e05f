//! Deadlines, cancels, stalls and the caps on calls and connections.

use std::process::Command;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::sleep;
use tonic::Code;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use crate::assert_status;
use crate::support::raw::{Connection, frame};
use crate::support::server::{BINARY, Server, until};
use crate::support::wire::*;

/// Many minutes of work.
fn long_batch() -> Vec<u8> {
    frame(&sharing(square(2048, || 0xFF), vec![SolveRequest::default(); 100_000]))
}

async fn assert_usable(connection: &Connection) {
    let mut call = connection.call("Solve", &[]).await;
    call.send(frame(&numbered(1))).close();
    assert_eq!(call.end().await.1.code(), Code::Ok);
}

async fn is_closed_by_server(mut socket: TcpStream) -> bool {
    tokio::time::timeout(Duration::from_secs(45), socket.read_to_end(&mut Vec::new())).await.is_ok()
}

#[tokio::test]
async fn a_passed_deadline_ends_either_rpc_and_its_work() {
    let server = Server::start(&[]);
    let connection = Connection::open(&server).await;
    let cases =
        [("Solve", vec![]), ("Solve", frame(&numbered(1))), ("SolveBatch", vec![]), ("SolveBatch", long_batch())];
    for (method, bytes) in cases {
        let mut call = connection.call(method, &[("grpc-timeout", "200m")]).await;
        call.send(bytes);
        assert_eq!(call.end().await.1.code(), Code::DeadlineExceeded);
        server.until_idle().await;
    }
}

#[tokio::test]
async fn a_cancel_or_a_lost_connection_stops_the_work() {
    let server = Server::start(&[]);
    let mut call = Connection::open(&server).await.call("SolveBatch", &[]).await;
    call.send(long_batch()).close();
    until(|| server.metric("busy_workers") > 0).await;
    call.input.send_reset(h2::Reason::CANCEL);
    server.until_idle().await;

    let socket = TcpStream::connect(&server.address).await.unwrap();
    let (mut sender, driver) = h2::client::handshake(socket).await.unwrap();
    let driver = tokio::spawn(driver);
    let request = http::Request::post("http://test/safewalk.v1.SafeWalkService/SolveBatch").body(()).unwrap();
    let (_response, mut input) = sender.send_request(request, false).unwrap();
    input.send_data(long_batch().into(), true).unwrap();
    until(|| server.metric("busy_workers") > 0).await;
    driver.abort();
    server.until_idle().await;
    assert_eq!(server.metric(r#"calls_total{code="CANCELLED""#), 2);
}

#[tokio::test]
async fn a_burst_of_cancels_leaves_the_connection_open() {
    let server = Server::start(&[]);
    // Written by hand, so that all of it arrives before the server has looked at any.
    let http2_frame = |kind: u8, flags: u8, stream: u32, payload: &[u8]| {
        [&(payload.len() as u32).to_be_bytes()[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
    };
    let (headers, reset, settings, ping) = (1, 3, 4, 6);
    let post_to_root = [0x83, 0x86, 0x84];
    let mut burst = [&b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"[..], &http2_frame(settings, 0, 0, &[])].concat();
    for stream in (1..).step_by(2).take(200) {
        burst.extend(
            [http2_frame(headers, 4, stream, &post_to_root), http2_frame(reset, 0, stream, &[0, 0, 0, 8])].concat(),
        );
    }
    burst.extend(http2_frame(ping, 0, 0, b"still up"));
    let mut socket = TcpStream::connect(&server.address).await.unwrap();
    socket.write_all(&burst).await.unwrap();
    let mut received = Vec::new();
    while !received.windows(8).any(|bytes| bytes == b"still up") {
        assert_ne!(socket.read_buf(&mut received).await.unwrap(), 0, "the connection was closed");
    }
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
    until(|| server.metric("problems_total") > 30).await;
    assert_usable(&connection).await;
}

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
async fn waiting_for_the_server_is_no_stall() {
    let server = Server::start(&["--stall-timeout=1s", "--memory-budget=8MiB", "--max-message-size=4MiB"]);
    let connection = Connection::open(&server).await;
    for _ in 0..3 {
        let mut hog = connection.call("SolveBatch", &[]).await;
        hog.send(crate::support::raw::prefix(false, 4 << 20)).send(vec![0; 100_000]);
        tokio::spawn(hog.end());
    }
    until(|| server.metric("open_calls") == 3).await;
    let (results, end) = batch(&mut server.client().await, [message([request(square(1024, || 0))])]).await;
    assert_eq!((min_healths(&results), end.code()), (vec![1], Code::Ok));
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

#[tokio::test]
async fn running_out_of_file_descriptors_is_survived_and_logged_once() {
    let server = Server::spawn(Command::new("sh").args(["-c", r#"ulimit -n 32 && exec "$0" serve"#, BINARY]));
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
