//! The problems that the clients send, each with an answer that a naive search has confirmed.

use fastrand::Rng;

use crate::support::shared::map::Map;
use crate::support::shared::oracle::DamageMap;
use crate::support::shared::real::RealMap;
use crate::support::shared::server::Server;
use crate::support::shared::wire::{self, SolveBatchRequest, SolveRequest, SolveResponse};
use crate::support::shared::{patterns, questions};

pub type Case = (SolveRequest, SolveResponse);

type Tick = (wire::Grid, Vec<wire::Edit>);

pub struct Cases {
    small: Vec<Case>,
    large: Vec<Case>,
    /// One of 0s and 1s, and one of damage.
    shared: [(wire::Grid, Vec<Case>); 2],
    /// A map that changes: a case for each tick, and the grid then with the edits that led to it.
    live: (Vec<Case>, Vec<Tick>),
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
        for side in 1..100 {
            let map = RealMap::any(rng, side, 40);
            small.push(real_case(rng, client, &map).await);
        }
        let (plain, damage) = (patterns::random(rng, 400, 400, 0.25, 0.1), questions::any_map(rng, 40, 40));
        let mut shared = [(wire::bits(&plain), Vec::new()), (wire::damage(&damage), Vec::new())];
        for _ in 0..500 {
            shared[0].1.push(plain_case(rng, client, &plain, wire::bits(&plain)).await);
            shared[1].1.push(wider_case(rng, client, &damage).await);
        }
        let (mut map, mut live) = (patterns::random(rng, 70, 70, 0.1, 0.1).damage_map(), (Vec::new(), Vec::new()));
        for _ in 0..500 {
            let before = map.clone();
            questions::any_edits(rng, &mut map);
            live.0.push(wider_case(rng, client, &map).await);
            live.1.push((wire::damage(&map), wire::edits_between(&before, &map)));
        }
        shared.iter_mut().flat_map(|(_, cases)| cases).chain(&mut live.0).for_each(|(request, _)| request.grid = None);
        Self { small, large, shared, live }
    }

    pub fn one(&self, rng: &mut Rng) -> &Case {
        let pool = if rng.u8(..20) == 0 { &self.large } else { &self.small };
        &pool[rng.usize(..pool.len())]
    }

    pub fn batch(&self, rng: &mut Rng) -> Batch<'_> {
        let (shared_grid, on_shared_grid) = &self.shared[rng.usize(..2)];
        let (pool, count, in_a_message) = match rng.u8(..5) {
            4 => {
                let (cases, ticks) = (self.live.0[..rng.usize(1..500)].iter().collect(), &self.live.1[..]);
                return Batch { shared_grid, cases, in_a_message: 1, ticks };
            }
            0 => (&self.large, rng.usize(1..8), 1),
            1 => (on_shared_grid, rng.usize(1..2000), 500),
            _ => (&self.small, rng.usize(1..1000), [1, 256][rng.usize(..2)]),
        };
        Batch {
            shared_grid,
            cases: (0..count).map(|_| &pool[rng.usize(..pool.len())]).collect(),
            in_a_message,
            ticks: &[],
        }
    }
}

pub struct Batch<'a> {
    shared_grid: &'a wire::Grid,
    pub cases: Vec<&'a Case>,
    in_a_message: usize,
    /// One for each case, unless the shared grid stays as it is.
    ticks: &'a [Tick],
}

impl Batch<'_> {
    /// A stream's messages, for the cases from `first` on.
    pub fn messages(&self, first: usize) -> Vec<SolveBatchRequest> {
        let chunks = self.cases[first..].chunks(self.in_a_message);
        let edits =
            |case: usize| self.ticks.get(case).map(|tick| tick.1.clone()).filter(|_| case > first).unwrap_or_default();
        let message =
            |(chunk, case): (&[&Case], _)| wire::editing(edits(case), chunk.iter().map(|(request, _)| request.clone()));
        let grid = self.ticks.get(first).map_or(self.shared_grid, |tick| &tick.0);
        [wire::sharing(grid.clone(), [])].into_iter().chain(chunks.zip(first..).map(message)).collect()
    }
}

async fn plain_case(rng: &mut Rng, client: &mut wire::Client, map: &Map, grid: wire::Grid) -> Case {
    let ends = wire::between(patterns::any_place(rng, map), patterns::any_place(rng, map));
    let request = SolveRequest { grid: Some(grid), health: Some(rng.i32(0..60)), include_path: rng.bool(), ..ends };
    let response = client.solve(request.clone()).await.unwrap().into_inner();
    assert!(wire::is_right(map, &request, &response));
    (request, response)
}

/// With damage, diagonals, several goals, the fewest steps, the fields, the flow or a reach.
async fn wider_case(rng: &mut Rng, client: &mut wire::Client, map: &DamageMap) -> Case {
    let question = questions::any_question(rng, map);
    let request = SolveRequest { grid: Some(wire::damage(map)), ..wire::asking(&question) };
    let response = client.solve(request.clone()).await.unwrap().into_inner();
    assert_eq!(wire::check(map, &question, &response), Ok(()));
    (request, response)
}

async fn real_case(rng: &mut Rng, client: &mut wire::Client, map: &RealMap) -> Case {
    let question = map.any_question(rng);
    let expected = question.solve(&mut safewalk::Solver::new(), safewalk::Map::Plain(&map.grid()));
    assert_eq!(map.check_solution(&question, &expected), Ok(()));
    let request = SolveRequest { grid: Some(wire::real_damage(map)), ..wire::asking(&question) };
    let response = client.solve(request.clone()).await.unwrap().into_inner();
    assert_eq!(
        (response.damage, &*response.path),
        (expected.real_damage().or(expected.real_path_damage()), expected.path().unwrap_or(""))
    );
    assert_eq!(response.next_steps, expected.flow().map_or(&[][..], safewalk::Flow::next_steps));
    let within =
        expected.reach().and_then(safewalk::Reach::damages).unwrap_or_default().iter().flat_map(|it| it.to_le_bytes());
    assert!(within.eq(response.reach.iter().flat_map(|reach| reach.damage.clone())));
    (request, response)
}
