//! The ways in which memory could escape the budget. Each gives the process's peak as a percentage of the bound.

use std::time::Duration;

use bytes::Bytes;
use tokio::time::sleep;

use crate::support::shared::raw::{Connection, frame};
use crate::support::shared::server::Server;
use crate::support::shared::wire;
use crate::{Measured, diagonals, random_square};

const MAX_CALLS: usize = 256;
const STRAIN: Duration = Duration::from_secs(8);

fn server(budget: usize, workers: usize) -> Server {
    let flags =
        [format!("--memory-budget={budget}MiB"), format!("--workers={workers}"), format!("--max-calls={MAX_CALLS}")];
    Server::start(&[&flags[0], &flags[1], &flags[2], "--max-message-size=16MiB"])
}

/// The bound is that of docs/operating.md, but for the `calls` that were let in and not for all of `--max-calls`. The
/// term for connections is left out, so that it hides nothing.
fn share_of_bound(server: &Server, budget: usize, calls: usize, more: &str) -> Measured {
    let (peak, bound) = (server.mebibytes("VmHWM"), budget + budget / 4 + 2 * calls + 32);
    (100.0 * peak / bound as f64, format!("{peak:.0} of {bound} MiB{more}"))
}

pub async fn large_searches(budget: usize, workers: usize) -> Measured {
    let server = server(budget, workers);
    let (results, end) = wire::batch(&mut server.client().await, vec![wire::message([diagonals(4096)]); 12]).await;
    assert!(results.iter().flatten().count() == 12, "{end}");
    sleep(Duration::from_secs(4)).await;
    share_of_bound(&server, budget, 1, &format!(", and {:.0} MiB at rest", server.mebibytes("VmRSS")))
}

/// Streams that send a message of one short query in each frame, far faster than it is solved.
pub async fn tiny_messages(connections: usize, streams_each: usize) -> Measured {
    let (server, mut calls) = (server(64, 2), Vec::new());
    let query = Bytes::from(frame(&wire::message([wire::between((0, 1), (250, 250))])));
    for _ in 0..connections {
        let connection = Connection::open(&server).await;
        for _ in 0..streams_each {
            let mut call = connection.call("SolveBatch", &[]).await;
            call.send(frame(&wire::sharing(random_square(256), [])));
            calls.push(call.read_in_background());
        }
    }
    // Twice the window, a little at a time, since the client keeps each frame apart too.
    for _ in 0..(2 << 20) / query.len() / 1000 {
        for (input, _) in &mut calls {
            (0..1000).for_each(|_| input.send_data(query.clone(), false).unwrap());
        }
        sleep(Duration::from_millis(50)).await;
    }
    sleep(STRAIN).await;
    assert!(calls.iter().all(|(_, reader)| !reader.is_finished()), "a stream was lost");
    share_of_bound(&server, 64, calls.len(), &format!(", {} answered", server.metric("problems_total")))
}

pub async fn unread_reflection() -> Measured {
    let (server, mut calls) = (server(64, 2), Vec::new());
    for _ in 0..14 {
        let connection = Connection::with_window(&server.address, 1).await;
        for _ in 0..250 {
            calls.push(connection.reflect(if calls.len() < 300 { 30_000 } else { 300 }).await);
        }
    }
    sleep(STRAIN).await;
    share_of_bound(&server, 64, MAX_CALLS, &format!(", {} told to retry", server.refusals("calls")))
}

pub async fn unread_replies() -> Measured {
    let (server, mut calls) = (server(64, 2), Vec::new());
    let request = wire::SolveRequest { include_field: true, ..wire::request(random_square(120)) };
    let request = Bytes::from(frame(&request));
    for _ in 0..236 {
        let connection = Connection::with_window(&server.address, 1).await;
        for _ in 0..250 {
            calls.push(connection.call("Solve", &[]).await);
            calls.last_mut().unwrap().send(request.clone()).close();
        }
        sleep(Duration::from_millis(20)).await;
    }
    sleep(STRAIN).await;
    share_of_bound(&server, 64, MAX_CALLS, &format!(", {} told to retry", server.refusals("calls")))
}

/// Every call has a full window, a message of 1 MiB in hand, and results that it does not read.
pub async fn full_streams() -> Measured {
    let (server, mut calls) = (server(32, 2), Vec::new());
    let field = wire::SolveRequest { include_field: true, ..wire::request(random_square(128)) };
    let message = Bytes::from(frame(&wire::message(vec![field; 500])).repeat(4));
    for _ in 0..MAX_CALLS {
        calls.push(Connection::open(&server).await.call("SolveBatch", &[]).await);
        calls.last_mut().unwrap().send(message.clone());
    }
    sleep(STRAIN).await;
    share_of_bound(&server, 32, MAX_CALLS, "")
}

/// Fills the budget again and again with fields of changing sizes, which are small enough for the allocator to keep.
pub async fn waves_of_fields() -> Measured {
    let (server, streams) = (server(1024, 32), 40);
    for side in [1024, 1500, 700, 1300, 1500] {
        let field = wire::SolveRequest { include_field: true, ..wire::request(random_square(side)) };
        let (message, mut calls) = (Bytes::from(frame(&wire::message(vec![field; 30]))), Vec::new());
        for _ in 0..streams {
            calls.push(Connection::open(&server).await.call("SolveBatch", &[]).await);
            calls.last_mut().unwrap().send(message.clone());
        }
        sleep(STRAIN / 2).await;
    }
    share_of_bound(&server, 1024, streams, "")
}

/// Idle connections that have each carried a frame of the largest size, against the bound's term for them alone.
pub async fn idle_connections() -> Measured {
    let (server, mut connections) = (server(64, 2), Vec::new());
    let (request, before) = (Bytes::from(frame(&wire::request(random_square(1500)))), server.mebibytes("VmRSS"));
    for _ in 0..900 {
        let connection = Connection::open(&server).await;
        let mut call = connection.call("Solve", &[]).await;
        call.send(request.clone()).close();
        call.end().await;
        connections.push(connection);
    }
    let each = 1024.0 * (server.mebibytes("VmRSS") - before) / connections.len() as f64;
    (100.0 * each / 512.0, format!("{each:.0} of 512 KiB each"))
}
