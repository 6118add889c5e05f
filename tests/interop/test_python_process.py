"""Solving in Python's own process, among signals, threads, forks and limits."""

import itertools
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import safewalk
from conftest import failure, in_child, run, until

# Each would take hours.
ENDLESS = {
    "one search": "safewalk.solve(maze, health=10**6, fewest_steps=True)",
    "a stack": "safewalk.min_health(numpy.broadcast_to(maze, (10**7, *maze.shape)))",
    "lazy": "all(safewalk.share(maze).solve_many(itertools.repeat({'path': True})))",
}
PRELUDE = """
import itertools, numpy, safewalk
maze = numpy.random.default_rng(0).integers(0, 256, (4096, 4096), numpy.uint8)
"""
NOISE = np.random.default_rng(0).integers(0, 256, (1024, 1024), np.uint8)


@pytest.mark.parametrize("work", ENDLESS)
def test_ctrl_c_stops_it(spawn, work):
    script = f"{PRELUDE}print(flush=True)\nwhile True: {ENDLESS[work]}"
    python = spawn([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    python.stdout.readline()
    time.sleep(0.3)
    python.send_signal(signal.SIGINT)
    assert python.wait(45) == -signal.SIGINT


def test_a_timeout_stops_any_way_of_asking():
    stack, shared = np.broadcast_to(NOISE, (10**7, *NOISE.shape)), safewalk.share(NOISE)
    calls = [
        lambda: safewalk.solve(NOISE, path=True, timeout=0.001),
        lambda: safewalk.field(NOISE, timeout=0.001),
        lambda: safewalk.min_health(stack, timeout=0.1),
        lambda: list(safewalk.solve_many(stack, timeout=0.1)),
        lambda: shared.min_health(start=np.zeros((10**6, 2), int), timeout=0.1),
        lambda: [shared.submit(path=True, timeout=0.1) for _ in range(10_000)][-1].result(),
    ]
    assert {failure(call)[0] for call in calls} == {"DEADLINE_EXCEEDED"}
    assert shared.solve(goal=(0, 0)).min_health == int(NOISE[0, 0]) + 1


def test_other_threads_run_meanwhile_and_can_close_the_client():
    client = safewalk.local()
    threading.Timer(0.1, client.close).start()
    assert failure(lambda: client.min_health(np.broadcast_to(NOISE, (10**7, *NOISE.shape))))[0] == "CANCELLED"


def test_a_search_too_large_for_memory_raises():
    script = f"""{PRELUDE}
import resource
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for spare in 8, 80, 100:
    resource.setrlimit(resource.RLIMIT_AS, (used + (spare << 20), -1))
    try:
        safewalk.solve(maze, health=10**6, fewest_steps=True)
    except MemoryError:
        print("MemoryError")
    except safewalk.Error as error:
        print(error.code.name)
print(safewalk.solve([[1]]).min_health)
"""
    assert run(sys.executable, "-c", script).split() == ["MemoryError", "RESOURCE_EXHAUSTED", "RESOURCE_EXHAUSTED", "2"]


def test_a_forked_child_solves_after_its_parent_has():
    stack, shared = np.ones((5000, 20, 20), bool), safewalk.share([[1, 2]])

    def solves():
        return set(safewalk.min_health(stack)) == {40} and shared.submit().result().min_health == 4

    assert solves() and in_child(solves)


def test_lazy_answers_read_little_ahead_and_leave_no_work_behind():
    counter, before = itertools.count(), threading.active_count()
    answers = safewalk.share(NOISE).solve_many({"path": True} for _ in counter)
    assert len(list(itertools.islice(answers, 3))) == 3
    answers.close()
    assert next(counter) < 1000
    until(lambda: threading.active_count() <= before)


def test_a_callback_may_ask_again():
    shared, healths = safewalk.share([[1, 2]]), []
    futures = [shared.submit() for _ in range(100)]
    futures[-1].add_done_callback(lambda _: healths.append(shared.solve(goal=(0, 0)).min_health))
    until(lambda: healths == [2])
