//! Paths on a shared game map, against a tuned A* in the caller's process: `cargo bench --bench maps -- FILE.map...`.
//!
//! It takes Moving AI's files, and checks the lengths in a `FILE.map.scen` beside one. With none, it makes up a city.

mod a_star;
#[path = "../support/mod.rs"]
mod support;
mod work;

use std::f64::consts::SQRT_2;
use std::process::ExitCode;

use a_star::AStar;
use fastrand::Rng;
use support::shared::map::WALL;
use support::shared::oracle::DamageMap;
use support::shared::server::Server;
use support::shared::{patterns, wire};
use support::{arguments, cpu_timed, figure, micros_each, table_head};
use work::{Row, Trip};

/// The damages, the paths, and the server's time for each trip. Reading the map and indexing it are counted.
async fn serve(server: &Server, map: &DamageMap, row: &Row, trips: &[Trip]) -> (Vec<wire::SolveResponse>, f64) {
    let moves = if row.moves == 4 { wire::Moves::Four } else { wire::Moves::Eight }.into();
    let metric = if row.by_distance { wire::Metric::Distance } else { wire::Metric::Cells }.into();
    let request =
        |&(start, goal): &Trip| wire::SolveRequest { moves, metric, ..wire::with_path(wire::between(start, goal)) };
    let (message, mut client) = (wire::sharing(wire::damage(map), trips.iter().map(request)), server.client().await);
    let before = server.cpu_time();
    let (results, _) = wire::batch(&mut client, [message]).await;
    let time = micros_each(server.cpu_time().saturating_sub(before), trips.len());
    assert_eq!(results.len(), trips.len());
    (results.into_iter().map(Result::unwrap).collect(), time)
}

/// The microseconds for each trip: A*'s, and the server's.
async fn compare(server: &Server, map: &DamageMap, row: &Row, trips: &[Trip]) -> [f64; 2] {
    let (mut a_star, walk) = (AStar::new(map), if row.moves == 4 { AStar::walk::<4> } else { AStar::walk::<8> });
    let mut solve =
        |&(start, goal): &Trip| (walk(&mut a_star, start, goal, row.by_distance).unwrap(), a_star.path.len());
    let (expected, theirs) = cpu_timed(|| trips.iter().map(&mut solve).collect::<Vec<_>>());
    let (responses, ours) = serve(server, map, row, trips).await;
    for (response, (damage, steps)) in responses.into_iter().zip(expected) {
        assert!((response.damage.unwrap_or((response.min_health - 1).into()) - damage).abs() <= 1e-9 * damage);
        assert!(row.by_distance || response.path.len() == steps || row.moves == 8);
    }
    [micros_each(theirs, trips.len()), ours]
}

/// Their lengths are for eight moves that cut no corner.
async fn check_published(server: &Server, map: &DamageMap, scenario: &str) {
    let read = |line: &str| {
        let numbers: Vec<f64> = line.split('\t').skip(4).map(|number| number.trim().parse().unwrap()).collect();
        let place = |first: usize| (numbers[first + 1] as usize, numbers[first] as usize);
        ((place(0), place(2)), numbers[4])
    };
    let (trips, published): (Vec<Trip>, Vec<f64>) = scenario.lines().skip(1).map(read).unzip();
    let length = |path: &str| path.chars().map(|step| if step.is_ascii_digit() { SQRT_2 } else { 1.0 }).sum::<f64>();
    let row = Row { costs: work::Costs::Even(1), moves: 8, by_distance: true, is_short: false, floor: 0.0 };
    let (responses, _) = serve(server, &work::painted(map, row.costs), &row, &trips).await;
    let errors =
        responses.iter().zip(published).map(|(response, published)| (length(&response.path) - published).abs());
    let worst = errors.fold(0.0, f64::max);
    eprintln!("All {} lengths are within {worst:.1e} of the published ones.", trips.len());
    assert!(worst < 1e-4);
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let (server, mut maps) = (Server::start(&[]), Vec::new());
    for file in arguments() {
        let map = work::read_map(&file);
        if let Ok(scenario) = std::fs::read_to_string(format!("{file}.scen")) {
            check_published(&server, &map, &scenario).await;
        }
        maps.push((std::path::Path::new(&file).file_stem().unwrap().display().to_string(), work::trips(&map), map));
    }
    if maps.is_empty() {
        let city = patterns::city(&mut Rng::with_seed(3286), 1024, WALL).damage_map();
        maps.push(("a city".into(), work::trips(&city), city));
    }

    table_head("Paths, by the geometric mean", &["Costs", "A*, µs", "server, µs", "ratio", "floor", "worst map"]);
    let mut are_met = true;
    for row in work::rows() {
        let (mut logarithms, mut worst) = ([0.0; 2], (f64::INFINITY, ""));
        for (name, trips, map) in &maps {
            let times = compare(&server, &work::painted(map, row.costs), &row, &trips[usize::from(row.is_short)]).await;
            logarithms = [0, 1].map(|side| logarithms[side] + times[side].ln());
            worst = if times[0] / times[1] < worst.0 { (times[0] / times[1], name) } else { worst };
        }
        let [textbook, server] = logarithms.map(|sum| (sum / maps.len() as f64).exp());
        let is_worst_met = worst.0 >= 0.5;
        let worst = format!(" {}x, {}{} |", figure(worst.0), worst.1, if is_worst_met { "" } else { ", MISSED" });
        are_met &= support::rounds::Round { textbook, server }.report(&row.name(), row.floor, &worst) && is_worst_met;
    }
    if are_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
