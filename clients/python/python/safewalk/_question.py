"""What can be asked about a grid."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypedDict

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Question(TypedDict, total=False):
    """The keywords that every way of asking takes.

    Attributes:
        health: The health to start with. It decides `survivable`, a reach, and the path of `fewest_steps`.
        start: `(row, column)`, by default the top left. Where the answer is an array, it may be N x 2, one for each.
        goal: Likewise, by default the bottom right.
        goals: Instead of `goal`, N x 2 positions or a mask of booleans. The walk ends at the safest, and of those at
            the nearest.
        moves: 4 by default. 8 adds diagonals, but not past the corner of a wall; "8-cutting" allows those too.
        metric: "cells" by default, where a walk pays for each cell that it stands on. With "distance", it pays for each
            step: its length times the mean damage of its two cells.
        cell_size: By distance, a cell's `(height, width)`, or one number for both. By default it is 1.
        path: Asks for the path of least damage, and of those the shortest.
        fewest_steps: Asks instead for the path with the fewest steps that `health` survives.
        closest: Asks for the path too. With no route, that leads to the reachable cell nearest to the goal.
        free_start: Counts the start as a safe cell, even if it is a wall.
        max_damage: Bounds a reach in place of `health`.
        timeout: The seconds that the whole call may take.
    """

    health: int | None
    start: ArrayLike | None
    goal: ArrayLike | None
    goals: ArrayLike | None
    moves: Literal[4, 8, "8-cutting"]
    metric: Literal["cells", "distance"]
    cell_size: ArrayLike | None
    path: bool
    fewest_steps: bool
    closest: bool
    free_start: bool
    max_damage: float | None
    timeout: float | None
