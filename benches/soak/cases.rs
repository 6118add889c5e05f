//! The problems that the clients send, each with an answer that a naive search has confirmed.

use fastrand::Rng;

use crate::support::shared::map::Map;
use crate::support::shared::oracle::DamageMap;
use crate::support::shared::server::Server;
use crate::support::shared::wire::{self, SolveBatchRequest, SolveRequest, SolveResponse};
use crate::support::shared::{patterns, questions};

pub type Case = (SolveRequest, SolveResponse);

pub struct Cases {
    small: Vec<Case>,
    large: Vec<Case>,
    /// One of 0s and 1s, and one of damage.
    shared: [(wire::Grid, Vec<Case>); 2],
}

impl Cases {
    pub async fn new() -> Self {
        let (rng, server) = (&mut Rng::with_seed(3286), Server::start(&[]));
        let (mut small, mut large, client) = (Vec::new(), Vec::new(), &mut server.client().await);
        for index in 0..2020 {
            let sides = if index < 2000 { 1..100 } else { 800..1900 };
            let (rows, columns) = (rng.usize(sides.clone()), rng.usize(sides));
            let map = patterns::random(rng, rows, columns, patterns::mixed_share(index), 0.15 * (index % 3) as f64);
            let grid = [wire::bits, wire::cells, |map: &Map| wire::text(&map.text("/"))][rng.usize(..3)](&map);
            let case = plain_case(rng, client, &map, grid).await;
            if index < 2000 { &mut small } else { &mut large }.push(case);
        }
        for _ in 0..1000 {
            let (rows, columns) = (rng.usize(1..40), rng.usize(1..40));
            let map = questions::any_map(rng, rows, columns);
            small.push(wider_case(rng, client, &map).await);
        }
        let (plain, damage) = (patterns::random(rng, 400, 400, 0.25, 0.1), questions::any_map(rng, 40, 40));
        let mut shared = [(wire::bits(&plain), Vec::new()), (wire::damage(&damage), Vec::new())];
        for _ in 0..500 {
            shared[0].1.push(plain_case(rng, client, &plain, wire::bits(&plain)).await);
            shared[1].1.push(wider_case(rng, client, &damage).await);
        }
        shared.iter_mut().flat_map(|(_, cases)| cases).for_each(|(request, _)| request.grid = None);
        Self { small, large, shared }
    }

    pub fn one(&self, rng: &mut Rng) -> &Case {
        let pool = if rng.u8(..20) == 0 { &self.large } else { &self.small };
        &pool[rng.usize(..pool.len())]
    }

    pub fn batch(&self, rng: &mut Rng) -> Batch<'_> {
        let (shared_grid, on_shared_grid) = &self.shared[rng.usize(..2)];
        let (pool, count, in_a_message) = match rng.u8(..4) {
            0 => (&self.large, rng.usize(1..8), 1),
            1 => (on_shared_grid, rng.usize(1..2000), 500),
            _ => (&self.small, rng.usize(1..1000), [1, 256][rng.usize(..2)]),
        };
        Batch { shared_grid, cases: (0..count).map(|_| &pool[rng.usize(..pool.len())]).collect(), in_a_message }
    }
}

pub struct Batch<'a> {
    shared_grid: &'a wire::Grid,
    pub cases: Vec<&'a Case>,
    in_a_message: usize,
}

impl Batch<'_> {
    /// A stream's messages, for the cases from `first` on.
    pub fn messages(&self, first: usize) -> Vec<SolveBatchRequest> {
        let chunks = self.cases[first..].chunks(self.in_a_message);
        let requests = chunks.map(|chunk| wire::message(chunk.iter().map(|(request, _)| request.clone())));
        [wire::sharing(self.shared_grid.clone(), [])].into_iter().chain(requests).collect()
    }
}

async fn plain_case(rng: &mut Rng, client: &mut wire::Client, map: &Map, grid: wire::Grid) -> Case {
    let ends = wire::between(patterns::any_place(rng, map), patterns::any_place(rng, map));
    let request = SolveRequest { grid: Some(grid), health: Some(rng.i32(0..60)), include_path: rng.bool(), ..ends };
    let response = client.solve(request.clone()).await.unwrap().into_inner();
    assert!(wire::is_right(map, &request, &response));
    (request, response)
}

/// With damage, diagonals, several goals, the fewest steps or the field.
async fn wider_case(rng: &mut Rng, client: &mut wire::Client, map: &DamageMap) -> Case {
    let question = questions::any_question(rng, map);
    let request = SolveRequest { grid: Some(wire::damage(map)), ..wire::asking(&question) };
    let response = client.solve(request.clone()).await.unwrap().into_inner();
    assert_eq!(wire::check(map, &question, &response), Ok(()));
    (request, response)
}
