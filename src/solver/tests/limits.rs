//! Searches and indexes that are stopped or short of room, and the work and the memory that they take.

use fastrand::Rng;

use super::support::*;
use crate::grid::Edit;
use crate::query::Moves;
use crate::solver::shared::index::Index;
use crate::solver::*;
use crate::testing::map::{Map, WALL};
use crate::testing::oracle::{Question, Wanted};
use crate::testing::patterns;
use crate::testing::questions::ALL_MOVES;

#[test]
fn a_search_stopped_anywhere_leaves_the_solver_sound() {
    let rng = &mut Rng::with_seed(3);
    let mut maze = patterns::maze(rng, 601, 601);
    maze.cells[300 * 601..301 * 601].fill(1);
    let maps = [
        patterns::random(rng, 1500, 1500, 0.8, 0.0),
        patterns::random(rng, 800, 800, 0.8, 0.0),
        patterns::random(rng, 800, 800, 0.05, 0.0),
        maze,
        Map::from_fn(2500, 2500, |row, column| u8::from(row % 40 == 30 && column.abs_diff(row / 40 % 2 * 2499) > 9)),
    ];
    let [large, dense, floor, maze, snake] = maps.each_ref().map(Map::grid);
    let even =
        Grid::from_fn(601, 601, |at| (maps[3].at((at.row, at.column)) == 0 || at.row == 300).then_some(7)).unwrap();
    let (path, wide) = (Query::new().with_path(), Query::new().moves(Moves::Eight).with_path());
    let on_dense =
        [path, wide.with_field(), wide.with_flow(), wide.with_fewest_steps(Some(2000))].map(|query| (&dense, query));
    let on_others = [(&large, Query::new()), (&floor, wide), (&maze, path), (&snake, path), (&even, wide)];
    for (grid, query) in on_others.into_iter().chain(on_dense) {
        let expected = Solver::new().solve(grid, query).unwrap();
        let mut stops = 0;
        loop {
            let mut solver = Solver::new();
            if solver.solve_within(crate::Map::Plain(grid), query, None, &mut Strict::stopping_at(stops)).is_ok() {
                break;
            }
            assert_eq!(solver.solve(grid, query).unwrap(), expected);
            stops += 1 + stops / 4;
        }
        assert!(stops > 3, "only {stops} checkpoints");
    }
}

#[test]
fn the_edit_that_adds_a_layer_can_be_stopped_anywhere_and_then_changes_nothing() {
    let rng = &mut Rng::with_seed(4);
    let cells: Vec<_> = (0..1_600_000).map(|_| rng.u8(..4)).collect();
    let edit = Edit::new(Position::new(0, 0), 300.5);
    for (rows, most) in [(1, 1), (400, 1), (400, 3), (1_600_000, 3)] {
        let mut costs: Vec<_> = cells.iter().map(|&cell| f32::from(cell.min(most))).collect();
        let grid_of = |costs: &[f32]| Grid::from_real_damage(rows, costs.len() / rows, costs, None).unwrap();
        let (grid, mut stops) = (grid_of(&costs), 0);
        let mut shared = SharedGrid::new(&grid);
        while shared.prepare(shared.layers_to_add([edit]), &mut Strict::stopping_at(stops)).is_err() {
            assert_eq!(shared.grid().bytes(), grid.bytes());
            stops += 5;
        }
        assert!(stops > 20, "only {stops} checkpoints");
        shared.edit(&[edit]).unwrap();
        costs[0] = 300.5;
        assert!(*shared.grid() == grid_of(&costs) && shared.grid().is_real_valued());
        shared.edit(&[Edit::new(edit.position, 1.0)]).unwrap();
        assert_eq!((shared.grid().is_real_valued(), shared.grid().is_binary()), (false, most == 1));
    }
}

/// Records the most memory that the buffers took.
struct Peak(usize);

impl Limits for Peak {
    fn hold_buffers(&mut self, bytes: usize) -> Result<(), Stopped> {
        self.0 = self.0.max(bytes);
        Ok(())
    }

    fn hold_index(&mut self, _bytes: usize) -> Option<Receipt> {
        None
    }
}

#[test]
fn a_trip_on_a_huge_shared_map_takes_memory_for_its_own_area_and_finds_the_same() {
    let (side, rng) = (5120, &mut Rng::with_seed(12));
    let mut random_bits = |sparseness| {
        let mut words = vec![u64::MAX; side * side / 64];
        (0..sparseness).for_each(|_| words.iter_mut().for_each(|word| *word &= rng.u64(..)));
        bytemuck::cast_slice::<_, u8>(&words).to_vec()
    };
    let [floor, rough] = [8, 1].map(|sparseness| Grid::from_bits(side, side, &random_bits(sparseness), None).unwrap());
    // By the last two, the searches need a second try and a third.
    for (grid, steps, mebibytes) in
        [(&floor, 5000, 0..4), (&rough, 600, 0..4), (&rough, 2000, 4..21), (&rough, 5100, 21..32)]
    {
        let (shared, bare) = (SharedGrid::new(grid), query((9, 9), (steps, steps)));
        for query in [bare, bare.with_path()] {
            let mut peak = Peak(0);
            let solution = Solver::new().solve_within(crate::Map::Shared(&shared), query, None, &mut peak).unwrap();
            assert_eq!(solution.unwrap(), Solver::new().solve(grid, query).unwrap());
            assert!(query == bare || mebibytes.contains(&(peak.0 >> 20)), "{} bytes for {query:?}", peak.0);
        }
    }
}

#[test]
fn the_index_waits_for_enough_work_and_has_a_hub_only_where_one_dominates() {
    let (mut solver, rng) = (Solver::new(), &mut Rng::with_seed(4));
    let maps = [
        (patterns::city(rng, 300, WALL), true),
        (patterns::random(rng, 300, 300, 0.3, 0.0), true),
        (patterns::random(rng, 300, 300, 0.6, 0.1), false),
    ];
    for (map, has_hub) in maps {
        let shared = SharedGrid::new(&map.grid());
        for asked in 0..3000 {
            assert!(asked > 1 || shared.index.get().is_none());
            let ends = query(patterns::safe_place(rng, &map), patterns::safe_place(rng, &map));
            solver.solve_shared(&shared, ends).unwrap();
        }
        assert_eq!(shared.index.get().unwrap().has_hub(), has_hub);
    }
}

#[test]
fn an_index_that_is_stopped_or_short_of_room_changes_no_answer() {
    let rng = &mut Rng::with_seed(5);
    let map = patterns::random(rng, 300, 300, 0.2, 0.1);
    let (grid, corners) = (map.grid(), Query::new());
    let mut outcomes = std::collections::HashSet::new();
    for (checkpoints, index_leases) in (0..30).map(|stop| (stop, 9)).chain((0..6).map(|room| (usize::MAX, room))) {
        let (shared, mut solver) = (SharedGrid::new(&grid), Solver::new());
        shared.count_avoidable_work(usize::MAX / 2);
        let strict = &mut Strict { index_leases, ..Strict::stopping_at(checkpoints) };
        let was_stopped = solver.solve_within(crate::Map::Shared(&shared), corners, None, strict).is_err();
        outcomes.insert((was_stopped, shared.index.get().map(Index::has_hub)));
        for _ in 0..20 {
            let ends = query(patterns::any_place(rng, &map), patterns::any_place(rng, &map));
            assert_eq!(solve_unindexed(&mut solver, &shared, ends), solver.solve(&grid, ends).unwrap());
        }
    }
    assert!(
        [(true, None), (false, None), (false, Some(false)), (false, Some(true))]
            .iter()
            .all(|seen| outcomes.contains(seen))
    );
}

#[test]
fn a_short_trip_to_an_end_that_is_shut_in_takes_no_more_work_on_a_larger_map() {
    let middle = 500_usize;
    let is_in_ring = |at: Position, column: usize| at.row.abs_diff(middle).max(at.column.abs_diff(column)) == 1;
    let paths = [Wanted::NoPath, Wanted::LeastDamage, Wanted::FewestSteps { health: Some(500) }];
    for ring in [Some(1), Some(200), None] {
        let cell = |at| if is_in_ring(at, middle) || is_in_ring(at, middle + 8) { ring } else { Some(0) };
        let maps = [1500, 3000].map(|side| SharedGrid::new(&Grid::from_fn(side, side, cell).unwrap()));
        for (from, to, rings) in [(496, 500, 1), (500, 496, 1), (500, 508, 2), (480, 500, 1)] {
            for (moves, path) in ALL_MOVES.into_iter().flat_map(|moves| paths.map(|path| (moves, path))) {
                let question = Question { moves, path, ..Question::between((middle, from), (middle, to)) };
                let [small, large] = maps.each_ref().map(|map| {
                    let ((query, goals), mut limits) = (question.query(), Strict::stopping_at(usize::MAX));
                    let solution =
                        Solver::new().solve_within(crate::Map::Shared(map), query, goals.as_deref(), &mut limits);
                    assert_eq!(solution.unwrap().unwrap().damage(), ring.map(|damage| u32::from(damage) * rings));
                    usize::MAX - limits.checkpoints
                });
                assert_eq!(small, large, "the checkpoints of {question:?} in a ring of {ring:?}");
            }
        }
    }
}

#[test]
fn a_map_that_changes_every_tick_soon_builds_no_index() {
    let (mut solver, rng) = (Solver::new(), &mut Rng::with_seed(10));
    let map = patterns::random(rng, 200, 200, 0.5, 0.0);
    let mut shared = SharedGrid::new(&map.grid());
    let built: Vec<_> = (0..40_u8)
        .map(|tick| {
            shared.edit(&[crate::Edit::new(Position::default(), (tick % 2).into())]).unwrap();
            for _ in 0..300 {
                solver
                    .solve_shared(&shared, query(patterns::any_place(rng, &map), patterns::any_place(rng, &map)))
                    .unwrap();
            }
            shared.index.get().is_some()
        })
        .collect();
    assert!(built[0] && !built[20..].contains(&true), "{built:?}");
}
