//! Real costs and the distance metric.

use tonic::Code;

use crate::assert_status;
use crate::support::real::RealMap;
use crate::support::server::Server;
use crate::support::wire::*;

fn row(costs: &[f32]) -> Grid {
    real_damage(&RealMap { rows: 1, columns: costs.len(), cells: costs.into() })
}

fn answer(min_health: i32, damage: impl Into<Option<f64>>) -> SolveResponse {
    SolveResponse { min_health, no_route: min_health == i32::MAX, damage: damage.into(), ..SolveResponse::default() }
}

#[tokio::test]
async fn small_examples_have_the_answers_worked_out_by_hand() {
    let server = Server::start(&[]);
    let (moves, metric) = (Moves::Eight.into(), Metric::Distance.into());
    let close = |first| SolveRequest { closest: true, ..with_path(request(row(&[first, 1.0, f32::INFINITY]))) };
    let came_close =
        |damage| SolveResponse { path: "R".into(), path_end: Some(at((0, 1))), ..answer(i32::MAX, damage) };
    let damage_field = [f64::INFINITY, f64::INFINITY, 3.0].into_iter().flat_map(f64::to_le_bytes).collect();
    let cases = [
        (request(row(&[0.5, 300.0, 0.25])), answer(301, 300.75)),
        (
            SolveRequest { moves, metric, ..with_path(request(damage_text("22/22"))) },
            SolveResponse { path: "3".into(), ..answer(3, 8_f64.sqrt()) },
        ),
        (request(row(&[1.0, 2.0])), answer(4, 3.0)),
        (request(Grid { walls: vec![0, 1].into(), ..row(&[0.5, 0.5]) }), answer(i32::MAX, None)),
        (close(0.5), came_close(1.5)),
        (close(2.0), SolveResponse { path_damage: Some(3), ..came_close(3.0) }),
        (
            SolveRequest { include_damage_field: true, ..request(damage_text("1#3")) },
            SolveResponse { damage_field, ..answer(i32::MAX, None) },
        ),
    ];
    for (request, expected) in cases {
        assert_eq!(server.client().await.solve(request).await.unwrap().into_inner(), expected);
    }
}

#[tokio::test]
async fn damage_is_given_while_an_edited_grid_has_a_fraction_or_if_it_came_as_real_numbers() {
    let server = Server::start(&[]);
    let set = |damage| editing([Edit { damage, ..edit((0, 1), Some(0)) }], [SolveRequest::default()]);
    for (grid, whole) in [(text("01"), None), (row(&[0.0, 1.0]), Some(2.0))] {
        let (results, _) =
            batch(&mut server.client().await, [sharing(grid, []), set(0.25), set(2.0), set(256.0)]).await;
        assert_eq!(results, [answer(1, 0.25), answer(3, whole), answer(257, 256.0)].map(Ok));
    }
}

#[tokio::test]
async fn what_cannot_be_answered_is_refused_with_its_cause() {
    let server = Server::start(&["--max-message-size=64KiB"]);
    let wide = Grid { column_count: 1, ..row(&[0.5, 0.5]) };
    let fewest_steps = SolveRequest { objective: Objective::FewestSteps.into(), ..with_path(request(row(&[0.5]))) };
    let cases = [
        (request(row(&[0.0, f32::NAN])), "grid.real_damage: found NaN at row 0, column 1"),
        (request(row(&[-1.0])), "grid.real_damage: found -1.0"),
        (request(wide), "astype('<f4')"),
        (SolveRequest { include_field: true, ..request(row(&[3e9])) }, "ask for the damage field"),
        (
            SolveRequest { include_reach: true, max_damage: Some(4e9), ..request(row(&[3e9])) },
            "ask for the damage field",
        ),
        (SolveRequest { include_reach: true, max_damage: Some(-1.0), ..numbered(1) }, "max_damage: found -1.0"),
        (SolveRequest { include_reach: true, max_damage: Some(f64::NAN), ..numbered(1) }, "max_damage: found NaN"),
        (SolveRequest { max_damage: Some(1.0), ..numbered(1) }, "asks for no reach"),
        (SolveRequest { cell_size: Some(CellSize { height: 1.0, width: 2.0 }), ..numbered(1) }, "metric of cells"),
        (
            SolveRequest { cell_size: Some(CellSize::default()), metric: 2, ..numbered(1) },
            "cell_size: found 0.0 by 0.0",
        ),
        (SolveRequest { metric: 3, ..numbered(1) }, "metric: found 3"),
        (fewest_steps, "the fewest steps need whole damages"),
    ];
    for (request, cause) in cases {
        assert_status(&server.client().await.solve(request).await.unwrap_err(), Code::InvalidArgument, cause);
    }
    let large = SolveRequest { include_damage_field: true, ..request(square(96, || 0)) };
    assert_status(&server.client().await.solve(large).await.unwrap_err(), Code::ResourceExhausted, "the field takes");
    let large = SolveRequest { include_flow: true, goals: vec![at((0, 0))], ..request(square(120, || 0)) };
    assert_status(&server.client().await.solve(large).await.unwrap_err(), Code::ResourceExhausted, "the flow takes");
}

#[tokio::test]
async fn a_huge_cost_has_an_answer_that_no_health_survives() {
    let request = SolveRequest { health: Some(i32::MAX), ..with_path(request(row(&[1.0, 1e10, 1.0]))) };
    let response = Server::start(&[]).client().await.solve(request).await.unwrap().into_inner();
    let expected = answer(i32::MAX, 10_000_000_002.0);
    assert_eq!(response, SolveResponse { no_route: false, survivable: Some(false), path: "RR".into(), ..expected });
}

#[tokio::test]
async fn a_flow_a_reach_within_a_damage_and_oblong_cells_have_the_answers_worked_out_by_hand() {
    let server = Server::start(&[]);
    let flow = SolveRequest { goals: vec![at((0, 4)), at((0, 1))], include_flow: true, ..request(text("000#0")) };
    let flow = server.client().await.solve(flow).await.unwrap().into_inner();
    assert_eq!(flow.next_steps, "R5L#5");
    assert_eq!(flow.nearest_goal, [1, 1, 1, -1, 0].map(i32::to_le_bytes).concat());

    let (moves, metric) = (Moves::Eight.into(), Metric::Distance.into());
    let by_distance = |cells| SolveRequest { moves, metric, ..request(damage_text(cells)) };
    let within = SolveRequest { include_reach: true, max_damage: Some(1.5), ..by_distance("111/111") };
    let reach = server.client().await.solve(within).await.unwrap().into_inner().reach.unwrap();
    assert_eq!((reach.row_count, reach.column_count), (2, 2));
    assert_eq!(reach.damage, [0.0, 1.0, 1.0, 2_f64.sqrt()].map(f64::to_le_bytes).concat());

    let oblong = SolveRequest { cell_size: Some(CellSize { height: 3.0, width: 4.0 }), ..by_distance("11/11") };
    assert_eq!(server.client().await.solve(oblong).await.unwrap().into_inner(), answer(6, 5.0));
}

#[tokio::test]
async fn the_search_is_charged_to_the_budget_by_the_area_that_it_needs() {
    let server = Server::start(&["--memory-budget=16MiB", "--max-message-size=4MiB"]);
    let to = |goal| SolveRequest { metric: Metric::Distance.into(), ..between((0, 0), goal) };
    let messages = [sharing(rough_square(2048), [to((2047, 2047)), to((0, 40))])];
    let (results, _) = batch(&mut server.client().await, messages).await;
    assert_eq!(results[0].as_ref().unwrap_err().code, Code::ResourceExhausted as i32);
    assert_eq!(results[1], Ok(answer(41, 40.0)));
    server.until_idle().await;
}
