"""Least-damage paths on numpy grids, solved in this process or by a safewalk server.

    answer = safewalk.solve(terrain, health=20, goals=exits, moves=8, path=True)
    labels = safewalk.min_health(levels)
    crowd = safewalk.flow(terrain, goals=exits)
    with safewalk.connect("host:50051") as client:  # the same methods, on a server
        fields = client.field(levels)

A grid holds each cell's damage: booleans, or numbers of 0 or more. A walk pays for every cell that it stands on, start
and goal included, and must arrive with some health left. Positions are `(row, column)`.
"""

from ._client import Client, connect, local
from ._errors import Error, StatusCode
from ._flow import Flow
from ._native import Answer
from ._question import Question
from ._reach import NO_ROUTE, Reach
from ._shared import SharedGrid

_here = local()
solve = _here.solve
min_health = _here.min_health
damage = _here.damage
solve_many = _here.solve_many
field = _here.field
damage_field = _here.damage_field
flow = _here.flow
reach = _here.reach
share = _here.share

__all__ = [
    "NO_ROUTE",
    "Answer",
    "Client",
    "Error",
    "Flow",
    "Question",
    "Reach",
    "SharedGrid",
    "StatusCode",
    "connect",
    "damage",
    "damage_field",
    "field",
    "flow",
    "local",
    "min_health",
    "reach",
    "share",
    "solve",
    "solve_many",
]
