"""Labels 100,000 numpy grids through the service, and in this process with two libraries.

Usage: numpy_labels.py BINARY. docs/performance.md has the whole command.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import dijkstra3d
import numpy as np
from numpy.typing import NDArray
from skimage.graph import MCP

from client import Cells, connect, min_healths

COUNT, SIDE = 100_000, 50
START, GOAL = (0, 0), (SIDE - 1, SIDE - 1)

Labels = NDArray[np.int32]


def with_scikit_image(grid: Cells) -> int:
    costs, _ = MCP(grid.astype(np.float64), fully_connected=False).find_costs([START], [GOAL])
    return int(costs[GOAL]) + 1


def with_dijkstra3d(grid: Cells) -> int:
    path = dijkstra3d.dijkstra(grid.astype(np.uint8), START, GOAL, connectivity=4)
    return int(grid[path[:, 0], path[:, 1]].sum()) + 1


def one_by_one(label: Callable[[Cells], int]) -> Callable[[Cells], Labels]:
    return lambda stack: np.array([label(grid) for grid in stack], dtype=np.int32)


@contextmanager
def serving(binary: str) -> Iterator[str]:
    command = [binary, "serve", "--listen=127.0.0.1:0", "--log-format=json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            assert server.stderr is not None
            yield json.loads(server.stderr.readline())["address"]
        finally:
            server.kill()


def main() -> None:
    shares = np.resize([10, 30, 50, 70, 90], COUNT).reshape(-1, 1, 1)
    stack = np.random.default_rng(3286).integers(100, size=(COUNT, SIDE, SIDE), dtype=np.uint8) < shares
    with serving(sys.argv[1]) as address:
        ways: dict[str, Callable[[Cells], Labels]] = {
            "safewalk, through the Python example": lambda stack: min_healths(connect(address), stack),
            "dijkstra3d": one_by_one(with_dijkstra3d),
            "scikit-image MCP": one_by_one(with_scikit_image),
        }
        print("| Way | wall time |\n|---|--:|")
        answers = []
        for name, label in ways.items():
            began = time.perf_counter()
            answers.append(label(stack))
            print(f"| {name} | {time.perf_counter() - began:.2f} s |", flush=True)
    if not all(np.array_equal(answers[0], other) for other in answers):
        sys.exit("the answers differ")
    print(f"All three agree on {COUNT} grids.")


if __name__ == "__main__":
    main()
