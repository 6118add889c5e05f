"""The Python client beside the libraries that its users would otherwise import, on the same problems.

Every answer is compared. docs/performance.md has the command.
"""

import time
from collections.abc import Callable
from typing import Any

import dijkstra3d
import numpy as np
import pyastar2d
import tcod.path
from numpy.typing import NDArray
from skimage.graph import MCP

import safewalk

Array = NDArray[Any]
Place = tuple[int, int]
Trips = list[tuple[Place, Place]]
# A rival finds a path, both ends included, over the weights that `weigh` makes.
Rival = Callable[[Array], Callable[[Place, Place], Array]]

# The libraries take seconds for these, so they are timed on a sample and scaled up.
SAMPLE = 5000


def with_pyastar2d(weights: Array) -> Callable[[Place, Place], Array]:
    floats = np.where(weights == 0, np.inf, weights).astype(np.float32)
    return lambda start, goal: np.asarray(pyastar2d.astar_path(floats, start, goal))


def with_tcod(weights: Array) -> Callable[[Place, Place], Array]:
    graph = tcod.path.SimpleGraph(cost=weights, cardinal=1, diagonal=0)

    def find(start: Place, goal: Place) -> Array:
        finder = tcod.path.Pathfinder(graph)
        finder.add_root(start)
        return finder.path_to(goal)

    return find


def with_dijkstra3d(weights: Array) -> Callable[[Place, Place], Array]:
    floats = np.where(weights == 0, np.inf, weights).astype(np.float32)
    return lambda start, goal: np.asarray(dijkstra3d.dijkstra(floats, start, goal, connectivity=4))


def with_scikit_image(weights: Array) -> Callable[[Place, Place], Array]:
    search = MCP(np.where(weights == 0, -1.0, weights), fully_connected=False)

    def find(start: Place, goal: Place) -> Array:
        search.find_costs([start], [goal])
        return np.array(search.traceback(goal))

    return find


RIVALS: dict[str, Rival] = {
    "pyastar2d": with_pyastar2d,
    "tcod": with_tcod,
    "dijkstra3d": with_dijkstra3d,
    "scikit-image": with_scikit_image,
}


def weigh(damage: Array) -> Array:
    """To these libraries 0 is a wall, so a safe cell weighs 1 and an unsafe one more than any detour."""
    return 1 + 1000 * damage.astype(np.int32)


def timed(work: Callable[[], Any]) -> tuple[Array, float]:
    began = time.perf_counter()
    return np.asarray(work()), time.perf_counter() - began


def compare(name: str, ours: Callable[[], Any], theirs: Callable[[str], Any], scale: float = 1) -> None:
    """`theirs` gives a library's answers, which are the first of ours, or None if it cannot be asked."""
    expected, our_time = min((timed(ours) for _ in range(3)), key=lambda run: run[1])
    cells = [f"{our_time:.3g} s"]
    for rival in RIVALS:
        answers, their_time = timed(lambda rival=rival: theirs(rival))  # type: ignore[misc]
        if answers.shape and not np.array_equal(answers, expected[: len(answers)]):
            raise SystemExit(f"{name}: {rival} gives other answers")
        cells.append(f"{their_time * scale / our_time:.3g}x" if answers.shape else "")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def label_stack(client: safewalk.Client, random: np.random.Generator) -> None:
    shares = np.resize([10, 30, 50, 70, 90], 100_000).reshape(-1, 1, 1)
    stack = random.integers(100, size=(100_000, 50, 50), dtype=np.uint8) < shares

    def theirs(rival: str) -> list[int]:
        paths = ((grid, RIVALS[rival](weigh(grid))((0, 0), (49, 49))) for grid in stack[:SAMPLE])
        return [grid[tuple(path.T)].sum() + 1 for grid, path in paths]

    compare("Label 100,000 grids of 50 x 50", lambda: client.min_health(stack), theirs, len(stack) / SAMPLE)


def routes(client: safewalk.Client, name: str, damage: Array, walls: Array, trips: Trips, *, at_once: bool) -> None:
    """On a map with no damage the answer is the number of steps, and otherwise the damage."""
    weights = np.where(walls, 0, np.maximum(damage, 1)).astype(np.int32)

    def ours() -> list[int]:
        with client.share(damage, walls) as shared:
            questions: list[safewalk.Question] = [{"start": start, "goal": goal, "path": True} for start, goal in trips]
            answers = shared.solve_many(questions) if at_once else (shared.solve(**question) for question in questions)
            return [weights[tuple(np.asarray(answer.path).T)].sum() for answer in answers]

    def theirs(rival: str) -> list[int]:
        find = RIVALS[rival](weights)
        return [weights[tuple(find(start, goal).T)].sum() for start, goal in trips]

    compare(name, ours, theirs)


def field(client: safewalk.Client, side: int, count: int, random: np.random.Generator) -> None:
    maps = random.integers(1, 10, (count, side, side), np.int32)

    def theirs(rival: str, damage: Array) -> Any:
        if rival == "tcod":
            distances = tcod.path.maxarray(damage.shape, np.int32)
            distances[0, 0] = damage[0, 0]
            return tcod.path.dijkstra2d(distances, damage, 1, 0, out=distances) + 1
        if rival == "dijkstra3d":
            return dijkstra3d.distance_field(damage, (0, 0), connectivity=4) + damage[0, 0] + 1
        return MCP(damage, fully_connected=False).find_costs([(0, 0)])[0] + 1

    compare(
        f"{count:,} fields of {side} x {side}",
        lambda: [client.field(damage, goal=(0, 0)) for damage in maps],
        lambda rival: None if rival == "pyastar2d" else [theirs(rival, damage) for damage in maps],
    )


def main() -> None:
    random, side = np.random.default_rng(3286), 512
    flat, walls = np.zeros((side, side), np.uint8), np.zeros((side, side), bool)
    for row, column, height, width in random.integers([1, 1, 8, 8], [side, side, 40, 40], (150, 4)):
        walls[row : row + height, column : column + width] = True
    with safewalk.local() as client:
        streets = np.argwhere(client.field(flat, walls, goal=(0, 0)) == 1)
        far: Trips = [(tuple(start), tuple(goal)) for start, goal in random.choice(streets, (200, 2)).tolist()]
        small: Trips = [(tuple(start), tuple(goal)) for start, goal in random.integers(32, size=(2000, 2, 2)).tolist()]
        hills = random.integers(1, 10, (side, side), np.uint8)

        print(f"| Work | safewalk | {' | '.join(RIVALS)} |\n|---|--:|{'--:|' * len(RIVALS)}")
        label_stack(client, random)
        routes(client, "200 routes across a city of 512 x 512", flat, walls, far, at_once=True)
        routes(client, "The same, one at a time", flat, walls, far, at_once=False)
        routes(client, "200 routes over damage 1 to 9, 512 x 512", hills, walls, far, at_once=True)
        routes(
            client, "2,000 routes on 32 x 32, one at a time", hills[:32, :32], flat[:32, :32] > 0, small, at_once=False
        )
        field(client, 1024, 5, random)
        field(client, 32, 1000, random)


if __name__ == "__main__":
    main()
