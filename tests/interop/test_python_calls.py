"""How a Python client of a server connects, resumes and ends."""

import itertools
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

import safewalk
import safewalk_pb2 as pb
from conftest import failure, free_address, in_child, run, until

RAMP = np.ones((1, 100), bool)
# One safe cell keeps the floor uneven.
SLOW = np.arange(2048 * 2048).reshape(2048, -1) != 2047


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


def test_a_server_killed_in_mid_stack_loses_nothing(serve):
    replicas = serve(), serve()
    stack, columns = np.broadcast_to(RAMP, (400_000, 1, 100)), np.arange(400_000) % 97
    with safewalk.connect([replica.address for replica in replicas]) as client, ThreadPoolExecutor() as threads:
        healths = threads.submit(client.min_health, stack, goal=np.stack([0 * columns, columns], axis=1))
        until(lambda: any(replica.metric("safewalk_problems_total") for replica in replicas))
        survivor, victim = sorted(replicas, key=lambda replica: replica.metric("safewalk_problems_total"))
        victim.process.kill()
        np.testing.assert_array_equal(healths.result(), columns + 2)
    assert survivor.metric("safewalk_problems_total") > 0


def test_a_frozen_server_is_given_up_for_another_or_after_retry_for(serve):
    replicas = serve(), serve()
    with safewalk.connect([replica.address for replica in replicas], retry_for=1) as client:
        shared = client.share(RAMP)
        spare, used = sorted(replicas, key=lambda replica: replica.metric("safewalk_problems_total"))
        used.process.send_signal(signal.SIGSTOP)
        assert shared.solve(timeout=30).min_health == 101
        spare.process.send_signal(signal.SIGSTOP)
        assert failure(lambda: shared.solve(timeout=30))[0] == "UNAVAILABLE"


def test_hundreds_of_maps_stay_usable_and_are_freed_with_their_last_reference(serve):
    server = serve("--max-calls=400")
    with safewalk.connect(server.address) as client:
        maps = [client.share([[index % 256]], timeout=30) for index in range(300)]
        assert [shared.submit().result().min_health for shared in maps] == [index % 256 + 1 for index in range(300)]
        assert client.solve(RAMP, timeout=30).min_health == 101
        del maps
        until(lambda: server.metric("safewalk_open_calls") == 0)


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
    with safewalk.connect([replica.address for replica in replicas]) as client:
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
        calls += [lambda: client.share(RAMP, timeout=0.1), lambda: client.field(RAMP, timeout=0.1)]
        calls += [lambda: shared.submit(timeout=0.1).result(), lambda: list(shared.solve_many([{}], timeout=0.1))]
        assert {failure(call)[0] for call in calls} == {"DEADLINE_EXCEEDED"}
        before, futures = threading.active_count(), [shared.submit(timeout=1e10) for _ in range(100)]
        assert threading.active_count() <= before + 1
        server.process.send_signal(signal.SIGCONT)
        assert shared.solve(timeout=1e10).min_health == 101
        assert [future.result(0).min_health for future in futures] == [101] * 100


def test_a_client_that_is_carried_across_a_fork_raises(serve):
    with safewalk.connect(serve().address) as client, client.share(RAMP) as shared:
        calls = [*every_way(client, RAMP), shared.solve, lambda: shared.submit().result()]
        assert in_child(lambda: all("after a fork" in failure(call)[1] for call in calls) and client.close() is None)
        assert shared.solve().min_health == 101


def test_a_token_does_not_cross_a_network_in_the_clear_unless_that_is_asked_for():
    # Nothing is sent until the first problem.
    with pytest.raises(ValueError, match="insecure_token=True"):
        safewalk.connect("safewalk.invalid:50051", token="secret")
    safewalk.connect("safewalk.invalid:50051", token="secret", insecure_token=True).close()


def test_a_proxy_in_the_environment_is_not_used(serve, monkeypatch):
    for name in "http_proxy", "https_proxy", "grpc_proxy":
        monkeypatch.setenv(name, f"http://{free_address()}")
    monkeypatch.delenv("no_proxy", raising=False)
    assert safewalk.connect(serve().address).solve(RAMP).min_health == 101


def test_an_unreachable_server_and_a_wrong_token_say_what_to_do(serve, tmp_path):
    with safewalk.connect(free_address(), retry_for=0.2) as client:
        assert all("`safewalk serve` is running" in failure(call)[1] for call in every_way(client, RAMP))
    (tmp_path / "tokens").write_text("secret\n")
    address = serve(f"--token-file={tmp_path / 'tokens'}").address
    with safewalk.connect(address, token="wrong") as client:
        assert all("--token-file" in failure(call)[1] for call in every_way(client, RAMP))
    with safewalk.connect(f"http://{address}", token=(tmp_path / "tokens").read_text()) as client:
        assert all(call() is not None for call in every_way(client, RAMP))


def test_a_message_that_is_too_large_is_blamed_on_its_own_problem(serve):
    with (
        safewalk.connect(serve("--max-message-size=300KiB").address) as client,
        pytest.raises(safewalk.Error) as raised,
    ):
        list(client.solve_many([RAMP] * 5 + [SLOW, RAMP]))
    assert (raised.value.code, raised.value.index) == (safewalk.StatusCode.RESOURCE_EXHAUSTED, 5)


def test_mutual_tls(serve, tmp_path):
    key, pem = tmp_path / "key", tmp_path / "pem"
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext basicConstraints=CA:FALSE -addext"
    run("openssl", *certificate.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", pem)
    server = serve(f"--tls-cert={pem}", f"--tls-key={key}", f"--tls-client-ca={pem}")
    with safewalk.connect(server.address, tls_ca=pem, tls_cert=str(pem), tls_key=key.read_bytes()) as client:
        assert client.solve(RAMP).min_health == 101


def test_an_older_server_is_refused():
    def solve_batch(messages, context):
        context.send_initial_metadata([("safewalk-api", "2")])
        for message in map(pb.SolveBatchRequest.FromString, messages):
            results = [{"response": {"min_health": 1}}] * len(message.requests)
            yield pb.SolveBatchResponse(results=results).SerializeToString()

    methods = {"SolveBatch": grpc.stream_stream_rpc_method_handler(solve_batch)}
    with ThreadPoolExecutor(8) as threads:
        old = grpc.server(threads, [grpc.method_handlers_generic_handler("safewalk.v1.SafeWalkService", methods)])
        port = old.add_insecure_port("127.0.0.1:0")
        old.start()
        try:
            with safewalk.connect(f"127.0.0.1:{port}") as client:
                assert all("too old" in failure(call)[1] for call in every_way(client, RAMP))
        finally:
            old.stop(0)
