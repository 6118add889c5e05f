//! Every search, with every set of instructions that this CPU has, against Dial's algorithm.

use super::bits::board;
use super::bits::ends::Ends;
use super::general::Method;
use super::plan::{Plan, Shortcut};
use super::{Cpu, Map, SharedGrid, Solver, unlimited};
use crate::grid::{Edit, Grid, Position};
use crate::query::{Metric, Moves, Query};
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
    let cell = |at: Position| match lines[at.row % lines.len()] {
        line if line[at.column % line.len()] == b'#' => None,
        line => Some(line[at.column % line.len()] & if flags % 4 == 3 { 0x8F } else { 1 }),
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

    let indexed = indexed(&grid, Cpu::fastest());
    for query in [query, query.with_path()] {
        let expected = every_search(&mut Solver::portable(), Map::Plain(&grid), query);
        let dial = expected.last().unwrap();
        assert!(
            expected
                .iter()
                .all(|found| (found.damage(), walk(&grid, start, found)) == (dial.damage(), walk(&grid, start, dial)))
        );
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
    assert_eq!(by_distance.real_damage(), by_distance.damage_field().unwrap().get(start));
}

pub fn indexed(grid: &Grid, cpu: Cpu) -> SharedGrid {
    let shared = SharedGrid::new(grid);
    shared.count_avoidable_work(usize::MAX / 2);
    unlimited(|limits| shared.index_if_due(cpu, limits));
    assert!(shared.index.get().is_some());
    shared
}

/// The solver's own solution, and that of each search that can answer `query`, even where it would not be picked. The
/// last is by Dial's algorithm.
pub fn every_search(solver: &mut Solver, map: Map<'_>, query: Query) -> Vec<Solution> {
    let mut solutions = vec![unlimited(|limits| solver.solve_within(map, query, None, limits)).unwrap()];
    let (grid, query) = (map.grid(), query.resolve(None, map.grid().size()).unwrap());
    let (mut shortcuts, mut plans) = (Vec::new(), Vec::new());
    if let Some(ends) = Ends::new(grid, &query, query.goals()[0]) {
        shortcuts.push(Shortcut::SafeFloor(ends));
        shortcuts.extend((query.moves == Moves::Four && query.path.is_some()).then_some(Shortcut::OneTurn(ends)));
        match (query.moves, query.path) {
            _ if !grid.is_binary() || ends.start == ends.goal => {}
            (Moves::Four, Some(_)) => {
                shortcuts.push(Shortcut::MazeBfs(ends));
                plans.push(Plan::TilePath { ends, is_safe: false, patience: usize::MAX });
            }
            (Moves::Four, None) => {
                plans.extend([Plan::SmallTileFlood { ends, at_most: u32::MAX }, Plan::LargeTileFlood(ends)]);
            }
            _ => {}
        }
    }
    plans.extend((grid.is_binary() && board::holds(grid)).then_some(Plan::General(Method::Dilation)));
    plans.push(Plan::General(Method::Dial));
    unlimited(|limits| {
        solver.with_context(map, limits, |searches, context| {
            for shortcut in shortcuts {
                let found = searches.try_shortcut(context, shortcut, &query).unwrap();
                solutions.push(found.unwrap_or_else(|| solutions[0].clone()));
            }
            solutions.extend(plans.into_iter().map(|plan| searches.run(context, plan, &query).unwrap()));
        });
        Ok(())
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
