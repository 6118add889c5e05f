//! What the search takes, counted in checkpoints and bytes. `tests/real.rs` holds its answers to an oracle.

use fastrand::Rng;

use super::heap::Heap;
use crate::grid::{Grid, Position};
use crate::query::{Metric, Moves, Query};
use crate::solver::context::Context;
use crate::solver::searches::Searches;
use crate::solver::{Cpu, Limits, Map, Solver, Stopped};
use crate::testing::oracle::Question;
use crate::testing::real::RealMap;

#[derive(Debug, Default, PartialEq)]
struct Counted {
    checkpoints: usize,
    most_bytes: usize,
    stop_at: Option<usize>,
}

impl Limits for Counted {
    fn checkpoint(&mut self) -> Result<(), Stopped> {
        self.checkpoints += 1;
        if self.stop_at == Some(self.checkpoints) { Err(Stopped) } else { Ok(()) }
    }

    fn hold_buffers(&mut self, bytes: usize) -> Result<(), Stopped> {
        self.most_bytes = self.most_bytes.max(bytes);
        Ok(())
    }
}

fn grid(rows: usize, columns: usize, mut cost: impl FnMut(usize, usize) -> f32) -> Grid {
    let costs: Vec<_> = (0..rows * columns).map(|cell| cost(cell / columns, cell % columns)).collect();
    Grid::from_real_damage(rows, columns, &costs, None).unwrap()
}

/// Slanting walls with gaps at alternate ends, between which a walk has to turn at each step.
fn winding(rng: &mut Rng, side: usize) -> RealMap {
    RealMap::from_fn(side, side, |row, column| {
        let (near, far) = if (row + column) % 2 == 0 { (row, column) } else { (column, row) };
        if (row + column) % 3 != 1 || near == 0 || far == side - 1 { rng.f32() } else { f32::INFINITY }
    })
}

fn by_distance() -> Query {
    Query::new().moves(Moves::Eight).metric(Metric::Distance).with_path()
}

fn count(grid: &Grid, query: Query) -> Counted {
    let mut counted = Counted::default();
    Solver::new().solve_within(Map::Plain(grid), query, None, &mut counted).unwrap().unwrap();
    counted
}

/// For the sweeps and for the plain method alone, even where a floor would answer first.
fn count_walks(grid: &Grid, query: Query, goals: Option<Vec<Position>>) -> [Counted; 2] {
    let mut question = crate::question::Question::new(query, goals);
    question.resolve(grid.size()).unwrap();
    [true, false].map(|is_sweeping| {
        let mut counted = Counted::default();
        let walk =
            |searches: &mut Searches, context: &mut Context<'_>| searches.real.walk(context, &question, is_sweeping);
        Solver::new().with_context(Map::Plain(grid), &mut counted, walk).unwrap();
        counted
    })
}

/// For a reach alone.
fn count_reach(grid: &Grid, query: Query, health: f64) -> Counted {
    let (question, mut counted) = (crate::question::Question::new(query, None), Counted::default());
    let reach = |searches: &mut Searches, context: &mut Context<'_>| {
        searches.real.reach(context, &question, health, |it| it < health)
    };
    Solver::new().with_context(Map::Plain(grid), &mut counted, reach).unwrap();
    counted
}

#[test]
fn a_short_trip_and_a_reach_take_the_same_on_a_larger_map() {
    let (start, goal) = (Position::new(100, 100), Position::new(104, 109));
    for (floor, reach) in [(0.0, 0.0), (0.5, 12.0)] {
        let [small, large] = [300, 1200].map(|side| {
            let grid = grid(side, side, |row, column| if (row, column) == (100, 100) { 2.5 } else { floor });
            let (query, goals) = (by_distance().start(start), vec![Position::new(side - 1, 0), goal]);
            let by_cells = query.metric(Metric::Cells);
            let walks =
                [count_walks(&grid, by_cells.goal(goal), None), count_walks(&grid, query.free_start(), Some(goals))];
            (walks, count_reach(&grid, query.free_start(), reach))
        });
        assert_eq!(small, large);
    }
}

#[test]
fn it_takes_at_most_16_bytes_a_cell() {
    let rng = &mut Rng::with_seed(1);
    let grids = [
        grid(600, 600, |_, _| 1.0 + rng.f32()),
        grid(600, 600, |_, _| 10_f32.powf(12.0 * rng.f32() - 9.0)),
        grid(600, 600, |row, _| if row < 24 { 1e-6 * rng.f32().powi(8) } else { 1.0 }),
        winding(rng, 600).grid(),
        grid(1, 360_000, |_, _| 0.5),
        grid(360_000, 1, |_, _| 0.5),
    ];
    for grid in grids {
        let most_bytes = count(&grid, by_distance()).most_bytes;
        assert!((12 * 360_000..=16 * 360_000).contains(&most_bytes), "{most_bytes}");
    }
}

#[test]
fn a_search_stopped_anywhere_leaves_the_solver_sound() {
    let rng = &mut Rng::with_seed(2);
    let (grid, query) = (grid(200, 200, |_, _| 1000_f32.powf(rng.f32())), by_distance().with_field().with_reach(900));
    let expected = Solver::new().solve(&grid, query).unwrap();
    for stop_at in (1..=count(&grid, query).checkpoints).step_by(7) {
        let (mut solver, mut limits) = (Solver::new(), Counted { stop_at: Some(stop_at), ..Counted::default() });
        assert!(solver.solve_within(Map::Plain(&grid), query, None, &mut limits).is_err());
        assert_eq!(solver.solve(&grid, query).unwrap(), expected);
    }
}

#[test]
fn the_plain_method_takes_over_on_a_winding_map_and_every_cpu_agrees() {
    let mut handed_over = 0;
    for seed in 0..24 {
        let rng = &mut Rng::with_seed(seed);
        let map = if seed % 4 == 0 { RealMap::any(rng, 70, 130) } else { winding(rng, 201) };
        let (grid, mut solver) = (map.grid(), Solver::portable());
        let question = Question { include_damage_field: true, ..map.any_question(rng) };
        let solution = question.solve(&mut solver, Map::Plain(&grid));
        assert_eq!(map.check_solution(&question, &solution), Ok(()), "seed {seed}");
        assert!(
            Cpu::available()
                .skip(1)
                .all(|cpu| question.solve(&mut Solver::new().on(cpu), Map::Plain(&grid)) == solution)
        );

        let (query, goals) = question.query();
        let question = crate::question::Question::new(query, goals);
        Solver::new().with_context(Map::Plain(&grid), &mut Counted::default(), |searches, context| {
            assert_eq!(Some(&searches.real.field(context, &question, true).unwrap()), solution.damage_field());
            handed_over += usize::from(searches.real.heap != Heap::default());
        });
    }
    assert!(handed_over >= 4, "{handed_over}");
}

#[test]
fn the_window_grows_only_along_a_corridor() {
    let corridor = grid(1000, 1000, |row, _| if row == 500 { 0.0 } else { f32::INFINITY });
    let most_bytes = count_reach(&corridor, by_distance().start(Position::new(500, 500)), 1.0).most_bytes;
    assert!(most_bytes < 1_000_000, "{most_bytes}");
}
