//! Random mixes of calls on a budget that they overrun: all of them end, and everything is given back.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use tokio::time::timeout;
use tonic::Code;
use tonic::codec::CompressionEncoding;

use crate::support::raw::{Connection, frame};
use crate::support::seeding::seeded;
use crate::support::server::Server;
use crate::support::wire::*;

const BUDGET: usize = 4 << 20;

/// An all-unsafe square, whose least health is twice its side.
#[derive(Clone, Debug)]
struct Problem {
    side: usize,
    is_shared: bool,
    as_cells: bool,
    include_path: bool,
    /// Takes the general search, whose memory grows as it goes.
    as_goals: bool,
}

#[derive(Clone, Debug)]
struct Call {
    is_unary: bool,
    is_gzip: bool,
    shared_side: Option<usize>,
    messages: Vec<Vec<Problem>>,
    cancel_after: Option<Duration>,
}

fn side(most: usize) -> impl Strategy<Value = usize> {
    prop_oneof![1..12_usize, 40..=most / 8].prop_map(|eighths| 8 * eighths)
}

fn call() -> impl Strategy<Value = Call> {
    let problem = (side(1700), any::<[bool; 4]>()).prop_map(|(side, [is_shared, as_cells, include_path, as_goals])| {
        Problem { side, is_shared, as_cells: as_cells && side < 800, include_path, as_goals }
    });
    let messages = prop::collection::vec(prop::collection::vec(problem, 1..3), 1..5);
    let cancel_after = prop::option::weighted(0.3, (0..30_u64).prop_map(Duration::from_millis));
    (prop::bool::weighted(0.2), any::<bool>(), prop::option::weighted(0.3, side(1200)), messages, cancel_after)
        .prop_map(|(is_unary, is_gzip, shared_side, messages, cancel_after)| Call {
            is_unary,
            is_gzip,
            shared_side: shared_side.filter(|_| !is_unary),
            messages,
            cancel_after,
        })
}

impl Call {
    /// The request, and its least health.
    fn request(&self, &Problem { side, is_shared, as_cells, include_path, as_goals }: &Problem) -> (SolveRequest, i32) {
        let (grid, side) = match self.shared_side {
            Some(shared_side) if is_shared => (None, shared_side),
            _ if as_cells => (Some(cells(&crate::support::patterns::all_unsafe(side, side))), side),
            _ => (Some(square(side, || 0xFF)), side),
        };
        let goals = vec![at((side - 1, side - 1)); 2 * usize::from(as_goals)];
        (SolveRequest { grid, include_path, goals, ..SolveRequest::default() }, 2 * side as i32)
    }

    /// Returns how many problems were answered.
    async fn run(&self, mut client: Client) -> usize {
        if self.is_gzip {
            client = client.send_compressed(CompressionEncoding::Gzip);
        }
        if self.is_unary {
            let (request, expected) = self.request(&self.messages[0][0]);
            let outcome = client.solve(request).await.map(|response| response.into_inner().min_health);
            let outcome = outcome.map_err(|status| status.code());
            assert!(outcome == Ok(expected) || matches!(outcome, Err(Code::Unavailable | Code::ResourceExhausted)));
            return usize::from(outcome.is_ok());
        }
        let pack = |problems: &Vec<Problem>| message(problems.iter().map(|problem| self.request(problem).0));
        let mut messages: Vec<_> = self.messages.iter().map(pack).collect();
        messages[0].shared_grid = self.shared_side.map(|side| square(side, || 0xFF));
        let (results, end) = batch(&mut client, messages).await;

        let problems = self.messages.concat();
        assert!(end.code() == Code::Unavailable || (end.code(), results.len()) == (Code::Ok, problems.len()), "{end}");
        for (result, problem) in results.iter().zip(&problems) {
            match result {
                Ok(response) => assert_eq!(response.min_health, self.request(problem).1),
                Err(error) => assert_eq!(error.code, Code::ResourceExhausted as i32),
            }
        }
        results.iter().flatten().count()
    }
}

async fn run_mix(server: &Server, idle_shared_side: Option<usize>, calls: Vec<Call>) -> usize {
    let mut holder = Connection::open(server).await.call("SolveBatch", &[]).await;
    if let Some(side) = idle_shared_side {
        holder.send(frame(&sharing(square(side, || 0), [])));
    }
    let mut tasks = tokio::task::JoinSet::new();
    for call in calls {
        let client = server.client().await;
        tasks.spawn(async move {
            let ended = timeout(call.cancel_after.unwrap_or(Duration::from_secs(45)), call.run(client)).await;
            assert!(ended.is_ok() || call.cancel_after.is_some(), "a call never ended");
            ended.unwrap_or(0)
        });
    }
    let mut answered = 0;
    while let Some(ended) = tasks.join_next().await {
        answered += ended.unwrap();
        assert!(server.metric("memory_used_bytes") <= BUDGET + BUDGET / 16 * 3);
    }
    holder.close();
    server.until_idle().await;
    answered
}

#[test]
fn every_call_ends_and_everything_is_given_back() {
    let server = Server::start(&["--memory-budget=4MiB", "--max-message-size=2MiB", "--workers=3"]);
    let (runtime, answered) = (tokio::runtime::Runtime::new().unwrap(), std::cell::Cell::new(0));
    let mixes = (prop::option::of(side(1600)), prop::collection::vec(call(), 1..10));
    let outcome = TestRunner::new(ProptestConfig { max_shrink_iters: 0, ..seeded(40) }).run(&mixes, |(side, calls)| {
        answered.set(answered.get() + runtime.block_on(run_mix(&server, side, calls)));
        Ok(())
    });
    outcome.unwrap();
    assert!(answered.get() > 100, "refusing everything is no way to end");
}
