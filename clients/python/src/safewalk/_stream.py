"""One SolveBatch stream, which any thread may use and which is opened again where it broke."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import grpc

from . import _errors
from ._connection import Connection, Outage, is_old, is_passing
from ._errors import Error
from ._grids import Grid
from ._question import Request, field
from .v1 import safewalk_pb2 as pb

MESSAGE_BYTES = 256 << 10
# A request counts as this much more than its bytes, which bounds the number of small ones.
REQUEST_OVERHEAD = 128
# Beyond this much that is unanswered, `submit` waits.
MAX_PENDING_BYTES = 16 << 20


def weight(request: Request) -> int:
    return len(request.encoded) + REQUEST_OVERHEAD


class Job:
    """Some requests, at least one. `on_end` is called once, when they all have results or there is an error."""

    def __init__(self, requests: list[Request], on_end: Callable[["Job"], None]) -> None:
        self.requests, self.on_end, self.weight = requests, on_end, sum(map(weight, requests))
        self.results: list[pb.SolveResult] = []
        self.error: Error | None = None


class Stream:
    def __init__(self, connection: Connection, shared_grid: Grid | None) -> None:
        self._connection, self._shared_grid = connection, shared_grid
        # This guards all below, and is notified of each change.
        self._changed = threading.Condition()
        # Jobs in order. Those that the current call has not sent are in `_unsent` too.
        self._pending: deque[Job] = deque()
        self._unsent: deque[Job] = deque()
        self._pending_bytes, self._attempt, self.is_closed = 0, 0, False
        self._call: Any = None
        self._outage = Outage(connection)
        self._reader = threading.Thread(target=self._run, name="safewalk", daemon=True)
        self._reader.start()

    def submit(self, job: Job, timeout: float | None = None) -> None:
        with self._changed:
            # A callback runs on the reader, which must not wait for itself.
            if threading.current_thread() is not self._reader and not self._changed.wait_for(self._has_room, timeout):
                raise _errors.timed_out()
            if self.is_closed:
                raise _errors.closed()
            self._pending.append(job)
            self._unsent.append(job)
            self._pending_bytes += job.weight
            self._changed.notify_all()

    def close(self) -> None:
        """Ends the call and the threads. Jobs that are unanswered fail."""
        with self._changed:
            self.is_closed, call, is_busy = True, self._call, bool(self._pending)
            self._changed.notify_all()
        is_reader = threading.current_thread() is self._reader
        if not is_busy and not is_reader:
            # An end in good order, so that the server does not count the call as cancelled.
            self._reader.join(1)
        if call is not None:
            call.cancel()
        if not is_reader:
            self._reader.join()

    def _has_room(self) -> bool:
        return self._pending_bytes < MAX_PENDING_BYTES or self.is_closed

    def _run(self) -> None:
        try:
            while call := self._open():
                error = self._read(call)
                call.cancel()
                with self._changed:
                    self._attempt += 1
                    self._changed.notify_all()
                    if self.is_closed or not self._pending:
                        continue
                    if (pause := self._outage.pause_after(error)) is not None:
                        self._changed.wait_for(lambda: self.is_closed, pause)
                        continue
                # Results come in order, so a refusal belongs to the oldest job. An outage is everybody's.
                self._end(len(self._pending) if is_passing(error) else 1, error)
                self._outage = Outage(self._connection)
        finally:
            with self._changed:
                self.is_closed = True
            self._end(len(self._pending), _errors.closed())

    def _open(self) -> Any:
        """Waits until there is work, and starts a call. Gives None once the stream is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._pending or self.is_closed)
            if self.is_closed:
                return None
            self._unsent = self._pending.copy()
            self._call = self._connection.open_stream(self._messages(self._attempt))
            return self._call

    def _messages(self, attempt: int) -> Iterator[bytes]:
        """grpc runs this on a thread of its own. Whatever is waiting goes into one message."""
        if self._shared_grid is not None:
            yield field(pb.SolveBatchRequest.SHARED_GRID_FIELD_NUMBER, self._shared_grid.encoded)
        while True:
            requests: list[Request] = []
            with self._changed:
                self._changed.wait_for(lambda: self._unsent or self.is_closed or self._attempt != attempt)
                if self.is_closed or self._attempt != attempt:
                    return
                room = MESSAGE_BYTES
                while self._unsent and (not requests or self._unsent[0].weight <= room):
                    job = self._unsent.popleft()
                    requests += job.requests[len(job.results) :]
                    room -= job.weight
            yield b"".join([field(pb.SolveBatchRequest.REQUESTS_FIELD_NUMBER, each.encoded) for each in requests])

    def _read(self, call: Any) -> Error:
        """Hands out results until the call ends, and returns why it did."""
        is_from_old_server, has_damage = is_old(call), self._shared_grid is not None and self._shared_grid.has_damage
        try:
            for reply in call:
                self._connection.was_reached, self._outage = True, Outage(self._connection)
                results = list(reply.results)
                while results:
                    job = self._pending[0]
                    count = len(job.requests) - len(job.results)
                    for request, result in zip(job.requests[len(job.results) :], results[:count], strict=False):
                        if is_from_old_server and (request.needs_api_2 or has_damage):
                            return _errors.too_old()
                        job.results.append(result)
                    del results[:count]
                    if len(job.results) == len(job.requests):
                        self._end(1, None)
        except grpc.RpcError as failure:
            error = self._connection.explain(failure)
            is_unknown_encoding = has_damage and is_from_old_server and error.code == grpc.StatusCode.INVALID_ARGUMENT
            return _errors.too_old() if is_unknown_encoding else error
        return Error(grpc.StatusCode.INTERNAL, "the stream ended early")

    def _end(self, count: int, error: Error | None) -> None:
        for _ in range(count):
            with self._changed:
                job = self._pending.popleft()
                if not self._has_room():
                    self._changed.notify_all()
                self._pending_bytes -= job.weight
            job.error = error
            job.on_end(job)
