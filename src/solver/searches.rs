//! Runs what `plan` picks.

use super::bits::board_damage::{BoardDamage, Fence};
use super::bits::board_path::BoardPath;
use super::bits::ends::Ends;
use super::bits::jump_points::{self, JumpBuffers};
use super::bits::maze_bfs::{self, MazeBuffers};
use super::bits::one_turn;
use super::bits::open_flood::OpenFlood;
use super::bits::segment_path::{self, SegmentBuffers};
use super::bits::tile_buffers::TileBuffers;
use super::bits::tile_flood::TileFlood;
use super::bits::tile_path::{Found, PathBuffers, TilePath};
use super::context::{Context, Failure};
use super::general::{General, Method};
use super::meter::Room;
use super::plan::{self, Plan, Shortcut};
use super::real::Real;
use super::shared::index::Verdict;
use super::simd::LargeBlock;
use crate::query::{Moves, Objective, ResolvedQuery};
use crate::solution::{Path, Solution};

/// The cells in which Dial's algorithm may settle a trip of no length.
const FIRST_EFFORT: usize = 256;
/// And a short trip on a huge map, in a few milliseconds.
const SHORT_EFFORT: usize = 1 << 17;
/// How many times as much effort the planned search gets.
const HEAD_START: usize = 16;

/// Each search's buffers.
#[derive(Default)]
pub struct Searches {
    fence: Fence,
    small_tiles: TileBuffers,
    large_tiles: TileBuffers<LargeBlock>,
    tile_path: Room<PathBuffers>,
    maze: MazeBuffers,
    segments: SegmentBuffers,
    jumps: JumpBuffers,
    pub general: General,
    pub flood: OpenFlood,
    pub real: Real,
}

impl Searches {
    /// The least damage from the start to a goal, and the path if that is asked for.
    #[inline]
    pub fn walk(&mut self, context: &mut Context<'_>, query: &ResolvedQuery<'_>) -> Result<Solution, Failure> {
        if query.metric.is_real_valued(context.map.grid()) {
            return self.real.walk(context, query);
        }
        let Some(own) = context.map.grid().damage(query.start).filter(|_| query.free_start).map(u32::from) else {
            return self.search(context, query);
        };
        // Every walk pays the same for its start, so that can be taken off afterward.
        let mut paying = *query;
        paying.free_start = false;
        if let Some(Objective::FewestSteps { health: Some(health) }) = &mut paying.path {
            *health = health.saturating_add(own);
        }
        let mut solution = self.search(context, &paying)?;
        for damage in solution.damage.iter_mut().chain(solution.path.as_mut().map(|path| &mut path.damage)) {
            *damage -= own;
        }
        Ok(solution)
    }

    fn search(&mut self, context: &mut Context<'_>, query: &ResolvedQuery<'_>) -> Result<Solution, Failure> {
        for pick in [plan::first_shortcut, plan::shortcut] {
            if let Some(shortcut) = pick(context.map.grid(), query)
                && let Some(solution) = self.try_shortcut(context, shortcut, query)?
            {
                return Ok(solution);
            }
        }
        match plan::plan(context.cpu, context.map, query) {
            plan @ (Plan::TilePath { .. } | Plan::General(Method::Sweeps)) => self.race(context, plan, query),
            plan => self.run(context, plan, query),
        }
    }

    /// These searches grow from the start alone, and so flood the map if the goal is shut in. So they take turns with
    /// Dial's algorithm, which grows from both ends, for ever longer. Between far ends the first turn is the only one.
    fn race(
        &mut self,
        context: &mut Context<'_>,
        plan: Plan<'_>,
        query: &ResolvedQuery<'_>,
    ) -> Result<Solution, Failure> {
        let outcome = self.take_turns(context, plan, query);
        context.effort = usize::MAX;
        outcome
    }

    fn take_turns(
        &mut self,
        context: &mut Context<'_>,
        plan: Plan<'_>,
        query: &ResolvedQuery<'_>,
    ) -> Result<Solution, Failure> {
        let distance = query.goals().iter().map(|&goal| query.start.steps_to(goal)).min().unwrap_or(0);
        let mut effort = FIRST_EFFORT + query.goals().len() + distance.saturating_mul(distance);
        loop {
            context.effort = effort.saturating_mul(HEAD_START);
            match self.run(context, plan, query) {
                Err(Failure::GaveUp) => context.effort = effort,
                outcome => return outcome,
            }
            match self.general.solve(context, Method::Dial, query) {
                // An index would have kept the tiles from giving up on this, and the path must be the same without one.
                Ok(solution) if solution.damage == Some(0) && matches!(plan, Plan::TilePath { .. }) => {
                    effort = usize::MAX;
                }
                Err(Failure::GaveUp) => effort = effort.saturating_mul(4),
                outcome => return outcome,
            }
        }
    }

    pub fn try_shortcut(
        &mut self,
        context: &mut Context<'_>,
        shortcut: Shortcut,
        query: &ResolvedQuery<'_>,
    ) -> Result<Option<Solution>, Failure> {
        let path = match shortcut {
            Shortcut::OneTurn(ends) => one_turn::find(context, ends)?,
            Shortcut::ShortTrip => {
                context.effort = SHORT_EFFORT;
                let outcome = self.general.solve(context, Method::Dial, query);
                context.effort = usize::MAX;
                return if let Err(Failure::GaveUp) = outcome { Ok(None) } else { outcome.map(Some) };
            }
            Shortcut::MazeBfs(ends) => maze_bfs::find(context, &mut self.maze, ends)?,
            Shortcut::SafeFloor(ends) => match self.is_joined_safely(context, ends)? {
                None if query.moves != Moves::EightCutting => return Ok(Some(Solution::without_path(None))),
                Some(true) if query.path.is_none() => return Ok(Some(Solution::without_path(Some(ends.damage)))),
                Some(true) if query.moves == Moves::Four => segment_path::find(context, &mut self.segments, ends)?,
                Some(true) => jump_points::find(context, &mut self.jumps, ends, query.moves)?,
                _ => None,
            },
        };
        Ok(path.map(|path| Solution::with_path(Some(path))))
    }

    /// If safe cells join the ends, but only by many detours, the search on segments is quicker.
    fn path_on_tiles(
        &mut self,
        context: &mut Context<'_>,
        ends: Ends,
        is_safe: bool,
        patience: usize,
    ) -> Result<Option<Path>, Failure> {
        match self.small_tiles.run(context, TilePath { ends, is_safe, patience, buffers: &mut self.tile_path })? {
            Found::Path(path) => Ok(Some(path)),
            Found::NoRoute => Ok(None),
            Found::Winding => match segment_path::find(context, &mut self.segments, ends)? {
                None => self.path_on_tiles(context, ends, true, usize::MAX),
                path => Ok(path),
            },
        }
    }

    /// By four moves. Gives `None` if it turns out that there is no route at all.
    pub fn is_joined_safely(&mut self, context: &mut Context<'_>, ends: Ends) -> Result<Option<bool>, Failure> {
        Ok(
            match context
                .map
                .shared()
                .filter(|shared| shared.grid().damage(ends.start).is_some())
                .map(|shared| shared.verdict(ends))
            {
                Some(Verdict::NoRoute) => None,
                Some(Verdict::Exactly(0)) => Some(true),
                _ if plan::is_shut_in(context.map.grid(), ends) => Some(false),
                _ => self.small_tiles.run(context, TileFlood { ends, ceiling: 1 })?.map(|between| between == 0),
            },
        )
    }

    pub fn run(
        &mut self,
        context: &mut Context<'_>,
        plan: Plan<'_>,
        query: &ResolvedQuery<'_>,
    ) -> Result<Solution, Failure> {
        let (cpu, grid) = (context.cpu, context.map.grid());
        let with_ends = |ends: Ends, between: Option<u32>| Solution::without_path(between.map(|it| it + ends.damage));
        Ok(match plan {
            Plan::Known(damage) => Solution::without_path(damage),
            Plan::BoardDamage(ends) => with_ends(ends, cpu.run(BoardDamage { fence: &mut self.fence, grid, ends })),
            Plan::BoardPath(ends) => Solution::with_path(cpu.run(BoardPath { grid, ends })),
            Plan::Strip(strip) => Solution::without_path(strip.damage(context.meter.limits)?),
            Plan::SmallTileFlood { ends, at_most } => {
                with_ends(ends, self.small_tiles.run(context, TileFlood { ends, ceiling: at_most - ends.damage })?)
            }
            Plan::LargeTileFlood(ends) => {
                with_ends(ends, self.large_tiles.lay_out_and_run(context, TileFlood { ends, ceiling: u32::MAX })?)
            }
            Plan::TilePath { ends, is_safe, patience } => {
                Solution::with_path(self.path_on_tiles(context, ends, is_safe, patience)?)
            }
            Plan::General(method) => self.general.solve(context, method, query)?,
        })
    }
}
