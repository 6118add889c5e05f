"""Progress bars, for the ways of asking that take `progress`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Generator, Iterable, Sized
from typing import TYPE_CHECKING, Any, TypeVar

from ._native import Answer

if TYPE_CHECKING:
    from tqdm.auto import tqdm

Results = TypeVar("Results", bound=Sized)
Tick = Callable[[int], object]


def answers_of(rounds: Iterable[list[Answer]], problems: object, progress: bool) -> Generator[Answer, None, None]:
    answers = (answer for answers in rounds for answer in answers)
    return (answer for answer in bar(answers, problems)) if progress else answers


def with_ticks(work: Callable[[Tick | None], Results], problems: object, progress: bool) -> Results:
    """`work` calls its argument now and then, with the number of problems that are done."""
    if not progress:
        return work(None)
    with bar(None, problems) as shown:
        results = work(lambda done: shown.update(done - shown.n))
        shown.total = len(results)
        shown.update(len(results) - shown.n)
        return results


def bar(items: Iterable[Answer] | None, problems: object) -> tqdm[Any]:
    try:
        from tqdm.auto import tqdm
    except ImportError:
        raise ImportError("a progress bar needs tqdm: pip install tqdm") from None
    return tqdm(items, total=operator.length_hint(problems) or None, unit=" problems")
