//! Problems as requests, and results as solutions.

use std::error::Error;

use anyhow::{Context, anyhow, ensure};
use tonic::Status;

use crate::cli::problem::Problem;
use crate::grid::{Grid, Position, Step};
use crate::proto::solve_result::Outcome;
use crate::proto::{self, SolveRequest, SolveResult};
use crate::query::Solution;
use crate::text::shown;

pub fn request(Problem { grid, query }: &Problem) -> SolveRequest {
    let position = |at: Position| Some(proto::Position { row: at.row as i32, column: at.column as i32 });
    let (start, goal) = (position(query.start), position(query.goal));
    SolveRequest { grid: grid.as_ref().map(self::grid), health: None, start, goal, include_path: query.include_path }
}

pub fn grid(grid: &Grid) -> proto::Grid {
    let (bits, walls) = grid.to_bits();
    proto::Grid {
        row_count: grid.rows() as i32,
        column_count: grid.columns() as i32,
        encoding: Some(proto::grid::Encoding::Bits(bits)),
        walls: walls.unwrap_or_default(),
    }
}

pub fn solution(result: SolveResult, problem: &Problem) -> anyhow::Result<Solution> {
    match result.outcome.context("a result is empty")? {
        Outcome::Error(error) => Err(describe(&Status::new(error.code.into(), error.message))),
        Outcome::Response(response) if response.no_route => Ok(Solution::NO_ROUTE),
        Outcome::Response(response) => {
            let is_path = response.path.chars().all(|letter| Step::of_letter(letter).is_some());
            ensure!(response.min_health > 0 && is_path, "a result is malformed");
            let path = problem.query.include_path.then_some(response.path);
            Ok(Solution { damage: Some(response.min_health as u32 - 1), path })
        }
    }
}

pub fn describe(status: &Status) -> anyhow::Error {
    let root = std::iter::successors(status.source(), |&error| error.source()).last();
    anyhow!("{:?}: {:.300}", status.code(), root.map_or_else(|| shown(status.message()), shown))
}
