"""What goes wrong with a call."""

import enum


class StatusCode(enum.IntEnum):
    """gRPC's status codes. A problem that is solved in this process fails with the one that a server would give."""

    OK = 0
    CANCELLED = 1
    UNKNOWN = 2
    INVALID_ARGUMENT = 3
    DEADLINE_EXCEEDED = 4
    NOT_FOUND = 5
    ALREADY_EXISTS = 6
    PERMISSION_DENIED = 7
    RESOURCE_EXHAUSTED = 8
    FAILED_PRECONDITION = 9
    ABORTED = 10
    OUT_OF_RANGE = 11
    UNIMPLEMENTED = 12
    INTERNAL = 13
    UNAVAILABLE = 14
    DATA_LOSS = 15
    UNAUTHENTICATED = 16


class Error(Exception):
    """A problem was refused or stopped, or no server could be asked.

    Attributes:
        code: The gRPC status.
        message: The cause.
        index: For one problem of many, its place from 0. `solve_many` has delivered the answers before it.
    """

    def __init__(self, code: int, message: str, index: int | None = None) -> None:
        super().__init__(code, message, index)
        self.code, self.message, self.index = StatusCode(code), message, index

    def __str__(self) -> str:
        return f"{'' if self.index is None else f'problem {self.index}: '}{self.code.name}: {self.message}"
