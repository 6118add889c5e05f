//! One tile of up to 64 x 64 cells, relaxed by sweeps until nothing changes.
//!
//! The tile is cut into 4 x 4 blocks, and a vector holds the same cell of each block. So a sweep is an ordinary loop
//! over one block that does all 16 at once. Each block has a ring of its neighbours' cells.
//!
//! A cell holds the *health* that is left on it, which is [`FULL_HEALTH`] at the tile's `base` level. So a cell that
//! has not been reached holds 0, and a wall is a cell that takes all health.

use super::costs::{WALL_COST, costs_from};
use super::levels::UNREACHED;
use crate::grid::{Grid, Position, Step};
use crate::query::Moves;
use crate::solver::simd::{Block, Direction, Vector};
use crate::solver::tiling::SIDE;

const BLOCKS: usize = 4;
const WORDS: usize = BLOCKS * BLOCKS;
/// The side of the largest block, with its ring.
const SPAN: usize = SIDE / BLOCKS + 2;
/// The most that a cell costs. With no more health than this, the next step could leave none.
const MAX_COST: u16 = u8::MAX as u16;
const FULL_HEALTH: u16 = WALL_COST - MAX_COST;

type WordPlane = [[Block; SPAN]; SPAN];

/// The levels along one side of a tile, from the ring at one end to the ring at the other.
pub type Edge = [u32; SIDE + 2];

/// The levels in this tile lie too far apart for 16 bits.
pub struct TooDeep;

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct SweptTile {
    health: WordPlane,
    costs: WordPlane,
    /// The size of a block.
    height: usize,
    width: usize,
    base: u32,
    /// By [`Step`], as the neighbours were last told of them.
    pub edges: [Edge; 4],
    /// By [`Step`], whether the neighbour's edge has changed since it was received.
    pub has_news: [bool; 4],
}

/// By the size of a block, where each row and each column of a tile is among the words of a plane. The ring is line 0.
static ROWS: [[u16; SIDE + 2]; SPAN - 1] = offsets(SPAN * WORDS, true);
static COLUMNS: [[u16; SIDE + 2]; SPAN - 1] = offsets(WORDS, false);

const fn offsets(stride: usize, is_row: bool) -> [[u16; SIDE + 2]; SPAN - 1] {
    let (mut offsets, mut size) = ([[0; SIDE + 2]; SPAN - 1], 1);
    while size < SPAN - 1 {
        let mut line = 0;
        while line < BLOCKS * size + 2 {
            let block = if line > BLOCKS * size { BLOCKS - 1 } else { line.saturating_sub(1) / size };
            let word = if is_row { block * BLOCKS } else { Block::word_index(block) };
            offsets[size][line] = ((line - block * size) * stride + word) as u16;
            line += 1;
        }
        size += 1;
    }
    offsets
}

impl SweptTile {
    /// Makes this the tile at `corner`, in which no level will be below `base`.
    #[inline(always)]
    pub fn lay_out<V: Vector>(
        &mut self,
        grid: &Grid,
        moves: Moves,
        corner: Position,
        extent: (usize, usize),
        base: u32,
    ) {
        let (height, width) = (extent.0.div_ceil(BLOCKS), extent.1.div_ceil(BLOCKS));
        (self.height, self.width, self.base) = (height, width, base);
        (self.edges, self.has_news) = ([[UNREACHED; SIDE + 2]; 4], [true; 4]);
        self.health[..height + 2].as_flattened_mut().fill(Block::default());
        for row in 0..height {
            let mut lines = [[WALL_COST; SIDE]; BLOCKS];
            for (line, row) in lines.iter_mut().zip((row..extent.0).step_by(height)) {
                *line = costs_from(grid, Position::new(corner.row + row, corner.column));
            }
            let mut pieces = [Block::default(); WORDS];
            for (word, piece) in pieces.iter_mut().enumerate() {
                let block = Block::word_index(word);
                bytemuck::cast_mut::<_, [u16; WORDS]>(piece)
                    .copy_from_slice(&lines[block / BLOCKS][block % BLOCKS * width..][..WORDS]);
            }
            self.costs[row + 1][1..=WORDS].copy_from_slice(&transpose::<V>(&pieces));
        }
        // Only the rule about corners looks at the cost of a cell in a ring.
        if moves == Moves::Eight {
            for row in &mut self.costs[..height + 2] {
                (row[0], row[width + 1]) = Default::default();
            }
            (self.costs[0], self.costs[height + 1]) = Default::default();
            for side in Step::STRAIGHT {
                let (mut at, offsets) = (Step::UpLeft.from(corner), self.line(side, 0));
                at.row = at.row.wrapping_add(if side == Step::Down { BLOCKS * height + 1 } else { 0 });
                at.column = at.column.wrapping_add(if side == Step::Right { BLOCKS * width + 1 } else { 0 });
                for offset in offsets {
                    words_mut(&mut self.costs)[offset] = if grid.damage(at).is_some() { 0 } else { WALL_COST };
                    at = if side <= Step::Down { Step::Right } else { Step::Down }.from(at);
                }
            }
            fill_rings::<V>(&mut self.costs, height, width);
        }
    }

    /// Makes the cell at `row` and `column` a source.
    #[inline(always)]
    pub fn start_at(&mut self, row: usize, column: usize, is_free: bool) {
        let offset = self.offset(row, column);
        words_mut(&mut self.health)[offset] =
            FULL_HEALTH.saturating_sub(if is_free { 0 } else { words(&self.costs)[offset] });
    }

    #[inline(always)]
    pub fn level(&self, row: usize, column: usize) -> u32 {
        self.level_of(words(&self.health)[self.offset(row, column)])
    }

    /// Calls `each` with the number and the levels of each row, in no order. Beyond the map there may be a few more.
    #[inline(always)]
    pub fn for_each_row<V: Vector>(&self, mut each: impl FnMut(usize, &[u32; SIDE])) {
        for row in 0..self.height {
            let mut lines = [[0; SIDE]; BLOCKS];
            let pieces = transpose::<V>(self.health[row + 1][1..].first_chunk().expect("a block is within its ring"));
            // Each piece runs on into the place of the next, which then replaces that part.
            for block in 0..WORDS {
                let piece: &[u16; WORDS] = bytemuck::cast_ref(&pieces[Block::word_index(block)]);
                lines[block / BLOCKS][block % BLOCKS * self.width..][..WORDS].copy_from_slice(piece);
            }
            for (block, line) in lines.iter().enumerate() {
                let mut levels = [0; SIDE];
                levels.iter_mut().zip(line).for_each(|(level, &health)| *level = self.level_of(health));
                each(block * self.height + row, &levels);
            }
        }
    }

    /// Takes the levels of the neighbour on `side` into the ring.
    #[inline(always)]
    pub fn receive(&mut self, side: Step, edge: &Edge) -> Result<(), TooDeep> {
        let (mut health, mut is_too_deep) = ([0; SIDE + 2], false);
        for (health, &level) in health.iter_mut().zip(edge) {
            *health = (self.base + u32::from(FULL_HEALTH)).saturating_sub(level) as u16;
            is_too_deep |= level != UNREACHED && *health <= MAX_COST;
        }
        for (offset, health) in self.line(side, 0).zip(health) {
            let known = &mut words_mut(&mut self.health)[offset];
            *known = health.max(*known);
        }
        if is_too_deep { Err(TooDeep) } else { Ok(()) }
    }

    /// Updates the edge on `side`. Returns those of its levels that have changed, with [`UNREACHED`] for the others.
    #[inline(always)]
    pub fn publish(&mut self, side: Step) -> Edge {
        let mut edge = [0; SIDE + 2];
        for (health, offset) in edge.iter_mut().zip(self.line(side, 1)) {
            *health = words(&self.health)[offset].into();
        }
        for level in &mut edge {
            *level = self.level_of(*level as u16);
        }
        let mut changed = std::mem::replace(&mut self.edges[side as usize], edge);
        for (told, level) in changed.iter_mut().zip(edge) {
            *told = if level < *told { level } else { UNREACHED };
        }
        changed
    }

    /// Sweeps until nothing changes, or `most` times. Returns how often that was.
    #[inline(always)]
    pub fn relax<V: Vector>(&mut self, moves: Moves, most: usize) -> Result<usize, TooDeep> {
        let sweeps = match moves {
            Moves::Four => self.relax_by::<V, false, false>(most),
            Moves::Eight => self.relax_by::<V, true, true>(most),
            Moves::EightCutting => self.relax_by::<V, true, false>(most),
        };
        // The low byte of this difference is 0 unless a cell's health is from 1 to the most that a cell costs.
        let (enough, mut lacking) = (V::load(&Block::of_words(MAX_COST + 1)), V::empty());
        for health in self.health[1..=self.height].as_flattened() {
            lacking = lacking | enough.sub_words(V::load(health));
        }
        if lacking.meets(V::load(&Block::of_words(MAX_COST))) { Err(TooDeep) } else { Ok(sweeps) }
    }

    #[inline(always)]
    fn relax_by<V: Vector, const DIAGONALS: bool, const CORNERS: bool>(&mut self, most: usize) -> usize {
        let mut quiet = 0;
        for sweeps in 0..most {
            fill_rings::<V>(&mut self.health, self.height, self.width);
            let has_changed = match sweeps % 4 {
                0 => self.sweep::<V, DIAGONALS, CORNERS, true, true>(),
                1 => self.sweep::<V, DIAGONALS, CORNERS, false, false>(),
                2 => self.sweep::<V, DIAGONALS, CORNERS, true, false>(),
                _ => self.sweep::<V, DIAGONALS, CORNERS, false, true>(),
            };
            // One sweep down and one up try every step.
            quiet = if has_changed { 0 } else { quiet + 1 };
            if quiet == 2 {
                return sweeps + 1;
            }
        }
        most
    }

    /// Gives each cell the best that its own row and the row behind offer. What it gains goes on in the same sweep, in
    /// the direction of the loops. Returns whether any cell gained.
    #[inline(always)]
    fn sweep<V: Vector, const DIAGONALS: bool, const CORNERS: bool, const DOWN: bool, const RIGHT: bool>(
        &mut self,
    ) -> bool {
        let (health, costs) = (&mut self.health, &self.costs);
        let (height, width) = (self.height.min(SPAN - 2), self.width.min(SPAN - 2));
        let (mut changes, max_cost) = (V::empty(), V::load(&Block::of_words(MAX_COST)));
        for row in (0..height).map(|row| if DOWN { row + 1 } else { height - row }) {
            let mut last = V::load(&health[row][if RIGHT { 0 } else { width + 1 }]);
            for column in (0..width).map(|column| if RIGHT { column + 1 } else { width - column }) {
                let (behind, ahead) =
                    (if DOWN { row - 1 } else { row + 1 }, if RIGHT { column + 1 } else { column - 1 });
                let mut best = V::load(&health[row][ahead]).max_words(V::load(&health[behind][column]));
                if DIAGONALS {
                    // A wall beside a diagonal step takes all of its health, and any other cell none.
                    let beside = [&costs[row][column - 1], &costs[row][column + 1], &costs[behind][column]];
                    let [mut left, mut right, mut between] = [V::empty(); 3];
                    if CORNERS {
                        left = V::load(beside[0]).sub_words(max_cost);
                        right = V::load(beside[1]).sub_words(max_cost);
                        between = V::load(beside[2]).sub_words(max_cost);
                    }
                    let from_left = V::load(&health[behind][column - 1]).sub_words(left);
                    let from_right = V::load(&health[behind][column + 1]).sub_words(right);
                    best = best.max_words(from_left.max_words(from_right).sub_words(between));
                }
                let (own, cost) = (V::load(&health[row][column]), V::load(&costs[row][column]));
                // The cell before comes in last, since each cell has to wait for it.
                last = own.max_words(best.sub_words(cost)).max_words(last.sub_words(cost));
                changes = changes | own ^ last;
                health[row][column] = last.block();
            }
        }
        !changes.is_empty()
    }

    /// The offsets of the line that is `depth` cells inside the ring on `side`.
    #[inline(always)]
    fn line(&self, side: Step, depth: usize) -> impl Iterator<Item = usize> + use<> {
        let (rows, columns) =
            (&ROWS[self.height][..BLOCKS * self.height + 2], &COLUMNS[self.width][..BLOCKS * self.width + 2]);
        let (fixed, along) = match side {
            Step::Up => (rows[depth], columns),
            Step::Down => (rows[rows.len() - 1 - depth], columns),
            Step::Left => (columns[depth], rows),
            _ => (columns[columns.len() - 1 - depth], rows),
        };
        along.iter().map(move |along| usize::from(fixed + along))
    }

    #[inline(always)]
    fn offset(&self, row: usize, column: usize) -> usize {
        (ROWS[self.height][row + 1] + COLUMNS[self.width][column + 1]).into()
    }

    #[inline(always)]
    fn level_of(&self, health: u16) -> u32 {
        if health == 0 { UNREACHED } else { self.base + u32::from(FULL_HEALTH - health) }
    }
}

/// Raises each block's ring to what the blocks beside it hold. Columns go first, so that the rows bring the corners.
#[inline(always)]
fn fill_rings<V: Vector>(plane: &mut WordPlane, height: usize, width: usize) {
    let (leftmost, rightmost) = (V::load(&Block([0xFFFF; 4])), V::load(&Block([0xFFFF << 48; 4])));
    for row in &mut plane[..height + 2] {
        let (first, last) = (V::load(&row[1]), V::load(&row[width]));
        raise(&mut row[0], last.step(Direction::Down).without(leftmost));
        raise(&mut row[width + 1], first.step(Direction::Up).without(rightmost));
    }
    let (above, rest) = plane.split_at_mut(1);
    let (rows, below) = rest.split_at_mut(height);
    for (column, (above, below)) in above[0].iter_mut().zip(&mut below[0]).enumerate().take(width + 2) {
        raise(above, V::load(&rows[height - 1][column]).shift_lanes(Direction::Down));
        raise(below, V::load(&rows[0][column]).shift_lanes(Direction::Up));
    }
}

/// Makes word `i` of block `j` word `j` of block `i`. Four perfect shuffles do that.
#[inline(always)]
fn transpose<V: Vector>(blocks: &[Block; WORDS]) -> [Block; WORDS] {
    let mut blocks = *blocks;
    for _ in 0..WORDS.ilog2() {
        let before = blocks;
        for (index, pair) in blocks.as_chunks_mut().0.iter_mut().enumerate() {
            let [low, high] = V::load(&before[index]).interleave_words(V::load(&before[index + WORDS / 2]));
            *pair = [low.block(), high.block()];
        }
    }
    blocks
}

#[inline(always)]
fn raise<V: Vector>(block: &mut Block, to: V) {
    *block = V::load(block).max_words(to).block();
}

#[inline(always)]
fn words(plane: &WordPlane) -> &[u16; SPAN * SPAN * WORDS] {
    bytemuck::cast_ref(plane)
}

#[inline(always)]
fn words_mut(plane: &mut WordPlane) -> &mut [u16; SPAN * SPAN * WORDS] {
    bytemuck::cast_mut(plane)
}
