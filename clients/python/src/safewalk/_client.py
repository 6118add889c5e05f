"""The client, and the two ways to get one."""

import contextlib
import math
import operator
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _errors, _grids
from ._answer import Answer, to_answer
from ._connection import Connection, Pem
from ._many import responses, with_progress
from ._question import Question, Request, deadline_of, to_request
from ._server import LocalServer
from ._shared import SharedGrid
from ._stream import Stream
from .v1 import safewalk_pb2 as pb


class Client:
    """Asks a server, from any number of threads. Get one from `connect` or `local`, and use it in a `with` block.

    Each method takes the keywords of a `Question`, and `walls` of the grid's shape, true where nobody can stand.
    A grid with any value but a whole number from 0 to 255 raises `ValueError`, unless that lies under a wall. What the
    server refuses raises `Error`.
    """

    def __init__(self, connection: Connection, server: LocalServer | None = None) -> None:
        self._connection, self._server = connection, server
        self._lock = threading.Lock()
        self._streams: list[Stream] | None = []

    def solve(self, grid: ArrayLike, walls: ArrayLike | None = None, **question: Unpack[Question]) -> Answer:
        """Answers one problem."""
        request = to_request(question).on(_grids.encode(grid, walls))
        return to_answer(self._connection.solve(request), request)

    def field(self, grid: ArrayLike, walls: ArrayLike | None = None, **question: Unpack[Question]) -> NDArray[np.int32]:
        """The least health that it takes to reach a goal from each cell, or `NO_ROUTE`."""
        encoded = _grids.encode(grid, walls)
        response = self._connection.solve(to_request(without_path(question), include_field=True).on(encoded))
        return np.frombuffer(response.field, "<i4").astype(np.int32).reshape(encoded.shape)

    def min_health(
        self, stack: ArrayLike, walls: ArrayLike | None = None, *, progress: bool = False, **question: Unpack[Question]
    ) -> NDArray[np.int32]:
        """The least health for each grid of a 3-D array, or `NO_ROUTE`.

        `walls` is a stack too, or one layer for all the grids. `progress` shows a bar.
        """
        grids, request = _grids.to_array(stack, "stack", 3), to_request(without_path(question))
        encoded = _grids.encode_stack(grids, None if walls is None else _grids.fit(walls, grids))
        requests = map(request._replace(deadline=math.inf).on, encoded)
        with contextlib.closing(self._open(None)) as stream:
            answered = with_progress(responses(stream, requests, request.deadline), len(grids), progress)
            return np.fromiter((response.min_health for _, response in answered), np.int32)

    def solve_many(
        self, problems: Iterable[ArrayLike | Mapping[str, Any]], *, progress: bool = False, **question: Unpack[Question]
    ) -> Iterator[Answer]:
        """Answers problems in order, lazily. It reads up to a few megabytes of them ahead of its answers.

        A problem is a grid, or a dict of `solve`'s arguments that override `question`. `progress` shows a bar.
        """
        deadline = deadline_of(question)
        question.pop("timeout", None)
        usual = to_request(question)

        def encode(problem: ArrayLike | Mapping[str, Any]) -> Request:
            if not isinstance(problem, Mapping):
                return usual.on(_grids.encode(problem, None))
            own = dict(problem)
            if "grid" not in own:
                raise TypeError("a problem that is a dict needs the key 'grid'")
            grid = _grids.encode(own.pop("grid"), own.pop("walls", None))
            return to_request(question | cast(Question, own)).on(grid)

        answers = (to_answer(response, request) for request, response in self._stream(map(encode, problems), deadline))
        return with_progress(answers, operator.length_hint(problems) or None, progress)

    def share(self, grid: ArrayLike, walls: ArrayLike | None = None) -> SharedGrid:
        """Has the server hold a map, for many questions about it. Later changes to the arrays do not reach it."""
        shared = SharedGrid(self._open(_grids.encode(grid, walls)))
        try:
            # A map that is refused should fail here.
            shared.solve(goal=(0, 0))
        except BaseException:
            shared.close()
            raise
        return shared

    def close(self) -> None:
        """Ends every call and shared grid, and the server if it is the client's own."""
        with self._lock:
            streams, self._streams = self._streams or [], None
        try:
            for stream in streams:
                stream.close()
            self._connection.close()
        finally:
            if self._server is not None:
                self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _stream(self, requests: Iterable[Request], deadline: float) -> Iterator[tuple[Request, pb.SolveResponse]]:
        with contextlib.closing(self._open(None)) as stream:
            yield from responses(stream, requests, deadline)

    def _open(self, shared_grid: _grids.Grid | None) -> Stream:
        with self._lock:
            if self._streams is None:
                raise _errors.closed()
            stream = Stream(self._connection, shared_grid)
            self._streams = [stream, *(other for other in self._streams if not other.is_closed)]
            return stream


def connect(
    address: str,
    *,
    token: str | None = None,
    tls_ca: Pem | None = None,
    tls_cert: Pem | None = None,
    tls_key: Pem | None = None,
    retry_for: float | None = None,
) -> Client:
    """A client of the server at `address`, such as "host:50051". Calls are spread over all the addresses of a name.

    Args:
        address: With "https://" in front, it uses TLS and trusts the usual authorities.
        token: One from the server's `--token-file`.
        tls_ca: The authority to trust instead, as the path of a PEM file or its bytes. It turns TLS on.
        tls_cert: The client's certificate, for mutual TLS.
        tls_key: Its private key.
        retry_for: The seconds for which a call is tried again while the server is away or busy. By default that is 30,
            or 2 if the server has never been reached.
    """
    return Client(Connection(address, token, (tls_ca, tls_key, tls_cert), retry_for))


def local() -> Client:
    """A client with a server of its own on loopback, which never outlives this process.

    It runs the `safewalk` on PATH. Environment variables such as SAFEWALK_MEMORY_BUDGET reach it.
    """
    server = LocalServer()
    return Client(Connection(server.address, is_local=True), server)


def without_path(question: Question) -> Question:
    return question | {"path": False, "fewest_steps": False}
