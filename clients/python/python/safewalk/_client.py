"""The client, and the two ways to get one."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Generator, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from . import _native
from ._flow import Flow
from ._native import Answer
from ._progress import answers_of, with_ticks
from ._question import Question
from ._reach import Reach
from ._shared import SharedGrid

# The command has no use for numpy, and starts sooner without it.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

Pem = bytes | str | os.PathLike[str]


class Client:
    """Solves in this process or on a server, for any number of threads. Get one from `local` or `connect`.

    Each method takes the keywords of a `Question`, and `walls`, true where nobody can stand, against which the grid is
    broadcast. A cell that is masked or infinite is a wall too. A damage is rounded to float32. One that is negative,
    NaN or too large raises `ValueError`, unless it lies under a wall. A problem that is refused raises `Error`.
    """

    def __init__(self, native: _native.Client) -> None:
        self._native = native

    def solve(self, grid: ArrayLike, walls: ArrayLike | None = None, **question: Unpack[Question]) -> Answer:
        """Answers one `Question` about a 2-D grid of damage."""
        return self._native.solve(grid, walls, question)

    def min_health(
        self, stack: ArrayLike, walls: ArrayLike | None = None, *, progress: bool = False, **question: Unpack[Question]
    ) -> NDArray[np.int32]:
        """The least health for each grid of a 3-D array, or `NO_ROUTE`.

        `walls`, `start`, `goal` and a mask of `goals` are each given once for all the grids, or once for each.
        `progress` shows a bar.
        """
        return with_ticks(
            lambda tick: self._native.arrays("min_health", stack, walls, question, tick)[0], stack, progress
        )

    def damage(
        self, stack: ArrayLike, walls: ArrayLike | None = None, *, progress: bool = False, **question: Unpack[Question]
    ) -> NDArray[np.float64]:
        """As `min_health`, but the least damage, with its fractions. It is infinite where there is no route."""
        return with_ticks(lambda tick: self._native.arrays("damage", stack, walls, question, tick)[0], stack, progress)

    def field(self, grid: ArrayLike, walls: ArrayLike | None = None, **question: Unpack[Question]) -> NDArray[np.int32]:
        """The least health that it takes to reach a goal from each cell, or `NO_ROUTE`.

        `grid` may be a stack, as in `min_health`. The result has its shape.
        """
        return self._native.arrays("field", grid, walls, question, None)[0]

    def damage_field(
        self, grid: ArrayLike, walls: ArrayLike | None = None, **question: Unpack[Question]
    ) -> NDArray[np.float64]:
        """As `field`, but the least damage, with its fractions. It is infinite on walls and where there is no route."""
        return self._native.arrays("damage_field", grid, walls, question, None)[0]

    def flow(self, grid: ArrayLike, walls: ArrayLike | None = None, **question: Unpack[Question]) -> Flow:
        """Which way to go from each cell, and to which goal that leads. `grid` may be a stack, as in `min_health`."""
        return Flow(*self._native.arrays("flow", grid, walls, question, None))

    def reach(self, grid: ArrayLike, walls: ArrayLike | None = None, **question: Unpack[Question]) -> Reach:
        """Where a walk from `start` can get to, within `health` or `max_damage`. Its time goes with the area."""
        return Reach(*self._native.reach(grid, walls, question))

    def solve_many(
        self,
        problems: Iterable[ArrayLike | Mapping[str, Any]],
        walls: ArrayLike | None = None,
        *,
        progress: bool = False,
        **question: Unpack[Question],
    ) -> Generator[Answer, None, None]:
        """Answers problems in order, lazily. It reads up to a few megabytes of them ahead of its answers.

        A problem is a grid, or a dict of `solve`'s arguments that override `walls` and `question`. For a stack, the
        walls and the ends may be given for each grid, as in `min_health`. `progress` shows a bar.
        """
        return answers_of(self._native.rounds(problems, walls, question), problems, progress)

    def share(self, grid: ArrayLike, walls: ArrayLike | None = None, *, timeout: float | None = None) -> SharedGrid:
        """Holds a map, for many questions about it. Later changes to the arrays do not reach it."""
        return SharedGrid(self._native.share(grid, walls, timeout))

    def close(self) -> None:
        """Ends every call and shared grid."""
        self._native.close()

    def __reduce__(self) -> tuple[Callable[..., Client], tuple[object, ...]]:
        if self._native.is_remote:
            raise TypeError("a client of a server cannot be pickled or copied: send the address, and `connect` there")
        return local, (self._native.workers,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def local(workers: int | None = None) -> Client:
    """A client that solves in this process, as the module's own functions do.

    A call with many problems uses a thread for each core, but at most `workers`.
    """
    if workers is not None and operator.index(workers) < 1:
        raise ValueError(f"workers: found {workers}, expected 1 or more")
    return Client(_native.Client.local(workers))


def connect(
    address: str | Iterable[str],
    *,
    token: str | None = None,
    tls_ca: Pem | None = None,
    tls_cert: Pem | None = None,
    tls_key: Pem | None = None,
    retry_for: float | None = None,
    insecure_token: bool = False,
) -> Client:
    """A client of the server at `address`, such as "host:50051". It cannot be used after a fork.

    Args:
        address: Or a list of replicas. Calls are spread over all the addresses of each name. With "https://" in front,
            it uses TLS and trusts the usual authorities.
        token: One from the server's `--token-file`.
        tls_ca: The authority to trust instead, as the path of a PEM file or its bytes. It turns TLS on.
        tls_cert: The client's certificate, for mutual TLS.
        tls_key: Its private key.
        retry_for: The seconds for which a call is tried again while the server is away, busy or frozen. By default that
            is 30, or 2 if the server has never been reached.
        insecure_token: Sends `token` without TLS to an address that is not loopback, which is otherwise refused.
    """
    if (tls_cert is None) != (tls_key is None):
        raise ValueError("found only one of tls_cert and tls_key, expected both or neither")
    addresses = [address] if isinstance(address, str) else list(address)
    authority = None if tls_ca is None else read(tls_ca)
    identity = None if tls_cert is None or tls_key is None else (read(tls_cert), read(tls_key))
    return Client(_native.Client.connect(addresses, token, insecure_token, authority, identity, retry_for))


def read(pem: Pem) -> bytes:
    return pem if isinstance(pem, bytes) else Path(pem).read_bytes()
