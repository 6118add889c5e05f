//! Every method, on plain and shared grids and with every set of instructions, against the oracle.

use fastrand::Rng;
use proptest::prelude::*;

use super::*;
use crate::grid::Grid;
use crate::solver::bits::board;
use crate::solver::limits::unlimited;
use crate::solver::plan::Plan;
use crate::solver::{Cpu, Map, Solver};
use crate::testing::oracle::{DamageMap, Question, Wanted};
use crate::testing::questions::{ALL_MOVES, any_map, any_question};
use crate::testing::{patterns, seeding::seeded};

fn solve(solver: &mut Solver, grid: &Grid, method: Method, question: &Question) -> Solution {
    let (query, goals) = question.query();
    let query = query.resolve(goals.as_deref(), grid.size()).unwrap();
    unlimited(|limits| {
        Ok(solver.with_context(Map::Plain(grid), limits, |searches, context| {
            let solution = searches.run(context, Plan::General(method), &query).unwrap();
            let field = query.include_field.then(|| General::default().field(context, method, &query).unwrap());
            Solution { field, ..solution }
        }))
    })
}

fn check(solver: &mut Solver, map: &DamageMap, question: &Question) -> Solution {
    let grid = map.grid();
    let planned = question.solve(solver, Map::Plain(&grid));
    assert_eq!(map.check_solution(question, &planned), Ok(()), "{question:?} on\n{grid}");
    assert_eq!(question.solve(&mut Solver::portable(), Map::Shared(&crate::SharedGrid::new(&grid))), planned);

    let question = &Question { closest: false, reach: None, include_damage_field: false, ..question.clone() };
    let expected = solve(solver, &grid, Method::Dial, question);
    assert_eq!(map.check_solution(question, &expected), Ok(()), "{question:?} on\n{grid}");
    let dilation = (grid.is_binary() && board::holds(&grid) && !question.free_start).then_some(Method::Dilation);
    for method in [Method::Sweeps, Method::AStarFirst].into_iter().chain(dilation) {
        for cpu in Cpu::available() {
            solver.cpu = cpu;
            assert!(solve(solver, &grid, method, question) == expected, "{cpu:?}, {method:?}, {question:?} on\n{grid}");
        }
    }
    expected
}

fn check_random(rows: usize, columns: usize, seed: u64) {
    let (solver, rng) = (&mut Solver::new(), &mut Rng::with_seed(seed));
    let map = any_map(rng, rows, columns);
    for _ in 0..3 {
        check(solver, &map, &any_question(rng, &map));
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
fn grids_on_which_the_sweeps_give_up() {
    let (solver, rng) = (&mut Solver::new(), &mut Rng::with_seed(1));
    let snake = patterns::snake_across(70, 64);
    // The first is too deep for 16 bits, and the second too winding.
    let deep = DamageMap::from_fn(70, 64, |row, column| (snake.at((row, column)) == 0).then_some(255));
    for map in [deep, patterns::maze(rng, 129, 129).damage_map()] {
        for moves in ALL_MOVES {
            let question = Question::between((0, 0), (map.rows - 2, map.columns - 1));
            check(solver, &map, &Question { moves, path: Wanted::LeastDamage, include_field: true, ..question });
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
                let solution = check(solver, &map, &Question { moves, path, ..Question::between(place(), place()) });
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
            assert_eq!(solve(&mut solver, &grid, method, &question).damage(), Some(5));
        }
        solver.bytes()
    };
    assert!(bytes(2000) < bytes(200) + 100_000);
}
