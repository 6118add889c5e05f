"""A map that the server holds."""

import contextlib
import operator
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, InvalidStateError
from typing import Self, Unpack

from . import _errors
from ._answer import Answer, response_of, to_answer
from ._errors import Error
from ._many import responses, with_progress
from ._question import Question, Request, deadline_of, seconds_until, to_request
from ._stream import Job, Stream


class SharedGrid:
    """One map for many questions, from `Client.share`.

    Any number of threads may ask at once. Their questions travel together on one stream, and are answered in order.
    """

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def solve(self, **question: Unpack[Question]) -> Answer:
        """Answers one `Question`."""
        request = to_request(question)
        try:
            return self._submit(request).result(seconds_until(request.deadline))
        except TimeoutError:
            raise _errors.timed_out() from None

    def submit(self, **question: Unpack[Question]) -> Future[Answer]:
        """Asks without waiting for the answer, unless about 100,000 questions are waiting already.

        The future's callbacks run on the thread that reads the answers, so they must not wait for one.
        """
        request = to_request(question)
        future = self._submit(request)
        if (timeout := seconds_until(request.deadline)) is not None:
            timer = threading.Timer(timeout, settle, [future, _errors.timed_out()])
            timer.daemon = True
            timer.start()
            future.add_done_callback(lambda _: timer.cancel())
        return future

    def solve_many(
        self, questions: Iterable[Question], *, progress: bool = False, **defaults: Unpack[Question]
    ) -> Iterator[Answer]:
        """Answers dicts of `solve`'s keywords in order, lazily. It reads some thousands ahead of its answers.

        The other keywords hold for each question that does not override them. `progress` shows a bar.
        """
        deadline = deadline_of(defaults)
        defaults.pop("timeout", None)
        requests = (to_request(defaults | question) for question in questions)
        answers = (to_answer(response, request) for request, response in responses(self._stream, requests, deadline))
        return with_progress(answers, operator.length_hint(questions) or None, progress)

    def close(self) -> None:
        """Frees the map. Questions that are still unanswered fail."""
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _submit(self, request: Request) -> Future[Answer]:
        future: Future[Answer] = Future()

        def on_end(job: Job) -> None:
            if job.error is not None:
                # Each caller raises one of its own.
                settle(future, Error(job.error.code, job.error.message))
                return
            try:
                settle(future, to_answer(response_of(job.results[0]), request))
            except Error as error:
                settle(future, error)

        self._stream.submit(Job([request], on_end), seconds_until(request.deadline))
        return future


def settle(future: Future[Answer], outcome: Answer | Error) -> None:
    # It may have been cancelled, or have timed out.
    with contextlib.suppress(InvalidStateError):
        if isinstance(outcome, Error):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)
