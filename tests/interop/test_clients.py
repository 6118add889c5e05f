"""The examples, the grpcurl calls of the docs, and promtool."""

import json
import re

import numpy as np
import pytest

import client
from conftest import BINARY, ROOT, run
from safewalk.v1 import safewalk_pb2 as pb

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


def test_python_example_asks_about_a_shared_map(serve):
    # Each trip stands on the unsafe diagonal once.
    assert run(*EXAMPLES["python"], serve().address).endswith("500 trips, with a least health of 1000 in all\n")


def test_python_example_keeps_messages_within_count_and_size():
    small, large = (pb.SolveRequest(grid=client.to_grid(np.zeros((side, side), bool))) for side in (2, 2000))
    messages = client.pack([small] * 2500 + [large] * 3, None)
    assert [len(message.requests) for message in messages] == [1000, 1000, 502, 1]


@pytest.mark.parametrize("page", ["README.md", "docs/calling.md"])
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


def test_metrics_pass_promtool(serve):
    server = serve()
    run(*EXAMPLES["rust"], server.address)
    page = server.metrics()
    assert "safewalk_call_duration_seconds_bucket" in page
    run("promtool", "check", "metrics", input=page)


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_console_sessions_print_what_is_written(page):
    sessions = re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(sessions), re.MULTILINE)
    assert steps
    for command, expected in steps:
        assert run("bash", "-c", f"PATH={BINARY.parent}:$PATH; {command}; true") == expected
