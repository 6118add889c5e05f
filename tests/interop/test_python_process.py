"""Solving in Python's own process, among signals, threads, forks and limits."""

import itertools
import os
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


@pytest.mark.parametrize(
    "work",
    [
        "safewalk.reach(costs, health=10**9)",
        "safewalk.solve(costs, goals=costs > 1, path=True, start=(9, 9)).path",
        "safewalk.solve(costs, moves=8, metric='distance', path=True).path",
        "safewalk.flow(maze[:1500, :1500], goals=[(0, 0)]).step",
        "(shared := safewalk.share(maze), shared.update(maze > 250, 0.5), shared.solve(goal=(9, 9)))",
    ],
)
def test_no_limit_on_memory_aborts_the_interpreter(work):
    script = f"""{PRELUDE}
import os, resource
costs = maze[:1500, :1500] / 3
safewalk.solve([[0.5]], path=True).path
for spare in range(2, 400, 3):
    if os.fork() == 0:
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (spare << 20), -1))
        try:
            {work}
        except (MemoryError, safewalk.Error) as error:
            os._exit(3 if "memory" in str(error) or isinstance(error, MemoryError) else 4)
        os._exit(0)
    print(status := os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
    if status != 3:
        break
"""
    *refused, last = run(sys.executable, "-c", script).split()
    assert (len(refused) > 3, last) == (True, "0")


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


def test_workers_limits_the_threads():
    def most_threads(workers):
        counts, client = [], safewalk.local(workers)
        earlier = signal.signal(signal.SIGALRM, lambda *_: counts.append(len(os.listdir("/proc/self/task"))))
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        while len(counts) < 10:
            client.min_health(np.broadcast_to(NOISE, (40, *NOISE.shape)))
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
        return max(counts)

    until(lambda: not any(thread.name == "safewalk" for thread in threading.enumerate()))
    assert most_threads(2) - most_threads(1) == min(2, len(os.sched_getaffinity(0))) - 1
    with pytest.raises(ValueError, match="workers"):
        safewalk.local(0)


@pytest.mark.parametrize(
    "work",
    [
        "safewalk.share([[1, 1]]).submit().result()",
        "shared = safewalk.share([[1, 1]]); [shared.submit() for _ in range(3000)]",
        "grid = numpy.ones((9, 9)); threading.Thread(target=all, args=[map(safewalk.solve, repeat(grid))], daemon=True)"
        ".start()",
    ],
)
def test_the_interpreter_exits_cleanly_while_a_thread_is_inside_a_call(work):
    for _ in range(15):
        run(sys.executable, "-c", f"from itertools import repeat; import threading, numpy, safewalk; {work}")
