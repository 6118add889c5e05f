"""Where a walk can get to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Final

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

NO_ROUTE: Final = 2**31 - 1
"""In an array of least healths: a wall, or no route. It is above any real health."""


@dataclass(frozen=True, eq=False)
class Reach:
    """The smallest rectangle that holds every cell which is in reach of the start.

    Attributes:
        origin: Its top left cell.
        min_health: For each of its cells, the least health of a walk from the start, or `NO_ROUTE` out of reach. It has
            no rows if even the start is out of reach.
        damage: With `max_damage`, likewise the least damage, or infinity.
    """

    origin: tuple[int, int]
    min_health: NDArray[np.int32]
    damage: NDArray[np.float64] | None = None

    @property
    def positions(self) -> NDArray[np.intp]:
        """The cells that can be reached, as an N x 2 array of positions in the grid."""
        import numpy as np

        positions = np.argwhere(self.min_health != NO_ROUTE)
        positions += self.origin
        return positions
