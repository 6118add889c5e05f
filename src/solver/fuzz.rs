//! Every kernel, with every set of instructions that this CPU has, against the general search.

use super::general::{General, Method};
use super::kernels::region::Region;
use super::{Cpu, Map, SharedGrid, Solver, unlimited};
use crate::grid::{Grid, Position};
use crate::query::{Moves, Query};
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

    let resolved = query.with_path().resolve(None, (rows, columns)).unwrap();
    let expected = unlimited(|limits| {
        General::default().search(Cpu::Portable, Map::Plain(&grid), 0, limits).solve(Method::Dial, &resolved)
    });
    let expected = expected.unwrap();
    let mut paths = Vec::new();
    for cpu in Cpu::available() {
        let (mut solver, mut shared) = (Solver::portable().on(cpu), SharedGrid::new(&grid));
        assert_eq!(solver.solve(&grid, query).unwrap().damage(), expected.damage());
        let found = solver.solve(&grid, query.with_path()).unwrap();
        assert_eq!(walk(&grid, start, &found), walk(&grid, start, &expected));
        paths.push(found);
        // Even a small grid of 0s and 1s now goes through the tiles, first without an index and then with one.
        shared.untiled = None;
        if shared.tiled.tiles.is_empty() {
            continue;
        }
        for _ in 0..2 {
            assert_eq!(solver.solve_shared(&shared, query).unwrap().damage(), expected.damage());
            let found = solver.solve_shared(&shared, query.with_path()).unwrap();
            assert_eq!(walk(&grid, start, &found), walk(&grid, start, &expected));
            shared.count_avoidable_work(usize::MAX / 4);
            unlimited(|limits| shared.index_if_due(cpu, &mut Region::new(shared.tiled.tiles.len()), limits));
        }
    }
    assert!(paths.iter().all(|path| *path == paths[0]), "the path depends on the CPU");
}

/// Where the path ends, its damage and its length, after checking that it stands on no wall and costs what is claimed.
fn walk(grid: &Grid, start: Position, solution: &Solution) -> Option<(Position, u32, usize)> {
    assert_eq!(solution.path().is_some(), solution.damage().is_some());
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
