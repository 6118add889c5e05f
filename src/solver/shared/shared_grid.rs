//! One grid, prepared for many queries.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use super::index::{Index, Verdict};
use crate::grid::{Edit, Grid, GridError, LiveGrid, NewLayers, OutOfMemory};
use crate::solver::bits::ends::{Ends, Floor};
use crate::solver::bits::tiled_grid::{Layers, TiledGrid};
use crate::solver::failure::Failure;
use crate::solver::limits::{Limits, Unlimited};
use crate::solver::meter::{Meter, PerTile};
use crate::solver::simd::Cpu;

/// About what building the index costs, in one end's visits for each tile. It is built once the searches that it
/// might have spared have cost as much, so even an index that never helps only about doubles the work.
const INDEX_COST: usize = 24;

/// A grid laid out once for many queries, which any number of threads may ask at the same time.
///
/// A short query costs the same on any size of grid. After enough long ones, one call builds an index of typically 1 to
/// 3 bytes a cell, which on most real maps answers the least health without a search. No solution changes.
///
/// ```
/// use safewalk::{Edit, Position, Query, SharedGrid, Solver};
///
/// let mut map = SharedGrid::new(&"010/010/000".parse()?);
/// let mut solver = Solver::new();
/// for column in 0..3 {
///     let solution = solver.solve_shared(&map, Query::new().goal(Position::new(0, column)))?;
///     assert_eq!(solution.is_survivable(1), column != 1);
/// }
/// map.edit(&[Edit::wall(Position::new(2, 1))])?;
/// assert_eq!(solver.solve_shared(&map, Query::new())?.min_health(), Some(2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SharedGrid {
    live: LiveGrid,
    pub(in crate::solver) tiled: TiledGrid,
    pub(in crate::solver) index: OnceLock<Index>,
    avoidable_work: AtomicUsize,
    /// The work at which the index is due.
    index_cost: usize,
    builder: Mutex<()>,
}

impl SharedGrid {
    /// Lays `grid` out, in 3 or 4 bits a cell, and 8 more if some cell costs more than 1.
    ///
    /// # Panics
    ///
    /// If the system has no memory for it.
    #[must_use]
    pub fn new(grid: &Grid) -> Self {
        Self::within(grid, &mut Unlimited).expect("there is memory for the grid")
    }

    pub(crate) fn within(grid: &Grid, limits: &mut dyn Limits) -> Result<Self, Failure> {
        let mut tiled = TiledGrid::new(TiledGrid::tiles_for(grid))?;
        tiled.lay_out(grid, &mut Meter::new(limits, 0))?;
        let (live, (index, avoidable_work, builder)) = (LiveGrid::new(grid.detached()?), Default::default());
        Ok(Self { live, index_cost: INDEX_COST * tiled.tiles.len(), tiled, index, avoidable_work, builder })
    }

    /// The grid as it stands. While a clone of that lives, the next edit has to copy it.
    #[must_use]
    #[inline]
    pub fn grid(&self) -> &Grid {
        self.live.grid()
    }

    /// Applies `edits` in order, at a cost that goes with their number. Each later solution is the one that the edited
    /// grid gives.
    ///
    /// Up to three edits in a grid's life cost by its whole size: the first of all, the first damage above 1, and the
    /// first that is no whole number up to 255.
    ///
    /// # Errors
    ///
    /// If one is outside the grid or has a bad damage, or there is no memory for a new layer. Then none is applied.
    pub fn edit(&mut self, edits: &[Edit]) -> Result<(), GridError> {
        edits.iter().try_for_each(|edit| edit.check(self.grid().size()))?;
        self.prepare(self.layers_to_add(edits.iter().copied()), &mut Unlimited).map_err(|_| OutOfMemory)?;
        for &edit in edits {
            self.set(edit);
        }
        Ok(())
    }

    /// Applies an edit that has been checked and prepared for.
    pub(crate) fn set(&mut self, edit: Edit) {
        if self.live.set(edit) {
            self.tiled.set(edit.position, self.live.grid().get(edit.position));
            *self.avoidable_work.get_mut() = 0;
            // Each index that is lost makes the next wait twice as long, so a map that keeps changing soon builds none.
            self.index_cost = self.index_cost.saturating_mul(if self.index.take().is_some() { 2 } else { 1 });
        }
    }

    pub(crate) fn layers_to_add(&self, edits: impl IntoIterator<Item = Edit>) -> NewLayers {
        self.live.layers_to_add(edits)
    }

    /// Does the part of an edit that costs by the whole grid. If that is stopped, nothing has changed.
    pub(crate) fn prepare(&mut self, layers: NewLayers, limits: &mut dyn Limits) -> Result<(), Failure> {
        limits.checkpoint()?;
        let mut meter = Meter::new(limits, 0);
        self.live.prepare(layers, |bytes| meter.pass(bytes))
    }

    /// The memory that sharing `grid` takes.
    pub(crate) fn bytes_for(grid: &Grid) -> usize {
        TiledGrid::tiles_for(grid) * size_of::<Layers>() + grid.bytes()
    }

    pub(in crate::solver) fn verdict(&self, ends: Ends) -> Verdict {
        self.index_for(ends).map_or(Verdict::Unknown, |index| index.verdict(&self.tiled, ends))
    }

    /// Whether the index says that the floor joins the ends.
    pub(in crate::solver) fn is_known_to_join(&self, ends: Ends) -> bool {
        self.index_for(ends).is_some_and(|index| match index.verdict(&self.tiled, ends) {
            Verdict::NoRoute => false,
            Verdict::Exactly(0) => true,
            _ => ends.floor == Floor::Open,
        })
    }

    /// It knows nothing of a free start on a wall.
    fn index_for(&self, ends: Ends) -> Option<&Index> {
        self.index.get().filter(|_| self.grid().damage(ends.start).is_some())
    }

    pub(in crate::solver) fn count_avoidable_work(&self, visits: usize) {
        if self.index.get().is_none() {
            self.avoidable_work.fetch_add(visits, Relaxed);
        }
    }

    /// One thread builds, while the others go on without. If there is no room, the count of work starts again.
    pub(in crate::solver) fn index_if_due(&self, cpu: Cpu, meter: &mut Meter<'_>) -> Result<(), Failure> {
        if self.avoidable_work.load(Relaxed) >= self.index_cost
            && let Ok(_alone) = self.builder.try_lock()
        {
            match self.index.get().map_or_else(|| Index::new(cpu, &self.tiled, self.grid().size(), meter), |_| Ok(None))
            {
                Ok(Some(index)) => drop(self.index.set(index)),
                Ok(None) | Err(Failure::OutOfMemory) => {}
                Err(failure) => return Err(failure),
            }
            self.avoidable_work.store(0, Relaxed);
        }
        Ok(())
    }
}

impl fmt::Debug for SharedGrid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("SharedGrid");
        fields.field("rows", &self.grid().rows()).field("columns", &self.grid().columns()).finish_non_exhaustive()
    }
}
