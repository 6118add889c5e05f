"""Least-damage paths on numpy grids, solved by a safewalk server.

    with safewalk.local() as client:
        labels = client.min_health(levels)
        answer = client.solve(terrain, health=20, goals=exits, moves=8, path=True)

A grid holds each cell's damage: booleans, or whole numbers from 0 to 255. A walk pays for every cell that it stands on,
start and goal included, and must arrive with a health of at least 1. Positions are `(row, column)`.
"""

from ._answer import NO_ROUTE, Answer
from ._client import Client, connect, local
from ._errors import Error
from ._question import Question
from ._shared import SharedGrid

__all__ = ["NO_ROUTE", "Answer", "Client", "Error", "Question", "SharedGrid", "connect", "local"]
