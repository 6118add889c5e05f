//! Every kernel, with every set of instructions that this CPU has, against the oracle.

use fastrand::Rng;
use proptest::prelude::*;

use super::*;
use crate::Position;
use crate::testing::oracle::{Map, Place, WALL};
use crate::testing::{patterns, seeded};

fn solvers() -> Vec<Solver> {
    Cpu::available().map(|cpu| Solver { cpu, ..Solver::portable() }).collect()
}

fn query(start: Place, goal: Place) -> Query {
    Query::new().start(Position::new(start.0, start.1)).goal(Position::new(goal.0, goal.1))
}

/// A shared grid is included because it sends even small grids through the tiles.
fn check(solvers: &mut [Solver], map: &Map, ends: impl IntoIterator<Item = (Place, Place)>) {
    let grid = map.grid();
    let tiled = SharedGrid::for_test(&grid);
    for (start, goal) in ends {
        let query = query(start, goal);
        let context = || format!("{start:?} to {goal:?} on {}", map.text("/"));
        let first = solvers[0].solve(&grid, query.with_path()).unwrap();
        assert!(map.confirms(start, goal, first.min_health(), first.path()), "{first:?}, {}", context());
        assert_eq!(first.path().is_some(), first.min_health().is_some());
        let bare = Solution::without_path(first.damage);
        for solver in solvers.iter_mut() {
            assert_eq!(solver.solve(&grid, query).unwrap(), bare, "{solver:?}, {}", context());
            assert_eq!(solver.solve_shared(&tiled, query).unwrap(), bare, "{solver:?}, {}", context());
            assert_eq!(solver.solve_shared(&tiled, query.with_path()).unwrap(), first, "{solver:?}, {}", context());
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

/// Stops the work at its `checkpoints`th checkpoint, and refuses scratch over `max_bytes`.
struct Strict {
    checkpoints: usize,
    max_bytes: usize,
}

impl Supervisor for Strict {
    fn checkpoint(&mut self) -> Result<(), Stopped> {
        self.checkpoints = self.checkpoints.checked_sub(1).ok_or(Stopped)?;
        Ok(())
    }

    fn hold_scratch(&mut self, bytes: usize) -> Result<(), Stopped> {
        if bytes <= self.max_bytes { Ok(()) } else { Err(Stopped) }
    }
}

#[test]
fn a_search_stopped_anywhere_leaves_the_solver_sound() {
    let grid = patterns::random(&mut Rng::with_seed(3), 500, 500, 0.8, 0.0).grid();
    for query in [Query::new(), Query::new().with_path()] {
        let expected = Solver::new().solve(&grid, query).unwrap();
        let walk = query.on_grid(500, 500).unwrap();
        let mut stops = 0;
        loop {
            let mut solver = Solver::new();
            if solver.solve_supervised(&grid, walk, &mut Strict { checkpoints: stops, max_bytes: usize::MAX }).is_ok() {
                break;
            }
            assert_eq!(solver.solve(&grid, query).unwrap(), expected);
            stops += 1;
        }
        assert!(stops > 3, "only {stops} checkpoints");
    }
}

#[test]
fn buffers_from_an_earlier_problem_make_way() {
    let grid = patterns::all_unsafe(200, 200).grid();
    let [bare, traced] = [Query::new(), Query::new().with_path()].map(|query| query.on_grid(200, 200).unwrap());
    let tiles = Terrain::tiles_for(&grid);
    let max_bytes = Sizes { terrain: tiles, ..Sizes::for_search(tiles, traced) }.bytes();
    let mut solver = Solver::new();
    for walk in [bare, traced, bare] {
        let solution = solver.solve_supervised(&grid, walk, &mut Strict { checkpoints: usize::MAX, max_bytes });
        assert_eq!(solution.unwrap().min_health(), Some(400));
    }
}
