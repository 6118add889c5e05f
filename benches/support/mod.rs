//! What the benchmarks share. Each uses a part of it. They read `/proc`, so they need Linux.
#![allow(dead_code)]

pub mod baselines;
pub mod dijkstra;
#[cfg(feature = "cli")]
pub mod rounds;
#[path = "../../tests/support/mod.rs"]
pub mod shared;

use std::time::Duration;

use fastrand::Rng;
use rustix::time::{ClockId, clock_gettime};
use shared::map::Map;
use shared::patterns;

#[derive(Clone, Copy)]
pub enum Pattern {
    /// Cells unsafe with probability 0.1, 0.3, 0.5, 0.7 or 0.9, in equal shares.
    Random,
    RandomWithWalls,
    AllUnsafe,
    Maze,
    SnakeAcross,
    SnakeDown,
    Spiral,
    Staircase,
    Checkerboard,
}

#[derive(Clone, Copy)]
pub struct Grids(pub usize, pub usize, pub Pattern);

impl Grids {
    pub fn cells(self) -> usize {
        self.0 * self.1
    }

    pub fn name(self) -> String {
        let pattern = match self.2 {
            Pattern::Random => "random",
            Pattern::RandomWithWalls => "random, a tenth walls",
            Pattern::AllUnsafe => "all unsafe",
            Pattern::Maze => "maze",
            Pattern::SnakeAcross => "snake across",
            Pattern::SnakeDown => "snake down",
            Pattern::Spiral => "spiral",
            Pattern::Staircase => "staircase",
            Pattern::Checkerboard => "checkerboard",
        };
        format!("{} x {} {pattern}", self.0, self.1)
    }

    /// About `cells` in all. Random maps all differ, or the branch predictor would learn them.
    pub fn generate(self, cells: usize) -> Vec<Map> {
        let (Self(rows, columns, pattern), rng) = (self, &mut Rng::with_seed(3286));
        let count = match pattern {
            Pattern::Random | Pattern::RandomWithWalls => (cells / self.cells()).max(1).next_multiple_of(5),
            _ => (cells / 4 / self.cells()).max(1),
        };
        let map = |index| match pattern {
            Pattern::Random => patterns::random(rng, rows, columns, patterns::mixed_share(index), 0.0),
            Pattern::RandomWithWalls => patterns::random(rng, rows, columns, patterns::mixed_share(index), 0.1),
            Pattern::AllUnsafe => patterns::all_unsafe(rows, columns),
            Pattern::Maze => patterns::maze(rng, rows, columns),
            Pattern::SnakeAcross => patterns::snake_across(rows, columns),
            Pattern::SnakeDown => patterns::snake_down(rows, columns),
            Pattern::Spiral => patterns::spiral(rows, columns),
            Pattern::Staircase => patterns::staircase(rows, columns),
            Pattern::Checkerboard => patterns::checkerboard(rows, columns),
        };
        (0..count).map(map).collect()
    }
}

/// The arguments after `--`.
pub fn arguments() -> impl Iterator<Item = String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench")
}

pub fn argument() -> Option<String> {
    arguments().next()
}

/// Whether `name` contains the filter on the command line, if there is one.
pub fn is_wanted(name: &str) -> bool {
    argument().is_none_or(|filter| name.contains(&filter))
}

/// What `work` returns, and this thread's CPU time for it.
pub fn cpu_timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap();
    let began = now();
    (work(), now().saturating_sub(began))
}

pub fn micros_each(time: Duration, count: usize) -> f64 {
    time.as_secs_f64() * 1e6 / count as f64
}

pub fn percentile(times: &mut [Duration], percent: usize) -> Duration {
    times.sort_unstable();
    times[(times.len() - 1) * percent / 100]
}

/// Three significant digits, or more if the number is large.
pub fn figure(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize)
}

pub fn table_head(title: &str, columns: &[&str]) {
    println!("\n{title}\n\n| {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len() - 1));
}
