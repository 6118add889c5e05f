//! Dijkstra's algorithm: a cell that is taken from the queue lowers the levels around it.

use super::goals::Goals;
use super::heap::{Entry, Heap, lesser};
use super::window::Window;
use crate::grid::Step;
use crate::query::Metric;
use crate::solver::limits::Stopped;
use crate::solver::meter::Meter;

/// The entries that are taken between checkpoints.
const STRETCH: usize = 2048;

/// `DISTANCE` says which metric it has.
pub struct Search<'a, 'm, const STEPS: usize, const DISTANCE: bool> {
    pub costs: &'a [f32],
    steps: &'a [u8],
    offsets: [isize; 8],
    pub levels: &'a mut [f64],
    goals: &'a mut Goals,
    pub meter: &'a mut Meter<'m>,
    /// The entries taken so far, and at how many the goals and the limits are next looked at.
    pub work: usize,
    goals_due: usize,
    checkpoint_due: usize,
}

impl<'a, 'm, const STEPS: usize, const DISTANCE: bool> Search<'a, 'm, STEPS, DISTANCE> {
    const METRIC: Metric = if DISTANCE { Metric::Distance } else { Metric::Cells };

    pub fn new(window: &'a Window, levels: &'a mut [f64], goals: &'a mut Goals, meter: &'a mut Meter<'m>) -> Self {
        let (costs, steps, offsets) = (&window.costs[..], &window.steps[..], window.area.offsets());
        Self { costs, steps, offsets, levels, goals, meter, work: 0, goals_due: 0, checkpoint_due: STRETCH }
    }

    /// The plain method, which suits any costs: always take the cell with the least level.
    pub fn drain(&mut self, heap: &mut Heap) -> Result<(), Stopped> {
        let mut lowered = [Entry::default(); 8];
        while heap.least() < self.ceiling() {
            let count = self.expand(heap.pop(self.levels), &mut lowered);
            for &entry in &lowered[..count] {
                heap.push(entry);
            }
            self.count(1)?;
        }
        Ok(())
    }

    pub fn ceiling(&self) -> f64 {
        self.goals.ceiling
    }

    /// False if the cell has had a lower level since, or cannot matter.
    #[inline(always)]
    #[allow(clippy::needless_bitwise_bool, reason = "a branch would be mispredicted")]
    pub fn is_current(&self, entry: Entry) -> bool {
        (self.levels[entry.cell as usize] >= entry.level) & (entry.level < self.goals.ceiling)
    }

    /// Lowers the levels around the entry's cell. Those that fell go to the front of `lowered`, and their count is returned.
    #[inline(always)]
    pub fn expand(&mut self, Entry { cell, level }: Entry, lowered: &mut [Entry; 8]) -> usize {
        let (cell, costs, mut count) = (cell as usize, self.costs, 0);
        let (levels, steps, own) = (&mut self.levels[..costs.len()], self.steps[cell], costs[cell]);
        // No branch here depends on the costs, as it would be mispredicted half of the time.
        for step in 0..STEPS {
            // A step that is not allowed stays on the cell, which lowers nothing.
            let next = cell.wrapping_add_signed(self.offsets[step] & -isize::from(steps >> step & 1));
            let (old, new) = (levels[next], level + Self::METRIC.cost_of_step(Step::ALL[step], own, costs[next]));
            levels[next] = lesser(new, old);
            lowered[count % 8] = Entry::new(next, new);
            count += usize::from(new < old);
        }
        count
    }

    /// Says that so many more entries were taken.
    #[inline(always)]
    pub fn count(&mut self, entries: usize) -> Result<(), Stopped> {
        self.work += entries;
        if self.work >= self.goals_due {
            self.goals.lower_ceiling(self.levels);
            self.goals_due = self.work + self.goals.count();
        }
        if self.work >= self.checkpoint_due {
            self.checkpoint_due = self.work + STRETCH;
            self.meter.limits.checkpoint()?;
        }
        Ok(())
    }
}
