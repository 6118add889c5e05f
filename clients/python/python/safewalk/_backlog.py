"""The questions that were submitted to a shared map, and the one thread that has them answered."""

import contextlib
import heapq
import itertools
import os
import threading
import time
import weakref
from collections import deque
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, InvalidStateError

from . import _native
from ._errors import Error, StatusCode
from ._native import Answer
from ._question import Question

MAX_WAITING = 100_000
# The seconds for which an idle thread stays, so that a steady trickle of questions does not start one for each.
LINGER = 0.1

Entry = tuple[_native.Asked, Future[Answer]]
backlogs: weakref.WeakSet["Backlog"] = weakref.WeakSet()


class Backlog:
    def __init__(self, native: _native.Client) -> None:
        self._native, self._numbers = native, itertools.count()
        self.reset()
        backlogs.add(self)

    def reset(self) -> None:
        self._changed = threading.Condition()
        # An entry stays until its future is settled.
        self._waiting: deque[Entry] = deque()
        self._deadlines: list[tuple[float, int, Future[Answer]]] = []
        self._answered = 0
        self._thread: threading.Thread | None = None

    def is_ahead(self) -> bool:
        """Whether a question that is asked now has to wait its turn. One from a callback cannot."""
        return bool(self._waiting) and threading.current_thread() is not self._thread

    def wait(self) -> None:
        """Waits until the questions so far have been answered."""
        with self._changed:
            last = self._answered + len(self._waiting)
            self._changed.wait_for(lambda: self._answered >= last or not self.is_ahead())

    def add(self, question: Question) -> Future[Answer]:
        asked, timeout, now = self._native.ask(question), question.get("timeout"), time.monotonic()
        future: Future[Answer] = Future()
        with self._changed:
            patience = None if timeout is None else min(timeout, threading.TIMEOUT_MAX)
            self._changed.wait_for(lambda: len(self._waiting) < MAX_WAITING or not self.is_ahead(), patience)
            if self._thread is None:
                thread = threading.Thread(target=self._run, name="safewalk", daemon=True)
                thread.start()
                self._thread = thread
            if timeout is not None:
                heapq.heappush(self._deadlines, (now + timeout, next(self._numbers), future))
            self._waiting.append((asked, future))
            self._changed.notify_all()
        return future

    def _run(self) -> None:
        pace = self._native.pace()
        while True:
            with self._changed:
                if not self._changed.wait_for(lambda: self._waiting, LINGER):
                    self._thread = None
                    return
                entries = list(itertools.islice(self._waiting, pace.size))
            self._answer(entries, pace)
            with self._changed:
                while self._waiting and self._waiting[0][1].done():
                    self._waiting.popleft()
                    self._answered += 1
                if len(self._deadlines) > 2 * len(self._waiting):
                    self._deadlines = sorted(entry for entry in self._deadlines if not entry[2].done())
                self._changed.notify_all()

    def _answer(self, entries: list[Entry], pace: _native.Pace) -> None:
        self._expire()
        entries = [entry for entry in entries if not entry[1].done()]

        def tick(_: int) -> None:
            self._expire()
            if all(future.done() for _, future in entries):
                raise CancelledError

        outcomes: Sequence[Answer | BaseException]
        try:
            outcomes = self._native.answer([asked for asked, _ in entries], pace, tick)
        except BaseException as error:
            outcomes = [error] * len(entries)
        for (_, future), outcome in zip(entries, outcomes, strict=False):
            settle(future, outcome)

    def _expire(self) -> None:
        now, late = time.monotonic(), []
        with self._changed:
            while self._deadlines and self._deadlines[0][0] <= now:
                late.append(heapq.heappop(self._deadlines)[2])
        for future in late:
            settle(future, Error(StatusCode.DEADLINE_EXCEEDED, "the timeout passed"))


def settle(future: Future[Answer], outcome: Answer | BaseException) -> None:
    # It may have been cancelled, or have timed out.
    with contextlib.suppress(InvalidStateError):
        if isinstance(outcome, BaseException):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)


def forget_the_parents_questions() -> None:
    for backlog in backlogs:
        backlog.reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=forget_the_parents_questions)
