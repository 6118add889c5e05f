"""A response, in Python's terms."""

from dataclasses import dataclass
from typing import Final

import grpc
import numpy as np
from numpy.typing import NDArray

from ._errors import Error
from ._question import Request
from .v1 import safewalk_pb2 as pb

NO_ROUTE: Final = 2**31 - 1
"""In an array of least healths: a wall, or no route. It is above any real health."""

CODES = {code.value[0]: code for code in grpc.StatusCode}
# By its character, the rows and the columns that a step moves. The digits lie as on a keypad.
OFFSETS = np.zeros((256, 2), np.intp)
OFFSETS[list(b"7U9L5R1D3")] = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1)]


@dataclass(frozen=True, slots=True, eq=False)
class Answer:
    """The answer to one problem.

    Attributes:
        min_health: The least health that arrives alive, or None if walls leave no route.
        survivable: Whether the question's `health` is enough, or None if it gave none.
        path: The positions from start to goal, both included, as an N x 2 array. None if no path was asked for, or if
            there is none.
        directions: The same path, a character a step: U, D, L and R, and for diagonals 7, 9, 1 and 3 as on a keypad.
        path_damage: The damage of the path of `fewest_steps`. That of any other path is `min_health - 1`.
    """

    min_health: int | None
    survivable: bool | None
    path: NDArray[np.intp] | None
    directions: str | None
    path_damage: int | None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Answer) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[object, ...]:
        start = None if self.path is None else tuple(self.path[0])
        return self.min_health, self.survivable, start, self.directions, self.path_damage


def response_of(result: pb.SolveResult, index: int | None = None) -> pb.SolveResponse:
    if not result.HasField("response"):
        raise Error(CODES.get(result.error.code, grpc.StatusCode.UNKNOWN), result.error.message, index)
    return result.response


def to_answer(response: pb.SolveResponse, request: Request) -> Answer:
    path_damage = response.path_damage if response.HasField("path_damage") else None
    path, directions = None, None
    if path_damage is not None if request.fewest_steps else request.path and not response.no_route:
        directions = response.path
        steps = OFFSETS[np.frombuffer(b"5" + directions.encode(), np.uint8)]
        steps[0] = request.start
        path = steps.cumsum(axis=0)
    min_health = None if response.no_route else response.min_health
    survivable = response.survivable if response.HasField("survivable") else None
    return Answer(min_health, survivable, path, directions, path_damage)
