"""Which way to go from every cell."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING

from . import _native

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Flow:
    """For each cell, the first step of a safest walk to a goal. For a stack, `flow[i]` is the flow of one grid.

    Attributes:
        damage: The least damage from each cell, as `damage_field` gives it.
        goal: Which of the goals the walk from each cell ends at, or -1 with no route. Those of a mask are counted row
            after row, and a single goal is 0.
    """

    damage: NDArray[np.float64]
    goal: NDArray[np.int32]
    _letters: NDArray[np.uint8] = field(repr=False)

    @cached_property
    def step(self) -> NDArray[np.int8]:
        """The next step from each cell, as (down, across) on a last axis. It is (0, 0) on a goal and with no route."""
        import numpy as np

        steps = np.zeros((256, 2), np.int8)
        steps[list(b"7U9L5R1D3")] = np.argwhere(np.ones((3, 3))) - 1
        return steps.take(self._letters, axis=0)

    def path(self, start: ArrayLike) -> NDArray[np.intp] | None:
        """The positions from `start` to its goal, both included, as an N x 2 array. None with no route."""
        if self._letters.ndim != 2:
            raise TypeError("this is the flow of a stack: take the path on one of its grids, as flow[i].path(start)")
        return _native.follow(self._letters, start)

    def __getitem__(self, index: int | slice) -> Flow:
        if self._letters.ndim == 2:
            raise TypeError("this is the flow of one grid: for a cell, index its `step`, `goal` or `damage`")
        if not isinstance(index, Integral | slice):
            raise TypeError("a flow takes a grid's number or a slice: otherwise index its `step`, `goal` or `damage`")
        return Flow(self.damage[index], self.goal[index], self._letters[index])
