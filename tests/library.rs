//! What a Rust program can do with the public API. The searches themselves are tested beside their code.

use safewalk::{Cell, Grid, GridErrorKind, Moves, Position, Query, QueryErrorKind, Solver, find_safe_walk};

#[test]
fn every_way_to_make_a_grid_gives_the_same_one() {
    let grid = Grid::from_damage_text("09#/120").unwrap();
    let walls = Grid::from_rows(&[[false, false, true], [false; 3]]).unwrap();
    let cells = [[Some(0), Some(9), None], [Some(1), Some(2), Some(0)]];
    let others = [
        Grid::from_fn(2, 3, |at| cells[at.row][at.column]),
        Grid::from_rows(&[vec![0, 9, 200], vec![1, 2, 0]]).and_then(|grid| grid.with_walls(&walls)),
        Grid::from_damage(2, 3, &[0, 9, 5, 1, 2, 0], Some(&[0, 0, 1, 0, 0, 0])),
        Grid::from_damage_text(&grid.to_string()),
    ];
    assert!(others.into_iter().all(|other| other.unwrap() == grid));
    assert_ne!(grid, Grid::from_damage_text("09/#1/20").unwrap());
    assert_eq!((grid.get(Position::new(0, 1)), grid.damage(Position::new(0, 1))), (Some(Cell::Unsafe), Some(9)));
    assert_eq!(Grid::from_fn(1, 3, |at| [Some(7), Some(255), None][at.column]).unwrap().to_string(), "  7 255   #");
}

#[test]
fn the_first_costly_cell_may_come_anywhere() {
    for (rows, columns) in [(3, 5), (2, 8), (3, 19)] {
        for costly in 0..rows * columns {
            let damage: Vec<_> =
                (0..rows * columns).map(|index| if index == costly { 128 } else { u8::from(index % 3 == 0) }).collect();
            let built = Grid::from_fn(rows, columns, |at| damage[at.row * columns + at.column]);
            assert_eq!(built.unwrap(), Grid::from_damage(rows, columns, &damage, None).unwrap());
        }
    }
}

#[test]
fn a_solution_gives_its_path_as_positions() {
    let grid = Grid::from_damage_text("091/911/190").unwrap();
    let solution = Solver::new().solve(&grid, Query::new().moves(Moves::Eight).with_path()).unwrap();
    assert_eq!((solution.damage(), solution.path()), (Some(1), Some("33")));
    assert!(solution.positions().eq((0..3).map(|step| Position::new(step, step))));
}

#[test]
fn the_same_steps_from_another_start_are_another_solution() {
    let grid = "000".parse().unwrap();
    let step = |column| Query::new().start(Position::new(0, column)).goal(Position::new(0, column + 1)).with_path();
    assert_ne!(Solver::new().solve(&grid, step(0)).unwrap(), Solver::new().solve(&grid, step(1)).unwrap());
}

#[test]
fn errors_have_kinds() {
    let grids = [
        (Grid::from_rows::<u8>(&[[]]), GridErrorKind::Empty),
        (Grid::from_fn(1 << 16, 1 << 16, |_| 0), GridErrorKind::TooLarge),
        (Grid::from_rows(&[vec![0], vec![0, 0]]), GridErrorKind::WrongLength),
        (Grid::from_rows(&[[-1]]), GridErrorKind::BadValue),
        (Grid::from_damage_text("[[007]]"), GridErrorKind::BadText),
    ];
    for (grid, kind) in grids {
        assert_eq!(grid.unwrap_err().kind(), kind);
    }
    let (grid, corner) = ("0".parse().unwrap(), Position::default());
    let queries = [
        (Query::new(), &[][..], QueryErrorKind::BadGoals),
        (Query::new().goal(corner), &[corner], QueryErrorKind::BadGoals),
        (Query::new(), &[corner, Position::new(0, 1)], QueryErrorKind::OutsideGrid),
    ];
    for (query, goals, kind) in queries {
        assert_eq!(Solver::new().solve_nearest(&grid, query, goals).unwrap_err().kind(), kind);
    }
}

#[test]
fn the_most_health_that_an_answer_holds_is_the_last_before_an_error() {
    let mut damage = vec![255; 2_147_483_645 / 255];
    damage.extend([(2_147_483_645 % 255) as u8, 1, 0, 0]);
    let mut walls = vec![0; damage.len()];
    walls[damage.len() - 2] = 1;
    let grid = Grid::from_damage(1, damage.len(), &damage, Some(&walls)).unwrap();
    let least = |from_end| {
        let solution = Solver::new().solve(&grid, Query::new().goal(Position::new(0, damage.len() - from_end)));
        solution.map(|solution| solution.min_health()).map_err(|error| error.kind())
    };
    assert_eq!([4, 3, 1].map(least), [Ok(Some(2_147_483_646)), Err(QueryErrorKind::TooMuchDamage), Ok(None)]);
}

#[test]
fn the_puzzle_takes_one_line() {
    let grid = vec![vec![1, 1, 1], vec![1, 0, 1], vec![1, 1, 1]];
    assert_eq!([5, 4, -1].map(|health| find_safe_walk(&grid, health).unwrap()), [true, false, false]);
}

#[test]
fn a_short_trip_on_a_huge_map_takes_little_memory() {
    struct AtMost(usize);
    impl safewalk::Limits for AtMost {
        fn hold_buffers(&mut self, bytes: usize) -> Result<(), safewalk::Stopped> {
            (bytes <= self.0).then_some(()).ok_or(safewalk::Stopped)
        }
    }

    let grid = Grid::from_bits(8192, 8192, &vec![0; 8192 * 1024], None).unwrap();
    let trip = Query::new().start(Position::new(5000, 5000)).goal(Position::new(5040, 5100));
    for (query, steps) in
        [(trip, None), (trip.with_path(), Some(140)), (trip.moves(safewalk::Moves::Eight).with_path(), Some(100))]
    {
        let solution = Solver::new()
            .solve_within(safewalk::Map::Plain(&grid), query, None, &mut AtMost(4 << 20))
            .unwrap()
            .unwrap();
        let path = solution.path().map(str::as_bytes);
        assert_eq!((solution.damage(), path.map(<[u8]>::len)), (Some(0), steps));
        assert!(path.is_none_or(|path| path.chunk_by(PartialEq::eq).count() == 2), "{solution:?}");
    }
}

#[test]
fn the_closest_cell_is_the_one_with_the_shortest_path() {
    // The cell on the left of the goal is fewer steps away as the crow flies, but a wall lies before it.
    let grid: Grid = "000000/0###00/000#00/0#0#0#/000#00/000000".parse().unwrap();
    let query = Query::new().start(Position::new(0, 3)).goal(Position::new(3, 3)).closest().with_path();
    assert_eq!(Solver::new().solve(&grid, query).unwrap().path(), Some("RDDD"));
}

#[test]
fn being_stopped_is_an_error_and_fields_tell_their_size() {
    let error: Box<dyn std::error::Error> = Box::new(safewalk::Stopped);
    assert!(error.to_string().contains("stopped"));
    let query = Query::new().with_field().with_damage_field().with_flow();
    let solution = Solver::new().solve(&"000/010".parse().unwrap(), query).unwrap();
    let (field, damages, flow) =
        (solution.field().unwrap(), solution.damage_field().unwrap(), solution.flow().unwrap());
    assert_eq!(
        [(field.rows(), field.columns()), (damages.rows(), damages.columns()), (flow.rows(), flow.columns())],
        [(2, 3); 3]
    );
    assert_eq!([Position::new(0, 3), Position::new(2, 0)].map(|outside| flow.path(outside).count()), [0; 2]);
}
