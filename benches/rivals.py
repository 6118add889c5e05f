"""safewalk beside the libraries that its users would otherwise import, on the same problems, by CPU time.

Every answer is compared, and it exits with status 1 if a row misses its floor. docs/performance.md has the command.
"""

import math
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import dijkstra3d
import numpy as np
import pyastar2d
import tcod.path
from numpy.typing import NDArray
from skimage.graph import MCP, MCP_Geometric

import safewalk
from server import serving

Array = NDArray[Any]
Place = tuple[int, int]
Trips = list[tuple[Place, Place]]
# A rival takes weights, with 0 for a wall, and then finds paths, both ends included.
Rival = Callable[[Array], Callable[[Place, Place], Array]]

# The libraries take seconds for a large stack, so they are timed on a sample and scaled up.
SAMPLE = 2000


class Row(NamedTuple):
    name: str
    ours: Callable[[safewalk.Client], Any]
    # Gives a library's answers, which are the first of ours, or None if it cannot be asked.
    theirs: Callable[[str], Any]
    # In this process, and through a server.
    floors: tuple[float, float] = (1, 0)
    # Makes answers comparable, outside the timing.
    score: Callable[[Any], Any] = np.asarray


def as_floats(weights: Array) -> Array:
    """Weights that are float32 already have no walls, and cost a library no conversion."""
    return weights if weights.dtype == np.float32 else np.where(weights == 0, np.inf, weights).astype(np.float32)


def for_rival(rival: str, weights: Array) -> Array:
    return weights.astype(np.int32 if rival == "tcod" else np.float32)


def with_pyastar2d(weights: Array) -> Callable[[Place, Place], Array]:
    floats = as_floats(weights)
    return lambda start, goal: np.asarray(pyastar2d.astar_path(floats, start, goal))


def with_tcod(weights: Array) -> Callable[[Place, Place], Array]:
    graph = tcod.path.SimpleGraph(cost=weights, cardinal=1, diagonal=0)

    def find(start: Place, goal: Place) -> Array:
        finder = tcod.path.Pathfinder(graph)
        finder.add_root(start)
        return finder.path_to(goal)

    return find


def with_dijkstra3d(weights: Array) -> Callable[[Place, Place], Array]:
    floats = as_floats(weights)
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


def labelling(random: np.random.Generator) -> Row:
    shares = np.resize([10, 30, 50, 70, 90], 100_000).reshape(-1, 1, 1)
    stack = random.integers(100, size=(100_000, 50, 50), dtype=np.uint8) < shares
    # To the libraries a safe cell weighs 1, and an unsafe one more than any detour.
    weights = {rival: for_rival(rival, 1 + 1000 * stack[:SAMPLE]) for rival in RIVALS}

    def theirs(rival: str) -> list[int]:
        paths = (RIVALS[rival](grid)((0, 0), (49, 49)) for grid in weights[rival])
        return [grid[tuple(path.T)].sum() + 1 for grid, path in zip(stack, paths, strict=False)]

    return Row("Label 100,000 grids of 50 x 50", lambda client: client.min_health(stack), theirs, (80, 30))


def levels(random: np.random.Generator) -> Iterator[Row]:
    stack, ends = random.integers(1, 10, (20_000, 32, 32), np.uint8), random.integers(32, size=(20_000, 2, 2))
    trips: Trips = [(tuple(start), tuple(goal)) for start, goal in ends[:SAMPLE].tolist()]
    weights = {rival: for_rival(rival, stack[:SAMPLE]) for rival in RIVALS}

    def our_paths(client: safewalk.Client) -> list[Array | None]:
        problems = zip(stack, trips, strict=False)
        return [client.solve(level, start=start, goal=goal, path=True).path for level, (start, goal) in problems]

    def their_paths(rival: str) -> list[Array]:
        return [RIVALS[rival](level)(*trip) for level, trip in zip(weights[rival], trips, strict=True)]

    def healths(paths: list[Array]) -> list[int]:
        return [level[tuple(path.T)].sum() + 1 for level, path in zip(stack, paths, strict=False)]

    yield Row("A path on each of 2,000 levels of 32 x 32, one at a time", our_paths, their_paths, (2.5, 0), healths)
    yield Row(
        "The least health of 20,000 such levels, each with its own ends",
        lambda client: client.min_health(stack, start=ends[:, 0], goal=ends[:, 1]),
        lambda rival: healths(their_paths(rival)),
        (5, 3),
    )
    yield fields("The fields of those levels", stack, (15, 4))


def fields(name: str, stack: Array, floors: tuple[float, float]) -> Row:
    weights = {rival: for_rival(rival, stack[:SAMPLE]) for rival in RIVALS}

    def field(rival: str, damage: Array) -> Any:
        if rival == "tcod":
            distances = tcod.path.maxarray(damage.shape, np.int32)
            distances[0, 0] = damage[0, 0]
            return tcod.path.dijkstra2d(distances, damage, 1, 0, out=distances) + 1
        if rival == "dijkstra3d":
            return dijkstra3d.distance_field(damage, (0, 0), connectivity=4) + damage[0, 0] + 1
        return MCP(damage, fully_connected=False).find_costs([(0, 0)])[0] + 1

    def theirs(rival: str) -> list[Any] | None:
        return None if rival == "pyastar2d" else [field(rival, damage) for damage in weights[rival]]

    return Row(name, lambda client: client.field(stack, goal=(0, 0)), theirs, floors)


def surface(name: str, costs: Array, floors: tuple[float, float]) -> Row:
    """Only scikit-image has this metric, and it cuts corners."""
    middle = len(costs) // 2, len(costs) // 2

    def theirs(rival: str) -> list[Array] | None:
        return [MCP_Geometric(costs).find_costs([middle])[0]] if rival == "scikit-image" else None

    return Row(
        name,
        lambda client: [client.damage_field(costs, goal=middle, moves="8-cutting", metric="distance")],
        theirs,
        floors,
    )


def routes(name: str, damage: Array, walls: Array, trips: Trips, *, at_once: bool) -> Row:
    """On a map with no damage the answer is the number of steps, and otherwise the damage."""
    weights = np.where(walls, 0, np.maximum(damage, 1)).astype(np.int32)
    questions: list[safewalk.Question] = [{"start": start, "goal": goal, "path": True} for start, goal in trips]

    def ours(client: safewalk.Client) -> list[Array | None]:
        with client.share(damage, walls) as shared:
            answers = shared.solve_many(questions) if at_once else (shared.solve(**question) for question in questions)
            return [answer.path for answer in answers]

    def theirs(rival: str) -> list[Array]:
        find = RIVALS[rival](weights)
        return [find(start, goal) for start, goal in trips]

    return Row(name, ours, theirs, score=lambda paths: [weights[tuple(path.T)].sum() for path in paths])


def crowd(random: np.random.Generator, side: int) -> Row:
    """tcod finds a field, and climbs down it from each unit."""
    walls = buildings(random, side)
    costs = np.kron(
        random.choice([1, 2, 5], (side // 16, side // 16), p=[0.6, 0.25, 0.15]), np.ones((16, 16), np.uint8)
    )
    places = random.choice(np.argwhere(safewalk.field(0, walls, goal=(0, 0)) == 1), 504)
    goals, units, weights = places[:4], places[4:].tolist(), np.where(walls, 0, costs).astype(np.int32)

    def ours(client: safewalk.Client) -> list[Array | None]:
        flow = client.flow(costs, walls, goals=goals)
        return [flow.path(unit) for unit in units]

    def theirs(rival: str) -> list[Array] | None:
        if rival != "tcod":
            return None
        distances = tcod.path.maxarray(weights.shape, np.int32)
        distances[tuple(goals.T)] = weights[tuple(goals.T)]
        tcod.path.dijkstra2d(distances, weights, 1, 0, out=distances)
        return [tcod.path.hillclimb2d(distances, unit, True, False) for unit in units]

    name = f"500 paths to 4 goals on a city of {side} x {side} with patches of cost"
    return Row(name, ours, theirs, (4, 0), lambda paths: [weights[tuple(path.T)].sum() for path in paths])


def nearest_sites(random: np.random.Generator, costs: Array) -> Row:
    """scikit-image searches from all sites at once. Its traceback is then followed by doubling, with numpy."""
    sites = random.integers(len(costs), size=(40, 2))

    def theirs(rival: str) -> list[Array] | None:
        if rival != "scikit-image":
            return None
        search = MCP_Geometric(costs)
        steps = search.find_costs(sites.tolist())[1].ravel()
        ends = np.arange(costs.size) - np.append(np.asarray(search.offsets) @ [costs.shape[1], 1], 0)[steps]
        while ((further := ends[ends]) != ends).any():
            ends = further
        numbers = np.full(costs.shape, -1)
        numbers[tuple(sites.T)] = range(len(sites))
        return [numbers.ravel()[ends].reshape(costs.shape)]

    def ours(client: safewalk.Client) -> list[Array]:
        return [client.flow(costs, goals=sites, moves="8-cutting", metric="distance").goal]

    return Row(f"The nearest of 40 sites for each cell of {len(costs)} x {len(costs)}", ours, theirs, (8, 0))


def buildings(random: np.random.Generator, side: int) -> Array:
    walls = np.zeros((side, side), bool)
    for row, column, height, width in random.integers([1, 1, 8, 8], [side, side, 40, 40], (150 * side**2 // 512**2, 4)):
        walls[row : row + height, column : column + width] = True
    return walls


def smooth(side: int) -> Array:
    down, across = np.indices((side, side))
    costs = 5 + 2.5 * np.sin(down / 61 + 2 * np.sin(across / 47)) + 1.5 * np.sin(2 * np.sin(across / 29) - down / 13)
    return np.asarray(costs, np.float32)


def rows() -> Iterator[Row]:
    random, side = np.random.default_rng(3286), 512
    yield from levels(random)
    yield labelling(random)
    flat, walls = np.zeros((side, side), np.uint8), buildings(random, side)
    streets = np.argwhere(safewalk.field(flat, walls, goal=(0, 0)) == 1)
    trips: Trips = [(tuple(start), tuple(goal)) for start, goal in random.choice(streets, (200, 2)).tolist()]
    hills = random.integers(1, 10, (side, side), np.uint8)
    yield routes("200 routes across a city of 512 x 512", flat, walls, trips, at_once=True)
    yield routes("The same, one at a time", flat, walls, trips, at_once=False)
    yield routes("200 routes over damage 1 to 9, 512 x 512", hills, walls, trips, at_once=True)
    yield fields("5 fields of 1024 x 1024", random.integers(1, 10, (5, 1024, 1024), np.uint8), (1, 0))
    yield surface("The cost surface of smooth terrain, 1024 x 1024", smooth(1024), (8, 8))
    yield surface("The same of noise", random.uniform(1, 9, (1024, 1024)).astype(np.float32), (4, 4))
    yield crowd(random, 1024)
    yield nearest_sites(random, smooth(2048))


def timed(row: Row, work: Callable[[Any], Any], asker: object, clock: Callable[[], float]) -> tuple[Array, float]:
    """The answers, and the time for each in the best of three runs."""
    best = math.inf
    for _ in range(3):
        began = clock()
        answers = work(asker)
        best = min(best, clock() - began)
    return (np.empty(0), math.inf) if answers is None else (np.asarray(row.score(answers)), best / len(answers))


def compare(row: Row, remote: safewalk.Client, both_clocks: Callable[[], float]) -> bool:
    expected, here = timed(row, row.ours, safewalk.local(), time.process_time)
    runs = {rival: timed(row, row.theirs, rival, time.process_time) for rival in RIVALS}
    runs["the server"] = timed(row, row.ours, remote, both_clocks)
    for name, (answers, _) in runs.items():
        if answers.size and not np.allclose(answers, expected[: len(answers)], rtol=1e-12, atol=0):
            raise SystemExit(f"{row.name}: {name} gives other answers")
    *theirs, there = (seconds for _, seconds in runs.values())
    ratios = min(theirs) / here, min(theirs) / there
    cells = [f"{here * 1e6:,.1f}", *(f"{seconds / here:.3g}x" if seconds < math.inf else "" for seconds in theirs)]
    missed = [f"MISSED {floor}x" for ratio, floor in zip(ratios, row.floors, strict=True) if ratio < floor]
    print(f"| {row.name} | {' | '.join(cells)} | {ratios[1]:.3g}x |", *missed, flush=True)
    return not missed


def stack_beats_loop(count: int) -> bool:
    """By elapsed time, since a stack may use threads."""
    stack = np.random.default_rng(3286).integers(1, 10, (count, 32, 32), np.uint8)
    ways: list[Callable[[], object]] = [
        lambda: safewalk.field(stack),
        lambda: [safewalk.field(level) for level in stack],
    ]
    at_once, in_a_loop = (min(timeit.repeat(way, number=100, repeat=9)) for way in ways)
    print(f"The fields of a stack of {count} levels come {in_a_loop / at_once:.3g} times as fast as in a loop.")
    return at_once <= in_a_loop


def main() -> None:
    print(f"| Work | µs each | {' | '.join(RIVALS)} | The fastest, over a server |\n|---|{'--:|' * (len(RIVALS) + 2)}")
    with serving() as (address, server_clock), safewalk.connect(address) as remote:
        are_met = [compare(row, remote, lambda: time.process_time() + server_clock()) for row in rows()]
    are_met += map(stack_beats_loop, [8, 64])
    sys.exit(0 if all(are_met) else 1)


if __name__ == "__main__":
    main()
