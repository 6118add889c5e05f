//! What the search takes, counted in checkpoints and bytes. `tests/real.rs` holds its answers to an oracle.

use fastrand::Rng;

use crate::grid::{Grid, Position};
use crate::query::{Metric, Moves, Query};
use crate::solver::{Limits, Map, Solver, Stopped};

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

fn by_distance() -> Query {
    Query::new().moves(Moves::Eight).metric(Metric::Distance).with_path()
}

fn count(grid: &Grid, query: Query, goals: Option<&[Position]>) -> Counted {
    let mut counted = Counted::default();
    Solver::new().solve_within(Map::Plain(grid), query, goals, &mut counted).unwrap().unwrap();
    counted
}

#[test]
fn a_short_trip_and_a_reach_take_the_same_on_a_larger_map() {
    let (start, goal) = (Position::new(100, 100), Position::new(104, 109));
    for (floor, reach) in [(0.0, 0), (0.5, 12)] {
        let [small, large] = [300, 1200].map(|side| {
            let grid = grid(side, side, |row, column| if (row, column) == (100, 100) { 2.5 } else { floor });
            let (query, goals) = (by_distance().start(start), [Position::new(side - 1, 0), goal]);
            let by_cells = query.metric(Metric::Cells);
            [count(&grid, by_cells.goal(goal), None), count(&grid, query.free_start().with_reach(reach), Some(&goals))]
        });
        assert_eq!(small, large);
    }
}

#[test]
fn it_takes_at_most_16_bytes_a_cell_and_gives_up_on_buckets_that_do_not_pay() {
    let rng = &mut Rng::with_seed(1);
    let grids = [
        grid(600, 600, |_, _| 1.0 + rng.f32()),
        grid(600, 600, |_, _| 10_f32.powf(12.0 * rng.f32() - 9.0)),
        grid(600, 600, |row, _| if row < 24 { 1e-6 * rng.f32().powi(8) } else { 1.0 }),
        grid(1, 360_000, |_, _| 0.5),
        grid(360_000, 1, |_, _| 0.5),
    ];
    for grid in grids {
        let Counted { checkpoints, most_bytes, .. } = count(&grid, by_distance(), None);
        assert!(most_bytes <= 16 * 360_000 && (100..3000).contains(&checkpoints), "{most_bytes}, {checkpoints}");
    }
}

#[test]
fn a_search_stopped_anywhere_leaves_the_solver_sound() {
    let rng = &mut Rng::with_seed(2);
    let (grid, query) = (grid(200, 200, |_, _| 1000_f32.powf(rng.f32())), by_distance().with_field().with_reach(900));
    let expected = Solver::new().solve(&grid, query).unwrap();
    for stop_at in (1..=count(&grid, query, None).checkpoints).step_by(7) {
        let (mut solver, mut limits) = (Solver::new(), Counted { stop_at: Some(stop_at), ..Counted::default() });
        assert!(solver.solve_within(Map::Plain(&grid), query, None, &mut limits).is_err());
        assert_eq!(solver.solve(&grid, query).unwrap(), expected);
    }
}
