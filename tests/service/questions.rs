//! Damage, diagonals, several goals, the field and the fewest steps.

use fastrand::Rng;
use tonic::Code;

use crate::assert_status;
use crate::support::oracle::{Question, Wanted};
use crate::support::patterns;
use crate::support::questions::{any_map, any_question};
use crate::support::raw::{Connection, frame};
use crate::support::server::{Server, until};
use crate::support::wire::*;

fn fewest_steps(health: Option<i32>, request: SolveRequest) -> SolveRequest {
    SolveRequest { health, objective: Objective::FewestSteps.into(), ..with_path(request) }
}

/// Under 16 KiB, but with a health so tight that its fewest steps take far longer than such a request usually does.
fn hard_request() -> SolveRequest {
    let map = patterns::random(&mut Rng::with_seed(1), 350, 350, 0.5, 0.0);
    let least = map.damage_map().best_from(&[(0, 0)], safewalk::Moves::Eight)[350 * 350 - 1].unwrap().0 as i32;
    fewest_steps(Some(least + 30), SolveRequest { moves: Moves::Eight.into(), ..request(bits(&map)) })
}

#[tokio::test]
async fn small_examples_have_the_answers_worked_out_by_hand() {
    let server = Server::start(&[]);
    let answer = |min_health, path: &str| SolveResponse { min_health, path: path.into(), ..SolveResponse::default() };
    let corner = |moves: Moves| SolveRequest { moves: moves.into(), ..with_path(request(text("0#/#0"))) };
    let detour = |health| fewest_steps(health, SolveRequest { goal: Some(at((0, 2))), ..request(text("010/010/000")) });
    let field = [2, 2, i32::MAX, 1].into_iter().flat_map(i32::to_le_bytes).collect();
    let cases = [
        (with_path(request(damage_text("091/111/190"))), answer(4, "DRRD")),
        (request(damage_text("[[0, 255, 17]]")), answer(273, "")),
        (corner(Moves::Eight), SolveResponse { no_route: true, ..answer(i32::MAX, "") }),
        (corner(Moves::EightCutting), answer(1, "3")),
        (
            SolveRequest { goals: vec![at((0, 2)), at((1, 1))], ..with_path(request(text("010/000"))) },
            SolveResponse { path_end: Some(at((1, 1))), ..answer(1, "DR") },
        ),
        (SolveRequest { include_field: true, ..request(text("01/#0")) }, SolveResponse { field, ..answer(2, "") }),
        (detour(Some(2)), SolveResponse { survivable: Some(true), path_damage: Some(1), ..answer(1, "RR") }),
        (detour(Some(1)), SolveResponse { survivable: Some(true), path_damage: Some(0), ..answer(1, "DDRRUU") }),
        (detour(Some(0)), SolveResponse { survivable: Some(false), ..answer(1, "") }),
        (SolveRequest { include_path: false, ..detour(None) }, answer(1, "")),
        (fewest_steps(None, request(text("1"))), SolveResponse { path_damage: Some(1), ..answer(2, "") }),
    ];
    for (request, expected) in cases {
        assert_eq!(server.client().await.solve(request).await.unwrap().into_inner(), expected);
    }
}

#[tokio::test]
async fn every_combination_is_right_and_the_same_on_both_rpcs_and_on_a_shared_grid() {
    let (server, rng) = (Server::start(&[]), &mut Rng::with_seed(2));
    let mut client = server.client().await;
    for _ in 0..60 {
        let (rows, columns) = (rng.usize(1..80), rng.usize(1..80));
        let map = any_map(rng, rows, columns);
        let questions = [(); 4].map(|()| any_question(rng, &map));
        let (on_shared, _) = batch(&mut client, [sharing(damage(&map), questions.iter().map(asking))]).await;
        assert_eq!(on_shared.len(), questions.len());
        for (question, result) in questions.iter().zip(on_shared) {
            let response = client.solve(SolveRequest { grid: Some(damage(&map)), ..asking(question) }).await;
            let response = response.unwrap().into_inner();
            assert_eq!(check(&map, question, &response), Ok(()), "{question:?}");
            assert_eq!(result, Ok(response));
        }
    }
    server.until_idle().await;
}

#[tokio::test]
async fn a_grid_of_zeros_and_ones_has_one_path_however_it_is_sent() {
    let (server, rng) = (Server::start(&[]), &mut Rng::with_seed(3));
    for _ in 0..30 {
        let map = patterns::random(rng, 40, 70, 0.3, 0.05);
        let question = Question { path: Wanted::LeastDamage, ..any_question(rng, &map.damage_map()) };
        let grids = [bits(&map), damage(&map.damage_map()), damage_text(&map.text("/"))];
        let requests = grids.map(|grid| SolveRequest { grid: Some(grid), ..asking(&question) });
        let (results, _) = batch(&mut server.client().await, [message(requests)]).await;
        assert!(results[0].is_ok() && results[1] == results[0] && results[2] == results[0]);
    }
}

#[tokio::test]
async fn both_rpcs_say_that_they_know_these_questions() {
    let server = Server::start(&[]);
    let mut client = server.client().await;
    assert_eq!(client.solve(numbered(1)).await.unwrap().metadata().get("safewalk-api").unwrap(), "3");
    assert_eq!(client.solve_batch(tokio_stream::empty()).await.unwrap().metadata().get("safewalk-api").unwrap(), "3");
}

#[tokio::test]
async fn what_is_too_large_is_refused_with_the_flag_that_admits_it_and_the_stream_goes_on() {
    let server = Server::start(&["--memory-budget=8MiB", "--max-message-size=3MiB"]);
    let diagonals = SolveRequest { moves: Moves::Eight.into(), ..request(rough_square(2048)) };
    let field = |side| SolveRequest { include_field: true, ..request(square(side, || 0)) };
    let goals = SolveRequest { goals: vec![at((0, 0)); 1_000_000], ..numbered(1) };
    let cases = [
        (field(888), "--max-message-size"),
        (field(880), "--memory-budget"),
        (diagonals, "--memory-budget"),
        (goals, "--memory-budget"),
    ];
    for (request, flag) in cases {
        let mut client = server.client().await;
        assert_status(&client.solve(request.clone()).await.unwrap_err(), Code::ResourceExhausted, flag);
        let (results, end) = batch(&mut client, [message([request, field(400)])]).await;
        assert!(results[0].is_err() && results[1].as_ref().unwrap().field.len() == 640_000 && end.code() == Code::Ok);
    }
    server.until_idle().await;
}

#[tokio::test]
async fn a_small_call_passes_small_requests_that_are_hard_and_a_cancel_stops_those() {
    let server = Server::start(&["--workers=1"]);
    let connection = Connection::open(&server).await;
    let (request, mut hard) = (frame(&hard_request()), Vec::new());
    for _ in 0..20 {
        hard.push(connection.call("Solve", &[]).await);
        hard.last_mut().unwrap().send(request.clone()).close();
    }
    until(|| server.metric("open_calls") + server.metric("problems_total") >= hard.len()).await;
    assert_eq!(server.client().await.solve(numbered(1)).await.unwrap().into_inner().min_health, 2);
    assert!(server.metric("problems_total") < hard.len() / 2, "the small call came last");
    let (_, end) = hard.remove(0).end().await;
    assert_eq!(end.code(), Code::Ok);
    drop((hard, connection));
    server.until_idle().await;
}
