"""What goes wrong with a call."""

import grpc


class Error(Exception):
    """The server refused a problem, or could not be asked.

    Attributes:
        code: The gRPC status.
        message: The cause.
        index: For one problem of many, its place from 0. The answers before it have been delivered.
    """

    def __init__(self, code: grpc.StatusCode, message: str, index: int | None = None) -> None:
        super().__init__(code, message, index)
        self.code, self.message, self.index = code, message, index

    def __str__(self) -> str:
        return f"{'' if self.index is None else f'problem {self.index}: '}{self.code.name}: {self.message}"


def too_old() -> Error:
    cause = "the server is too old for damage, diagonals, several goals, fewest steps or a field: upgrade it"
    return Error(grpc.StatusCode.UNIMPLEMENTED, cause)


def timed_out() -> Error:
    return Error(grpc.StatusCode.DEADLINE_EXCEEDED, "the timeout passed")


def closed() -> Error:
    return Error(grpc.StatusCode.CANCELLED, "the client or the shared grid is closed")
