"""Replicas behind real proxies."""

import os
import re
import signal
from collections import deque

import numpy as np
import pytest

import client
from conftest import ROOT, free_address, wait_for_port
from safewalk.v1 import safewalk_pb2 as pb


def min_health(grid):
    damage, queue = {}, deque([(int(grid[0, 0]), 0, 0)])
    while queue:
        here, row, column = queue.popleft()
        if (row, column) not in damage:
            damage[row, column] = here
            for place in [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]:
                if 0 <= place[0] < grid.shape[0] and 0 <= place[1] < grid.shape[1]:
                    (queue.append if grid[place] else queue.appendleft)((here + int(grid[place]), *place))
    return damage[grid.shape[0] - 1, grid.shape[1] - 1] + 1


@pytest.fixture(scope="module")
def large_batch():
    """Far more bytes than all buffers on the way can hold, in an order that shows any gap or repeat."""
    random = np.random.default_rng(3286)
    grids = [random.random((50, 50)) < share for share in np.linspace(0.4, 1, 50)]
    cases = [(pb.SolveRequest(grid=client.to_grid(grid)), min_health(grid)) for grid in grids]
    return list(zip(*(cases[index] for index in random.integers(len(cases), size=300_000)), strict=True))


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGTERM])
def test_batch_survives_the_loss_of_its_replica_behind_haproxy(spawn, serve, large_batch, end):
    requests, expected = large_batch
    replicas, front = {"FIRST": serve(), "SECOND": serve()}, free_address()
    settings = {"SAFEWALK_FRONT": front}
    for name, replica in replicas.items():
        settings[f"SAFEWALK_{name}"] = replica.address
        settings[f"SAFEWALK_{name}_METRICS_PORT"] = replica.monitor.split(":")[1]
    spawn(["haproxy", "-db", "-f", ROOT / "examples/deploy/haproxy.cfg"], env=os.environ | settings)
    wait_for_port(front)

    answers = []
    for result in client.solve_all(client.connect(front), requests):
        answers.append(result.response.min_health)
        if len(answers) == 20_000:
            survivor, victim = sorted(replicas.values(), key=lambda replica: replica.metric("safewalk_problems_total"))
            victim.process.send_signal(end)

    assert tuple(answers) == expected
    assert 0 < survivor.metric("safewalk_problems_total") <= len(requests) - 20_000
    assert victim.process.wait(60) == (0 if end == signal.SIGTERM else -end)


def test_documented_nginx_settings_carry_a_long_stream(spawn, serve, large_batch, tmp_path):
    requests, expected = large_batch
    server, front = serve(), free_address()
    block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/operating.md").read_text(), re.DOTALL)[1]
    block = block.replace("127.0.0.1:50050", front).replace("127.0.0.1:50051", server.address)
    around = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {} http { access_log off; %s }"
    (tmp_path / "nginx.conf").write_text(around % block)
    spawn(["nginx", "-p", tmp_path, "-c", "nginx.conf"])
    wait_for_port(front)

    results = client.solve_all(client.connect(front), requests[:50_000])
    assert tuple(result.response.min_health for result in results) == expected[:50_000]
    assert server.metric("safewalk_calls_total") <= 1
