//! Damage, diagonals, goals and fields, against Dijkstra's algorithm in-process:
//! `cargo bench --bench questions [-- FILTER]`. It exits with status 1 if a row misses its floor.

mod support;

use std::process::ExitCode;

use fastrand::Rng;
use support::dijkstra::Dijkstra;
use support::rounds::{COLUMNS, NO_FLOOR, ROUNDS, Round, cost_a_cell, in_messages, serve};
use support::shared::oracle::DamageMap;
use support::shared::server::Server;
use support::shared::{patterns, wire};
use support::{cpu_timed, figure, is_wanted, micros_each, table_head};
use wire::Moves::{self, Eight, Four};

#[derive(Clone, Copy)]
enum Kind {
    Damage,
    DamageWithWalls,
    Binary,
    Maze,
}

#[derive(Clone, Copy, PartialEq)]
enum Asked {
    Health,
    Field,
    Path,
    Flow,
}

#[derive(Clone, Copy)]
struct Work(Kind, Moves, Asked);

impl Work {
    fn name(self) -> String {
        let kind = ["damage 0 to 9", "damage 0 to 9, a tenth walls", "random 0/1", "maze"][self.0 as usize];
        let moves = if self.1 == Four { "" } else { ", eight moves" };
        format!("{kind}{moves}{}", ["", ", the field", ", the path", ", the flow"][self.2 as usize])
    }

    /// The `index`th map, and the request for it.
    fn problem(self, rng: &mut Rng, side: usize, index: usize) -> (DamageMap, wire::SolveRequest) {
        let of_damage = |map: DamageMap| (wire::damage(&map), map);
        let of_bits = |map: support::shared::map::Map| (wire::bits(&map), map.damage_map());
        let is_near_an_end = |steps: usize| steps < 3 || steps + 5 > 2 * side;
        let (grid, map) = match self.0 {
            Kind::Damage => of_damage(DamageMap::from_fn(side, side, |_, _| Some(rng.u8(..10)))),
            Kind::DamageWithWalls => of_damage(DamageMap::from_fn(side, side, |row, column| {
                (rng.u8(..10) > 0 || is_near_an_end(row + column)).then(|| rng.u8(..10))
            })),
            Kind::Binary => of_bits(patterns::random(rng, side, side, patterns::mixed_share(index), 0.0)),
            Kind::Maze => of_bits(patterns::maze(rng, side, side)),
        };
        let [include_field, include_path, include_flow] =
            [Asked::Field, Asked::Path, Asked::Flow].map(|it| it == self.2);
        (
            map,
            wire::SolveRequest {
                moves: self.1.into(),
                include_field,
                include_path,
                include_flow,
                ..wire::request(grid)
            },
        )
    }

    async fn measure(self, server: &Server, side: usize) -> Vec<Round> {
        let (rng, count) = (&mut Rng::with_seed(3286), if side < 100 { 1000 } else { 5 });
        let (maps, requests): (Vec<_>, Vec<_>) = (0..count).map(|index| self.problem(rng, side, index)).unzip();
        let (messages, mut textbook, mut rounds) =
            (in_messages(&requests, side * side), Dijkstra::default(), Vec::new());
        let search = if self.1 == Four { Dijkstra::damage::<4> } else { Dijkstra::damage::<8> };
        for _ in 0..ROUNDS {
            let solve = |map: &DamageMap| search(&mut textbook, map, (0, 0), map.last(), self.2 == Asked::Field);
            let (expected, time) = cpu_timed(|| maps.iter().map(solve).collect::<Vec<_>>());
            rounds.push(Round {
                textbook: micros_each(time, count),
                server: serve(server, messages.clone(), &expected).await,
            });
        }
        rounds
    }
}

fn rows() -> Vec<(Work, f64)> {
    use Asked::{Field, Health, Path};
    let damage = [(Health, 5.0), (Field, 4.0), (Path, 2.0)]
        .map(|(asked, floor)| [Four, Eight].map(|moves| (Work(Kind::Damage, moves, asked), floor)));
    let others = [
        (Work(Kind::DamageWithWalls, Eight, Health), 5.0),
        (Work(Kind::Binary, Eight, Health), 6.0),
        (Work(Kind::Binary, Eight, Path), 1.0),
        (Work(Kind::Binary, Four, Field), 5.0),
        (Work(Kind::Maze, Four, Field), 1.0),
        (Work(Kind::Maze, Eight, Health), 1.0),
        (Work(Kind::Maze, Eight, Path), NO_FLOOR),
    ];
    damage.into_iter().flatten().chain(others).collect()
}

/// The server's time for each of `requests` on a shared map of damage.
async fn on_shared_map(server: &Server, side: usize, requests: Vec<wire::SolveRequest>) -> f64 {
    let rng = &mut Rng::with_seed(3286);
    let grid = wire::damage(&DamageMap::from_fn(side, side, |_, _| Some(rng.u8(..10))));
    serve(server, vec![wire::sharing(grid, requests)], &[]).await
}

/// Work that should cost about the same as other work.
async fn proportions(server: &Server) -> bool {
    table_head("On a shared map of damage", &["Work", "µs", "against, µs", "ratio", "limit"]);
    let rng = &mut Rng::with_seed(1);
    let (mut eight, mut farthest) = (Vec::new(), Vec::new());
    for _ in 0..200 {
        // All are about as far, which is the worst case.
        let goals =
            [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)].map(|(down, right): (i32, i32)| {
                let far = rng.i32(380..400) / (down.abs() + right.abs());
                ((512 + far * down) as usize, (512 + far * right) as usize)
            });
        farthest.push(wire::between((512, 512), goals[0]));
        eight.push(wire::SolveRequest {
            goal: None,
            goals: goals.map(wire::at).into(),
            ..wire::between((512, 512), (0, 0))
        });
    }
    let mut near = |side: usize| {
        let trip = |(row, column)| wire::with_path(wire::between((row, column), (row + 5, column + 5)));
        (0..100_000).map(|_| trip((rng.usize(..side - 5), rng.usize(..side - 5)))).collect()
    };
    let rows = [
        (
            "Eight goals, against one of them",
            on_shared_map(server, 1024, eight).await,
            on_shared_map(server, 1024, farthest).await,
        ),
        (
            "A path of ten steps on 4096², against 256²",
            on_shared_map(server, 4096, near(4096)).await,
            on_shared_map(server, 256, near(256)).await,
        ),
    ];
    for (name, time, other) in rows {
        println!("| {name} | {} | {} | {}x | 2x |", figure(time), figure(other), figure(time / other));
    }
    rows.iter().all(|(_, time, other)| *time <= 2.0 * other)
}

async fn growth() {
    table_head("Growth", &["Work", "ns a cell, 1024²", "3238²", "bytes a cell, 1024²", "3238²"]);
    for work in [
        Work(Kind::Damage, Four, Asked::Health),
        Work(Kind::Damage, Eight, Asked::Path),
        Work(Kind::Damage, Four, Asked::Field),
        Work(Kind::Damage, Four, Asked::Flow),
        Work(Kind::Binary, Eight, Asked::Flow),
        Work(Kind::Binary, Eight, Asked::Path),
        Work(Kind::Maze, Eight, Asked::Path),
        Work(Kind::Maze, Four, Asked::Field),
    ] {
        let mut figures = Vec::new();
        for side in [1024, 3238] {
            let requests: Vec<_> =
                (0..5).map(|index| work.problem(&mut Rng::with_seed(index as u64), side, index).1).collect();
            figures.push(cost_a_cell(&requests, side * side).await.map(figure));
        }
        println!("| {} | {} | {} | {} | {} |", work.name(), figures[0][0], figures[1][0], figures[0][1], figures[1][1]);
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let (server, mut are_met) = (Server::start(&[]), true);
    table_head("A grid in each request", &COLUMNS);
    for side in [50, 1024] {
        for (work, floor) in rows() {
            let name = format!("{side} x {side} {}", work.name());
            if is_wanted(&name) {
                are_met &= Round::middle(&work.measure(&server, side).await).report(&name, floor, "");
            }
        }
    }
    if is_wanted("shared") {
        are_met &= proportions(&server).await;
    }
    if is_wanted("growth") {
        growth().await;
    }
    if are_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
