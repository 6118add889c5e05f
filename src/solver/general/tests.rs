//! Every method, on plain and shared grids and with every set of instructions, against the oracle.

use fastrand::Rng;
use proptest::prelude::*;

use crate::grid::Grid;
use crate::solution::Solution;
use crate::solver::bits::board;
use crate::solver::general::{General, Method};
use crate::solver::{Cpu, Map, Solver, Unlimited};
use crate::testing::oracle::{DamageMap, Question, Wanted};
use crate::testing::questions::{ALL_MOVES, any_map, any_question};
use crate::testing::{patterns, seeding::seeded};

/// The walk and the field, unless the method declines.
fn solve(solver: &mut Solver, grid: &Grid, method: Method, question: &Question) -> Option<Solution> {
    let (query, goals) = question.query();
    let question = &crate::question::Question::new(query, goals);
    let is_open = |&at: &_| question.damage_at(grid, at).is_some();
    solver.with_context(Map::Plain(grid), &mut Unlimited, |searches, context| {
        let mut solution = Solution::NO_ROUTE;
        if is_open(&question.start()) && question.goals().iter().any(is_open) {
            solution = searches.general.walk(context, method, question).unwrap()?;
        }
        let mut values = Vec::new();
        if question.include_field {
            General::default().field(context, method, question, &mut values).unwrap().then_some(())?;
            solution.field = Some(crate::Field { columns: grid.columns(), values });
        }
        Some(solution)
    })
}

/// Gives Dial's solution, and whether the sweeps found it too.
fn check(solver: &mut Solver, map: &DamageMap, question: &Question) -> (Solution, bool) {
    let grid = map.grid();
    let planned = question.solve(solver, Map::Plain(&grid));
    assert_eq!(map.check_solution(question, &planned), Ok(()), "{question:?} on\n{grid}");
    assert_eq!(question.solve(&mut Solver::portable(), Map::Shared(&crate::SharedGrid::new(&grid))), planned);

    let (closest, reach, max_damage, include_damage_field, include_flow) = Default::default();
    let question = &Question { include_flow, include_damage_field, closest, reach, max_damage, ..question.clone() };
    let expected = solve(solver, &grid, Method::Dial, question).unwrap();
    assert_eq!(map.check_solution(question, &expected), Ok(()), "{question:?} on\n{grid}");
    let dilation = (grid.is_binary() && board::holds(&grid) && !question.free_start).then_some(Method::Dilation);
    // The sweeps aim only on a grid whose range of costs is known.
    let (unaimed, mut is_swept) = (map.grid(), true);
    grid.cost_range(|_| Ok::<_, ()>(())).unwrap();
    for (method, grid) in
        [(Method::Sweeps, &unaimed), (Method::Sweeps, &grid)].into_iter().chain(dilation.zip(Some(&grid)))
    {
        for cpu in Cpu::available() {
            solver.cpu = cpu;
            let found = solve(solver, grid, method, question);
            is_swept &= found.is_some();
            assert!(
                found.map_or(method == Method::Sweeps, |found| found == expected),
                "{cpu:?}, {method:?}, {question:?} on\n{grid}"
            );
        }
    }
    (expected, is_swept)
}

fn check_random(rows: usize, columns: usize, seed: u64) {
    let (solver, rng) = (&mut Solver::new(), &mut Rng::with_seed(seed));
    let map = any_map(rng, rows, columns);
    for _ in 0..3 {
        let (_, is_swept) = check(solver, &map, &any_question(rng, &map));
        assert!(is_swept || (map.cells.contains(&None) && rows * columns > 1000), "the sweeps declined an easy grid");
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn tiny_grids(rows in 1..8_usize, columns in 1..8_usize, seed: u64) {
        check_random(rows, columns, seed);
    }
}

/// Thin, or on both sides of a tile's edge.
fn side() -> impl Strategy<Value = usize> {
    prop_oneof![1..6_usize, 6..62_usize, 62..68_usize, 127..131_usize]
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn grids_of_several_tiles(rows in side(), columns in side(), seed: u64) {
        check_random(rows, columns, seed);
    }
}

#[test]
fn grids_on_which_the_sweeps_decline() {
    let (solver, rng) = (&mut Solver::new(), &mut Rng::with_seed(1));
    let snake = patterns::snake_across(70, 64);
    // The first is too deep for 16 bits, and the second too winding.
    let deep = DamageMap::from_fn(70, 64, |row, column| (snake.at((row, column)) == 0).then_some(255));
    let slanting = patterns::staircase(129, 129);
    let winding = DamageMap::from_fn(129, 129, |row, column| (slanting.at((row, column)) == 0).then(|| rng.u8(1..3)));
    for (map, all_moves) in [(deep, &ALL_MOVES[..]), (winding, &ALL_MOVES[..2])] {
        for &moves in all_moves {
            let question = Question::between((0, 0), (map.rows - 2, map.columns - 1));
            let (_, is_swept) =
                check(solver, &map, &Question { moves, path: Wanted::LeastDamage, include_field: true, ..question });
            assert!(!is_swept, "{moves:?} on {} rows", map.rows);
        }
    }
}

#[test]
fn a_path_across_an_even_floor_turns_at_most_once() {
    let (solver, rng) = (&mut Solver::new(), &mut Rng::with_seed(2));
    for damage in [0, 1, 7] {
        let map = DamageMap::from_fn(70, 90, |_, _| Some(damage));
        for moves in ALL_MOVES {
            for path in [Wanted::LeastDamage, Wanted::FewestSteps { health: None }].repeat(3) {
                let mut place = || (rng.usize(..70), rng.usize(..90));
                let (solution, _) =
                    check(solver, &map, &Question { moves, path, ..Question::between(place(), place()) });
                assert!(solution.path().unwrap().as_bytes().chunk_by(u8::eq).count() <= 2, "{solution:?}");
            }
        }
    }
}

#[test]
fn near_ends_take_as_little_memory_on_a_large_map_as_on_a_small_one() {
    let bytes = |side: usize| {
        let mut solver = Solver::new();
        // The goals cost more than the floor, which must not make the search flood that.
        let grid = DamageMap::from_fn(side, side, |row, column| Some(u8::from(row == 90 && column < 99) * 5)).grid();
        for (method, path) in
            [(Method::Dial, Wanted::LeastDamage), (Method::Sweeps, Wanted::FewestSteps { health: Some(6) })]
        {
            let question = Question { goals: vec![(90, 90), (90, 80)], path, ..Question::between((80, 80), (0, 0)) };
            assert_eq!(solve(&mut solver, &grid, method, &question).unwrap().damage(), Some(5));
        }
        solver.bytes()
    };
    assert!(bytes(2000) < bytes(200) + 100_000);
}
