"""A map that is held for many questions."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Self, Unpack

from . import _native
from ._backlog import Backlog
from ._native import Answer
from ._progress import answers_of, with_ticks
from ._question import Question
from ._reach import Reach

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


class SharedGrid:
    """One map for many questions, from `share`. It is freed when it is closed, or when nothing refers to it.

    Any number of threads may ask at once. On a server, their questions travel together on one stream.
    """

    def __init__(self, native: _native.Client) -> None:
        self._native, self._backlog = native, Backlog(native)

    def solve(self, **question: Unpack[Question]) -> Answer:
        """Answers one `Question`, after those that have been submitted."""
        if self._backlog.is_ahead():
            return self._backlog.add(question).result()
        return self._native.solve(None, None, question)

    def submit(self, **question: Unpack[Question]) -> Future[Answer]:
        """Asks without waiting for the answer, unless 100,000 questions are waiting already. Answers come in order.

        The future's callbacks run on the thread that gets the answers, so they must not wait for another future,
        and an `update` that they make does not wait its turn.
        """
        return self._backlog.add(question)

    def solve_many(
        self, questions: Iterable[Question], *, progress: bool = False, **defaults: Unpack[Question]
    ) -> Generator[Answer, None, None]:
        """Answers dicts of `solve`'s keywords in order, lazily. It reads ahead about a tenth of a second's work.

        The other keywords hold for each question that does not override them. `progress` shows a bar. An `update`
        that is made meanwhile does not reach the answers that are ready.
        """
        return answers_of(self._native.rounds(questions, defaults), questions, progress)

    def min_health(self, *, progress: bool = False, **question: Unpack[Question]) -> NDArray[np.int32]:
        """The least health of each trip, or `NO_ROUTE`. `start`, `goal` or both are N x 2 arrays."""
        ends = question.get("start", question.get("goal"))
        return with_ticks(lambda tick: self._native.min_health(None, None, question, tick), ends, progress)

    def field(self, **question: Unpack[Question]) -> NDArray[np.int32]:
        """The least health that it takes to reach a goal from each cell, or `NO_ROUTE`. N x 2 as `goal` gives N."""
        return self._native.field(None, None, question)

    def damage_field(self, **question: Unpack[Question]) -> NDArray[np.float64]:
        """As `field`, but the least damage, with its fractions. It is infinite on walls and where there is no route."""
        return self._native.damage_field(None, None, question)

    def reach(self, **question: Unpack[Question]) -> Reach:
        """Where `health` can get to from `start`. Its cost goes with the area reached."""
        return Reach(*self._native.reach(None, None, question))

    def update(self, positions: ArrayLike, damage: ArrayLike | None = None, walls: ArrayLike | None = None) -> None:
        """Changes some cells, after the questions that have been submitted and before all later ones.

        Args:
            positions: One `(row, column)`, N x 2 of those, or a mask of booleans.
            damage: One value, or one for each position. By default it is 0.
            walls: Likewise, whether the cell becomes a wall instead. By default it does not, even if it was one.
        """
        self._backlog.wait()
        self._native.update(positions, damage, walls)

    def close(self) -> None:
        """Frees the map. Questions that are still unanswered fail."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
