"""Feeds any number of requests to a stream, and gives back their responses in order."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeVar

from . import _errors
from ._answer import response_of
from ._errors import Error
from ._question import Request, seconds_until
from ._stream import MESSAGE_BYTES, Job, Stream, weight
from .v1 import safewalk_pb2 as pb

Item = TypeVar("Item")

# The jobs that are sent ahead of the answer being waited for.
WINDOW = 8
# From input that comes slowly, a job takes only what came within this many seconds.
GATHERING = 0.02


def responses(
    stream: Stream, requests: Iterable[Request], deadline: float
) -> Iterator[tuple[Request, pb.SolveResponse]]:
    """If reading `requests` fails, that is raised after the responses to those before."""
    sent: deque[tuple[Job, threading.Event]] = deque()
    chunks, failure, index = in_chunks(requests), None, 0
    while True:
        # One huge grid at a time is enough to keep a worker busy, and two are as much as should be held.
        has_room = len(sent) < 2 or (len(sent) < WINDOW and sum(job.weight for job, _ in sent) < WINDOW * MESSAGE_BYTES)
        if has_room and not (sent and sent[0][1].is_set()):
            try:
                if chunk := next(chunks, None):
                    ended = threading.Event()
                    job = Job(chunk, lambda _, ended=ended: ended.set())  # type: ignore[misc]
                    stream.submit(job, seconds_until(deadline))
                    sent.append((job, ended))
                    continue
            except Exception as error:
                failure, chunks = error, iter(())
        if not sent:
            break
        job, ended = sent.popleft()
        ended.wait(seconds_until(min(deadline, job.requests[0].deadline)))
        results = job.results.copy()
        for request, result in zip(job.requests, results, strict=False):
            yield request, response_of(result, index)
            index += 1
        if len(results) < len(job.requests):
            cause = job.error or _errors.timed_out()
            raise Error(cause.code, cause.message, index)
    if failure is not None:
        raise failure


def in_chunks(requests: Iterable[Request]) -> Iterator[list[Request]]:
    """A request that is large, or has a timeout of its own, gets a chunk to itself."""
    chunk: list[Request] = []
    room, due = MESSAGE_BYTES, time.monotonic() + GATHERING
    try:
        for request in requests:
            size = weight(request) if request.deadline == math.inf else MESSAGE_BYTES
            if chunk and size > room:
                yield chunk
                chunk, room, due = [], MESSAGE_BYTES, time.monotonic() + GATHERING
            chunk.append(request)
            room -= size
            if room <= 0 or time.monotonic() > due:
                yield chunk
                chunk, room, due = [], MESSAGE_BYTES, time.monotonic() + GATHERING
    except Exception:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk


def with_progress(items: Iterator[Item], total: int | None, is_shown: bool) -> Iterator[Item]:
    if not is_shown:
        return items
    try:
        from tqdm.auto import tqdm
    except ImportError:
        raise ImportError("a progress bar needs tqdm: pip install tqdm") from None
    return iter(tqdm(items, total=total, unit=" problems"))
