//! The solver beside three other searches, in one process: `cargo bench --bench solver [-- FILTER]`.

mod support;

use safewalk::{Grid, Query, Solver};
use support::baselines::{Textbook, TunedScalar, pathfinding_damage};
use support::shared::map::Map;
use support::{Grids, Pattern, cpu_timed, figure, is_wanted, micros_each, table_head};

/// Finds the least damage from corner to corner. It gets the problem in both forms, and reads its own.
type Search = Box<dyn FnMut(&Map, &Grid) -> Option<u32>>;

fn searches() -> [Search; 6] {
    let (mut textbook, mut tuned) = (Textbook::default(), TunedScalar::default());
    let ours = |mut solver: Solver, query: Query| -> Search {
        Box::new(move |_, grid| solver.solve(grid, query).unwrap().min_health().map(|least| least - 1))
    };
    [
        Box::new(move |map, _| textbook.damage(map, (0, 0), map.last())),
        Box::new(|map, _| pathfinding_damage(map, (0, 0), map.last())),
        Box::new(move |map, _| tuned.damage(map, (0, 0), map.last())),
        ours(Solver::portable(), Query::new()),
        ours(Solver::new(), Query::new()),
        ours(Solver::new(), Query::new().with_path()),
    ]
}

fn main() {
    let columns = ["Grids", "textbook, µs", "`pathfinding`", "tuned scalar", "portable", "fastest", "with the path"];
    table_head("In-process, as multiples of the textbook's speed", &columns);
    let patterns = [Pattern::Random, Pattern::AllUnsafe, Pattern::Maze, Pattern::SnakeDown];
    let squares = [50, 1024].into_iter().flat_map(|side| patterns.map(|pattern| Grids(side, side, pattern)));
    for grids in squares.chain([Grids(3, 333_333, Pattern::Random)]).filter(|grids| is_wanted(&grids.name())) {
        let maps = grids.generate(10 << 20);
        let problems: Vec<_> = maps.iter().map(|map| (map, map.grid())).collect();
        let runs = searches().map(|mut search| {
            let mut run = || cpu_timed(|| problems.iter().map(|(map, grid)| search(map, grid)).collect::<Vec<_>>());
            [run(), run(), run()].into_iter().min_by_key(|(_, time)| *time).unwrap()
        });
        let [(expected, textbook), others @ ..] = runs;
        let ratios = others.map(|(answers, time)| {
            assert_eq!(answers, expected);
            format!("{}x", figure(textbook.div_duration_f64(time)))
        });
        println!("| {} | {} | {} |", grids.name(), figure(micros_each(textbook, maps.len())), ratios.join(" | "));
    }
}
