"""How the Python client connects, resumes and ends."""

import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

import safewalk
from conftest import free_address, run, until
from safewalk.v1 import safewalk_pb2 as pb

RAMP = np.ones((1, 100), bool)
SLOW = np.ones((2048, 2048), bool)


def failure(call):
    with pytest.raises(safewalk.Error) as raised:
        call()
    return raised.value.code.name, raised.value.message


def every_way(client, grid, **question):
    return [
        lambda: client.solve(grid, **question),
        lambda: client.min_health([grid], **question),
        lambda: list(client.solve_many([grid], **question)),
        lambda: client.share(grid).solve(**question),
    ]


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_server_killed_in_mid_batch_loses_and_repeats_nothing(serve, is_shared):
    replicas = serve(), serve()
    with safewalk.connect(f"ipv4:{replicas[0].address},{replicas[1].address}") as client:
        questions = ({"goal": (0, index % 97)} for index in range(40_000))
        problems = ({"grid": RAMP, **question} for question in questions)
        healths = []
        for answer in client.share(RAMP).solve_many(questions) if is_shared else client.solve_many(problems):
            healths.append(answer.min_health)
            if len(healths) == 5000:
                survivor, victim = sorted(replicas, key=lambda replica: replica.metric("safewalk_problems_total"))
                victim.process.kill()
    assert healths == [index % 97 + 2 for index in range(40_000)]
    assert survivor.metric("safewalk_problems_total") > 0


def test_a_shared_grid_outlives_a_restart_and_fails_while_the_server_stays_away(serve):
    server = serve()
    with safewalk.connect(server.address, retry_for=2) as client, client.share(RAMP) as shared:
        server.process.kill()
        server.process.wait()
        assert failure(shared.solve)[0] == "UNAVAILABLE"
        serve(listen=server.address)
        assert shared.solve().min_health == 101


def test_calls_are_spread_over_all_addresses(serve):
    replicas = serve(), serve()
    with safewalk.connect(f"ipv4:{replicas[0].address},{replicas[1].address}") as client:
        until(lambda: client.solve(RAMP) and all(replica.metric("safewalk_problems_total") > 9 for replica in replicas))


def test_threads_share_one_stream(serve):
    server = serve()
    with safewalk.connect(server.address) as client, client.share(RAMP) as shared, ThreadPoolExecutor(16) as threads:
        healths = threads.map(lambda index: shared.solve(goal=(0, index % 100)).min_health, range(3000))
        assert list(healths) == [index % 100 + 2 for index in range(3000)]
    until(lambda: server.metric("safewalk_open_calls") == 0)
    assert server.metric("safewalk_calls_total") == server.metric('safewalk_calls_total{code="OK"') == 1


def test_endless_input_is_read_only_a_little_ahead_and_dropping_the_answers_ends_the_stream(serve):
    server, counter, before = serve(), itertools.count(), threading.active_count()
    with safewalk.connect(server.address) as client:
        answers = client.solve_many(RAMP for _ in counter)
        assert len(list(itertools.islice(answers, 1000))) == 1000
        assert next(counter) < 20_000
        del answers
        until(lambda: server.metric("safewalk_open_calls") == 0)
    until(lambda: threading.active_count() <= before)


def test_leaving_a_block_fails_what_is_unanswered_and_ends_every_thread(serve):
    server, before = serve(), threading.active_count()
    with safewalk.connect(server.address) as client:
        shared = client.share(SLOW)
        futures = [shared.submit() for _ in range(5000)]
    assert failure(futures[-1].result)[0] == failure(shared.solve)[0] == "CANCELLED"
    assert {failure(call)[0] for call in every_way(client, RAMP)} == {"CANCELLED"}
    until(lambda: threading.active_count() <= before and server.metric("safewalk_busy_workers") == 0)


def test_a_timeout_ends_any_way_of_asking(serve):
    server = serve()
    with safewalk.connect(server.address) as client, client.share(RAMP) as shared:
        server.process.send_signal(signal.SIGSTOP)
        calls = [*every_way(client, RAMP, timeout=0.1)[:3], lambda: shared.solve(timeout=0.1)]
        calls += [lambda: shared.submit(timeout=0.1).result(), lambda: list(shared.solve_many([{}], timeout=0.1))]
        assert {failure(call)[0] for call in calls} == {"DEADLINE_EXCEEDED"}
        server.process.send_signal(signal.SIGCONT)
        assert shared.solve().min_health == 101


def test_an_unreachable_server_a_wrong_token_and_a_missing_binary_say_what_to_do(serve, tmp_path, monkeypatch):
    with safewalk.connect(free_address(), retry_for=0.2) as client:
        assert all("`safewalk serve` is running" in failure(call)[1] for call in every_way(client, RAMP))
    (tmp_path / "tokens").write_text("secret\n")
    address = serve(f"--token-file={tmp_path / 'tokens'}").address
    with safewalk.connect(address, token="wrong") as client:
        assert all("--token-file" in failure(call)[1] for call in every_way(client, RAMP))
    with safewalk.connect(f"http://{address}", token=(tmp_path / "tokens").read_text()) as client:
        assert all(call() is not None for call in every_way(client, RAMP))
    monkeypatch.setenv("SAFEWALK_WORKERS", "0")
    assert "--workers" in failure(safewalk.local)[1]
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "cargo install" in failure(safewalk.local)[1]


def test_a_message_that_is_too_large_is_blamed_on_its_own_problem(serve):
    with (
        safewalk.connect(serve("--max-message-size=300KiB").address) as client,
        pytest.raises(safewalk.Error) as raised,
    ):
        list(client.solve_many([RAMP] * 5 + [SLOW, RAMP]))
    assert (raised.value.code, raised.value.index) == (grpc.StatusCode.RESOURCE_EXHAUSTED, 5)


def test_mutual_tls(serve, tmp_path):
    key, pem = tmp_path / "key", tmp_path / "pem"
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext basicConstraints=CA:FALSE -addext"
    run("openssl", *certificate.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", pem)
    server = serve(f"--tls-cert={pem}", f"--tls-key={key}", f"--tls-client-ca={pem}")
    with safewalk.connect(server.address, tls_ca=pem, tls_cert=str(pem), tls_key=key.read_bytes()) as client:
        assert client.solve(RAMP).min_health == 101


def test_an_old_servers_answer_to_a_newer_question_is_refused():
    answer = pb.SolveResponse(min_health=1)

    def solve_batch(messages, _):
        for message in map(pb.SolveBatchRequest.FromString, messages):
            yield pb.SolveBatchResponse(results=[{"response": answer}] * len(message.requests)).SerializeToString()

    methods = {
        "Solve": grpc.unary_unary_rpc_method_handler(lambda *_: answer.SerializeToString()),
        "SolveBatch": grpc.stream_stream_rpc_method_handler(solve_batch),
    }
    with ThreadPoolExecutor(8) as threads:
        old = grpc.server(threads, [grpc.method_handlers_generic_handler("safewalk.v1.SafeWalkService", methods)])
        port = old.add_insecure_port("127.0.0.1:0")
        old.start()
        try:
            with safewalk.connect(f"127.0.0.1:{port}") as client:
                assert all(call() is not None for call in every_way(client, RAMP))
                calls = [*every_way(client, RAMP, moves=8), *every_way(client, [[2]]), lambda: client.field(RAMP)]
                assert all("too old" in failure(call)[1] for call in calls)
        finally:
            old.stop(0)


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGKILL])
def test_a_local_server_never_outlives_its_process(spawn, end):
    script = """
import numpy, safewalk
with safewalk.local() as client:
    print(client._server._process.pid, flush=True)
    client.min_health(numpy.broadcast_to(True, (10**6, 2048, 2048)))
"""
    python = spawn([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    server = int(python.stdout.readline())
    time.sleep(0.3)
    python.send_signal(end)
    assert python.wait(60) == -end
    # Once it has ended, a process has no program, even if nobody has waited for it.
    until(lambda: not os.path.exists(f"/proc/{server}/exe"))
