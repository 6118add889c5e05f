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

/// One move of a path. The straight ones come first, and each is beside its opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Step {
    Up,
    Down,
    Left,
    Right,
    UpLeft,
    DownRight,
    UpRight,
    DownLeft,
}

impl Step {
    pub const STRAIGHT: [Self; 4] = [Self::Up, Self::Down, Self::Left, Self::Right];
    pub const ALL: [Self; 8] =
        [Self::Up, Self::Down, Self::Left, Self::Right, Self::UpLeft, Self::DownRight, Self::UpRight, Self::DownLeft];

    pub fn of_letter(letter: char) -> Option<Self> {
        Self::ALL.into_iter().find(|step| step.letter() == letter)
    }

    /// A diagonal is its key on a keypad.
    #[inline]
    pub fn letter(self) -> char {
        char::from(b"UDLR7391"[self as usize] & 0x7F)
    }

    #[inline]
    pub fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    #[inline]
    pub fn is_diagonal(self) -> bool {
        self >= Self::UpLeft
    }

    /// The rows down and the columns to the right.
    #[inline]
    pub fn offset(self) -> (isize, isize) {
        const OFFSETS: &[(isize, isize); 8] = &[(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (-1, 1), (1, -1)];
        OFFSETS[self as usize]
    }

    /// Where this step leads. A step off the top or the left wraps around, to a place outside any grid.
    #[inline]
    pub fn from(self, at: Position) -> Position {
        let (down, right) = self.offset();
        Position::new(at.row.wrapping_add_signed(down), at.column.wrapping_add_signed(right))
    }
}
