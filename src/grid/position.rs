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

    /// The [length](Step::length) of the way to `other` with nothing in it.
    #[inline(always)]
    pub(crate) fn length_to(self, other: Self, has_diagonals: bool) -> u64 {
        let (rows, columns) = (self.row.abs_diff(other.row) as u64, self.column.abs_diff(other.column) as u64);
        let saved = if has_diagonals { 2 * Step::Up.length() - Step::UpLeft.length() } else { 0 };
        Step::Up.length() * (rows + columns) - saved * rows.min(columns)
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

    /// Its place in a set of steps.
    #[inline]
    pub const fn bit(self) -> u8 {
        1 << self as u8
    }

    /// The steps of a set.
    #[inline(always)]
    pub fn each_of(mut set: u8) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let step = *Self::ALL.get(set.trailing_zeros() as usize)?;
            set &= set - 1;
            Some(step)
        })
    }

    /// The set of steps that cut no corner, given the set of those that lead to a wall.
    #[inline]
    pub fn past_corners(walls: u8) -> u8 {
        const TABLE: &[u8; 16] = &{
            let (mut table, mut walls) = ([0; 16], 0);
            while walls < 16 {
                let [up, down, left, right] = [!walls & 1, !walls >> 1 & 1, !walls >> 2 & 1, !walls >> 3 & 1];
                table[walls as usize] =
                    15 | (up & left) << 4 | (down & right) << 5 | (up & right) << 6 | (down & left) << 7;
                walls += 1;
            }
            table
        };
        TABLE[usize::from(walls % 16)]
    }

    /// The rows down and the columns to the right.
    #[inline]
    pub const fn offset(self) -> (isize, isize) {
        const OFFSETS: &[(isize, isize); 8] = &[(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (-1, 1), (1, -1)];
        OFFSETS[self as usize]
    }

    /// Where this step leads. A step off the top or the left wraps around, to a place outside any grid.
    #[inline]
    pub fn from(self, at: Position) -> Position {
        self.times(1, at)
    }

    /// Where `count` such steps lead.
    #[inline]
    pub fn times(self, count: usize, at: Position) -> Position {
        let ((down, right), count) = (self.offset(), count as isize);
        Position::new(at.row.wrapping_add_signed(down * count), at.column.wrapping_add_signed(right * count))
    }

    /// A path's length counts these. Their ratio is within 1 in 19,000 of the root of 2.
    #[inline]
    pub const fn length(self) -> u64 {
        if self as u8 >= Self::UpLeft as u8 { 99 } else { 70 }
    }
}
