//! Deadlines and cancels.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tonic::Code;

use crate::long_batch;
use crate::support::raw::{self, Connection, frame};
use crate::support::server::{Server, until};
use crate::support::wire::*;

#[tokio::test]
async fn a_passed_deadline_ends_a_call_that_waits_for_its_client() {
    let server = Server::start(&[]);
    let connection = Connection::open(&server).await;
    for (method, bytes) in [("Solve", vec![]), ("Solve", frame(&numbered(1))), ("SolveBatch", vec![])] {
        let mut call = connection.call(method, &[("grpc-timeout", "200m")]).await;
        call.send(bytes);
        assert_eq!(call.end().await.1.code(), Code::DeadlineExceeded);
    }
    server.until_idle().await;
}

#[tokio::test]
async fn a_passed_deadline_ends_the_work_of_either_rpc() {
    // Seconds of work, in a message that arrives at once.
    let slow = frame(&with_path(request(rough_square(16384))));
    let packed = |bytes: &[u8]| raw::gzip_frame(&raw::gzip(&bytes[5..]));
    let slow_batch = frame(&message([with_path(request(rough_square(16384)))]));
    let cases =
        [("Solve", packed(&slow), 0), ("SolveBatch", packed(&slow_batch), 0), ("SolveBatch", long_batch(), 50_000)];
    for (method, bytes, most_answered) in cases {
        let server = Server::start(&[]);
        let headers = [("grpc-timeout", "300m"), ("grpc-encoding", "gzip")];
        let mut call = Connection::open(&server).await.call(method, &headers).await;
        call.send(bytes).close();
        assert_eq!(call.end().await.1.code(), Code::DeadlineExceeded);
        server.until_idle().await;
        assert!(server.metric("queue_wait_seconds_count") > 0, "the work had begun");
        assert!(server.metric("problems_total") <= most_answered, "the work was stopped");
    }
}

#[tokio::test]
async fn a_deadline_in_the_middle_of_a_reply_resets_the_call() {
    let server = Server::start(&[]);
    let mut call = Connection::open(&server).await.call("SolveBatch", &[("grpc-timeout", "2S")]).await;
    call.send(frame(&message([SolveRequest { include_field: true, ..request(rough_square(512)) }]))).close();
    until(|| server.metric(r#"calls_total{code="DEADLINE_EXCEEDED""#) == 1).await;
    let (replies, end) = call.end().await;
    assert_eq!((replies.len(), end.code()), (0, Code::Cancelled));
    server.until_idle().await;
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
    let request = http::Request::post("http://test/safewalk.v1.SafeWalkService/SolveBatch");
    let request = request.header("content-type", "application/grpc").body(()).unwrap();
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
