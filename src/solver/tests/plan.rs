//! Which search answers what.

use fastrand::Rng;

use super::support::*;
use crate::query::{Metric, Moves};
use crate::solver::fuzz::indexed;
use crate::solver::plan::Search::{self, *};
use crate::solver::*;
use crate::testing::map::WALL;
use crate::testing::patterns;

fn answered_by(map: Map<'_>, query: Query, goals: Option<&[Position]>) -> Search {
    let mut solver = Solver::portable();
    solver.solve_within(map, query, goals, &mut Unlimited).unwrap().unwrap();
    solver.searches.unwrap().answered_by.unwrap()
}

/// With a wall across the middle, but for a gap at each end.
fn walled(side: usize, mut cost: impl FnMut() -> u8) -> Grid {
    Grid::from_fn(side, side, |at| (at.row != side / 2 || at.column.abs_diff(side / 2) > side / 3).then(&mut cost))
        .unwrap()
}

#[test]
fn each_search_answers_what_it_is_there_for() {
    let rng = &mut Rng::with_seed(1);
    let [board, rough] = [50, 100].map(|side| walled(side, || rng.u8(..4).min(1)));
    let [safe, ones, sevens] = [0, 1, 7].map(|cost| walled(100, || cost));
    let (patches, strip) = (walled(100, || rng.u8(1..6)), patterns::random(rng, 3, 200, 0.5, 0.0).grid());
    let maze = patterns::maze(rng, 101, 101);
    let corridors = Grid::from_fn(101, 101, |at| (maze.at((at.row, at.column)) == 0).then(|| rng.u8(1..6))).unwrap();
    let (corners, across, near) = (Query::new(), query((10, 50), (90, 50)), query((10, 50), (13, 55)));
    let by_distance = |query: Query| query.moves(Moves::Eight).metric(Metric::Distance).with_path();
    let cases = [
        (&board, corners, Board),
        (&board, corners.with_path(), Board),
        (&board, corners.moves(Moves::Eight), Dilation),
        (&board, corners.with_field(), Dilation),
        (&strip, corners, Strip),
        (&rough, across, TileFlood),
        (&rough, across.with_path(), TilePath),
        (&rough, across.moves(Moves::Eight), Sweeps),
        (&safe, corners.with_path(), OneTurn),
        (&safe, across.with_path(), Floor),
        (&safe, across.with_path().moves(Moves::Eight), Floor),
        (&safe, by_distance(across).cell_size(1.0, 2.0), Floor),
        (&ones, across, Floor),
        (&ones, across.with_path().moves(Moves::Eight).free_start(), Floor),
        (&sevens, by_distance(across).cell_size(2.0, 2.0), Floor),
        (&sevens, by_distance(across).cell_size(1.0, 2.0), RealSweeps),
        (&sevens, by_distance(across).free_start(), RealSweeps),
        (&patches, across.with_path(), Sweeps),
        (&patches, across.with_fewest_steps(None), Sweeps),
        (&patches, corners.with_field(), Sweeps),
        (&patches, near.with_path(), Dial),
        (&patches, by_distance(across), RealSweeps),
        (&patches, by_distance(near), Dijkstra),
        (&corridors, corners.with_path(), Dial),
        (&corridors, by_distance(corners), Dijkstra),
    ];
    for (number, (grid, query, expected)) in cases.into_iter().enumerate() {
        assert_eq!(answered_by(Map::Plain(grid), query, None), expected, "case {number}");
    }
    for (count, expected) in [(16, Floor), (17, Sweeps)] {
        let goals: Vec<_> = (0..count).map(|column| Position::new(90, column)).collect();
        assert_eq!(answered_by(Map::Plain(&safe), corners.with_path(), Some(&goals)), expected);
    }
}

#[test]
fn dial_takes_over_where_the_sweeps_decline_or_give_up() {
    // A hall leads into a passage whose levels are too far apart for one tile.
    let snake = patterns::snake_across(70, 64);
    let cell =
        |at: Position, cost| (at.row < 54 || snake.at((at.row, at.column)) == 0).then_some(cost - (at.row % 2) as u8);
    for (cost, expected) in [(2, Sweeps), (255, Dial)] {
        let grid = Grid::from_fn(70, 64, |at| cell(at, cost)).unwrap();
        assert_eq!(answered_by(Map::Plain(&grid), query((0, 0), (68, 63)), None), expected);
    }

    let is_ring = |at: Position| at.row.abs_diff(500).max(at.column.abs_diff(500)) == 1;
    for (ring, moves) in [(1, Moves::Four), (9, Moves::Eight)] {
        let shut_in = Grid::from_fn(1000, 1000, |at| if is_ring(at) { ring } else { 0 }).unwrap();
        assert_eq!(
            answered_by(Map::Plain(&shut_in), query((500, 480), (500, 500)).moves(moves).with_path(), None),
            Dial
        );
    }
}

#[test]
fn a_short_trip_on_a_huge_map_does_not_hide_the_index() {
    let mut map = patterns::random(&mut Rng::with_seed(2), 4097, 4096, 0.0, 0.0);
    (0..100).for_each(|row| map.cells[row * 4096 + 5] = WALL);
    let (grid, trip) = (map.grid(), query((0, 0), (0, 10)));
    let shared = indexed(&grid, Cpu::fastest());
    assert_eq!(answered_by(Map::Plain(&grid), trip, None), ShortTrip);
    assert_eq!(answered_by(Map::Shared(&shared), trip.with_path(), None), ShortTrip);
    assert_eq!(answered_by(Map::Shared(&shared), trip, None), Index);
}
