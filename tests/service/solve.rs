//! What `Solve` answers, and what it refuses.

use fastrand::Rng;
use tonic::Code;
use tonic::codec::CompressionEncoding;

use crate::assert_status;
use crate::support::patterns;
use crate::support::raw::{Connection, frame, prefix};
use crate::support::server::Server;
use crate::support::wire::*;

#[tokio::test]
async fn health_decides_only_survivable() {
    let server = Server::start(&[]);
    let mut client = server.client().await;
    let example = with_path(request(text("[[0,1,0,0,0],[0,1,0,1,0],[0,0,0,1,0]]")));
    for (health, survivable) in [(None, None), (Some(0), Some(false)), (Some(1), Some(true))] {
        let response = client.solve(SolveRequest { health, ..example.clone() }).await.unwrap().into_inner();
        assert_eq!(
            response,
            SolveResponse { survivable, min_health: 1, path: "DDRRUURRDD".into(), ..SolveResponse::default() }
        );
    }
}

#[tokio::test]
async fn no_route_is_an_answer_that_no_health_survives() {
    let server = Server::start(&[]);
    for grid in ["0#0", "#0", "0#", "#"] {
        let request = SolveRequest { health: Some(i32::MAX), ..with_path(request(text(grid))) };
        let response = server.client().await.solve(request).await.unwrap().into_inner();
        assert_eq!(
            response,
            SolveResponse { survivable: Some(false), min_health: i32::MAX, no_route: true, ..SolveResponse::default() }
        );
    }
}

#[tokio::test]
async fn an_empty_goal_is_the_top_left_and_is_paid_for_once() {
    let server = Server::start(&[]);
    let request = SolveRequest { goal: Some(Position::default()), ..with_path(request(text("11/11"))) };
    let response = server.client().await.solve(request).await.unwrap().into_inner();
    assert_eq!((response.min_health, response.path.as_str()), (2, ""));
}

#[tokio::test]
async fn one_problem_has_one_answer_whatever_the_encoding_the_rpc_and_the_workers() {
    let servers = ["--workers=1", "--workers=3"].map(|workers| Server::start(&[workers]));
    let mut plain = servers[0].client().await;
    let mut gzipped = servers[1].client().await.send_compressed(CompressionEncoding::Gzip);
    let rng = &mut Rng::with_seed(1);
    for index in 0..30 {
        let (rows, columns) = (rng.usize(1..150), rng.usize(1..150));
        let map = patterns::random(rng, rows, columns, patterns::mixed_share(index), 0.1 * (index % 3) as f64);
        let ends = between(patterns::any_place(rng, &map), patterns::any_place(rng, &map));
        let query = SolveRequest { health: Some(10), ..with_path(ends) };
        let requests = [bits(&map), cells(&map), text(&map.text("/"))]
            .map(|grid| SolveRequest { grid: Some(grid), ..query.clone() });
        let first = plain.solve(requests[0].clone()).await.unwrap().into_inner();
        assert!(is_right(&map, &query, &first));
        assert_eq!(gzipped.solve(requests[1].clone()).await.unwrap().into_inner(), first);
        let (results, _) = batch(&mut gzipped, [sharing(bits(&map), [query]), message(requests)]).await;
        assert_eq!(results, vec![Ok(first); 4]);
    }
}

#[tokio::test]
async fn thin_grids_are_ordinary() {
    let server = Server::start(&[]);
    for (rows, columns, letter) in [(1, 1_000_000, "R"), (1_000_000, 1, "D")] {
        let request = with_path(request(bits(&patterns::all_unsafe(rows, columns))));
        let response = server.client().await.solve(request).await.unwrap().into_inner();
        assert!(response.min_health == 1_000_001 && response.path == letter.repeat(999_999));
    }
}

#[tokio::test]
async fn a_bad_problem_gets_the_same_error_from_both_rpcs() {
    let server = Server::start(&["--max-cells=100"]);
    let mut client = server.client().await;
    let good = request(text("00/00"));
    let square = cells(&patterns::all_unsafe(2, 2));
    let cases = [
        (SolveRequest::default(), "grid: found none"),
        (request(Grid::default()), "grid: found no encoding"),
        (request(text("0x")), "grid.text: found 'x' at row 0, column 1"),
        (request(Grid { row_count: 3, ..text("00/00") }), "grid.row_count: found 3, expected 2"),
        (request(Grid { column_count: 1, ..text("00/00") }), "grid.column_count: found 1, expected 2"),
        (request(Grid { walls: vec![0].into(), ..text("0") }), "grid.walls: found walls beside text"),
        (request(Grid { row_count: 0, ..square.clone() }), "grid.row_count: found 0"),
        (request(Grid { column_count: -2, ..square.clone() }), "grid.column_count: found -2, expected 0 or more"),
        (request(Grid { walls: vec![0; 3].into(), ..square.clone() }), "grid.walls: found 3 bytes, expected 4"),
        (
            request(Grid { row_count: i32::MAX, column_count: i32::MAX, ..square.clone() }),
            "limit of 100 (raise --max-cells)",
        ),
        (request(text(&"0".repeat(101))), "limit of 100 (raise --max-cells)"),
        (request(text("02")), "(for costs above 1, use damage_text)"),
        (
            request(text("[[0,20]]")),
            "found '20' at row 0, column 1, expected 0 or 1 (for costs above 1, use damage_text)",
        ),
        (request(Grid { encoding: Some(grid::Encoding::Cells(vec![2; 4].into())), ..square.clone() }), "use damage)"),
        (
            request(Grid { encoding: Some(grid::Encoding::Damage(vec![2; 5].into())), ..square }),
            "grid.damage: found 5 bytes",
        ),
        (request(damage_text("[[0,256]]")), "grid.damage_text: found '256' at row 0, column 1"),
        (SolveRequest { moves: 4, ..good.clone() }, "moves: found 4"),
        (SolveRequest { objective: -1, ..good.clone() }, "objective: found -1"),
        (SolveRequest { goals: vec![at((0, 0)), at((0, 2))], ..good.clone() }, "goals: found row 0, column 2"),
        (SolveRequest { goals: vec![at((0, 0))], goal: Some(at((0, 0))), ..good.clone() }, "goals: found beside goal"),
        (SolveRequest { goals: vec![at((0, 0)); 1_000_001], ..good.clone() }, "goals: found more than the limit"),
        (SolveRequest { health: Some(-1), ..good.clone() }, "health: found -1"),
        (SolveRequest { start: Some(Position { row: 0, column: -1 }), ..good.clone() }, "start.column: found -1"),
        (SolveRequest { goal: Some(Position { row: 2, column: 2 }), ..good }, "goal: found row 2, column 2"),
    ];
    for (request, expected) in cases {
        let status = client.solve(request.clone()).await.unwrap_err();
        assert_status(&status, Code::InvalidArgument, expected);
        let (results, end) = batch(&mut client, [message([request, numbered(99)])]).await;
        assert_eq!(results[0], Err(SolveError { code: status.code().into(), message: status.message().into() }));
        assert_eq!((min_healths(&results[1..]), end.code()), (vec![100], Code::Ok));
    }
}

#[tokio::test]
async fn a_call_that_breaks_the_protocol_is_told_how() {
    let server = Server::start(&[]);
    let connection = Connection::open(&server).await;
    let one = frame(&numbered(1));
    let cases = [
        ("Solve", "identity", vec![], Code::Unimplemented, "exactly one request"),
        ("Solve", "identity", one.repeat(2), Code::Unimplemented, "exactly one request"),
        ("Solve", "identity", one[..7].to_vec(), Code::Internal, "ends in the middle"),
        ("Solve", "identity", [prefix(false, 2), vec![0xFF; 2]].concat(), Code::Internal, "undecodable"),
        ("Solve", "identity", prefix(true, 0), Code::Internal, "grpc-encoding is not gzip"),
        ("Solve", "gzip", [prefix(true, 30), vec![7; 30]].concat(), Code::Internal, "bad gzip"),
        ("Solve", "zstd", one.clone(), Code::Unimplemented, "gzip"),
        ("Guess", "identity", one, Code::Unimplemented, "no such method"),
    ];
    for (method, encoding, bytes, code, expected) in cases {
        let mut call = connection.call(method, &[("grpc-encoding", encoding)]).await;
        call.send(bytes).close();
        assert_status(&call.end().await.1, code, expected);
    }
}

#[tokio::test]
async fn damaged_requests_never_hit_a_bug() {
    let server = Server::start(&[]);
    let (connection, rng) = (Connection::open(&server).await, &mut Rng::with_seed(2));
    let map = patterns::random(rng, 3, 5, 0.5, 0.2);
    let requests =
        [request(bits(&map)), request(cells(&map)), request(text("[[0,1]]")), with_path(between((1, 1), (2, 4)))];
    let samples = [("Solve", frame(&requests[1])), ("SolveBatch", frame(&sharing(bits(&map), requests)))];
    for (method, sample) in samples.iter().cycle().take(3000) {
        let mut bytes = sample.clone();
        for _ in 0..rng.usize(1..4) {
            bytes[rng.usize(5..sample.len())] = rng.u8(..) >> rng.u8(..8);
        }
        let mut call = connection.call(method, &[]).await;
        call.send(bytes).close();
        let (replies, status) = call.end().await;
        assert!(
            matches!(status.code(), Code::Ok | Code::InvalidArgument) || status.message().starts_with("undecodable")
        );
        assert!(!String::from_utf8_lossy(&replies.concat()).contains("bug"));
    }
    server.until_idle().await;
}
