"""What the Python client costs, by wall time. It exits with status 1 if a row misses its limit.

docs/performance.md has the command.
"""

import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np

import safewalk
from client import min_healths
from safewalk_pb2_grpc import SafeWalkServiceStub
from server import serving


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def peak_mebibytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(client: safewalk.Client, stub: SafeWalkServiceStub) -> bool:
    random = np.random.default_rng(3286)
    stack = np.empty((100_000, 50, 50), bool)
    for index, grid in enumerate(stack):
        grid[:] = random.random((50, 50)) < [0.1, 0.3, 0.5, 0.7, 0.9][index % 5]
    before = peak_mebibytes()
    client.min_health(stack)
    memory = peak_mebibytes() - before
    ratios = [seconds(lambda: client.min_health(stack)) / seconds(lambda: min_healths(stub, stack)) for _ in range(5)]

    questions: list[safewalk.Question] = [
        {"start": start, "goal": goal} for start, goal in random.integers(256, size=(100_000, 2, 2)).tolist()
    ]
    with client.share(random.random((256, 256)) < 0.3) as shared, ThreadPoolExecutor(16) as threads:

        def ask(thread: int) -> None:
            for question in questions[thread:16_000:16]:
                shared.solve(**question)

        by_threads = 16_000 / seconds(lambda: list(threads.map(ask, range(16))))
        in_bulk = len(questions) / seconds(lambda: list(shared.solve_many(questions)))

    ratio = statistics.median(ratios)
    print("| Work | measured | limit |\n|---|--:|--:|")
    print(f"| `min_health` on 100,000 grids of 50 x 50, over the time of hand-packed messages | {ratio:.2f}x | 1.25x |")
    print(f"| Its peak memory beyond the array | {memory:.0f} MiB | 200 MiB |")
    print(f"| Answers a second on a shared 256 x 256 map, for 16 threads | {by_threads:,.0f} | 3,000 |")
    print(f"| The same, through `solve_many` | {in_bulk:,.0f} | 30,000 |")
    return ratio <= 1.25 and memory <= 200 and by_threads >= 3000 and in_bulk >= 30_000


def main() -> None:
    with serving() as (address, _), safewalk.connect(address) as client, grpc.insecure_channel(address) as channel:
        are_met = measure(client, SafeWalkServiceStub(channel))
    sys.exit(0 if are_met else 1)


if __name__ == "__main__":
    main()
