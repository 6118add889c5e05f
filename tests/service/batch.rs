//! The rules of `SolveBatch`.

use fastrand::Rng;
use prost::Message;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Code;

use crate::assert_status;
use crate::support::patterns;
use crate::support::raw::{Connection, frame, gzip, gzip_frame, prefix};
use crate::support::server::Server;
use crate::support::wire::*;

#[tokio::test]
async fn results_keep_their_order_when_quick_requests_follow_slow_ones() {
    let server = Server::start(&["--workers=4"]);
    let slow = request(rough_square(1024));
    let (mut messages, mut expected, rng) = (Vec::new(), Vec::new(), &mut Rng::with_seed(1));
    for size in [0, 1, 3000, 1, 0, 7, 1, 1, 9000, 2, 0] {
        let numbers: Vec<_> = (0..size).map(|_| rng.usize(..400)).collect();
        messages.push(message(numbers.iter().map(|&number| if number == 0 { slow.clone() } else { numbered(number) })));
        expected.extend(numbers.iter().map(|&number| if number == 0 { 2047 } else { number as i32 + 1 }));
    }
    let (results, end) = batch(&mut server.client().await, messages).await;
    assert_eq!((min_healths(&results), end.code()), (expected, Code::Ok));
    server.until_idle().await;
}

#[tokio::test]
async fn a_stream_with_no_messages_ends_ok() {
    let server = Server::start(&[]);
    let (results, end) = batch(&mut server.client().await, []).await;
    assert_eq!((results.len(), end.code()), (0, Code::Ok));
}

#[tokio::test]
async fn each_result_comes_without_further_input() {
    let server = Server::start(&[]);
    let (sender, receiver) = mpsc::channel(1);
    let mut replies = server.client().await.solve_batch(ReceiverStream::new(receiver)).await.unwrap().into_inner();
    for number in 0..20 {
        sender.send(message([numbered(number)])).await.unwrap();
        let results: Vec<_> = outcomes(replies.message().await.unwrap().unwrap()).collect();
        assert_eq!(min_healths(&results), [number as i32 + 1]);
    }
}

#[tokio::test]
async fn one_large_message_keeps_every_worker_busy() {
    let server = Server::start(&["--workers=3"]);
    let requests = vec![between((0, 0), (2047, 2047)); 100_000];
    let messages = tokio_stream::once(sharing(rough_square(2048), requests));
    let _replies = server.client().await.solve_batch(messages).await.unwrap();
    crate::support::server::until(|| server.metric("busy_workers") == 3).await;
}

#[tokio::test]
async fn a_shared_grid_serves_the_requests_without_one() {
    let server = Server::start(&[]);
    let messages = [sharing(text("111"), []), message([SolveRequest::default(), numbered(9), between((0, 1), (0, 0))])];
    let (results, _) = batch(&mut server.client().await, messages).await;
    assert_eq!(min_healths(&results), [4, 10, 3]);
}

#[tokio::test]
async fn a_bad_message_ends_the_stream_after_the_results_before_it() {
    let server = Server::start(&["--max-message-size=1KiB"]);
    let connection = Connection::open(&server).await;
    let cases = [
        (frame(&sharing(text("0"), [numbered(0)])), Code::InvalidArgument, "shared_grid: found in a later message"),
        (frame(&message([numbered(2000)])), Code::ResourceExhausted, "--max-message-size"),
        ([prefix(false, 2), vec![0x0A, 9]].concat(), Code::Internal, "undecodable"),
        ([prefix(false, 3), vec![0x0A, 1, 0xFF]].concat(), Code::Internal, "undecodable"),
    ];
    for (bad, code, expected) in cases {
        let mut call = connection.call("SolveBatch", &[]).await;
        call.send([frame(&message([1, 2].map(numbered))), bad, frame(&message([numbered(3)]))].concat());
        let (results, end) = call.results().await;
        assert_eq!(min_healths(&results), [2, 3]);
        assert_status(&end, code, expected);
    }
    let (results, end) = batch(&mut server.client().await, [sharing(text("02"), [numbered(1)])]).await;
    assert!(results.is_empty());
    assert_status(&end, Code::InvalidArgument, "shared_grid.text: found '2' at row 0, column 1");
}

#[tokio::test]
async fn anything_that_protobuf_and_gzip_allow_is_read() {
    let server = Server::start(&[]);
    let whole = cells(&patterns::all_unsafe(2, 3));
    let parts = [
        sharing(Grid { encoding: None, ..whole.clone() }, [SolveRequest::default()]).encode_to_vec(),
        sharing(Grid { encoding: whole.encoding, ..Grid::default() }, [numbered(7)]).encode_to_vec(),
    ];
    let mut call = Connection::open(&server).await.call("SolveBatch", &[("grpc-encoding", "gzip")]).await;
    for byte in gzip_frame(&parts.map(|part| gzip(&part)).concat()) {
        call.send(vec![byte]);
    }
    call.send(frame(&message([numbered(1)]))).close();
    let (results, end) = call.results().await;
    assert_eq!((min_healths(&results), end.code()), (vec![5, 8, 2], Code::Ok));
}

#[tokio::test]
async fn replies_are_split_at_one_mebibyte_unless_one_result_is_larger() {
    let server = Server::start(&[]);
    let lengths = [vec![9_000; 300], vec![1_048_500, 5, 1_500_000, 5, 600_000, 600_000]].concat();
    let requests = lengths.iter().map(|&length| with_path(between((0, 0), (0, length))));
    let messages = tokio_stream::once(sharing(text(&"0".repeat(1_500_001)), requests));
    let mut replies = server.client().await.solve_batch(messages).await.unwrap().into_inner();
    let mut received = Vec::new();
    while let Some(reply) = replies.message().await.unwrap() {
        assert!(reply.encoded_len() <= 1 << 20 || reply.results.len() == 1);
        received.extend(outcomes(reply).map(|outcome| outcome.unwrap().path.len()));
    }
    assert_eq!(received, lengths);
}
