//! Every search, with every set of instructions that this CPU has, against Dial's algorithm.

use super::bits::board;
use super::meter::Meter;
use super::plan::Search;
use super::{Cpu, Map, SharedGrid, Solver, Unlimited};
use crate::grid::{Edit, Grid, Position};
use crate::query::{Metric, Moves, Query};
use crate::question::Question;
use crate::solution::Solution;

/// Sides at which the plan changes, or a row or a tile is just full.
const SIDES: [usize; 16] = [1, 2, 3, 5, 15, 16, 17, 24, 33, 50, 63, 64, 65, 129, 200, 300];

/// Eight bytes give the size, the ends and the question. The rest are lines of cells, which repeat to fill the grid.
pub fn kernels(bytes: &[u8]) {
    let Some((&[rows, columns, ref ends @ .., moves, flags], cells)) = bytes.split_first_chunk::<8>() else { return };
    let [rows, columns] = [rows, columns].map(|side| SIDES[usize::from(side) % SIDES.len()]);
    let lines: Vec<_> = cells.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).collect();
    if lines.is_empty() {
        return;
    }
    let floor = [0, 0, 0, 1, 3][usize::from(moves) / 4 % 5];
    let cell = |at: Position| match lines[at.row % lines.len()] {
        line if line[at.column % line.len()] == b'#' => None,
        line => Some((line[at.column % line.len()] & [1, 1, 0, 0x8F][usize::from(flags % 4)]) + floor),
    };
    let grid = Grid::from_fn(rows, columns, cell).unwrap();
    let place = |row: u8, column: u8| Position::new(usize::from(row) * rows / 256, usize::from(column) * columns / 256);
    let (start, moves) = (
        place(ends[0], ends[1]),
        [Moves::Four, Moves::Four, Moves::Eight, Moves::EightCutting][usize::from(moves) % 4],
    );
    let goal = place(!ends[2], !ends[3]);
    let query = Query::new().start(start).goal(goal).moves(moves);

    // Editing the ends there and back must leave no trace.
    let mut shared = SharedGrid::new(&grid);
    let restore = |at| Edit::new(at, grid.damage(at).map_or(f32::INFINITY, f32::from));
    shared.edit(&[Edit::wall(start), Edit::new(goal, 9.0), restore(start), restore(goal)]).unwrap();
    let wider =
        if flags & 4 == 0 { query } else { query.free_start() }.with_path().closest().with_reach((flags / 8).into());
    let solution = Solver::new().solve(&grid, wider).unwrap();
    assert_eq!(Solver::portable().solve_shared(&shared, wider).unwrap(), solution);
    let least_at_end = solution.path_end().and_then(|end| solution.reach()?.get(end));
    assert_eq!(
        least_at_end,
        solution.path_damage().map(|damage| damage + 1).filter(|&least| least <= (flags / 8).into())
    );

    check_real(&grid, query);
    check_flow(&grid, query);

    let indexed = indexed(&grid, Cpu::fastest());
    for query in [query, query.with_path()] {
        let expected = every_search(&mut Solver::portable(), Map::Plain(&grid), query);
        let mut found = expected.iter().map(|(_, found)| (found.damage(), walk(&grid, start, found)));
        assert!(found.clone().eq(std::iter::repeat_n(found.next_back().unwrap(), expected.len())));
        for (cpu, map) in Cpu::available().zip([Map::Shared(&shared), Map::Shared(&indexed), Map::Plain(&grid)]) {
            assert_eq!(every_search(&mut Solver::portable().on(cpu), map, query), expected);
        }
    }
}

/// Halving every cost costs the damage and keeps the path's length. By distance, a trip agrees with the field.
fn check_real(grid: &Grid, query: Query) {
    let costs: Vec<_> = grid.cells().map(|cell| cell.map_or(f32::INFINITY, |damage| damage / 2.0)).collect();
    let (halved, mut solver) =
        (Grid::from_real_damage(grid.rows(), grid.columns(), &costs, None).unwrap(), Solver::new());
    let [whole, half] = [grid, &halved].map(|grid| solver.solve(grid, query.with_path()).unwrap());
    let start = query.start.unwrap_or_default();
    assert_eq!(half.real_damage().map(|damage| 2.0 * damage), whole.real_damage());
    assert_eq!(walk(grid, start, &Solution { damage: whole.damage, ..half }), walk(grid, start, &whole));
    let by_distance = solver.solve(&halved, query.metric(Metric::Distance).with_path().with_damage_field()).unwrap();
    let (trip, field) = (by_distance.real_damage(), by_distance.damage_field().unwrap().get(start));
    assert!(trip.zip(field).map_or(trip == field, |(trip, field)| (trip - field).abs() <= 1e-9 * field));
}

/// The flow leads from the start as the path does. By distance and on oblong cells, it leads to the goal too, and a reach
/// within the least damage has the goal in it.
fn check_flow(grid: &Grid, query: Query) {
    let (start, goal, mut solver) = (query.start.unwrap_or_default(), query.goal.unwrap_or_default(), Solver::new());
    let mut solution = solver.solve(grid, query.with_path().with_flow()).unwrap();
    let (expected, flow) = (walk(grid, start, &solution), solution.flow.take().unwrap());
    let letter = |at: Position| char::from(flow.next_steps()[at.row * grid.columns() + at.column]);
    let letters: String = flow.path(start).map(letter).collect();
    assert_eq!(letters.is_empty(), expected.is_none());
    solution.path.iter_mut().for_each(|path| path.letters = letters.trim_end_matches('5').into());
    assert_eq!(walk(grid, start, &solution), expected);

    let oblong = query.metric(Metric::Distance).cell_size(3.0, 0.5);
    let solution = solver.solve(grid, oblong.with_flow()).unwrap();
    assert_eq!(solution.flow().unwrap().path(start).last(), expected.map(|_| goal));
    let within = solver.solve(grid, oblong.with_reach_within(solution.real_damage().unwrap_or(9.0))).unwrap();
    assert_eq!(within.reach().unwrap().get(goal).is_some(), expected.is_some());
}

pub fn indexed(grid: &Grid, cpu: Cpu) -> SharedGrid {
    let shared = SharedGrid::new(grid);
    shared.count_avoidable_work(usize::MAX / 2);
    shared.index_if_due(cpu, &mut Meter::new(&mut Unlimited, 0)).unwrap();
    assert!(shared.index.get().is_some());
    shared
}

/// The solver's own solution, and that of each search that can answer `query` on a grid of whole damages, even where it
/// would not be picked. A search must not decline what it is there for. The last is Dial's algorithm.
pub fn every_search(solver: &mut Solver, map: Map<'_>, query: Query) -> Vec<(Option<Search>, Solution)> {
    let (grid, mut question) = (map.grid(), Question::new(query, None));
    let mut solutions = vec![(None, solver.answer(map, &mut question, &mut Unlimited).unwrap().unwrap())];
    let [Some(at_start), Some(at_goal)] = [question.start(), question.goals()[0]].map(|end| grid.damage(end)) else {
        return solutions;
    };
    let (has_path, is_four) = (question.include_path, question.moves == Moves::Four);
    let (is_puzzle, fits_board) = (grid.is_binary() && is_four, grid.is_binary() && board::holds(grid));
    let searches = Search::ALL.into_iter().filter(|search| match search {
        Search::Board => is_puzzle && fits_board,
        Search::OneTurn => is_four && has_path,
        Search::Strip | Search::TileFlood => is_puzzle && !has_path,
        Search::TilePath => is_puzzle && has_path,
        Search::Dilation => fits_board,
        Search::Floor | Search::Dial => true,
        _ => false,
    });
    solver.with_context(map, &mut Unlimited, |own, context| {
        solutions.extend(
            searches.filter_map(|search| Some((Some(search), own.attempt(context, search, &question).unwrap()?))),
        );
        let by_four = Question::new(Query { moves: Moves::Four, include_path: false, ..question.query }, None);
        let least = own.attempt(context, Search::Dial, &by_four).unwrap().unwrap().damage();
        let is_even = grid.cells().flatten().all(|cost| cost.eq(&f32::from(at_start)));
        let has_floor = least.is_some_and(|least| is_even || least <= u32::from(at_start) + u32::from(at_goal));
        assert!(!has_floor || solutions.iter().any(|(search, _)| *search == Some(Search::Floor)), "the floor declined");
    });
    solutions
}

/// Where the path ends, its damage and its length, after checking that it stands on no wall and costs what is claimed.
fn walk(grid: &Grid, start: Position, solution: &Solution) -> Option<(Position, u32, usize)> {
    let (mut at, mut damage, mut length) = (start, u32::from(grid.damage(start)?), 0);
    for letter in solution.path()?.chars() {
        let down = isize::from("D13".contains(letter)) - isize::from("U79".contains(letter));
        let right = isize::from("R93".contains(letter)) - isize::from("L71".contains(letter));
        at = Position::new(at.row.wrapping_add_signed(down), at.column.wrapping_add_signed(right));
        damage += u32::from(grid.damage(at).expect("the path stays on open cells"));
        length += if letter.is_ascii_digit() { 99 } else { 70 };
    }
    assert_eq!(Some(damage), solution.damage());
    Some((at, damage, length))
}
