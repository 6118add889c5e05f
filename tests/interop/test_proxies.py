"""Replicas behind real proxies, and behind a client that knows them all."""

import getpass
import json
import os
import queue
import re
import signal
import time
from collections import deque

import grpc
import numpy as np
import pytest

import safewalk
import safewalk_pb2 as pb
from conftest import ROOT, free_address, until, wait_for_port
from safewalk_pb2_grpc import SafeWalkServiceStub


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
    cases = [(grid, min_health(grid)) for grid in grids]
    return list(zip(*(cases[index] for index in random.integers(len(cases), size=100_000)), strict=True))


def haproxy(spawn, first, second):
    """Starts the shipped configuration, and returns its address once it has checked both replicas a few times."""
    settings = {"SAFEWALK_FRONT": free_address()}
    for name, replica in [("FIRST", first), ("SECOND", second)]:
        settings[f"SAFEWALK_{name}"] = replica.address
        settings[f"SAFEWALK_{name}_METRICS_PORT"] = replica.monitor.split(":")[1]
    spawn(["haproxy", "-db", "-f", ROOT / "examples/deploy/haproxy.cfg"], env=os.environ | settings)
    wait_for_port(settings["SAFEWALK_FRONT"])
    time.sleep(2)
    return settings["SAFEWALK_FRONT"]


def nginx(spawn, server, tmp_path):
    """Starts the documented configuration, and returns its address."""
    front = free_address()
    block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/operating.md").read_text(), re.DOTALL)[1]
    block = block.replace("127.0.0.1:50050", front).replace("127.0.0.1:50051", server.address)
    settings = f"daemon off; master_process off; user {getpass.getuser()}; pid nginx.pid; error_log stderr;"
    (tmp_path / "nginx.conf").write_text(f"{settings} events {{}} http {{ access_log off; {block} }}")
    (tmp_path / "var/tmp/nginx").mkdir(parents=True)
    spawn(["nginx", "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"])
    wait_for_port(front)
    return front


def connect(address):
    return SafeWalkServiceStub(grpc.insecure_channel(address))


def cells(side):
    return pb.SolveRequest(grid=pb.Grid(row_count=side, column_count=side, cells=bytes(side * side)))


def test_refusals_keep_their_codes_behind_haproxy(spawn, serve, tmp_path):
    (tmp_path / "tokens").write_text("secret")
    server = serve(f"--token-file={tmp_path / 'tokens'}", "--max-message-size=1MiB", "--max-calls=1")
    stub, token = connect(haproxy(spawn, server, server)), [("authorization", "Bearer secret")]

    def codes(side, metadata):
        found = set()
        for _ in range(20):
            message = pb.SolveBatchRequest(requests=[cells(side)])
            with pytest.raises(grpc.RpcError) as unary:
                stub.Solve(cells(side), metadata=metadata)
            with pytest.raises(grpc.RpcError) as stream:
                list(stub.SolveBatch(iter([message] * 3), metadata=metadata))
            found |= {unary.value.code().name, stream.value.code().name}
        return found

    assert codes(2, []) == codes(1000, []) == {"UNAUTHENTICATED"}
    assert codes(2000, token) == {"RESOURCE_EXHAUSTED"}
    idle = queue.Queue()
    holder = stub.SolveBatch(iter(idle.get, None), metadata=token)
    idle.put(pb.SolveBatchRequest(requests=[cells(2)]))
    next(holder)
    assert codes(2, token) == codes(1000, token) == {"UNAVAILABLE"}
    idle.put(None)


@pytest.mark.parametrize("policy", ["pick_first", "round_robin"])
def test_a_rolling_restart_fails_no_call_of_a_client_with_two_addresses(serve, policy):
    first, second = serve(), serve()
    options = [("grpc.lb_policy_name", policy), ("grpc.default_authority", "localhost")]
    stub = SafeWalkServiceStub(grpc.insecure_channel(f"ipv4:{first.address},{second.address}", options))
    while first.metric("safewalk_problems_total") == 0:
        stub.Solve(cells(2))
    # A reply that is never read keeps the first replica draining.
    row = pb.SolveRequest(grid=pb.Grid(text="0" * 1_000_000), include_path=True)
    unread = connect(first.address).SolveBatch(iter([pb.SolveBatchRequest(requests=[row])] * 50))
    unread.initial_metadata()

    for call in range(600):
        if call == 100:
            first.process.send_signal(signal.SIGTERM)
        assert stub.Solve(cells(2)).min_health == 1
    assert first.process.poll() is None
    assert second.metric("safewalk_problems_total") > 0


def test_connections_that_age_fail_no_call(serve):
    server = serve("--max-connection-age=50ms", "--access-log")
    stub, peers = connect(server.address), set()
    while len(peers) < 10:
        assert stub.Solve(cells(2)).min_health == 1
        peers.add(json.loads(server.process.stderr.readline())["peer"])


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGTERM])
def test_batch_survives_the_loss_of_its_replica_behind_haproxy(spawn, serve, large_batch, end):
    grids, expected = large_batch
    replicas = serve(), serve()
    front = haproxy(spawn, *replicas)

    answers = []
    for answer in safewalk.connect(front).solve_many(grids):
        answers.append(answer.min_health)
        if len(answers) == 20_000:
            survivor, victim = sorted(replicas, key=lambda replica: replica.metric("safewalk_problems_total"))
            victim.process.send_signal(end)
            # A replica that drains serves for another second, which is enough for all the rest.
            victim.process.wait(45)

    assert tuple(answers) == expected
    assert 0 < survivor.metric("safewalk_problems_total") <= len(grids) - 20_000
    assert victim.process.wait(60) == (0 if end == signal.SIGTERM else -end)


def test_documented_nginx_settings_carry_a_long_stream(spawn, serve, large_batch, tmp_path):
    grids, expected = large_batch
    server = serve()
    front = nginx(spawn, server, tmp_path)

    with safewalk.connect(front) as client:
        assert tuple(client.min_health(grids[:50_000])) == expected[:50_000]
    until(lambda: server.metric("safewalk_open_calls") == 0)
    assert server.metric("safewalk_calls_total") == 1


@pytest.mark.parametrize("proxy", ["haproxy", "nginx"])
def test_a_shared_map_outlives_a_restart_of_the_only_replica(spawn, serve, tmp_path, proxy):
    server = serve()
    front = haproxy(spawn, server, server) if proxy == "haproxy" else nginx(spawn, server, tmp_path)
    with safewalk.connect(front) as client, client.share([[1, 2]]) as shared:
        shared.update((0, 0), damage=5)
        server.process.kill()
        server.process.wait()
        answer = shared.submit()
        # Long enough for the proxy to say that it has no replica.
        time.sleep(3)
        assert not answer.done()
        serve(listen=server.address, monitor=server.monitor)
        assert answer.result(45).min_health == 8
