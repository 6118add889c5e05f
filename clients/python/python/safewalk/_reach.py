"""Where a health can get to."""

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
    """The smallest rectangle that holds every cell which a health can get to from the start.

    Attributes:
        origin: Its top left cell.
        min_health: For each of its cells, the least health of a walk from the start, or `NO_ROUTE` where that is above
            the health. It has no rows if the health does not survive the start.
    """

    origin: tuple[int, int]
    min_health: NDArray[np.int32]

    @property
    def positions(self) -> NDArray[np.intp]:
        """The cells that can be reached, as an N x 2 array of positions in the grid."""
        import numpy as np

        positions = np.argwhere(self.min_health != NO_ROUTE)
        positions += self.origin
        return positions
