//! Runs the searches that `plan` lists.

use super::bits::board_damage::{BoardDamage, Fence};
use super::bits::board_path::BoardPath;
use super::bits::ends::Ends;
use super::bits::one_turn;
use super::bits::open_flood::OpenFlood;
use super::bits::strip::Strip;
use super::bits::tile_flood::TileFlood;
use super::context::Context;
use super::failure::Failure;
use super::floor::Floors;
use super::flow::FlowBuffers;
use super::general::{General, Method};
use super::plan::{self, Search};
use super::real::Real;
use super::shared::index::Verdict;
use crate::query::Moves;
use crate::question::Question;
use crate::solution::rounding::TOO_MUCH;
use crate::solution::{DamageField, Field, Solution};

/// The least effort of a first round, in cells of Dial's algorithm.
const FIRST_EFFORT: usize = 256;
/// The effort for a short trip on a huge map, which takes a few milliseconds.
const SHORT_EFFORT: usize = 1 << 17;
/// How many times as much effort a faster search gets.
const HEAD_START: usize = 16;

/// Each search's buffers.
#[derive(Default)]
pub struct Searches {
    fence: Fence,
    floors: Floors,
    pub general: General,
    pub flood: OpenFlood,
    pub real: Real,
    pub flow: FlowBuffers,
    /// The search that answered last, for the tests.
    pub answered_by: Option<Search>,
}

impl Searches {
    /// Must be called before a question about another grid.
    pub fn forget_grid(&mut self) {
        self.floors.tiles.forget_grid();
    }

    /// The least damage from the start to a goal, and the path if that is asked for.
    #[inline]
    pub fn walk(&mut self, context: &mut Context<'_>, question: &Question) -> Result<Solution, Failure> {
        let grid = context.map.grid();
        let is_refunded = question.free_start && !question.is_real_valued(grid);
        let Some(own) = is_refunded.then(|| grid.damage(question.start())).flatten().map(f64::from) else {
            return self.follow_plan(context, question);
        };
        // Every walk pays the same for its start, so that can be taken off afterward.
        let mut paying = Question { health: question.health().map(|health| (health + own).into()), ..question.clone() };
        paying.free_start = false;
        let mut solution = self.follow_plan(context, &paying)?;
        for damage in solution.damage.iter_mut().chain(solution.path.as_mut().map(|path| &mut path.damage)) {
            *damage -= own;
        }
        Ok(solution)
    }

    pub fn field(&mut self, context: &mut Context<'_>, question: &Question) -> Result<Field, Failure> {
        context.effort = usize::MAX;
        let mut values = context.meter.result(context.map.grid().rows() * context.map.grid().columns())?;
        for search in plan::for_field(context.map.grid(), question.goals()[0]) {
            self.answered_by = Some(search);
            if self.general.field(context, method_of(search), question, &mut values)? {
                break;
            }
        }
        Ok(Field { columns: context.map.grid().columns(), values })
    }

    pub fn damage_field(&mut self, context: &mut Context<'_>, question: &Question) -> Result<DamageField, Failure> {
        let search = *self.answered_by.insert(plan::for_real_field(context.map.grid(), question.goals()[0]));
        self.real.field(context, question, search == Search::RealSweeps)
    }

    /// A search answers, or declines and is not asked again, or gives up.
    ///
    /// Two searches give up: they grow from the start alone, and so would flood the map if the goal is shut in. They take
    /// turns with Dial's algorithm, which grows from both ends, and each round allows four times the effort. Between far
    /// ends, the first turn is the only one.
    fn follow_plan(&mut self, context: &mut Context<'_>, question: &Question) -> Result<Solution, Failure> {
        let (grid, start, goals) = (context.map.grid(), question.start(), question.goals());
        let is_open = |at| question.damage_at(grid, at).is_some();
        if !is_open(start) || !goals.iter().copied().any(is_open) {
            return Ok(Solution::NO_ROUTE);
        }
        let steps = goals.iter().map(|&goal| start.steps_to(goal)).min().unwrap_or(0);
        let mut effort = steps.saturating_mul(steps).saturating_add(FIRST_EFFORT + goals.len());
        let mut has_declined = [false; Search::ALL.len()];
        loop {
            let mut has_rival = false;
            for search in plan::for_walk(context.cpu, context.map, question) {
                context.effort = match search {
                    _ if has_declined[search as usize] => continue,
                    Search::TilePath | Search::Sweeps => effort.saturating_mul(HEAD_START),
                    Search::Dial if has_rival => effort,
                    Search::ShortTrip => SHORT_EFFORT,
                    _ => usize::MAX,
                };
                match self.attempt(context, search, question) {
                    Ok(Some(solution)) => {
                        self.answered_by = Some(search);
                        let most = solution.real_path_damage().or(solution.damage).unwrap_or_default();
                        let is_too_much = most >= TOO_MUCH.into() && !question.is_real_valued(grid);
                        return if is_too_much { Err(Failure::TooMuchDamage) } else { Ok(solution) };
                    }
                    Err(Failure::GaveUp) if search != Search::ShortTrip => has_rival = true,
                    Ok(None) | Err(Failure::GaveUp) => has_declined[search as usize] = true,
                    Err(failure) => return Err(failure),
                }
            }
            effort = effort.saturating_mul(4);
        }
    }

    /// Gives `None` if the search declines. The start and some goal must be open.
    #[inline]
    pub fn attempt(
        &mut self,
        context: &mut Context<'_>,
        search: Search,
        question: &Question,
    ) -> Result<Option<Solution>, Failure> {
        let (cpu, map, grid) = (context.cpu, context.map, context.map.grid());
        let ends = || Ends::new(grid, question, question.goals()[0]);
        let verdict = |ends| map.shared().map_or(Verdict::Unknown, |shared| shared.verdict(ends));
        let with_ends = |ends: Ends, between: Option<u32>| Solution::without_path(between.map(|it| it + ends.damage));
        Ok(match search {
            Search::Index => from_index(&verdict(ends()), context, question),
            Search::Board => Some(match ends() {
                ends if question.include_path => Solution::with_path(cpu.run(BoardPath { grid, ends })),
                ends if ends.start.steps_to(ends.goal) < 2 => with_ends(ends, Some(0)),
                ends => with_ends(ends, cpu.run(BoardDamage { fence: &mut self.fence, grid, ends })),
            }),
            Search::OneTurn => one_turn::find(context, ends())?.map(|path| Solution::with_path(Some(path))),
            Search::Strip => match Strip::new(grid, ends()) {
                Some(strip) => Some(Solution::without_path(strip.damage(&mut context.meter)?)),
                None => None,
            },
            Search::Floor => self.floors.walk(context, question)?,
            Search::TileFlood => {
                let ends = ends();
                let ceiling = if let Verdict::AtMost(most) = verdict(ends) { most - ends.damage } else { u32::MAX };
                Some(with_ends(ends, self.floors.tiles.run(context, TileFlood { ends, ceiling })?))
            }
            Search::TilePath => Some(Solution::with_path(self.floors.path_on_tiles(context, ends(), false)?)),
            Search::ShortTrip | Search::Dilation | Search::Sweeps | Search::Dial => {
                self.general.walk(context, method_of(search), question)?
            }
            Search::RealSweeps | Search::Dijkstra => {
                Some(self.real.walk(context, question, search == Search::RealSweeps)?)
            }
        })
    }
}

/// The index goes by four moves, and counts each unsafe cell as 1.
fn from_index(verdict: &Verdict, context: &Context<'_>, question: &Question) -> Option<Solution> {
    let grid = context.map.grid();
    let is_puzzle = grid.is_binary() && !question.is_real_valued(grid) && question.moves == Moves::Four;
    match *verdict {
        Verdict::NoRoute if question.moves != Moves::EightCutting => Some(Solution::NO_ROUTE),
        Verdict::Exactly(damage) if is_puzzle && !question.include_path => Some(Solution::without_path(Some(damage))),
        _ => None,
    }
}

fn method_of(search: Search) -> Method {
    match search {
        Search::Dilation => Method::Dilation,
        Search::Sweeps => Method::Sweeps,
        _ => Method::Dial,
    }
}
