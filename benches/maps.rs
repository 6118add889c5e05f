//! Paths on a shared map such as a game has, against Dijkstra's algorithm in-process: `cargo bench --bench maps`.
//!
//! With `-- MAP SCEN [MAP SCEN...]` it runs Moving AI's files instead, and checks the lengths that they publish.

mod support;

use std::f64::consts::SQRT_2;

use fastrand::Rng;
use support::dijkstra::Dijkstra;
use support::rounds::{COLUMNS, ROUNDS, Round, serve};
use support::shared::map::{Map, Place, SAFE, UNSAFE, WALL};
use support::shared::server::Server;
use support::shared::wire::Moves::{self, Eight, EightCutting, Four};
use support::shared::{patterns, wire};
use support::{arguments, cpu_timed, figure, micros_each, table_head};

/// Each round asks about this many trips, and the textbook gets every 25th.
const TRIPS: usize = 500;

type Trip = (Place, Place);

fn request(&(start, goal): &Trip, moves: Moves) -> wire::SolveRequest {
    wire::SolveRequest { moves: moves.into(), ..wire::with_path(wire::between(start, goal)) }
}

/// Each round is a new stream, so laying the map out and indexing it are counted every time.
async fn compare(server: &Server, name: &str, map: &Map, trips: &[Trip]) {
    let (cells, mut textbook) = (map.damage_map(), Dijkstra::default());
    for (moves, words) in [(Four, "four moves"), (Eight, "eight"), (EightCutting, "eight, cutting")] {
        let search = if moves == Four { Dijkstra::damage::<4> } else { Dijkstra::damage::<8> };
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            let sample = trips.iter().step_by(25);
            let (found, time) = cpu_timed(|| {
                sample.map(|trip| search(&mut textbook, &cells, trip.0, trip.1, false)).collect::<Vec<_>>()
            });
            let message = wire::sharing(wire::bits(map), trips.iter().map(|trip| request(trip, moves)));
            rounds.push(Round {
                textbook: micros_each(time, std::hint::black_box(found).len()),
                server: serve(server, vec![message], &[]).await,
            });
        }
        let round = Round::middle(&rounds);
        let [textbook, server, ratio] = [round.textbook, round.server, round.ratio()].map(figure);
        println!("| {name}, {words} | {textbook} | {server} | {ratio}x |");
    }
}

async fn generated(server: &Server) {
    let rng = &mut Rng::with_seed(3286);
    let city = patterns::city(rng, 1024, WALL);
    let burning = patterns::with_fires(rng, city.clone(), 150);
    for (name, map) in [("A city of 1024 x 1024", city), ("With 150 fires, by a safe route", burning)] {
        let safe = map.damage_map().best_from(&[patterns::safe_place(rng, &map)], safewalk::Moves::Four);
        let is_joined = |&(row, column): &Place| safe[row * map.columns + column].is_some_and(|best| best.0 == 0);
        let places: Vec<_> =
            std::iter::repeat_with(|| patterns::safe_place(rng, &map)).filter(is_joined).take(2 * TRIPS).collect();
        compare(server, name, &map, &places.chunks(2).map(|ends| (ends[0], ends[1])).collect::<Vec<_>>()).await;
    }
}

async fn shut_in(server: &Server) {
    table_head("Four steps to a goal in a ring, µs", &["Ring", "512²", "4096²", "16384²"]);
    for (ring, name) in [(UNSAFE, "Unsafe"), (WALL, "Walls")] {
        let mut times = [Vec::new(), Vec::new(), Vec::new(), Vec::new()];
        for side in [512, 4096, 16384] {
            let map = Map::from_fn(side, side, |row, column| {
                ring * u8::from(row.abs_diff(200).max(column.abs_diff(200)) == 1)
            });
            let grid = wire::bits(&map);
            for (index, times) in times.iter_mut().enumerate() {
                let trip = request(&((200, 196), (200, 200)), [Four, Eight][index / 2]);
                let trips = vec![wire::SolveRequest { include_path: index % 2 == 1, ..trip }; 20_000];
                times.push(figure(serve(server, vec![wire::sharing(grid.clone(), trips)], &[]).await));
            }
        }
        for (times, question) in times.iter().zip(["", ", the path", ", eight moves", ", eight moves, the path"]) {
            println!("| {name}{question} | {} |", times.join(" | "));
        }
    }
}

/// Their lengths are for eight moves that cut no corner.
async fn moving_ai(server: &Server, map_file: &str, scenario_file: &str) {
    let [text, scenario] = [map_file, scenario_file].map(|file| std::fs::read_to_string(file).expect(file));
    let lines: Vec<_> = text.lines().skip(4).map(str::as_bytes).collect();
    let cell = |row: usize, column| if b".GS".contains(&lines[row][column]) { SAFE } else { WALL };
    let map = Map::from_fn(lines.len(), lines[0].len(), cell);
    let read = |line: &str| {
        let numbers: Vec<f64> = line.split('\t').skip(4).map(|number| number.trim().parse().unwrap()).collect();
        let place = |first: usize| (numbers[first + 1] as usize, numbers[first] as usize);
        ((place(0), place(2)), numbers[4])
    };
    let (trips, published): (Vec<Trip>, Vec<f64>) = scenario.lines().skip(1).map(read).unzip();

    let name = std::path::Path::new(map_file).file_stem().unwrap().display().to_string();
    compare(server, &name, &map, &trips.iter().copied().step_by(trips.len().div_ceil(TRIPS)).collect::<Vec<_>>()).await;
    let message = wire::sharing(wire::bits(&map), trips.iter().map(|trip| request(trip, Eight)));
    let (results, _) = wire::batch(&mut server.client().await, [message]).await;
    assert_eq!(results.len(), trips.len());
    let length = |path: &str| path.chars().map(|step| if step.is_ascii_digit() { SQRT_2 } else { 1.0 }).sum::<f64>();
    let errors =
        results.into_iter().zip(&published).map(|(result, published)| length(&result.unwrap().path) - published);
    let worst = errors.map(f64::abs).fold(0.0, f64::max);
    eprintln!("{name}: all {} lengths are within {worst:.1e} of the published ones", trips.len());
    assert!(worst < 0.01);
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let (server, files) = (Server::start(&[]), arguments().collect::<Vec<_>>());
    table_head("Paths on a shared map", &COLUMNS[..4]);
    let (pairs, []) = files.as_chunks() else { panic!("expected a .map and its .scen, any number of times") };
    for [map, scenario] in pairs {
        moving_ai(&server, map, scenario).await;
    }
    if pairs.is_empty() {
        generated(&server).await;
        shut_in(&server).await;
    }
}
