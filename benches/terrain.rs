//! Real costs through the server, against a heap Dijkstra: `cargo bench --bench terrain`.
//!
//! It exits with status 1 if a row misses its floor.

mod support;

use std::process::ExitCode;

use fastrand::Rng;
use safewalk::{Metric, Moves};
use support::rounds::{COLUMNS, ROUNDS, Round, cost_a_cell};
use support::shared::oracle::Question;
use support::shared::patterns;
use support::shared::real::RealMap;
use support::shared::server::Server;
use support::shared::wire::{self, SolveRequest};
use support::{cpu_timed, figure, is_wanted, micros_each, table_head};

/// Each with its floor. The last five are no ordinary terrain.
const TERRAINS: [(&str, f64); 9] = [
    ("smooth", 3.0),
    ("smooth, with lakes of walls", 3.0),
    ("smooth, a tenth walls", 2.0),
    ("noise", 2.0),
    ("smooth, with roads a hundred times cheaper", 1.0),
    ("half of the cells free", 1.0),
    ("noise over a range of 10¹²", 1.0),
    ("noise, a twentieth of the rows a million times cheaper", 1.0),
    ("noise in a maze of walls", 0.4),
];

fn terrain(kind: usize, side: usize) -> RealMap {
    let rng = &mut Rng::with_seed(3286);
    let maze = (kind == 8).then(|| patterns::maze(rng, side, side));
    RealMap::from_fn(side, side, |row, column| {
        let wave = |down: f32, across: f32| (row as f32 / down + (column as f32 / across).sin() * 2.0).sin();
        let (smooth, noise) = (5.0 + 2.5 * wave(61.0, 47.0) + 1.5 * wave(-13.0, 29.0), 1.0 + 8.0 * rng.f32());
        match kind {
            _ if (row, column) == (side / 2, side / 2) => 1.0,
            1 if wave(17.0, 11.0) * wave(-90.0, 7.0) > 0.6 => f32::INFINITY,
            2 if rng.f32() < 0.1 => f32::INFINITY,
            4 if row % 97 == 0 || column % 131 == 0 => smooth / 100.0,
            5 if rng.bool() => 0.0,
            6 => 10_f32.powf(12.0 * rng.f32() - 6.0),
            7 if row.abs_diff(side / 2) < side / 40 => noise / 1e6,
            _ if maze.as_ref().is_some_and(|maze| maze.at((row, column)) != 0) => f32::INFINITY,
            3 | 7 | 8 => noise,
            _ => smooth,
        }
    })
}

fn trip(start: (usize, usize), goal: (usize, usize)) -> SolveRequest {
    let (moves, metric) = (wire::Moves::Eight.into(), wire::Metric::Distance.into());
    SolveRequest { moves, metric, ..wire::between(start, goal) }
}

fn surface(map: &RealMap) -> SolveRequest {
    let middle = (map.rows / 2, map.columns / 2);
    SolveRequest { grid: Some(wire::real_damage(map)), include_damage_field: true, ..trip(middle, middle) }
}

async fn against_heap(server: &Server, map: &RealMap) -> Round {
    let (request, mut client, mut rounds) = (surface(map), server.client().await, Vec::new());
    for _ in 0..ROUNDS {
        let middle = [(map.rows / 2, map.columns / 2)];
        let question = Question { moves: Moves::Eight, metric: Metric::Distance, ..Question::default() };
        let (expected, time) = cpu_timed(|| map.damages_from(&middle, &question));
        let before = server.cpu_time();
        for _ in 0..4 {
            let field = client.solve(request.clone()).await.unwrap().into_inner().damage_field;
            assert!(field.as_chunks().0.iter().eq(&expected.iter().map(|it| it.to_le_bytes()).collect::<Vec<_>>()));
        }
        let server = micros_each(server.cpu_time().saturating_sub(before), 4);
        rounds.push(Round { textbook: micros_each(time, 1), server });
    }
    Round::middle(&rounds)
}

/// The server's µs for a path of up to 20 steps on a shared map, without the upload.
async fn short_trip(server: &Server, map: &RealMap) -> f64 {
    let (rng, mut times) = (&mut Rng::with_seed(1), Vec::new());
    for count in [1, 20_001] {
        let any_trip = |_| {
            let start = (rng.usize(..map.rows - 20), rng.usize(..map.columns - 20));
            wire::with_path(trip(start, (start.0 + rng.usize(..=20), start.1 + rng.usize(..=20))))
        };
        let (message, before) = (wire::sharing(wire::real_damage(map), (0..count).map(any_trip)), server.cpu_time());
        assert_eq!(wire::batch(&mut server.client().await, [message]).await.0.into_iter().flatten().count(), count);
        times.push(server.cpu_time().saturating_sub(before));
    }
    micros_each(times[1].saturating_sub(times[0]), 20_000)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let (server, mut are_met) = (&Server::start(&["--max-message-size=256MiB"]), true);
    table_head("The whole surface of 1024 x 1024, by eight moves and the distance metric", &COLUMNS);
    for (kind, (name, floor)) in TERRAINS.into_iter().enumerate().filter(|(_, (name, _))| is_wanted(name)) {
        are_met &= against_heap(server, &terrain(kind, 1024)).await.report(name, floor, "");
    }
    if is_wanted("growth") {
        table_head("As the map grows", &["Terrain", "ns a cell", "peak bytes a cell", "a short path, µs"]);
        for (kind, side) in [0, 3, 6].into_iter().flat_map(|kind| [(kind, 1024), (kind, 3238)]) {
            let map = terrain(kind, side);
            let [time, bytes] = cost_a_cell(&[surface(&map)], side * side).await.map(figure);
            let short = if kind < 6 { figure(short_trip(server, &map).await) } else { String::new() };
            println!("| {}, {side} x {side} | {time} | {bytes} | {short} |", TERRAINS[kind].0);
        }
    }
    if are_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
