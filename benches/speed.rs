//! The server's whole CPU time against the textbook's in-process: `cargo bench --bench speed [-- FILTER]`.
//!
//! It exits with status 1 if a row misses its floor.

mod support;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use fastrand::Rng;
use support::baselines::Textbook;
use support::rounds::{COLUMNS, NO_FLOOR, ROUNDS, Round, cost_a_cell, in_messages, serve};
use support::shared::map::{Map, Place, SAFE, UNSAFE, WALL};
use support::shared::server::Server;
use support::shared::{patterns, wire};
use support::{Grids, Pattern, cpu_timed, figure, is_wanted, micros_each, percentile, table_head};
use tokio::task::JoinSet;

/// The floors are for a CPU with AVX-512. Without it, the first row has this one.
const AVX2_FLOOR: f64 = 14.0;
/// The textbook would need minutes for all queries on a shared map, so it gets this many, in each round others.
const SAMPLED_QUERIES: usize = 200;

#[derive(Clone, Copy)]
enum Form {
    Bits,
    Cells,
    WithPath,
}

fn own_grid_rows() -> Vec<(Grids, Form, f64)> {
    use Pattern::{AllUnsafe, Checkerboard, Maze, Random, RandomWithWalls, SnakeAcross, SnakeDown, Spiral, Staircase};
    let small = |pattern| Grids(50, 50, pattern);
    let large = |pattern| Grids(1024, 1024, pattern);
    let mut rows = vec![
        (small(Random), Form::Bits, 20.0),
        (small(Random), Form::Cells, 10.0),
        (small(RandomWithWalls), Form::Bits, 20.0),
        (small(Random), Form::WithPath, 7.0),
        (small(AllUnsafe), Form::Bits, 12.0),
    ];
    rows.extend([Maze, SnakeAcross, SnakeDown].map(|pattern| (small(pattern), Form::Bits, 2.0)));
    rows.extend([(large(Random), Form::Bits, 10.7), (large(Random), Form::WithPath, 4.7)]);
    rows.extend([AllUnsafe, Maze, SnakeAcross, SnakeDown].map(|pattern| (large(pattern), Form::Bits, 1.3)));
    rows.extend([small(Maze), large(Maze)].map(|grids| (grids, Form::WithPath, NO_FLOOR)));
    let odd_sizes = [(3, 333_333), (333_333, 3), (1, 1_000_000), (200_000, 5), (65, 65)];
    let odd_patterns =
        [Spiral, Staircase, Checkerboard].map(|pattern| [50, 1024].map(|side| Grids(side, side, pattern)));
    let others = odd_sizes.map(|(rows, columns)| Grids(rows, columns, Random)).into_iter().chain(odd_patterns.concat());
    rows.extend(others.map(|grids| (grids, Form::Bits, 1.0)));
    rows
}

/// The rounds of each of `servers`.
async fn own_grids(servers: &[Server], grids: Grids, form: Form) -> Vec<Vec<Round>> {
    let maps = grids.generate(20 << 20);
    let request = |map| match form {
        Form::Bits => wire::request(wire::bits(map)),
        Form::Cells => wire::request(wire::cells(map)),
        Form::WithPath => wire::with_path(wire::request(wire::bits(map))),
    };
    let requests: Vec<_> = maps.iter().map(request).collect();
    let messages = in_messages(&requests, grids.cells());
    let (mut textbook, mut rounds) = (Textbook::default(), vec![Vec::new(); servers.len()]);
    for _ in 0..ROUNDS {
        let (expected, time) =
            cpu_timed(|| maps.iter().map(|map| textbook.damage(map, (0, 0), map.last())).collect::<Vec<_>>());
        for (server, rounds) in servers.iter().zip(&mut rounds) {
            let server = serve(server, messages.clone(), &expected).await;
            rounds.push(Round { textbook: micros_each(time, maps.len()), server });
        }
    }
    rounds
}

struct SharedRow {
    name: &'static str,
    map: fn(&mut Rng) -> Map,
    ends: fn(&mut Rng, &Map) -> (Place, Place),
    queries: usize,
    include_path: bool,
    floor: f64,
}

fn shared_rows() -> [SharedRow; 6] {
    let row = |name, map: fn(&mut Rng) -> Map, queries, floor| SharedRow {
        name,
        map,
        ends: any_ends,
        queries,
        include_path: false,
        floor,
    };
    let walled_city: fn(&mut Rng) -> Map = |rng| patterns::city(rng, 1024, WALL);
    [
        row("city, buildings unsafe", |rng| patterns::city(rng, 1024, UNSAFE), 20_000, 1000.0),
        row("city, buildings walls", walled_city, 20_000, 1000.0),
        row("random 0.3", |rng| patterns::random(rng, 1024, 1024, 0.3, 0.0), 20_000, 500.0),
        row("random 0.5", |rng| patterns::random(rng, 1024, 1024, 0.5, 0.0), 2000, 10.0),
        SharedRow { include_path: true, ..row("city, buildings walls, with the path", walled_city, 1000, NO_FLOOR) },
        SharedRow {
            include_path: true,
            ends: near_ends,
            ..row("city, buildings walls, with the path, two steps apart", walled_city, 20_000, 300.0)
        },
    ]
}

fn any_ends(rng: &mut Rng, map: &Map) -> (Place, Place) {
    (patterns::safe_place(rng, map), patterns::safe_place(rng, map))
}

fn near_ends(rng: &mut Rng, map: &Map) -> (Place, Place) {
    loop {
        let (start, down) = (patterns::safe_place(rng, map), rng.isize(-2..=2));
        let right = (2 - down.abs()) * if rng.bool() { 1 } else { -1 };
        let goal = (start.0.wrapping_add_signed(down), start.1.wrapping_add_signed(right));
        if goal.0 < map.rows && goal.1 < map.columns && map.at(goal) == SAFE {
            return (start, goal);
        }
    }
}

/// Each round is a new stream, so laying the map out and indexing it are counted every time.
async fn shared_grid(server: &Server, row: &SharedRow) -> Vec<Round> {
    let rng = &mut Rng::with_seed(3286);
    let map = (row.map)(rng);
    let (mut textbook, mut rounds) = (Textbook::default(), Vec::new());
    for _ in 0..ROUNDS {
        let ends: Vec<_> = (0..row.queries).map(|_| (row.ends)(rng, &map)).collect();
        let request =
            |&(start, goal): &_| wire::SolveRequest { include_path: row.include_path, ..wire::between(start, goal) };
        let mut messages: Vec<_> = ends.chunks(500).map(|ends| wire::message(ends.iter().map(request))).collect();
        messages[0].shared_grid = Some(wire::bits(&map));
        let sample = &ends[..SAMPLED_QUERIES];
        let (expected, time) =
            cpu_timed(|| sample.iter().map(|&(start, goal)| textbook.damage(&map, start, goal)).collect::<Vec<_>>());
        rounds.push(Round {
            textbook: micros_each(time, sample.len()),
            server: serve(server, messages, &expected).await,
        });
    }
    rounds
}

/// CPU time and peak memory for each cell, at one size and at ten times the cells.
async fn growth() {
    table_head("Growth", &["Pattern", "ns a cell, 2048²", "6476²", "bytes a cell, 2048²", "6476²"]);
    for pattern in [Pattern::Random, Pattern::AllUnsafe, Pattern::Maze, Pattern::SnakeDown, Pattern::Staircase] {
        let mut figures = Vec::new();
        for grids in [2048, 6476].map(|side| Grids(side, side, pattern)) {
            let requests: Vec<_> = grids.generate(1).iter().map(|map| wire::request(wire::bits(map))).collect();
            figures.push(cost_a_cell(&requests, grids.cells()).await.map(figure));
        }
        let name = Grids(0, 0, pattern).name().replace("0 x 0 ", "");
        println!("| {name} | {} | {} | {} | {} |", figures[0][0], figures[1][0], figures[0][1], figures[1][1]);
    }
}

async fn unary(server: &Server) {
    table_head("Unary calls, 50 x 50 random", &["In flight", "calls a second", "p50, µs", "p99, µs", "server CPU, µs"]);
    let maps = Grids(50, 50, Pattern::Random).generate(1 << 20);
    let requests: Vec<_> = maps.iter().map(|map| wire::request(wire::bits(map))).collect();
    for in_flight in [1, 64] {
        let (client, began, mut callers) = (server.client().await, Instant::now(), JoinSet::new());
        let cpu_before = server.cpu_time();
        for _ in 0..in_flight {
            let (mut client, requests) = (client.clone(), requests.clone());
            callers.spawn(async move {
                let mut times = Vec::new();
                for request in requests.iter().cycle().take_while(|_| began.elapsed() < Duration::from_secs(3)) {
                    let sent = Instant::now();
                    client.solve(request.clone()).await.unwrap();
                    times.push(sent.elapsed());
                }
                times
            });
        }
        let mut times = callers.join_all().await.concat();
        let rate = times.len() as f64 / began.elapsed().as_secs_f64();
        let [p50, p99] = [50, 99].map(|percent| percentile(&mut times, percent).as_micros());
        let cpu = (server.cpu_time().saturating_sub(cpu_before) / times.len() as u32).as_micros();
        println!("| {in_flight} | {rate:.0} | {p50} | {p99} | {cpu} |");
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let servers = [Server::start(&[]), Server::start(&["--cpu=avx2"])];
    let (server, mut are_met) = (&servers[0], true);
    table_head("A grid in each request", &[&COLUMNS[..], &["AVX2 alone"]].concat());
    for (index, (grids, form, floor)) in own_grid_rows().into_iter().enumerate() {
        let name = grids.name() + ["", ", as `cells`", ", with the path"][form as usize];
        if is_wanted(&name) {
            let rounds = own_grids(&servers, grids, form).await;
            let (fastest, with_avx2) = (Round::middle(&rounds[0]), Round::middle(&rounds[1]));
            let is_avx2_met = index > 0 || with_avx2.ratio() >= AVX2_FLOOR;
            let more = format!(" {}x{} |", figure(with_avx2.ratio()), if is_avx2_met { "" } else { ", MISSED" });
            are_met &= fastest.report(&name, floor, &more) && is_avx2_met;
        }
    }
    table_head("One shared 1024 x 1024 map", &COLUMNS);
    for row in shared_rows().iter().filter(|row| is_wanted(&format!("shared {}", row.name))) {
        let name = format!("{}, {} queries", row.name, row.queries);
        are_met &= Round::middle(&shared_grid(server, row).await).report(&name, row.floor, "");
    }
    if is_wanted("growth") {
        growth().await;
    }
    if is_wanted("unary") {
        unary(server).await;
    }
    if are_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
