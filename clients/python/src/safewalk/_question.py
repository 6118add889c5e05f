"""What can be asked about a grid, and its encoding."""

import math
import operator
import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._grids import Grid
from .v1 import safewalk_pb2 as pb

MOVES = {"4": pb.MOVES_UNSPECIFIED, "8": pb.MOVES_EIGHT, "8-cutting": pb.MOVES_EIGHT_CUTTING}


class Question(TypedDict, total=False):
    """The keywords that every way of asking takes.

    Attributes:
        health: The health to start with. It decides `survivable`, and the path of `fewest_steps`.
        start: By default the top left.
        goal: By default the bottom right.
        goals: Instead of `goal`, several positions. The walk ends at the safest, and of those at the nearest.
        moves: 4 by default. 8 adds diagonals, but not past the corner of a wall; "8-cutting" allows those too.
        path: Asks for the path of least damage, and of those the shortest.
        fewest_steps: Asks instead for the path with the fewest steps that `health` survives.
        timeout: The seconds that the whole call may take.
    """

    health: int | None
    start: Sequence[int] | NDArray[np.integer[Any]] | None
    goal: Sequence[int] | NDArray[np.integer[Any]] | None
    goals: ArrayLike | None
    moves: Literal[4, 8, "8-cutting"]
    path: bool
    fewest_steps: bool
    timeout: float | None


class Request(NamedTuple):
    """An encoded SolveRequest, and what it takes to read the response."""

    encoded: bytes
    # Whether a server without the `safewalk-api` header would misread it.
    needs_api_2: bool
    start: tuple[int, int]
    path: bool
    fewest_steps: bool
    # By `time.monotonic`.
    deadline: float

    def on(self, grid: Grid) -> "Request":
        encoded = self.encoded + field(pb.SolveRequest.GRID_FIELD_NUMBER, grid.encoded)
        return Request(encoded, self.needs_api_2 or grid.has_damage, *self[2:])


def to_request(question: Question, *, include_field: bool = False) -> Request:
    if unknown := question.keys() - Question.__optional_keys__:
        raise TypeError(f"unknown keyword {unknown.pop()!r}, expected one of {', '.join(Question.__annotations__)}")
    request, start = pb.SolveRequest(), (0, 0)
    if (health := question.get("health")) is not None:
        try:
            request.health = min(operator.index(health), 2**31 - 1)
        except TypeError:
            raise TypeError(f"health: found {health!r}, expected an integer") from None
    if (given := question.get("start")) is not None:
        start = request.start.row, request.start.column = position("start", given)
    if (given := question.get("goal")) is not None:
        request.goal.row, request.goal.column = position("goal", given)
    if (goals := question.get("goals")) is not None:
        array = np.asarray(goals)
        if array.ndim != 2 or len(array) == 0:
            raise ValueError(f"goals: found the shape {array.shape}, expected at least one (row, column)")
        for row, column in (position("goals", goal) for goal in array.tolist()):
            request.goals.add(row=row, column=column)
    if (moves := MOVES.get(str(question.get("moves", 4)))) is None:
        raise ValueError(f"moves: found {question['moves']!r}, expected 4, 8 or '8-cutting'")
    fewest_steps = bool(question.get("fewest_steps"))
    if path := fewest_steps or bool(question.get("path")):
        request.include_path = True
    if needs_api_2 := bool(moves) or fewest_steps or include_field or goals is not None:
        request.moves, request.include_field = moves, include_field
        request.objective = pb.OBJECTIVE_FEWEST_STEPS if fewest_steps else pb.OBJECTIVE_UNSPECIFIED
    return Request(request.SerializeToString(), needs_api_2, start, path, fewest_steps, deadline_of(question))


def deadline_of(question: Question) -> float:
    timeout = question.get("timeout")
    return math.inf if timeout is None else time.monotonic() + timeout


def seconds_until(deadline: float) -> float | None:
    return None if deadline == math.inf else max(0, deadline - time.monotonic())


def position(name: str, given: Any) -> tuple[int, int]:
    try:
        row, column = given
        return operator.index(row), operator.index(column)
    except (TypeError, ValueError):
        raise ValueError(f"{name}: found {given!r}, expected (row, column) as two integers") from None


def field(number: int, message: bytes) -> bytes:
    """An encoded message as a field of another. Such fields can simply be joined, which spares protobuf's copies."""
    head, length = bytearray([number << 3 | 2]), len(message)
    while length >= 0x80:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    head.append(length)
    return b"".join((head, message))
