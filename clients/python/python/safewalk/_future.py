"""The future of a submitted question. The native module makes it, and settles it."""

import contextlib
import threading
import traceback
from concurrent.futures import CancelledError, Future, InvalidStateError

from ._native import Answer, Submission

# The seconds for which a waiting thread leaves a future to the map's own thread, which may be stuck in a callback.
GRACE = 1.0


class Settler(threading.Thread):
    """A map's own thread, which settles its futures in order."""


class Submitted(Future[Answer]):
    """A callback or a signal handler can wait for it, since whoever waits settles it if need be."""

    def __init__(self, submission: Submission) -> None:
        super().__init__()
        # It is dropped once this is done, as it keeps the map alive.
        self._submission = [submission]

    def result(self, timeout: float | None = None) -> Answer:
        self._wait(timeout)
        return super().result(0)

    def exception(self, timeout: float | None = None) -> BaseException | None:
        self._wait(timeout)
        return super().exception(0)

    def cancel(self) -> bool:
        if not super().cancel():
            return False
        with contextlib.suppress(IndexError):
            self._submission.pop().cancel()
            # Without this, `concurrent.futures.wait` would not notice.
            self.set_running_or_notify_cancel()
        return True

    def _wait(self, timeout: float | None) -> None:
        for submission in self._submission[:]:
            if submission.wait(timeout):
                grace = 0 if is_in_callback() else GRACE
                try:
                    super().exception(grace if timeout is None else min(grace, timeout))
                except TimeoutError:
                    self._settle(submission.outcome())
                except CancelledError:
                    pass

    def _settle(self, outcome: Answer | BaseException) -> None:
        with contextlib.suppress(InvalidStateError):
            if isinstance(outcome, BaseException):
                self.set_exception(outcome)
            else:
                self.set_result(outcome)
            self._submission.clear()


def is_in_callback() -> bool:
    return isinstance(threading.current_thread(), Settler)


def start_thread(submission: Submission) -> None:
    Settler(target=settle_all, args=[submission], name="safewalk", daemon=True).start()


def settle_all(submission: Submission) -> None:
    while due := submission.next_due():
        try:
            due[0]._settle(due[1])
        except BaseException:
            # Even a callback that calls `sys.exit` must not strand the other futures.
            traceback.print_exc()
        del due
