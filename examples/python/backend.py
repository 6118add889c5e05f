"""A back end that answers concurrent requests about a map that changes now and then."""

import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

import safewalk


class Routes:
    def __init__(self, client: safewalk.Client, terrain: ArrayLike) -> None:
        self._client, self._lock = client, threading.Lock()
        self._map = client.share(terrain)

    def find(self, start: tuple[int, int], goal: tuple[int, int]) -> Future[safewalk.Answer]:
        # The lock covers only the asking, so any number of questions are on their way at once.
        with self._lock:
            return self._map.submit(start=start, goal=goal, path=True)

    def update(self, terrain: ArrayLike) -> None:
        new = self._client.share(terrain)
        with self._lock:
            old, self._map = self._map, new
        with old:
            # Answers come in order, so after this one nobody is waiting for the old map.
            old.solve(goal=(0, 0))


def main() -> None:
    terrain = np.zeros((200, 200), np.uint8)
    with safewalk.connect(sys.argv[1]) if len(sys.argv) > 1 else safewalk.local() as client:
        routes = Routes(client, terrain)

        def handle(number: int) -> int | None:
            if number == 500:
                routes.update(terrain + 5 * (np.arange(200) == 100))
            return routes.find((number % 200, 0), (0, 199)).result(timeout=10).min_health

        with ThreadPoolExecutor(16) as handlers:
            healths = list(handlers.map(handle, range(1000)))
        print(f"{len(healths)} routes. Least health before the lava: {healths[0]}; after it: {handle(0)}")


if __name__ == "__main__":
    main()
