"""The examples, the grpcurl calls of the docs, and promtool."""

import json
import queue
import re

import grpc
import numpy as np
import pytest

import client
import safewalk_pb2
import safewalk_pb2_grpc
from conftest import ROOT, run

EXAMPLES = {
    "python": ["python", "examples/python/client.py"],
    "node": ["node", "examples/node/client.js"],
    "go": ["go", "run", "./examples/go"],
    "rust": ["target/debug/examples/client"],
}
# A block of shell that starts with grpcurl, and the block of output after it.
GRPCURL_CALL = re.compile(r"```sh\n(grpcurl .*?)```\n\n```json\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("language", EXAMPLES)
def test_example_prints_the_right_answers(serve, language):
    assert run(*EXAMPLES[language], serve().address).splitlines()[:2] == [
        "solve: least health 1, path DDRRUURRDD",
        "batch: 10000 results, 2000 survivable with health 10",
    ]


def test_the_back_end_example_follows_its_map(serve):
    output = run("python", "examples/python/backend.py", serve().address)
    assert output == run("python", "examples/python/backend.py")
    at_first, once_shut = map(json.loads, re.findall(r"\[.*]", output))
    assert (sum(at_first), all(at_first), once_shut[0], all(once_shut[1:])) == (500, True, 0, True)
    assert output.endswith(": 0 are still in town\n")


def test_the_example_of_bare_stubs_packs_only_booleans():
    with pytest.raises(ValueError, match="booleans"):
        client.to_grid(np.array([[0, 2]]))


@pytest.mark.parametrize("page", ["README.md", "docs/calling.md", "docs/questions.md"])
def test_grpcurl_calls_answer_as_written(serve, page):
    address, text = serve().address, (ROOT / page).read_text()
    calls = GRPCURL_CALL.findall(text)
    assert 0 < len(calls) == text.count("```sh\ngrpcurl -plaintext")
    for command, expected in calls:
        output = run("bash", "-c", command.replace("127.0.0.1:50051", address))
        first, *others = json.loads("[" + output.replace("}\n{", "},{") + "]")
        # How results are grouped into replies is up to the server.
        for reply in others:
            first["results"] += reply["results"]
        assert first == json.loads(expected)


@pytest.mark.parametrize("name", ["connection", "upgrade"])
def test_a_malformed_request_costs_only_its_own_call(serve, name):
    with grpc.insecure_channel(serve().address) as channel:
        stub, messages = safewalk_pb2_grpc.SafeWalkServiceStub(channel), queue.Queue()
        replies = stub.SolveBatch(iter(messages.get, None))
        messages.put(safewalk_pb2.SolveBatchRequest(shared_grid={"text": "011"}, requests=[{}]))
        assert next(replies).results[0].response.min_health == 3
        with pytest.raises(grpc.RpcError):
            stub.Solve(safewalk_pb2.SolveRequest(grid={"text": "0"}), metadata=[(name, "close")])
        messages.put(safewalk_pb2.SolveBatchRequest(requests=[{}]))
        assert next(replies).results[0].response.min_health == 3
        messages.put(None)


def test_metrics_pass_promtool(serve):
    server = serve()
    run(*EXAMPLES["rust"], server.address)
    page = server.metrics()
    assert "safewalk_call_duration_seconds_bucket" in page
    run("promtool", "check", "metrics", input=page)


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_console_sessions_print_what_is_written(page, tmp_path):
    sessions = re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(sessions), re.MULTILINE)
    assert steps
    for command, expected in steps:
        assert run("bash", "-c", f"cd {tmp_path}; {command}; true") == expected
