//! Every search, with every set of instructions that this CPU has, against the oracle.

use fastrand::Rng;
use proptest::prelude::*;

use super::support::*;
use crate::grid::Edit;
use crate::query::{Metric, Moves};
use crate::solver::fuzz::{every_search, indexed};
use crate::solver::*;
use crate::testing::map::{Map, Place, WALL};
use crate::testing::oracle::{Question, Wanted, position};
use crate::testing::questions::{ALL_MOVES, any_edits, any_map, any_question};
use crate::testing::{patterns, seeding::seeded};

fn check(solvers: &mut [Solver], map: &Map, ends: impl IntoIterator<Item = (Place, Place)>) {
    check_with(solvers, map, Moves::Four, ends);
}

fn check_with(solvers: &mut [Solver], map: &Map, moves: Moves, ends: impl IntoIterator<Item = (Place, Place)>) {
    let (grid, oracle) = (map.grid(), map.damage_map());
    let indexed: Vec<_> = solvers.iter().map(|solver| indexed(&grid, solver.cpu)).collect();
    for (start, goal) in ends {
        let context = || format!("{start:?} to {goal:?} by {moves:?} on {}", map.text("/"));
        let best = oracle.best_from(&[start], moves)[goal.0 * map.columns + goal.1];
        let bare = query(start, goal).moves(moves);
        for query in [bare, bare.with_path()] {
            let expected = every_search(&mut solvers[0], crate::Map::Plain(&grid), query);
            for (search, solution) in &expected {
                let walk = solution.path().map(|path| oracle.replay(start, path, moves).expect("each step is allowed"));
                let wanted = best.filter(|_| query != bare).map(|(damage, length)| (damage, length, goal));
                let found = (solution.damage(), walk.map(|walk| (walk.damage, walk.length, walk.end)));
                assert_eq!(found, (best.map(|best| best.0), wanted), "{search:?}, {}", context());
            }
            for (solver, indexed) in solvers.iter_mut().zip(&indexed) {
                assert_eq!(solver.solve(&grid, query).unwrap(), expected[0].1, "{solver:?}, {}", context());
                assert_eq!(
                    every_search(solver, crate::Map::Shared(indexed), query),
                    expected,
                    "{solver:?}, {}",
                    context()
                );
            }
        }
    }
}

fn check_some_ends(solvers: &mut [Solver], map: &Map, rng: &mut Rng) {
    let (last_row, last_column) = map.last();
    let mut ends = vec![((0, 0), map.last()), ((last_row, 0), (0, last_column)), (map.last(), (0, 0))];
    ends.extend((0..4).map(|_| (patterns::any_place(rng, map), patterns::any_place(rng, map))));
    check(solvers, map, ends);
}

/// Every map of up to `max_cells` whose cells are the first `kinds` of safe, unsafe and wall.
fn all_maps(max_cells: usize, kinds: usize) -> impl Iterator<Item = Map> {
    let shapes = (1..=max_cells).flat_map(move |rows| (1..=max_cells / rows).map(move |columns| (rows, columns)));
    shapes.flat_map(move |(rows, columns)| {
        (0..kinds.pow((rows * columns) as u32)).map(move |number| {
            Map::from_fn(rows, columns, |row, column| {
                (number / kinds.pow((row * columns + column) as u32) % kinds) as u8
            })
        })
    })
}

#[test]
fn all_grids_of_up_to_twelve_cells() {
    let mut solvers = solvers();
    for map in all_maps(12, 2) {
        check(&mut solvers, &map, [((0, 0), map.last())]);
    }
}

#[test]
fn all_grids_of_up_to_six_cells_with_walls_and_any_ends() {
    let mut solvers = solvers();
    for map in all_maps(6, usize::from(WALL) + 1) {
        let places = || (0..map.cells.len()).map(|index| (index / map.columns, index % map.columns));
        check(&mut solvers, &map, places().flat_map(|start| places().map(move |goal| (start, goal))));
    }
}

/// Lengths on both sides of a lane count, a byte, a tile and a word.
fn side() -> impl Strategy<Value = usize> {
    let boundary = prop::sample::select(vec![2, 4, 8, 16, 32, 48, 64, 128]);
    prop_oneof![(boundary, 0..3_usize).prop_map(|(boundary, offset)| boundary + offset - 1), 1..70_usize]
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn random_grids(
        rows in side(),
        columns in side(),
        unsafe_share in 0.0..1.0,
        wall_share in prop_oneof![Just(0.0), 0.0..0.45],
        seed: u64,
    ) {
        let rng = &mut Rng::with_seed(seed);
        let map = patterns::random(rng, rows, columns, unsafe_share, wall_share);
        check_some_ends(&mut solvers(), &map, rng);
    }

    #[test]
    fn floors_with_obstacles_of_both_kinds(
        rows in side(),
        columns in side(),
        unsafe_share in prop_oneof![Just(0.0), 0.0..0.3],
        wall_share in prop_oneof![Just(0.0), 0.0..0.2],
        seed: u64,
    ) {
        let rng = &mut Rng::with_seed(seed);
        let map = patterns::random(rng, rows, columns, unsafe_share, wall_share);
        let ends = [(); 3].map(|()| (patterns::any_place(rng, &map), patterns::any_place(rng, &map)));
        check_with(&mut solvers(), &map, ALL_MOVES[rng.usize(1..3)], ends);
    }
}

#[test]
fn winding_grids_with_one_solver_throughout() {
    let (mut solvers, rng) = (solvers(), &mut Rng::with_seed(1));
    for (rows, columns) in [(50, 50), (3, 300), (64, 64), (300, 4), (65, 65), (5, 300), (17, 9), (150, 200)] {
        let shapes = [
            patterns::snake_across,
            patterns::snake_down,
            patterns::staircase,
            patterns::spiral,
            patterns::checkerboard,
        ];
        let maps = shapes.map(|shape| shape(rows, columns));
        for mut map in maps.into_iter().chain([patterns::maze(rng, rows, columns), patterns::all_unsafe(rows, columns)])
        {
            check_some_ends(&mut solvers, &map, rng);
            map.cells.iter_mut().for_each(|cell| *cell *= WALL);
            check_some_ends(&mut solvers, &map, rng);
        }
    }
}

#[test]
fn large_grids_where_the_ends_take_turns() {
    let (mut solvers, rng) = (solvers(), &mut Rng::with_seed(2));
    for unsafe_share in [0.1, 0.38, 0.42, 0.5, 0.9] {
        let map = patterns::random(rng, 400, 500, unsafe_share, 0.02);
        check_some_ends(&mut solvers, &map, rng);
    }
}

#[test]
fn a_path_across_an_even_floor_turns_at_most_once() {
    let (mut solver, rng) = (Solver::new(), &mut Rng::with_seed(6));
    for (side, cell) in [(50, 0), (50, 1), (70, 0), (300, 0), (300, 1), (700, 0)] {
        let map = Map::from_fn(side, side, |_, _| cell);
        let grid = map.grid();
        for moves in ALL_MOVES.repeat(150) {
            let ends = query(patterns::any_place(rng, &map), patterns::any_place(rng, &map)).moves(moves);
            let solution = solver.solve(&grid, ends.with_path()).unwrap();
            assert!(solution.path().unwrap().as_bytes().chunk_by(u8::eq).count() <= 2, "{ends:?}: {solution:?}");
        }
    }
}

#[test]
fn cities_and_mazes_with_loops() {
    let (mut solvers, rng) = (solvers(), &mut Rng::with_seed(7));
    for side in [16, 31, 50, 64, 129, 200].repeat(4) {
        let mut maze = patterns::maze(rng, side, side + 1);
        (0..side / 2).for_each(|_| maze.cells[rng.usize(..side * side)] = rng.u8(..3));
        for map in [maze, patterns::city(rng, side, WALL), patterns::city(rng, side, 1)] {
            let ends: Vec<_> =
                (0..6).map(|_| (patterns::any_place(rng, &map), patterns::any_place(rng, &map))).collect();
            check(&mut solvers, &map, ends);
        }
    }
}

#[test]
fn mazes_with_loops_and_many_hazards() {
    let (mut solvers, rng) = (solvers(), &mut Rng::with_seed(13));
    for round in 0..60 {
        let (rows, columns) = (rng.usize(17..100), rng.usize(65..130));
        let mut map = patterns::maze(rng, rows, columns);
        map.cells.iter_mut().for_each(|cell| *cell *= [1, WALL, WALL][round % 3]);
        (0..1 << (round % 11)).for_each(|_| map.cells[rng.usize(..rows * columns)] = u8::from(rng.u8(..4) > 0));
        let ends = [(); 4].map(|()| (patterns::safe_place(rng, &map), patterns::any_place(rng, &map)));
        check(&mut solvers, &map, ends);
    }
}

#[test]
fn cities_with_fires_by_any_moves() {
    let (mut solvers, rng) = (solvers(), &mut Rng::with_seed(9));
    for (side, fires) in [(70, 3), (130, 0), (200, 20), (420, 30)] {
        let city = patterns::city(rng, side, WALL);
        let map = patterns::with_fires(rng, city, fires);
        for moves in ALL_MOVES {
            let ends = [(); 5].map(|()| (patterns::safe_place(rng, &map), patterns::safe_place(rng, &map)));
            check_with(&mut solvers, &map, moves, ends);
        }
    }
}

/// Each wall has a gap at either end.
#[test]
fn the_shorter_way_around_a_wall_is_found_wherever_it_lies() {
    let mut solvers = solvers();
    for (near, far) in (20..30).flat_map(|near| [(near, near + 1), (near, 127)]) {
        for (before, after) in [(near, far), (far, near)] {
            let is_wall = |across, along| across == 20 && (128 - before..128 + after).contains(&along);
            let upright = Map::from_fn(257, 40, |row, column| WALL * u8::from(is_wall(column, row)));
            check(&mut solvers, &upright, [((128, 5), (127, 35))]);
            let lying = Map::from_fn(40, 257, |row, column| WALL * u8::from(is_wall(row, column)));
            check(&mut solvers, &lying, [((5, 128), (35, 127))]);
        }
    }
}

#[test]
fn near_ends_with_a_long_wall_between() {
    let map = Map::from_fn(700, 700, |row, column| if column == 350 && (345..356).contains(&row) { WALL } else { 0 });
    let mut pocket = map.clone();
    (345..356).for_each(|row| pocket.cells[row * 700 + 354] = WALL);
    (350..355).for_each(|column| pocket.cells[345 * 700 + column] = WALL);
    for map in [map, pocket] {
        check(&mut solvers(), &map, [((350, 348), (350, 352)), ((347, 352), (343, 352))]);
    }
}

#[test]
fn even_floors_in_cities_and_mazes() {
    let (mut solvers, rng) = (solvers(), &mut Rng::with_seed(8));
    for side in [40, 70, 200] {
        let mut maze = patterns::maze(rng, side, side + 1);
        (0..side).for_each(|_| maze.cells[rng.usize(..side * side)] = 0);
        for mut map in [maze, patterns::city(rng, side, 1), patterns::random(rng, side, side, 0.2, 0.0)] {
            map.cells.iter_mut().for_each(|cell| *cell += 1);
            for moves in ALL_MOVES {
                let ends = [(); 8].map(|()| (patterns::any_place(rng, &map), patterns::any_place(rng, &map)));
                check_with(&mut solvers, &map, moves, ends);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn an_edited_grid_gives_what_a_fresh_one_does(rows in side(), columns in side(), seed: u64) {
        let (mut solver, rng) = (Solver::new(), &mut Rng::with_seed(seed));
        let shares = (rng.f64().powi(3), 0.3 * f64::from(rng.u8(..2)) * rng.f64());
        let mut map = if rng.bool() { any_map(rng, rows, columns) } else { patterns::random(rng, rows, columns, shares.0, shares.1).damage_map() };
        let mut shared = SharedGrid::new(&map.grid());
        for _ in 0..8 {
            shared.edit(&any_edits(rng, &mut map)).unwrap();
            assert_eq!((shared.grid(), shared.grid().is_binary()), (&map.grid(), map.grid().is_binary()));
            // An index is built, and must not outlast the next edit.
            shared.count_avoidable_work(usize::MAX / 64);
            shared.index_if_due(solver.cpu, &mut Meter::new(&mut Unlimited, 0)).unwrap();
            assert!(shared.index.get().is_some());
            for question in [(); 2].map(|()| any_question(rng, &map)) {
                let solution = question.solve(&mut solver, crate::Map::Shared(&shared));
                assert_eq!(solution, question.solve(&mut solver, crate::Map::Plain(&map.grid())));
                assert_eq!(map.check_solution(&question, &solution), Ok(()), "{question:?} on\n{}", map.grid());
            }
        }
    }
}

#[test]
fn a_repainted_map_gives_what_a_fresh_one_does_however_low_its_costs_once_were() {
    let (mut solver, rng) = (Solver::new(), &mut Rng::with_seed(14));
    let (side, walls) = (150, patterns::city(rng, 150, WALL));
    let places = || (0..side * side).map(|cell| (cell / side, cell % side));
    let mut shared = SharedGrid::new(&walls.grid());
    for palette in
        [&[1.0][..], &[2.0], &[2.0, 3.0, 3.0], &[0.5], &[0.0], &[200.0, 255.0], &[1.5, 2.0, 1e12], &[1e-3, 1e15]]
    {
        let cost = |at| if walls.at(at) == WALL { f32::INFINITY } else { *rng.choice(palette).unwrap() };
        let costs: Vec<_> = places().map(cost).collect();
        shared
            .edit(&places().zip(&costs).map(|(at, &cost)| Edit::new(position(at), cost)).collect::<Vec<_>>())
            .unwrap();
        let fresh = Grid::from_real_damage(side, side, &costs, None).unwrap();
        for (moves, metric) in
            ALL_MOVES.repeat(4).into_iter().flat_map(|moves| [(moves, Metric::Cells), (moves, Metric::Distance)])
        {
            let trip = query(patterns::safe_place(rng, &walls), patterns::safe_place(rng, &walls));
            let trip = if rng.u8(..4) == 0 { trip.free_start() } else { trip }.moves(moves).metric(metric).with_path();
            assert_eq!(solver.solve_shared(&shared, trip).unwrap(), solver.solve(&fresh, trip).unwrap(), "{palette:?}");
        }
    }
}

#[test]
fn the_closest_cell_to_a_far_goal_in_a_courtyard() {
    let (mut solver, rng) = (Solver::new(), &mut Rng::with_seed(11));
    let map = patterns::city(rng, 330, WALL).damage_map();
    let (grid, from_corner) = (map.grid(), map.best_from(&[(0, 0)], Moves::Four));
    let shut_in: Vec<_> =
        (0..map.cells.len()).filter(|&cell| map.cells[cell].is_some() && from_corner[cell].is_none()).collect();
    for moves in ALL_MOVES.repeat(4) {
        let goal = rng.choice(&shut_in).map(|cell| (cell / 330, cell % 330)).unwrap();
        let question = Question { moves, closest: true, path: Wanted::LeastDamage, ..Question::between((0, 0), goal) };
        assert_eq!(map.check_solution(&question, &question.solve(&mut solver, crate::Map::Plain(&grid))), Ok(()));
    }
}

#[test]
fn cells_too_deep_for_the_index_are_searched_for() {
    let map = Map::from_fn(20, 700, |_, column| u8::from(column >= 100));
    assert!(indexed(&map.grid(), Cpu::fastest()).index.get().unwrap().has_hub());
    let columns = [0, 352, 353, 354, 355, 699];
    check(&mut solvers(), &map, columns.into_iter().flat_map(|from| columns.map(|to| ((3, from), (17, to)))));
}
