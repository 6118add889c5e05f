//! Maps of real costs, and the plain search that their answers are held to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use safewalk::{Edit, Grid, Metric, Moves, Solution};

use super::asking::{Place, Question, Wanted, health, position, same};
use super::flow;
use super::oracle::DamageMap;
use super::questions::any_question;

const WALL: f32 = f32::INFINITY;
/// The letters of the steps to the nine cells around one.
const KEYS: &str = "7U9L R1D3";

#[derive(Clone, Debug)]
pub struct RealMap {
    pub rows: usize,
    pub columns: usize,
    /// Infinity is a wall.
    pub cells: Vec<f32>,
}

impl RealMap {
    pub fn from_fn(rows: usize, columns: usize, mut cell: impl FnMut(usize, usize) -> f32) -> Self {
        Self { rows, columns, cells: (0..rows * columns).map(|index| cell(index / columns, index % columns)).collect() }
    }

    /// Ordinary costs, plains that cost nothing, ties, an even floor, or a range of 10¹².
    pub fn any(rng: &mut Rng, rows: usize, columns: usize) -> Self {
        let (kind, share, wall_share) = (rng.u8(..10), rng.f32(), rng.f32() * [0.0, 0.1, 0.45][rng.usize(..3)]);
        let floor = [0.0, 0.1, 1.0, 2.0, 300.5][rng.usize(..5)];
        Self::from_fn(rows, columns, |row, _| match kind {
            _ if rng.f32() < wall_share => WALL,
            0 => 1.0 + 8.0 * rng.f32(),
            1 => 10_f32.powf(12.0 * rng.f32() - 7.0),
            2 => 0.25 * f32::from(rng.u8(..4) * u8::from(rng.f32() < share)),
            3 => f32::from(u8::from(rng.f32() < share)),
            4 => 300.5 * f32::from(rng.f32() < 0.03),
            5 if row < rows / 8 => 1e-4 * rng.f32(),
            7 | 8 => floor,
            9 => floor * f32::from(1 + rng.u8(..4) * u8::from(rng.f32() < share)),
            _ => f32::from(rng.u8(250..)),
        })
    }

    pub fn grid(&self) -> Grid {
        Grid::from_real_damage(self.rows, self.columns, &self.cells, None).unwrap()
    }

    /// Any but the fewest steps, and mostly between ends that are near.
    pub fn any_question(&self, rng: &mut Rng) -> Question {
        let mut question = any_question(rng, &DamageMap::from_fn(self.rows, self.columns, |_, _| Some(0)));
        let (row, column) = question.start;
        if rng.bool() {
            question.goals[0] = (row.saturating_sub(rng.usize(..4)), column.saturating_sub(rng.usize(..4)));
        }
        let path = if question.path == Wanted::NoPath { Wanted::NoPath } else { Wanted::LeastDamage };
        let metric = if rng.bool() { Metric::Cells } else { Metric::Distance };
        let cell_size =
            rng.choice([(2.5, 2.5), (30.0, 10.0), (1e-3, 7.0)]).filter(|_| metric == Metric::Distance && rng.bool());
        Question { path, metric, cell_size, ..question }
    }

    /// Mostly it takes a fraction away, or brings one.
    pub fn any_edit(&mut self, rng: &mut Rng) -> Edit {
        let fraction = self.cells.iter().position(|cell| cell.fract() > 0.0).filter(|_| rng.u8(..4) > 0);
        let index = fraction.unwrap_or_else(|| rng.usize(..self.cells.len()));
        self.cells[index] = [WALL, 0.0, 1.0, 7.0, 0.5, 255.5, 256.0][rng.usize(..7)];
        Edit::new(position((index / self.columns, index % self.columns)), self.cells[index])
    }

    /// For each cell, the least damage of a walk from any of `sources`: Dijkstra's algorithm with a binary heap.
    pub fn damages_from(&self, sources: &[Place], question: &Question) -> Vec<f64> {
        let (mut least, mut heap) = (vec![f64::INFINITY; self.cells.len()], BinaryHeap::new());
        for &source in sources {
            least[self.index(source)] = self.first_cost(source, question.metric);
            heap.push(Reverse((least[self.index(source)].to_bits(), source.0 as u32, source.1 as u32)));
        }
        while let Some(Reverse((bits, row, column))) = heap.pop() {
            let (damage, at) = (f64::from_bits(bits), (row as usize, column as usize));
            if damage <= least[self.index(at)] {
                for key in [1, 3, 5, 7, 0, 2, 6, 8] {
                    if let Some((next, cost)) = self.step(at, key, question)
                        && damage + cost < least[self.index(next)]
                    {
                        least[self.index(next)] = damage + cost;
                        heap.push(Reverse(((damage + cost).to_bits(), next.0 as u32, next.1 as u32)));
                    }
                }
            }
        }
        least
    }

    pub fn check_solution(&self, question: &Question, solution: &Solution) -> Result<(), String> {
        let (start, mut freed) = (question.start, self.clone());
        let to_goals = self.damages_from(&question.goals, question);
        self.check_flow(question, solution, &to_goals)?;
        let damages = solution.damage_field().map(safewalk::DamageField::values);
        same("damage_field", damages, question.include_damage_field.then_some(&to_goals))?;
        let healths: Vec<_> = to_goals.into_iter().map(health).collect();
        same("field", solution.field().map(safewalk::Field::values), question.include_field.then_some(&healths))?;

        if question.free_start {
            freed.cells[self.index(start)] = 0.0;
        }
        let from_start = freed.damages_from(&[start], question);
        let least = |at: Place| Some(from_start[self.index(at)]).filter(|damage| damage.is_finite());
        let places = || (0..self.cells.len()).map(|index| (index / self.columns, index % self.columns));
        let best = question.goals.iter().copied().filter_map(least).reduce(f64::min);
        near("damage", solution.real_damage(), best)?;
        same("min_health", solution.min_health(), solution.real_damage().map(health))?;
        for at in places() {
            let within = least(at).filter(|&damage| question.reaches(damage));
            same("reach", solution.reach().and_then(|reach| reach.get(position(at))), within.map(health))?;
        }
        let within = places().filter_map(least).filter(|&damage| question.reaches(damage));
        let damages = solution.reach().and_then(|reach| reach.damages());
        let found = damages.map(|all| all.iter().copied().filter(|it| it.is_finite()).collect::<Vec<_>>());
        same("the reach's damages", found, question.max_damage.map(|_| within.collect()))?;

        let off = |at: Place| at.0.abs_diff(question.goals[0].0).pow(2) + at.1.abs_diff(question.goals[0].1).pow(2);
        let reached = || places().filter(|&at| question.closest && least(at).is_some());
        let nearest = reached().map(off).min();
        let ends = if best.is_some() {
            question.goals.clone()
        } else {
            reached().filter(|&at| Some(off(at)) == nearest).collect()
        };
        let expected =
            ends.iter().copied().filter_map(least).reduce(f64::min).filter(|_| question.path != Wanted::NoPath);
        let walk =
            solution.path().map(|path| freed.replay(question, path).ok_or("a step is not allowed")).transpose()?;
        near("the path's damage", walk.map(|(_, damage)| damage), expected)?;
        near("path_damage", solution.real_path_damage(), expected)?;
        if let Some(path) = solution.path().filter(|path| expected == Some(0.0) && !path.is_empty()) {
            let length = path.chars().map(|letter| if letter.is_ascii_digit() { 99 } else { 70 }).sum();
            let shortest = freed.safe_or_not().best_from(&ends, question.moves)[self.index(start)];
            same("the length across safe cells", Some((0, length)), shortest)?;
        }
        same("the path's end", walk.is_none_or(|(end, _)| ends.contains(&end)), true)?;
        same("path_end", solution.path_end(), walk.map(|(end, _)| position(end)))
    }

    /// From every cell, the flow must give a walk with the `least` damage, and across safe cells the shortest.
    fn check_flow(&self, question: &Question, solution: &Solution, least: &[f64]) -> Result<(), String> {
        same("a flow", solution.flow().is_some(), question.include_flow)?;
        let Some(flow) = solution.flow() else { return Ok(()) };
        let step = |at, letter| self.step(at, KEYS.find(letter)?, question);
        let goals: Vec<_> = flow.nearest_goals().collect();
        let walks = flow::follow((flow.next_steps(), &goals), self.columns, &question.goals, step)?;
        let safest = self.safe_or_not().best_from(&question.goals, question.moves);
        walks.into_iter().enumerate().try_for_each(|(cell, walk)| {
            let first = self.first_cost((cell / self.columns, cell % self.columns), question.metric);
            near("the flow's damage", walk.map(|walk| first + walk.0), Some(least[cell]).filter(|it| it.is_finite()))?;
            let shortest = safest[cell].filter(|best| best.0 == 0).map(|best| best.1);
            same("the flow's length", walk.map(|walk| walk.1).filter(|_| shortest.is_some()), shortest)
        })
    }

    fn safe_or_not(&self) -> DamageMap {
        DamageMap::from_fn(self.rows, self.columns, |row, column| {
            self.at((row, column)).map(|cost| u8::from(cost > 0.0))
        })
    }

    /// Where `path` ends, and what it costs.
    fn replay(&self, question: &Question, path: &str) -> Option<(Place, f64)> {
        path.chars().try_fold(
            (question.start, self.first_cost(question.start, question.metric)),
            |(at, damage), letter| {
                let (next, cost) = self.step(at, KEYS.find(letter)?, question)?;
                Some((next, damage + cost))
            },
        )
    }

    fn first_cost(&self, at: Place, metric: Metric) -> f64 {
        self.at(at).map_or(f64::INFINITY, |cost| if metric == Metric::Cells { cost } else { 0.0 })
    }

    /// `key` counts the nine cells around `at`.
    #[inline]
    fn step(
        &self,
        at: Place,
        key: usize,
        &Question { moves, metric, cell_size, .. }: &Question,
    ) -> Option<(Place, f64)> {
        let next = ((at.0 + key / 3).wrapping_sub(1), (at.1 + key % 3).wrapping_sub(1));
        let (height, width) = cell_size.unwrap_or((1.0, 1.0));
        let diagonal = (height * height + width * width).sqrt();
        let length = match moves {
            _ if key % 3 == 1 => height,
            _ if key % 2 == 1 => width,
            Moves::Four => return None,
            Moves::Eight => self.at((at.0, next.1)).and(self.at((next.0, at.1))).map(|_| diagonal)?,
            _ => diagonal,
        };
        let (left, entered) = (self.at(at)?, self.at(next)?);
        Some((next, if metric == Metric::Cells { entered } else { length * f64::midpoint(left, entered) }))
    }

    #[inline]
    fn at(&self, at: Place) -> Option<f64> {
        (at.0 < self.rows && at.1 < self.columns)
            .then(|| self.cells[self.index(at)].into())
            .filter(|cost: &f64| cost.is_finite())
    }

    #[inline]
    fn index(&self, (row, column): Place) -> usize {
        row * self.columns + column
    }
}

fn near(what: &str, found: Option<f64>, expected: Option<f64>) -> Result<(), String> {
    let is_near = found.zip(expected).is_some_and(|(found, expected)| (found - expected).abs() <= 1e-9 * expected);
    if is_near { Ok(()) } else { same(what, found, expected) }
}
