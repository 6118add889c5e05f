"""A server for the benchmarks in Python."""

import contextlib
import json
import subprocess
import time
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def serving() -> Iterator[tuple[str, Callable[[], float]]]:
    """Its address, and a clock of its CPU time."""
    command = ["safewalk", "serve", "--listen=127.0.0.1:0", "--log-format=json", "--stop-with-stdin"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        assert server.stderr is not None
        # Linux's number for a process's clock. Python has no `clock_getcpuclockid`.
        clock = ~server.pid << 3 | 2
        yield json.loads(server.stderr.readline())["address"], lambda: time.clock_gettime(clock)
