//! A grid as two layers of bits, for the command line, which reads them from separate files.

use bytes::Bytes;

use super::cells::Grid;
use super::plane::Plane;

impl Grid {
    /// The wire's `bits` and `walls`.
    pub(crate) fn to_bits(&self) -> (Bytes, Option<Bytes>) {
        (self.hazards.bytes().clone(), self.walls.as_ref().map(|walls| walls.bytes().clone()))
    }

    /// With safe and unsafe swapped.
    pub(crate) fn inverted(self) -> Self {
        let mut bits: Vec<u8> = self.hazards.bytes().iter().map(|byte| !byte).collect();
        let row_length = self.columns.div_ceil(8);
        for row in bits.chunks_exact_mut(row_length) {
            row[row_length - 1] &= 0xFF << (row_length * 8 - self.columns);
        }
        Self { hazards: Plane::new(bits, self.columns), ..self }
    }

    /// `ground`, which has this size or else is all safe, with a wall wherever this grid is not safe.
    pub(crate) fn as_walls_over(&self, ground: Option<&Self>) -> Self {
        let mut walls = self.hazards.bytes().to_vec();
        for more in self.walls.iter().chain(ground.and_then(|ground| ground.walls.as_ref())) {
            walls.iter_mut().zip(more.bytes()).for_each(|(wall, more)| *wall |= more);
        }
        let all_safe = || Plane::new(vec![0; walls.len()], self.columns);
        let hazards = ground.map_or_else(all_safe, |ground| ground.hazards.clone());
        Self { hazards, walls: Some(Plane::new(walls, self.columns)), ..*self }
    }
}
