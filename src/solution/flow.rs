//! Which way to go from every cell.

use crate::grid::{Position, Step};

/// For each cell of a grid, the first step of a safest walk to a goal, and the goal at which that walk ends.
///
/// ```
/// use safewalk::{Position, Query, Solver};
///
/// let goals = [Position::new(0, 4), Position::new(0, 1)];
/// let solution = Solver::new().solve_nearest(&"000#0".parse()?, Query::new().with_flow(), &goals)?;
/// let flow = solution.flow().unwrap();
/// assert_eq!(flow.next_steps(), b"R5L#5");
/// assert_eq!(flow.goal(Position::new(0, 2)), Some(1));
/// assert_eq!(flow.path(Position::new(0, 2)).last(), Some(goals[1]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow {
    pub(crate) columns: usize,
    pub(crate) next_steps: Vec<u8>,
    /// Only for a list of goals.
    pub(crate) nearest_goal: Option<Vec<i32>>,
}

impl Flow {
    /// Stands for a goal in [`Self::next_steps`].
    pub const AT_GOAL: u8 = b'5';
    /// Stands for a wall, or a cell with no route, in [`Self::next_steps`].
    pub const NO_ROUTE: u8 = b'#';

    /// The number of rows.
    #[must_use]
    pub fn rows(&self) -> usize {
        self.next_steps.len() / self.columns
    }

    /// The number of columns.
    #[must_use]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// A byte for each cell, row after row: a letter as in a [path](crate::Solution::path), [`Self::AT_GOAL`] or
    /// [`Self::NO_ROUTE`].
    #[must_use]
    pub fn next_steps(&self) -> &[u8] {
        &self.next_steps
    }

    /// The [goal](Self::goal) of each cell, row after row, with -1 where there is none.
    #[must_use]
    pub fn nearest_goals(&self) -> impl ExactSizeIterator<Item = i32> {
        (0..self.next_steps.len()).map(|cell| self.goal_of(cell))
    }

    /// Which of the goals the walk from `position` ends at, counted from 0. `None` on a wall, with no route, and outside
    /// the grid.
    #[must_use]
    pub fn goal(&self, position: Position) -> Option<usize> {
        self.goal_of(self.cell(position)?).try_into().ok()
    }

    /// Each cell of the walk from `start`, both ends included. There are none if there is no route.
    pub fn path(&self, start: Position) -> impl Iterator<Item = Position> + Clone {
        let next = |&at: &Position| Some(Step::of_letter(self.next_steps[self.cell(at)?].into())?.from(at));
        // The limit only guards against a server whose steps go round.
        std::iter::successors(self.goal(start).map(|_| start), next).take(self.next_steps.len())
    }

    pub(crate) fn goal_of(&self, cell: usize) -> i32 {
        self.nearest_goal.as_ref().map_or(-i32::from(self.next_steps[cell] == Self::NO_ROUTE), |goals| goals[cell])
    }

    fn cell(&self, at: Position) -> Option<usize> {
        let cell = at.row.checked_mul(self.columns)?.checked_add(at.column)?;
        (at.column < self.columns && cell < self.next_steps.len()).then_some(cell)
    }
}
