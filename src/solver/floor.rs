//! A walk across a *floor*: cells that all cost the same, so that the safest path is simply the shortest.
//!
//! On an even grid, the floor is all that is open. On any other it is the safe cells, if they join the ends. A flood
//! tells whether the floor does. The tiles then find the path by four moves, and jump points by eight.

use super::bits::ends::{Ends, Floor};
use super::bits::jump_points::{self, JumpBuffers, Weights};
use super::bits::tile_buffers::TileBuffers;
use super::bits::tile_flood::TileFlood;
use super::bits::tile_path::{PathBuffers, TilePath};
use super::context::Context;
use super::failure::Failure;
use super::meter::Room;
use super::plan::FEW_GOALS;
use crate::grid::{Cell, Grid, Position, Step};
use crate::query::{Metric, Moves};
use crate::question::Question;
use crate::solution::{Path, Solution};

#[derive(Default)]
pub struct Floors {
    pub tiles: TileBuffers,
    tile_path: Room<PathBuffers>,
    jumps: JumpBuffers,
}

impl Floors {
    /// Declines unless the floor is sure to hold the best walk.
    pub fn walk(&mut self, context: &mut Context<'_>, question: &Question) -> Result<Option<Solution>, Failure> {
        let (grid, start, pricing) = (context.map.grid(), question.start(), question.pricing());
        let range = grid.cost_range(|bytes| context.meter.pass(bytes))?;
        let at_start = question.real_damage_at(grid, start).map_or(0.0, f64::from);
        let cost_of = |goal| if goal == start { Some(0.0) } else { grid.real_damage(goal).map(f64::from) };
        let at_goal = question.goals().iter().copied().filter_map(cost_of).fold(f64::INFINITY, f64::min);
        let is_square = pricing.half_length(Step::Up).eq(&pricing.half_length(Step::Left));
        let (floor, weights) = match (range.is_even, question.metric) {
            (true, Metric::Cells) => (Floor::Open, Weights::BY_STEPS),
            (true, Metric::Distance) if is_square && !question.free_start => (Floor::Open, Weights::BY_DISTANCE),
            (false, Metric::Cells) => (Floor::Safe, Weights::BY_LENGTH),
            (false, Metric::Distance) if at_start + at_goal == 0.0 => (Floor::Safe, Weights::BY_LENGTH),
            // What a step costs depends on its direction.
            _ => return Ok(None),
        };
        let weights = if question.moves == Moves::Four { Weights::STRAIGHT_ONLY } else { weights };
        // Where a flood by four moves finds no way, diagonals may.
        let is_flood_final = question.moves == Moves::Four || (floor == Floor::Open && question.moves == Moves::Eight);

        let goals = &mut [start; FEW_GOALS][..question.goals().len()];
        goals.copy_from_slice(question.goals());
        goals.sort_by_key(|&goal| weights.between(start, goal));
        let (mut best, mut may_have_route, mut is_sure) = (None::<(u64, Path)>, false, true);
        for &goal in goals.iter().filter(|&&goal| cost_of(goal).is_some()) {
            if best.as_ref().is_some_and(|&(weight, _)| weight <= weights.between(start, goal)) {
                break;
            } else if cost_of(goal) != Some(at_goal) {
                may_have_route = true;
                continue;
            }
            let ends = Ends { floor, ..Ends::new(grid, question, goal) };
            let is_joined = self.is_joined(context, ends)?;
            may_have_route |= is_joined.is_some() || question.moves == Moves::EightCutting;
            is_sure &= is_joined == Some(true) || is_flood_final;
            if is_joined == Some(true) && floor == Floor::Safe && !question.include_path {
                return Ok(Some(Solution::without_path(Some(at_start + at_goal))));
            } else if is_joined == Some(true) && is_sure {
                let Some(path) = self.shortest_path(context, ends, question.moves, weights)? else { return Ok(None) };
                let weight = weights.of_path(count_steps(&path));
                best = best.filter(|&(least, _)| least <= weight).or(Some((weight, path)));
            }
        }
        let Some((_, path)) = best.filter(|_| is_sure) else {
            return Ok((!may_have_route).then_some(Solution::NO_ROUTE));
        };
        let ([straight, diagonal], cost) = (count_steps(&path).map(|count| count as f64), f64::from(range.cheapest));
        let damage = match (floor, question.metric) {
            (Floor::Safe, _) => at_start + at_goal,
            (Floor::Open, Metric::Cells) => at_start + cost * (straight + diagonal),
            (Floor::Open, Metric::Distance) => {
                2.0 * cost * (straight * pricing.half_length(Step::Up) + diagonal * pricing.half_length(Step::UpLeft))
            }
        };
        let path = question.include_path.then_some(Path { damage, ..path });
        Ok(Some(Solution { path, ..Solution::without_path(Some(damage)) }))
    }

    /// By four moves. The floor may be known to join the ends; otherwise the grid must be of 0s and 1s.
    pub fn path_on_tiles(
        &mut self,
        context: &mut Context<'_>,
        ends: Ends,
        is_joined: bool,
    ) -> Result<Option<Path>, Failure> {
        self.tiles.run(context, TilePath { ends, is_joined, buffers: &mut self.tile_path })
    }

    fn shortest_path(
        &mut self,
        context: &mut Context<'_>,
        ends: Ends,
        moves: Moves,
        weights: Weights,
    ) -> Result<Option<Path>, Failure> {
        if moves == Moves::Four {
            self.path_on_tiles(context, ends, true)
        } else {
            jump_points::find(context, &mut self.jumps, ends, moves, weights)
        }
    }

    /// Whether the floor joins the ends by four moves. Gives `None` if it turns out that nothing does.
    fn is_joined(&mut self, context: &mut Context<'_>, ends: Ends) -> Result<Option<bool>, Failure> {
        Ok(match context.map.shared() {
            Some(shared) if shared.is_known_to_join(ends) => Some(true),
            _ if ends.floor == Floor::Safe && has_lone_end(context.map.grid(), ends) => Some(false),
            _ => self.tiles.run(context, TileFlood { ends, ceiling: 1 })?.map(|between| between == 0),
        })
    }
}

/// Whether an end has no safe cell beside it, as on most maps of damage. That spares laying the tiles out.
fn has_lone_end(grid: &Grid, Ends { start, goal, .. }: Ends) -> bool {
    let is_alone = |at: Position| Step::STRAIGHT.iter().all(|step| grid.get(step.from(at)) != Some(Cell::Safe));
    start.steps_to(goal) > 1 && (is_alone(start) || is_alone(goal))
}

/// The straight ones, and the diagonals.
fn count_steps(path: &Path) -> [u64; 2] {
    let diagonals = path.letters.bytes().filter(u8::is_ascii_digit).count();
    [path.letters.len() - diagonals, diagonals].map(|count| count as u64)
}
