from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any, Self, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._question import Question

__all__ = ["Answer", "Client", "Rounds", "Submission", "follow", "main"]

@final
class Answer:
    """The answer to one problem."""

    def __new__(cls, parts: tuple[object, ...]) -> Self: ...
    @property
    def min_health(self) -> int | None:
        """The least health that arrives alive, or None if walls leave no route."""
    @property
    def damage(self) -> float | None:
        """The least damage of any walk, or None if walls leave no route."""
    @property
    def survivable(self) -> bool | None:
        """Whether the question's `health` is enough, or None if it gave none."""
    @property
    def path(self) -> NDArray[np.intp] | None:
        """The positions from start to goal, both included, as an N x 2 array. None if there is no path."""
    @property
    def directions(self) -> str | None:
        """The same path, a character a step: U, D, L and R, and for diagonals 7, 9, 1 and 3 as on a keypad."""
    @property
    def path_damage(self) -> float | None:
        """The damage of a path of `fewest_steps`, or of one that only gets close. Any other path's is `damage`."""

@final
class Submission:
    def wait(self, timeout: float | None) -> bool: ...
    def outcome(self) -> Answer | BaseException: ...
    def cancel(self) -> None: ...
    def next_due(self) -> tuple[Any, Answer | BaseException] | None: ...

@final
class Rounds:
    def __iter__(self) -> Self: ...
    def __next__(self) -> list[Answer]: ...

@final
class Client:
    @staticmethod
    def local(workers: int | None) -> Client: ...
    @staticmethod
    def connect(
        addresses: list[str],
        token: str | None,
        insecure_token: bool,
        tls_ca: bytes | None,
        tls_identity: tuple[bytes, bytes] | None,
        retry_for: float | None,
    ) -> Client: ...
    @property
    def is_remote(self) -> bool: ...
    @property
    def workers(self) -> int | None: ...
    def share(self, grid: ArrayLike, walls: ArrayLike | None, timeout: float | None) -> Client: ...
    def solve(self, grid: ArrayLike | None, walls: ArrayLike | None, question: Question) -> Answer: ...
    def reach(
        self, grid: ArrayLike | None, walls: ArrayLike | None, question: Question
    ) -> tuple[tuple[int, int], NDArray[np.int32], NDArray[np.float64] | None]: ...
    def arrays(
        self,
        method: str,
        grid: ArrayLike | None,
        walls: ArrayLike | None,
        question: Question,
        tick: Callable[[int], object] | None,
    ) -> list[NDArray[Any]]: ...
    def rounds(self, problems: Iterable[object], walls: ArrayLike | None, defaults: Question) -> Rounds: ...
    def submit(self, question: Question) -> Future[Answer]: ...
    def last_future(self) -> Future[Answer] | None: ...
    def update(self, positions: ArrayLike, damage: ArrayLike | None, walls: ArrayLike | None) -> None: ...
    def walls(self) -> NDArray[np.bool_]: ...
    def layers(self) -> tuple[NDArray[np.float32], NDArray[np.bool_]]: ...
    def close(self) -> None: ...

def follow(next_steps: NDArray[np.uint8], start: ArrayLike) -> NDArray[np.intp] | None: ...
def main(arguments: list[str]) -> int: ...
