"""The real binary among outside tools. .ci/run installs those and sets the paths."""

import json
import multiprocessing
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

import safewalk

ROOT = Path(__file__).parents[2]
BINARY = ROOT / "target/debug/safewalk"
os.environ["PATH"] = f"{BINARY.parent}:{os.environ['PATH']}"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=ROOT, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def failure(call):
    with pytest.raises(safewalk.Error) as raised:
        call()
    return raised.value.code.name, raised.value.message


def in_child(condition):
    """Whether it holds in a forked child."""
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(not condition()), daemon=True)
    child.start()
    child.join(45)
    return child.exitcode == 0


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def until(condition):
    """The limit is only there so that a broken test ends."""
    deadline = time.monotonic() + 45
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


def wait_for_port(address):
    def is_open():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(address.split(":")[1]))) == 0

    until(is_open)


class Server:
    def __init__(self, spawn, flags, listen="127.0.0.1:0", monitor="127.0.0.1:0", binary=BINARY):
        addresses = [f"--listen={listen}", f"--metrics-listen={monitor}"]
        self.process = spawn([binary, "serve", "--log-format=json", *addresses, *flags], stderr=subprocess.PIPE)
        lines, self.warnings = map(json.loads, self.process.stderr), []
        while (line := next(lines))["level"] == "WARN":
            self.warnings.append(line["message"])
        self.monitor, self.address = line["address"], next(lines)["address"]

    def metrics(self):
        host, port = self.monitor.split(":")
        with socket.create_connection((host, int(port))) as connection:
            connection.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
            return connection.makefile().read().split("\n\n", 1)[1]

    def metric(self, name):
        values = [float(line.split()[-1]) for line in self.metrics().splitlines() if line.startswith(name)]
        assert values, f"there is no metric {name}"
        return sum(values)


@pytest.fixture
def spawn():
    with ExitStack() as stack:

        def start(command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def serve(spawn):
    return lambda *flags, **more: Server(spawn, flags, **more)


@pytest.fixture(params=["in the process", "through a server"])
def client(request, serve):
    with safewalk.local() if request.param == "in the process" else safewalk.connect(serve().address) as client:
        yield client
