//! Edits of a shared grid.

use fastrand::Rng;
use tonic::Code;

use crate::assert_status;
use crate::support::oracle::DamageMap;
use crate::support::questions::{any_edits, any_map, any_question};
use crate::support::server::Server;
use crate::support::wire::{
    self, Edit, SolveBatchRequest, SolveRequest, batch, edit, editing, min_healths, sharing, text,
};

#[tokio::test]
async fn each_request_of_a_stream_that_never_waits_sees_just_the_edits_before_it() {
    let server = Server::start(&["--workers=4"]);
    for seed in 0..6 {
        let rng = &mut Rng::with_seed(seed);
        let mut map = any_map(rng, 30, 40);
        let (mut messages, mut asked, first) = (Vec::new(), Vec::new(), wire::damage(&map));
        for _ in 0..150 {
            let before = map.clone();
            any_edits(rng, &mut map);
            let questions: Vec<_> = (0..rng.usize(..4)).map(|_| any_question(rng, &map)).collect();
            messages.push(editing(wire::edits_between(&before, &map), questions.iter().map(wire::asking)));
            asked.extend(questions.into_iter().map(|question| (map.clone(), question)));
        }
        messages[0].shared_grid = Some(first);
        let (results, end) = batch(&mut server.client().await, messages).await;
        assert_eq!((results.len(), end.code()), (asked.len(), Code::Ok));
        for ((map, question), result) in asked.iter().zip(results) {
            assert_eq!(wire::check(map, question, &result.unwrap()), Ok(()), "{question:?}");
        }
    }
    server.until_idle().await;
}

#[tokio::test]
async fn a_map_that_fits_once_takes_its_first_fraction_after_many_edits_and_queries() {
    // The map with its fractions takes 5.5 of the 6 MiB that shared grids may have.
    let server = Server::start(&["--workers=8", "--memory-budget=16MiB", "--max-message-size=4MiB"]);
    let trip = || [wire::between((0, 0), (0, 200)), wire::between((0, 0), (0, 1))];
    let mut messages = vec![sharing(wire::square(1024, || 0xFF), [])];
    messages.extend((1..=60).map(|damage| editing([edit((0, 1), Some(damage))], trip())));
    messages.push(editing([Edit { damage: 2.5, ..edit((0, 1), Some(0)) }], [wire::between((0, 0), (0, 1))]));
    let (results, end) = batch(&mut server.client().await, messages).await;
    assert_eq!((end.code(), results.len()), (Code::Ok, 121));
    assert_eq!(results[120].as_ref().unwrap().damage, Some(3.5));
}

#[tokio::test]
async fn a_cancel_between_a_search_and_an_edit_frees_the_worker_and_the_map() {
    let (server, rng) = (Server::start(&["--workers=1"]), &mut Rng::with_seed(1));
    let map = DamageMap::from_fn(1000, 1000, |_, _| Some(rng.u8(..)));
    let tick = |number: u8| editing([edit((0, 0), Some(number))], [wire::with_path(SolveRequest::default())]);
    for _ in 0..5 {
        let messages = [sharing(wire::damage(&map), [])].into_iter().chain((0..=255).cycle().take(20_000).map(tick));
        let mut replies = server.client().await.solve_batch(tokio_stream::iter(messages)).await.unwrap().into_inner();
        replies.message().await.unwrap();
    }
    server.until_idle().await;
}

#[tokio::test]
async fn a_bad_edit_ends_the_stream_after_the_earlier_results() {
    let (server, good) = (Server::start(&[]), edit((0, 1), Some(9)));
    let cases = [
        (edit((0, 3), None), "edits: found row 0, column 3"),
        (Edit { position: None, ..good }, "edits.position: found none"),
        (Edit { position: Some(wire::Position { row: -1, column: 0 }), ..good }, "edits.position.row: found -1"),
        (Edit { damage: f32::NAN, ..good }, "at row 0, column 1"),
        (Edit { damage: -1.0, wall: true, ..good }, "at row 0, column 1"),
    ];
    for (bad, cause) in cases {
        let ask = || [SolveRequest::default()];
        let messages = [sharing(text("000"), ask()), editing([good], ask()), editing([good, bad], ask())];
        let (results, end) = batch(&mut server.client().await, messages).await;
        assert_eq!(min_healths(&results), [1, 10]);
        assert_status(&end, Code::InvalidArgument, cause);
    }
    let (results, end) =
        batch(&mut server.client().await, [wire::message([wire::numbered(1)]), editing([good], [])]).await;
    assert_eq!(min_healths(&results), [2]);
    assert_status(&end, Code::InvalidArgument, "shared_grid");
}

#[tokio::test]
async fn what_an_edit_adds_is_charged_to_the_budget() {
    let server = Server::start(&["--memory-budget=16MiB", "--max-message-size=4MiB"]);
    let with_fire = |side| SolveBatchRequest {
        edits: vec![edit((0, 1), Some(9))],
        ..sharing(wire::square(side, || 0), [wire::between((0, 0), (0, 1))])
    };
    let (sender, messages) = tokio::sync::mpsc::channel(1);
    sender.send(with_fire(2048)).await.unwrap();
    let messages = tokio_stream::wrappers::ReceiverStream::new(messages);
    let mut replies = server.client().await.solve_batch(messages).await.unwrap().into_inner();
    assert_eq!(min_healths(&wire::outcomes(replies.message().await.unwrap().unwrap()).collect::<Vec<_>>()), [10]);
    assert!(server.memory("shared_grids") > 2048 * 2048);
    drop(sender);
    server.until_idle().await;
    assert_status(
        &batch(&mut server.client().await, [with_fire(2800)]).await.1,
        Code::ResourceExhausted,
        "--memory-budget",
    );
}

#[tokio::test]
async fn questions_that_do_not_go_together_are_refused() {
    let server = Server::start(&["--max-message-size=64KiB"]);
    let (mut client, request) = (server.client().await, wire::request(wire::square(256, || 0)));
    let cases = [
        (
            SolveRequest { closest: true, goals: vec![wire::at((0, 0))], ..request.clone() },
            Code::InvalidArgument,
            "closest",
        ),
        (SolveRequest { include_reach: true, ..request.clone() }, Code::InvalidArgument, "health"),
        (SolveRequest { include_reach: true, health: Some(1), ..request }, Code::ResourceExhausted, "the reach takes"),
    ];
    for (request, code, cause) in cases {
        assert_status(&client.solve(request).await.unwrap_err(), code, cause);
    }
}
