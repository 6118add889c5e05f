//! Finds the least health that a walk across a grid of safe and unsafe cells takes, and the path.
//!
//! A walk never stands on a wall. Each cell on it, start and goal included, costs its damage in health: 0 if it is
//! safe, and more if it is not. The walker must arrive with at least 1.
//!
//! ```
//! use safewalk::{Grid, Query, Solver};
//!
//! let grid: Grid = "01000/01010/00010".parse()?;
//! let solution = Solver::new().solve(&grid, Query::new().with_path())?;
//! assert_eq!(solution.min_health(), Some(1));
//! assert_eq!(solution.path(), Some("DDRRUURRDD"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Solver`] takes a [`Grid`] and a [`Query`], and gives a [`Solution`]. A query can also ask for diagonal
//! [`Moves`], the fewest steps that a health survives, the whole [`Field`] or the [`Flow`], and there can be several
//! goals:
//!
//! ```
//! use safewalk::{Grid, Moves, Position, Query, Solver};
//!
//! let lava = Grid::from_rows(&[[0, 9, 1], [1, 2, 9], [9, 9, 0]])?;
//! let exits = [Position::new(0, 2), Position::new(2, 2)];
//! let query = Query::new().moves(Moves::Eight).with_path().with_field();
//! let solution = Solver::new().solve_nearest(&lava, query, &exits)?;
//! assert_eq!((solution.damage(), solution.path_end()), (Some(2), Some(exits[1])));
//! assert_eq!(solution.field().unwrap().get(Position::new(1, 0)), Some(4));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Terrain has real costs, and a diagonal step across it is longer than a straight one:
//!
//! ```
//! use safewalk::{Grid, Metric, Moves, Query, Solver};
//!
//! let terrain = Grid::from_real_damage(2, 2, &[0.5, 300.0, 300.0, 1.5], None)?;
//! let solution = Solver::new().solve(&terrain, Query::new().moves(Moves::Eight).metric(Metric::Distance))?;
//! assert_eq!(solution.real_damage(), Some(2_f64.sqrt()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For many queries on one map, make a [`SharedGrid`], which can be edited. For the original puzzle, [`find_safe_walk`] is enough.
//!
//! The feature `client` adds the module `client`, which calls a server. The default feature `cli` adds that and the
//! binary, so a library user turns default features off.

// Data goes one way: bytes become a `grid` and a `query`, the `pool` runs the `solver` on them, and the `server` or
// the `cli` writes the `solution` out. `docs/architecture.md` has the map.

// What the fuzz targets run is there to panic.
#![cfg_attr(feature = "__fuzz", allow(clippy::missing_panics_doc))]
// Without the server, the hooks through which it limits a search have no caller.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod grid;
mod leetcode;
mod query;
mod question;
mod solution;
mod solver;
#[cfg(test)]
mod testing;

#[cfg(feature = "client")]
mod certificates;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "client")]
pub mod client;
#[cfg(any(all(test, feature = "cli"), feature = "__fuzz"))]
mod fuzz;
#[cfg(feature = "cli")]
mod pool;
#[cfg(feature = "client")]
mod proto;
#[cfg(feature = "cli")]
mod server;
#[cfg(feature = "client")]
mod text;
#[cfg(feature = "cli")]
mod tokens;

// The oracle names this crate as its other users do.
#[cfg(test)]
extern crate self as safewalk;

/// The binary's entry point. It is not part of the library's API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as __main;
/// The binary's allocator. It is not part of the library's API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use server::Allocator as __Allocator;
/// What the fuzz targets run. It is not part of the library's API.
#[cfg(feature = "__fuzz")]
#[doc(hidden)]
pub mod __fuzz {
    pub use crate::fuzz::*;
}
pub use grid::{Cell, Edit, Grid, GridBuilder, GridError, GridErrorKind, Position};
pub use leetcode::find_safe_walk;
pub use query::{Metric, Moves, Query, QueryError, QueryErrorKind};
#[doc(hidden)]
pub use question::Question as __Question;
pub use solution::{DamageField, Field, Flow, Reach, Solution};
pub use solver::{Limits, Map, Receipt, SharedGrid, Solver, Stopped};
