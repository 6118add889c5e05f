//! What edits, a reach and the closest cell cost on a shared city, against other work: `cargo bench --bench live`.
//!
//! It exits with status 1 if a row is over its limit.

mod support;

use std::process::ExitCode;

use fastrand::Rng;
use support::rounds::{ROUNDS, Round};
use support::shared::map::{Map, Place, SAFE, UNSAFE, WALL};
use support::shared::patterns;
use support::shared::server::Server;
use support::shared::wire::{self, SolveBatchRequest, SolveRequest};
use support::{figure, micros_each, table_head};
use tokio_stream::wrappers::UnboundedReceiverStream;

/// A map, and the ticks that are played on it.
type Game = (wire::Grid, Vec<SolveBatchRequest>);

/// The server's time for a tick, without the upload. Each tick waits for the answers of the one before.
async fn play(server: &Server, (grid, ticks): &Game) -> f64 {
    let (sender, messages) = tokio::sync::mpsc::unbounded_channel();
    sender.send(wire::sharing(grid.clone(), [])).unwrap();
    let mut replies =
        server.client().await.solve_batch(UnboundedReceiverStream::new(messages)).await.unwrap().into_inner();
    let mut before = None;
    for tick in ticks {
        sender.send(tick.clone()).unwrap();
        let mut answered = 0;
        while answered < tick.requests.len() {
            answered += wire::outcomes(replies.message().await.unwrap().unwrap())
                .map(Result::unwrap)
                .fold(0, |count, _| count + 1);
        }
        before.get_or_insert_with(|| server.cpu_time());
    }
    micros_each(server.cpu_time().saturating_sub(before.unwrap()), ticks.len() - 1)
}

async fn compare(server: &Server, name: &str, [one, other]: [&Game; 2], limit: f64) -> bool {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push(Round { textbook: play(server, one).await, server: play(server, other).await });
    }
    let round = Round::middle(&rounds);
    let [time, against, ratio] = [round.textbook, round.server, round.ratio()].map(figure);
    println!(
        "| {name} | {time} | {against} | {ratio}x | {limit}x{} |",
        if round.ratio() > limit { ", MISSED" } else { "" }
    );
    round.ratio() <= limit
}

fn game(grid: wire::Grid, ticks: usize, tick: impl FnMut() -> SolveBatchRequest) -> Game {
    (grid, std::iter::repeat_with(tick).take(ticks).collect())
}

fn trip(start: Place, goal: Place) -> SolveRequest {
    SolveRequest { moves: wire::Moves::Eight.into(), ..wire::with_path(wire::between(start, goal)) }
}

/// Each tick has 500 trips of up to 20 steps, and changes 100 cells of the street, which the next tick changes back.
fn busy_street(map: &Map, with_edits: bool) -> Game {
    let (rng, mut changed) = (&mut Rng::with_seed(1), Vec::new());
    game(wire::bits(map), 200, || {
        let mut edits: Vec<_> = changed.drain(..).map(|place| wire::edit(place, Some(0))).collect();
        changed.extend((0..50).map(|_| patterns::safe_place(rng, map)));
        edits.extend(changed.iter().map(|&place| wire::edit(place, rng.bool().then_some(UNSAFE))));
        let any_trip = || {
            let start = patterns::safe_place(rng, map);
            let goal =
                (start.0.wrapping_add_signed(rng.isize(-10..=10)), start.1.wrapping_add_signed(rng.isize(-10..=10)));
            (goal.0 < map.rows && goal.1 < map.columns && map.at(goal) == SAFE).then(|| trip(start, goal))
        };
        wire::editing(if with_edits { edits } else { Vec::new() }, std::iter::repeat_with(any_trip).flatten().take(500))
    })
}

/// Each cell costs 1, so this health gets to about 1,000.
fn reaches(side: usize) -> Game {
    let rng = &mut Rng::with_seed(2);
    let reach =
        |start| SolveRequest { goal: None, health: Some(24), include_reach: true, ..wire::between(start, start) };
    game(wire::square(side, || 0xFF), 20, || {
        wire::message((0..100).map(|_| reach((rng.usize(30..side - 30), rng.usize(30..side - 30)))))
    })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let (server, rng) = (&Server::start(&[]), &mut Rng::with_seed(3286));
    let [city, large] = [1024, 4096].map(|side| patterns::city(rng, side, WALL));
    let ticks = busy_street(&city, true);
    let one_each = |requests: &[SolveRequest]| {
        (wire::bits(&city), requests.iter().map(|it| wire::message([it.clone()])).collect())
    };
    let fields = |count| {
        game(wire::bits(&city), 4, || {
            wire::message(vec![SolveRequest { include_field: true, ..wire::between((0, 0), (0, 0)) }; count])
        })
    };

    let from_corner = city.damage_map().best_from(&[(0, 0)], safewalk::Moves::Four);
    let mut places = |is_wanted: &dyn Fn(Place, bool) -> bool| -> Vec<_> {
        let is_wanted = |&place: &Place| is_wanted(place, from_corner[place.0 * city.columns + place.1].is_some());
        std::iter::repeat_with(|| patterns::any_place(rng, &city)).filter(is_wanted).take(100).collect()
    };
    let starts = places(&|_, is_joined| is_joined);
    let trips = |goals: Vec<Place>, closest| {
        one_each(
            &starts
                .iter()
                .zip(goals)
                .map(|(&start, goal)| SolveRequest { closest, ..trip(start, goal) })
                .collect::<Vec<_>>(),
        )
    };
    let (open, shut_in) = (places(&|_, is_joined| is_joined), places(&|_, is_joined| !is_joined));

    table_head("The server's time for a tick", &["Work", "µs", "against, µs", "ratio", "limit"]);
    let rows = [
        ("100 edits and 500 short paths, against the paths alone", [&ticks, &busy_street(&city, false)], 1.25),
        ("That tick on 4096², against 1024²", [&busy_street(&large, true), &ticks], 2.0),
        ("100 reaches of 1,000 cells on 4096², against 256²", [&reaches(4096), &reaches(256)], 2.0),
        ("The same, against five fields of 1024²", [&reaches(4096), &fields(5)], 1.0),
        ("`closest` with a route, against the path", [&trips(open.clone(), true), &trips(open, false)], 1.1),
        ("`closest` with none, against a field", [&trips(shut_in, true), &fields(1)], 1.0),
    ];
    let mut are_met = true;
    for (name, games, limit) in rows {
        are_met &= compare(server, name, games, limit).await;
    }
    if are_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
