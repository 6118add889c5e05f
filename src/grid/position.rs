//! Places in a grid, and the steps between them.

/// A place in a grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    /// From 0 at the top.
    pub row: usize,
    /// From 0 at the left.
    pub column: usize,
}

impl Position {
    /// The position at `row` and `column`.
    #[must_use]
    pub const fn new(row: usize, column: usize) -> Self {
        Self { row, column }
    }

    /// The steps to `other` with nothing in the way.
    pub(crate) fn steps_to(self, other: Self) -> usize {
        self.row.abs_diff(other.row) + self.column.abs_diff(other.column)
    }
}

/// One move of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Up,
    Down,
    Left,
    Right,
}

impl Step {
    const ALL: [Self; 4] = [Self::Up, Self::Down, Self::Left, Self::Right];

    pub fn of_letter(letter: char) -> Option<Self> {
        Self::ALL.into_iter().find(|step| step.letter() == letter)
    }

    #[inline]
    pub fn letter(self) -> char {
        char::from(b"UDLR"[self as usize] & 0x7F)
    }

    /// Where this step leads. A step off the top or the left wraps around, to a place outside any grid.
    #[inline]
    pub fn from(self, at: Position) -> Position {
        let (down, right) = [(-1, 0), (1, 0), (0, -1), (0, 1)][self as usize];
        Position::new(at.row.wrapping_add_signed(down), at.column.wrapping_add_signed(right))
    }
}
