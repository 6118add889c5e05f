//! Calls safewalk from Rust. README.md in the folder above says how to run it.

#[allow(clippy::all, clippy::pedantic)]
mod pb {
    tonic::include_proto!("safewalk.v1");
}

use pb::grid::Encoding;
use pb::safe_walk_service_client::SafeWalkServiceClient;
use pb::solve_result::Outcome;
use pb::{Grid, SolveBatchRequest, SolveRequest};
use tonic::transport::Endpoint;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:50051".into());
    // With the default window, h2 closes a connection on which a few thousand small replies wait unread.
    let endpoint = Endpoint::from_shared(format!("http://{address}"))?.initial_connection_window_size(1 << 30);
    // A long path is more than the default of 4 MiB.
    let mut client = SafeWalkServiceClient::new(endpoint.connect().await?).max_decoding_message_size(usize::MAX);

    let grid = Grid { encoding: Some(Encoding::Text("01000/01010/00010".into())), ..Grid::default() };
    let request = SolveRequest { grid: Some(grid), health: Some(1), include_path: true, ..SolveRequest::default() };
    let one = client.solve(request).await?.into_inner();
    println!("solve: least health {}, path {}", one.min_health, one.path);

    // tonic sends from a task of its own, so the loop reads while it sends.
    let messages = (0..10_000).step_by(500).map(|first| SolveBatchRequest {
        requests: (first..first + 500).map(numbered_request).collect(),
        ..SolveBatchRequest::default()
    });
    let mut replies = client.solve_batch(tokio_stream::iter(messages)).await?.into_inner();
    let (mut answered, mut survivable) = (0, 0);
    while let Some(reply) = replies.message().await? {
        for result in reply.results {
            match result.outcome {
                Some(Outcome::Response(response)) => survivable += usize::from(response.survivable()),
                other => return Err(format!("grid {answered}: {other:?}").into()),
            }
            answered += 1;
        }
    }
    println!("batch: {answered} results, {survivable} survivable with health 10");
    Ok(())
}

/// Grid n is one row of 50 cells, of which the first n % 50 are unsafe.
fn numbered_request(n: usize) -> SolveRequest {
    let cells = (0..50).map(|column| u8::from(column < n % 50)).collect();
    let grid = Grid { row_count: 1, column_count: 50, encoding: Some(Encoding::Cells(cells)), ..Grid::default() };
    SolveRequest { grid: Some(grid), health: Some(10), ..SolveRequest::default() }
}
