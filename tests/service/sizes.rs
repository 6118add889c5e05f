//! Small input that would have a large effect.

use tonic::Code;

use crate::assert_status;
use crate::support::raw::{Connection, gzip, gzip_frame, prefix};
use crate::support::server::Server;

const EMPTY_REQUEST: [u8; 2] = [0x0A, 0];

#[tokio::test]
async fn a_header_that_announces_too_much_is_refused_with_no_body() {
    let server = Server::start(&[]);
    for method in ["Solve", "SolveBatch"] {
        let mut call = Connection::open(&server).await.call(method, &[]).await;
        call.send(prefix(false, 1 << 30));
        assert_status(&call.end().await.1, Code::ResourceExhausted, "80.0 MiB (83886080 bytes)");
    }
}

#[tokio::test]
async fn a_message_may_hold_a_hundred_thousand_requests_and_no_more() {
    let server = Server::start(&[]);
    for (count, answered, code) in
        [(100_000, 100_000, Code::Ok), (100_001, 0, Code::ResourceExhausted), (2_000_000, 0, Code::ResourceExhausted)]
    {
        let mut call = Connection::open(&server).await.call("SolveBatch", &[("grpc-encoding", "gzip")]).await;
        call.send(gzip_frame(&gzip(&EMPTY_REQUEST.repeat(count)))).close();
        let (results, end) = call.results().await;
        assert_eq!((results.len(), end.code()), (answered, code));
    }
}

#[tokio::test]
async fn a_gzip_bomb_is_refused_even_if_it_lies_about_its_size() {
    let server = Server::start(&["--max-message-size=1MiB"]);
    let honest = gzip(&vec![0; 5 << 20]);
    let in_small_parts = gzip(&vec![0; 1 << 19]).repeat(100);
    for (method, bomb) in [("Solve", &honest), ("SolveBatch", &honest), ("SolveBatch", &in_small_parts)] {
        let mut call = Connection::open(&server).await.call(method, &[("grpc-encoding", "gzip")]).await;
        call.send(gzip_frame(bomb)).close();
        assert_status(&call.end().await.1, Code::ResourceExhausted, "--max-message-size");
    }
    server.until_idle().await;
}
