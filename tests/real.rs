//! Real costs and the distance metric, in the library.

mod support;

use fastrand::Rng;
use safewalk::{
    Edit, Grid, GridBuilder, GridErrorKind, Map, Metric, Moves, Position, Query, QueryErrorKind, SharedGrid, Solver,
};
use support::oracle::{DamageMap, Question, Wanted};
use support::questions::any_question;
use support::real::RealMap;

fn row(costs: &[f32]) -> Grid {
    Grid::from_real_damage(1, costs.len(), costs, None).unwrap()
}

#[test]
fn any_question_on_any_costs_has_the_oracles_answer_on_every_cpu() {
    let (mut solver, mut portable) = (Solver::new(), Solver::portable());
    for seed in 0..1200 {
        let rng = &mut Rng::with_seed(seed);
        let mut side = || if rng.u8(..5) == 0 { rng.usize(40..130) } else { rng.usize(1..14) };
        let (rows, columns) = (side(), side());
        let map = RealMap::any(rng, rows, columns);
        let (grid, question) = (map.grid(), map.any_question(rng));
        let solution = question.solve(&mut solver, Map::Plain(&grid));
        assert_eq!(map.check_solution(&question, &solution), Ok(()), "seed {seed}: {question:?}");
        assert_eq!(question.solve(&mut portable, Map::Shared(&SharedGrid::new(&grid))), solution);
    }
}

#[test]
fn a_long_thin_map_is_laid_out_rightly_across_its_pieces() {
    for (seed, (rows, columns)) in (0..).zip([(1, 20_000), (20_000, 1), (3, 9001), (3001, 7)]) {
        let rng = &mut Rng::with_seed(seed);
        let cell = |row, column| if row % 2 + column % 2 == 2 && rng.bool() { f32::INFINITY } else { rng.f32() };
        let (map, trip) = (RealMap::from_fn(rows, columns, cell), Question::between((0, 0), (rows - 1, columns - 1)));
        let question = Question { moves: Moves::Eight, path: Wanted::LeastDamage, include_damage_field: true, ..trip };
        assert_eq!(map.check_solution(&question, &question.solve(&mut Solver::new(), Map::Plain(&map.grid()))), Ok(()));
    }
}

/// A quarter of a whole number sums exactly, so the whole-number oracle knows the shortest of the safest paths.
#[test]
fn of_the_safest_paths_it_is_the_shortest() {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let (rows, columns, odds) = (rng.usize(1..70), rng.usize(1..70), rng.u8(3..20));
        let map = DamageMap::from_fn(rows, columns, |_, _| (rng.u8(..odds) > 0).then(|| rng.u8(..odds) / (odds - 1)));
        let quarters = map.cells.iter().map(|cell| cell.map_or(f32::INFINITY, |cost| f32::from(cost) / 4.0));
        let grid = RealMap { rows, columns, cells: quarters.collect() }.grid();
        let question = Question { path: Wanted::LeastDamage, ..any_question(rng, &map) };
        let solution = question.solve(&mut Solver::new(), Map::Plain(&grid));
        let least = solution.real_damage().map(|damage| (4.0 * damage) as u32 + 1);
        assert_eq!(map.check(&question, least, solution.path()).map(drop), Ok(()), "seed {seed}");
    }
}

#[test]
fn a_shorter_free_way_is_found_however_far_it_strays() {
    // Between the ends is a wall. One way winds about close by, and a shorter one goes round it 30 rows up.
    let map = RealMap::from_fn(100, 21, |row, column| match (row, column) {
        (20.., 10) if row != 62 => f32::INFINITY,
        (52..=61, _) if row % 2 == 0 && ![[0, 20], [9, 11]][row / 2 % 2].contains(&column) => f32::INFINITY,
        _ => 0.0,
    });
    let query = Query::new().start(Position::new(50, 9)).goal(Position::new(50, 11)).metric(Metric::Distance);
    assert_eq!(Solver::new().solve(&map.grid(), query.with_path()).unwrap().path().map(str::len), Some(64));
}

#[test]
fn an_edited_grid_answers_as_a_fresh_one_whether_it_gains_or_loses_its_fractions() {
    let (mut solver, mut kinds) = (Solver::new(), [0; 2]);
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let most = [2, 9][rng.usize(..2)];
        let mut map = RealMap::from_fn(9, 70, |_, _| f32::from(rng.u8(..most)) + 0.5 * f32::from(rng.u16(..600) == 0));
        let mut shared = SharedGrid::new(&map.grid());
        for _ in 0..30 {
            shared.edit(&[map.any_edit(rng)]).unwrap();
            let (fresh, question) = (map.grid(), map.any_question(rng));
            assert_eq!((shared.grid(), shared.grid().is_real_valued()), (&fresh, fresh.is_real_valued()));
            assert_eq!(
                question.solve(&mut solver, Map::Shared(&shared)),
                question.solve(&mut solver, Map::Plain(&fresh))
            );
            kinds[usize::from(fresh.is_real_valued())] += 1;
        }
    }
    assert!(kinds.iter().all(|&count| count > 100), "{kinds:?}");
}

#[test]
fn a_builder_makes_the_same_grid() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let costs = [0.0, 1.0, -0.0, f32::INFINITY, 0.5, 2.0, 255.0, 1e30];
        let (columns, kinds) = (rng.usize(1..20), rng.usize(1..=costs.len()));
        let (map, mut builder) = (RealMap::from_fn(3, columns, |_, _| costs[rng.usize(..kinds)]), GridBuilder::new(99));
        for row in map.cells.chunks(columns) {
            row.iter().try_for_each(|&cost| builder.push_real(cost)).and_then(|()| builder.end_row()).unwrap();
        }
        let (grid, is_real) = (builder.finish().unwrap(), map.cells.iter().any(|cost| [0.5, 1e30].contains(cost)));
        assert_eq!((grid.is_real_valued(), &grid), (is_real, &map.grid()));
    }
}

#[test]
fn a_row_that_is_too_long_is_refused_wherever_its_first_fraction_is() {
    for length in 9..30 {
        let mut builder = GridBuilder::new(99);
        for _ in 0..2 {
            (0..8).try_for_each(|_| builder.push(0)).and_then(|()| builder.end_row()).unwrap();
        }
        (1..length).try_for_each(|_| builder.push(1)).and_then(|()| builder.push_real(0.5)).unwrap();
        assert_eq!(builder.finish().unwrap_err().kind(), GridErrorKind::WrongLength);
    }
}

#[test]
fn only_an_open_cell_makes_a_grid_real_valued() {
    let grid = Grid::from_real_damage(1, 3, &[0.25, 255.0, 256.0], Some(&[1, 0, 1])).unwrap();
    assert!(!grid.is_real_valued());
    let grid = row(&[0.25, 2.5, 1e9]);
    assert_eq!([0, 1, 2].map(|column| grid.damage(Position::new(0, column))), [Some(1), Some(3), Some(255)]);
    assert_eq!(row(&[0.25, f32::INFINITY, 3.0]).to_string(), "0.25    #    3");
}

#[test]
fn a_cost_that_is_negative_or_no_number_is_refused_with_its_place() {
    for (bad, shown) in [(-1.0, "-1.0"), (f32::NAN, "NaN"), (f32::NEG_INFINITY, "-inf")] {
        let error = Grid::from_real_damage(2, 2, &[0.0, 0.5, bad, 1.0], None).unwrap_err();
        assert!(error.to_string().starts_with(&format!("real_damage: found {shown} at row 1, column 0")), "{error}");
        let edited = SharedGrid::new(&row(&[0.0])).edit(&[Edit::new(Position::new(0, 0), bad)]);
        let kinds = [edited, GridBuilder::new(1).push_real(bad)].map(|refused| refused.unwrap_err().kind());
        assert_eq!(kinds, [GridErrorKind::BadValue; 2]);
    }
}

#[test]
fn a_health_has_a_limit_and_a_damage_has_none() {
    let (grid, mut solver) = (row(&[1e12, 0.5, 0.25, f32::INFINITY]), Solver::new());
    let query = Query::new().goal(Position::new(0, 2));
    let nearby = query.start(Position::new(0, 1));
    for too_much in [nearby.with_field(), nearby.with_reach_within(2e12)] {
        assert_eq!(solver.solve(&grid, too_much).unwrap_err().kind(), QueryErrorKind::TooMuchDamage);
    }
    for huge in [query, query.with_path(), query.with_damage_field(), query.with_flow(), query.with_reach(9)] {
        let solution = solver.solve(&grid, huge).unwrap();
        assert_eq!((solution.min_health(), solution.damage()), (Some(u32::MAX), Some(u32::MAX)));
        assert!(!solution.is_survivable(u32::MAX) && solution.real_damage() == Some(f64::from(1e12_f32) + 0.75));
    }
    let solution = solver.solve(&grid, nearby.with_damage_field()).unwrap();
    let far = f64::from(1e12_f32) + 0.75;
    assert_eq!(solution.damage_field().unwrap().values(), [far, 0.75, 0.25, f64::INFINITY]);
    assert_eq!(solver.solve(&grid, Query::new().closest().with_path()).unwrap().real_path_damage(), Some(far));
}

#[test]
fn decimals_add_up() {
    let mut solver = Solver::new();
    for (first, health) in (1..100_u8).flat_map(|first| [1_u8, 7, 200].map(|health| (first, health))) {
        let grid = row(&[f32::from(first) / 100.0, (f64::from(health) - f64::from(first) / 100.0) as f32]);
        let solution =
            solver.solve(&grid, Query::new().goal(Position::new(0, 1)).with_field().with_reach(health.into())).unwrap();
        let least = Some(u32::from(health) + 1);
        assert_eq!((solution.min_health(), solution.field().unwrap().get(Position::new(0, 0))), (least, least));
        assert!(!solution.is_survivable(health.into()) && solution.reach().unwrap().columns() == 1);
        let within = solver.solve(&grid, Query::new().with_reach_within(health.into())).unwrap();
        assert_eq!(within.reach().unwrap().columns(), 2);
    }
    assert_eq!(
        solver.solve(&row(&[0.9, 0.1]), Query::new()).unwrap().real_damage(),
        Some(f64::from(0.9_f32) + f64::from(0.1_f32))
    );
    for (costs, least) in [([0.5, 0.499_999], 1), ([1e6, 0.998], 1_000_001), ([1e6, 0.9995], 1_000_002)] {
        assert_eq!(solver.solve(&row(&costs), Query::new()).unwrap().min_health(), Some(least));
    }
}

#[test]
fn the_fewest_steps_take_whole_numbers() {
    let query = Query::new().with_fewest_steps(None);
    for (grid, query) in [(row(&[0.5]), query), (row(&[1.0]), query.metric(Metric::Distance))] {
        assert_eq!(Solver::new().solve(&grid, query).unwrap_err().kind(), QueryErrorKind::Conflict);
    }
    assert_eq!(Solver::new().solve(&row(&[1.0, 2.0]), query).unwrap().path(), Some("R"));
}
