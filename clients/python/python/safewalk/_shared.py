"""A map that is held for many questions."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future
from typing import TYPE_CHECKING, Any, Self, Unpack

from . import _native
from ._flow import Flow
from ._future import is_in_callback
from ._native import Answer
from ._progress import answers_of, with_ticks
from ._question import Question
from ._reach import Reach

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


class SharedGrid:
    """One map for many questions, from `share`. It is freed when it is closed, or when nothing refers to it.

    Any number of threads may ask at once, and so may a future's callback or a signal handler. On a server, their
    questions travel together on one stream.
    """

    def __init__(self, native: _native.Client) -> None:
        self._native = native

    @property
    def walls(self) -> NDArray[np.bool_]:
        """A copy of the walls, as all updates so far leave them."""
        return self._native.walls()

    def solve(self, **question: Unpack[Question]) -> Answer:
        """Answers one `Question`, after those that have been submitted."""
        last, answer = self._native.last_future(), self._native.solve(None, None, question)
        # That has its outcome by now, but may not be settled. Settling it from a callback would break their order.
        if last is not None and not is_in_callback():
            with contextlib.suppress(CancelledError):
                last.exception()
        return answer

    def submit(self, **question: Unpack[Question]) -> Future[Answer]:
        """Asks without waiting for the answer, unless 100,000 questions are waiting already. Answers come in order.

        The future's callbacks run in that order, on a thread of the map's own.
        """
        return self._native.submit(question)

    def solve_many(
        self, questions: Iterable[Question], *, progress: bool = False, **defaults: Unpack[Question]
    ) -> Generator[Answer, None, None]:
        """Answers dicts of `solve`'s keywords in order, lazily. It reads ahead about a tenth of a second's work.

        The other keywords hold for each question that does not override them. `progress` shows a bar. An `update`
        that is made meanwhile does not reach the answers that are ready.
        """
        return answers_of(self._native.rounds(questions, None, defaults), questions, progress)

    def min_health(self, *, progress: bool = False, **question: Unpack[Question]) -> NDArray[np.int32]:
        """The least health of each trip, or `NO_ROUTE`. `start`, `goal` or both are N x 2 arrays."""
        return self._for_each_trip("min_health", question, progress)

    def damage(self, *, progress: bool = False, **question: Unpack[Question]) -> NDArray[np.float64]:
        """As `min_health`, but the least damage, with its fractions. It is infinite where there is no route."""
        return self._for_each_trip("damage", question, progress)

    def field(self, **question: Unpack[Question]) -> NDArray[np.int32]:
        """The least health that it takes to reach a goal from each cell, or `NO_ROUTE`. N x 2 as `goal` gives N."""
        return self._native.arrays("field", None, None, question, None)[0]

    def damage_field(self, **question: Unpack[Question]) -> NDArray[np.float64]:
        """As `field`, but the least damage, with its fractions. It is infinite on walls and where there is no route."""
        return self._native.arrays("damage_field", None, None, question, None)[0]

    def flow(self, **question: Unpack[Question]) -> Flow:
        """Which way to go from each cell, and to which goal that leads. N x 2 as `goal` gives N."""
        return Flow(*self._native.arrays("flow", None, None, question, None))

    def reach(self, **question: Unpack[Question]) -> Reach:
        """Where a walk from `start` can get to, within `health` or `max_damage`. Its time goes with the area."""
        return Reach(*self._native.reach(None, None, question))

    def update(self, positions: ArrayLike, damage: ArrayLike | None = None, walls: ArrayLike | None = None) -> None:
        """Changes some cells, after the questions that have been submitted and before all later ones. It never waits.

        Args:
            positions: One `(row, column)`, N x 2 of those, or a mask of booleans.
            damage: One value, or one for each position. Without `walls`, a wall among them is a `ValueError`.
            walls: Likewise, whether the cell is a wall. Without `damage`, a cell that is opened gets back the damage
                that it last had, and one that never had any is a `ValueError`.
        """
        self._native.update(positions, damage, walls)

    def close(self) -> None:
        """Frees the map. Questions that are still unanswered fail."""
        self._native.close()

    def __reduce__(self) -> tuple[Callable[..., SharedGrid], tuple[object, ...]]:
        if self._native.is_remote:
            raise TypeError("a map on a server cannot be pickled or copied: send the arrays, and `share` them there")
        damage, walls = self._native.layers()
        whole = damage.clip(max=255).astype("u1")
        return share_here, (whole if (whole == damage).all() else damage, walls, self._native.workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _for_each_trip(self, method: str, question: Question, progress: bool) -> NDArray[Any]:
        ends = question.get("start", question.get("goal"))
        return with_ticks(lambda tick: self._native.arrays(method, None, None, question, tick)[0], ends, progress)


def share_here(grid: ArrayLike, walls: ArrayLike, workers: int | None) -> SharedGrid:
    """A pickled map names this function, so it must stay."""
    return SharedGrid(_native.Client.local(workers).share(grid, walls, None))
