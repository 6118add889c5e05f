//! A map of whole damages, and the naive searches that every answer is held to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use safewalk::{Edit, Moves, Solution};

pub use super::asking::{Place, Question, Wanted, position, same};
use super::flow;

#[derive(Clone, Debug)]
pub struct DamageMap {
    pub rows: usize,
    pub columns: usize,
    /// `None` is a wall.
    pub cells: Vec<Option<u8>>,
}

/// A path, replayed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Walk {
    pub damage: u32,
    /// 70 for each straight step, and 99 for each diagonal.
    pub length: u64,
    pub end: Place,
}

impl DamageMap {
    pub fn from_fn(rows: usize, columns: usize, mut cell: impl FnMut(usize, usize) -> Option<u8>) -> Self {
        Self { rows, columns, cells: (0..rows * columns).map(|index| cell(index / columns, index % columns)).collect() }
    }

    pub fn grid(&self) -> safewalk::Grid {
        safewalk::Grid::from_fn(self.rows, self.columns, |at| self.cells[self.index((at.row, at.column))]).unwrap()
    }

    pub fn last(&self) -> Place {
        (self.rows - 1, self.columns - 1)
    }

    /// `None` on a wall and outside.
    pub fn at(&self, (row, column): Place) -> Option<u32> {
        (row < self.rows && column < self.columns).then(|| self.cells[self.index((row, column))])?.map(u32::from)
    }

    /// For each cell, the least damage and then the least length of a walk from any of `sources`: Dijkstra's algorithm.
    pub fn best_from(&self, sources: &[Place], moves: Moves) -> Vec<Option<(u32, u64)>> {
        let mut best = vec![None; self.cells.len()];
        let walks = sources.iter().filter_map(|&source| self.replay(source, "", moves));
        let mut heap: BinaryHeap<_> = walks.map(|walk| Reverse((walk.damage, walk.length, walk.end))).collect();
        while let Some(Reverse((damage, length, end))) = heap.pop() {
            if best[self.index(end)].is_none() {
                best[self.index(end)] = Some((damage, length));
                let walks = self.longer(Walk { damage, length, end }, moves);
                heap.extend(walks.map(|walk| Reverse((walk.damage, walk.length, walk.end))));
            }
        }
        best
    }

    /// What `path` costs and where it ends, or `None` if it takes a step that is not allowed.
    pub fn replay(&self, start: Place, path: &str, moves: Moves) -> Option<Walk> {
        let first = Walk { damage: self.at(start)?, length: 0, end: start };
        path.chars().try_fold(first, |walk, letter| self.step(walk, letter, moves))
    }

    /// Says what is wrong with an answer, or else returns the walk of its path.
    pub fn check(
        &self,
        question: &Question,
        min_health: Option<u32>,
        path: Option<&str>,
    ) -> Result<Option<Walk>, String> {
        if question.free_start {
            return self.freed(question).check(&Question { free_start: false, ..question.clone() }, min_health, path);
        }
        let from_start = self.best_from(&[question.start], question.moves);
        let best = question.goals.iter().filter_map(|&goal| from_start[self.index(goal)]).min();
        same("min_health", min_health, best.map(|(damage, _)| damage + 1))?;
        let walk = path.map(|path| self.replay(question.start, path, question.moves).ok_or("a step is not allowed"));
        let walk = walk.transpose()?;
        if let Some(nearest) = self.nearest(question, &from_start).filter(|_| question.closest && best.is_none()) {
            // A health may survive the way to none of them.
            let end = walk.map_or(nearest[0], |walk| walk.end);
            same("the path ends at a closest cell", nearest.contains(&end), true)?;
            let least = from_start[self.index(end)].map(|(damage, _)| damage + 1);
            return self.check(&Question { goals: vec![end], ..question.clone() }, least, path);
        }
        same("the path ends at a goal", walk.is_none_or(|walk| question.goals.contains(&walk.end)), true)?;
        match question.path {
            Wanted::NoPath => same("path", path, None),
            Wanted::LeastDamage => same("damage and length", walk.map(|walk| (walk.damage, walk.length)), best),
            Wanted::FewestSteps { health } => {
                let found = path.zip(walk).map(|(path, walk)| (path.len(), walk.damage));
                same("steps and damage", found, self.fewest_steps(question, health))
            }
        }?;
        Ok(walk)
    }

    /// The origin, the size and the healths of the reach, as the wire and the library have them.
    pub fn reach(&self, question: &Question) -> Option<(Place, Place, Vec<u32>)> {
        question.max_damage.or(question.reach.map(f64::from))?;
        let from_start = self.freed(question).best_from(&[question.start], question.moves);
        let least =
            |at| from_start[self.index(at)].filter(|best| question.reaches(best.0.into())).map(|best| best.0 + 1);
        let (rows, columns): (Vec<_>, Vec<_>) = self.places().filter(|&at| least(at).is_some()).unzip();
        let span = |lines: Vec<usize>, otherwise| {
            lines.iter().min().zip(lines.iter().max()).map_or(otherwise..otherwise, |(&first, &last)| first..last + 1)
        };
        let (rows, columns) = (span(rows, question.start.0), span(columns, question.start.1));
        let inside = self.places().filter(|(row, column)| rows.contains(row) && columns.contains(column));
        let healths = inside.map(|at| least(at).unwrap_or(i32::MAX as u32)).collect();
        Some(((rows.start, columns.start), (rows.len(), columns.len()), healths))
    }

    pub fn set(&mut self, at: Place, cell: Option<u8>) -> Edit {
        let index = self.index(at);
        self.cells[index] = cell;
        Edit::new(position(at), cell.map_or(f32::INFINITY, f32::from))
    }

    /// This map as the question's walk sees it.
    fn freed(&self, question: &Question) -> Self {
        let mut map = self.clone();
        question.free_start.then(|| map.set(question.start, Some(0)));
        map
    }

    /// The reached cells that are nearest to the goal, of those the safest, and of those the ones with the shortest path.
    fn nearest(&self, question: &Question, from_start: &[Option<(u32, u64)>]) -> Option<Vec<Place>> {
        let (row, column) = question.goals[0];
        let rank =
            |at: Place| Some((at.0.abs_diff(row).pow(2) + at.1.abs_diff(column).pow(2), from_start[self.index(at)]?));
        let best = self.places().filter_map(rank).min()?;
        Some(self.places().filter(|&at| rank(at) == Some(best)).collect())
    }

    fn places(&self) -> impl Iterator<Item = Place> {
        (0..self.cells.len()).map(|index| (index / self.columns, index % self.columns))
    }

    /// The field as the wire and the library have it.
    pub fn field(&self, question: &Question) -> Vec<u32> {
        let from_goals = self.best_from(&question.goals, question.moves);
        from_goals.into_iter().map(|best| best.map_or(i32::MAX as u32, |(damage, _)| damage + 1)).collect()
    }

    /// Empty unless it is asked for.
    pub fn damage_field(&self, question: &Question) -> Vec<f64> {
        damages(&if question.include_damage_field { self.field(question) } else { Vec::new() })
    }

    /// Empty unless the reach is within a damage.
    pub fn reach_damages(&self, question: &Question) -> Vec<f64> {
        question.max_damage.and_then(|_| self.reach(question)).map(|reach| damages(&reach.2)).unwrap_or_default()
    }

    /// From every cell, the flow must give a walk with the damage and the length of the safest.
    pub fn check_flow(&self, question: &Question, flow: Option<(&[u8], &[i32])>) -> Result<(), String> {
        let Some(flow) = flow.filter(|_| question.include_flow) else {
            return same("a flow", flow.is_some(), question.include_flow);
        };
        let step =
            |at, letter: char| Some((self.replay(at, &letter.to_string(), question.moves)?.end, self.at(at)?.into()));
        let walks = flow::follow(flow, self.columns, &question.goals, step)?;
        let whole = |(damage, length, end): (f64, u64, Place)| Some((damage as u32 + self.at(end)?, length));
        let found = walks.into_iter().map(|walk| walk.map(whole)).collect::<Vec<_>>();
        same(
            "the flow's walks",
            found,
            self.best_from(&question.goals, question.moves).into_iter().map(|best| best.map(Some)).collect(),
        )
    }

    pub fn check_solution(&self, question: &Question, solution: &Solution) -> Result<(), String> {
        let walk = self.check(question, solution.min_health(), solution.path())?;
        same("path_damage", solution.path_damage(), walk.map(|walk| walk.damage))?;
        same("path_end", solution.path_end(), walk.map(|walk| position(walk.end)))?;
        same("the last position", solution.positions().last(), solution.path_end())?;
        let reach = solution.reach().map(|reach| {
            ((reach.origin().row, reach.origin().column), (reach.rows(), reach.columns()), reach.values().to_vec())
        });
        same("reach", reach, self.reach(question))?;
        same(
            "its damages",
            solution.reach().and_then(|it| it.damages()).unwrap_or_default(),
            &self.reach_damages(question),
        )?;
        let goals: Vec<_> = solution.flow().into_iter().flat_map(safewalk::Flow::nearest_goals).collect();
        self.check_flow(question, solution.flow().map(|flow| (flow.next_steps(), &goals[..])))?;
        same("damage_field", solution.damage_field().map_or(&[][..], |it| it.values()), &self.damage_field(question))?;
        let field = question.include_field.then(|| self.field(question));
        same("field", solution.field().map(safewalk::Field::values), field.as_deref())
    }

    /// The steps and the damage. Each round finds every cell's least damage within one more step.
    fn fewest_steps(&self, question: &Question, health: Option<u32>) -> Option<(usize, u32)> {
        let mut least = vec![u32::MAX; self.cells.len()];
        let mut walks = Vec::from_iter(self.replay(question.start, "", question.moves));
        for steps in 0.. {
            walks.sort_by_key(|walk| walk.damage);
            walks.retain(|walk| {
                let least = &mut least[self.index(walk.end)];
                walk.damage < std::mem::replace(least, walk.damage.min(*least)).min(health.unwrap_or(u32::MAX))
            });
            if let Some(walk) = walks.iter().find(|walk| question.goals.contains(&walk.end)) {
                return Some((steps, walk.damage));
            }
            walks = walks.into_iter().flat_map(|walk| self.longer(walk, question.moves)).collect();
            walks.first()?;
        }
        None
    }

    fn longer(&self, walk: Walk, moves: Moves) -> impl Iterator<Item = Walk> {
        "UDLR7913".chars().filter_map(move |letter| self.step(walk, letter, moves))
    }

    fn step(&self, Walk { damage, length, end: (row, column) }: Walk, letter: char, moves: Moves) -> Option<Walk> {
        let key = "7U9L R1D3".find(letter).filter(|_| letter != ' ')?;
        let end = ((row + key / 3).wrapping_sub(1), (column + key % 3).wrapping_sub(1));
        let is_allowed = match moves {
            _ if key % 2 == 1 => true,
            Moves::Eight => self.at((row, end.1)).and(self.at((end.0, column))).is_some(),
            _ => moves == Moves::EightCutting,
        };
        let length = length + if key % 2 == 1 { 70 } else { 99 };
        is_allowed.then_some(Walk { damage: damage + self.at(end)?, length, end })
    }

    fn index(&self, (row, column): Place) -> usize {
        row * self.columns + column
    }
}

fn damages(healths: &[u32]) -> Vec<f64> {
    healths.iter().map(|&least| if least == i32::MAX as u32 { f64::INFINITY } else { (least - 1).into() }).collect()
}
