"""The channel to the server, and when a failed call is worth another try."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc

from . import _errors
from ._errors import Error
from ._question import Request, seconds_until
from .v1 import safewalk_pb2 as pb

Pem = str | os.PathLike[str] | bytes

SERVICE = "/safewalk.v1.SafeWalkService/"
RETRY_FOR = 30.0
# A server that was never reached is more likely a wrong address than a restart.
FIRST_CONTACT = 2.0
# A proxy reports a lost replica with one of these, but so does a real fault, so they get only a few tries.
DOUBTFUL = {grpc.StatusCode.CANCELLED, grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN}
DOUBTFUL_TRIES = 5
OPTIONS: dict[str, int | str] = {
    "grpc.max_receive_message_length": -1,
    "grpc.lb_policy_name": "round_robin",
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    # Despite its name, this is how long an attempt to connect may take.
    "grpc.min_reconnect_backoff_ms": 5000,
    "grpc.dns_min_time_between_resolutions_ms": 2000,
    # These find out a server that is gone without a word.
    "grpc.keepalive_time_ms": 20_000,
    "grpc.http2.max_pings_without_data": 0,
}


class Connection:
    def __init__(
        self,
        address: str,
        token: str | None = None,
        tls: tuple[Pem | None, Pem | None, Pem | None] = (None, None, None),
        retry_for: float | None = None,
        *,
        is_local: bool = False,
    ) -> None:
        """`tls` is the authority, the key and the certificate."""
        target, options = address.removeprefix("http://").removeprefix("https://"), dict(OPTIONS)
        if target.startswith(("ipv4:", "ipv6:")):
            # Otherwise the whole list is sent as the host's name.
            options["grpc.default_authority"] = target[len("ipv4:") :].split(",")[0]
        if is_local:
            options["grpc.enable_http_proxy"] = 0
        if (tls[1] is None) != (tls[2] is None):
            raise ValueError("tls_cert and tls_key go together")
        if token is not None and not ((token := token.strip()).isascii() and token.isprintable()):
            raise ValueError("token: found a character that no header can carry, or more than one line")
        if address.startswith("https://") or tls != (None, None, None):
            pems = [pem if pem is None or isinstance(pem, bytes) else Path(pem).read_bytes() for pem in tls]
            self.channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(*pems), list(options.items()))
        else:
            self.channel = grpc.insecure_channel(target, list(options.items()))
        self.address, self.retry_for, self.was_reached, self.is_closed = address, retry_for, False, False
        self._metadata = () if token is None else (("authorization", f"Bearer {token}"),)
        # Requests are encoded already.
        self._solve: Any = self.channel.unary_unary(SERVICE + "Solve", None, pb.SolveResponse.FromString)
        self._solve_batch: Any = self.channel.stream_stream(
            SERVICE + "SolveBatch", None, pb.SolveBatchResponse.FromString
        )

    def solve(self, request: Request) -> pb.SolveResponse:
        outage, response = Outage(self), None
        while response is None:
            if self.is_closed:
                raise _errors.closed()
            try:
                timeout = seconds_until(request.deadline)
                response, call = self._solve.with_call(request.encoded, timeout=timeout, metadata=self._metadata)
            except grpc.RpcError as failure:
                error = self.explain(failure)
                # An old server does not know the encodings of damage.
                if request.needs_api_2 and error.code == grpc.StatusCode.INVALID_ARGUMENT and is_old(failure):
                    raise _errors.too_old() from None
                if (pause := outage.pause_after(error)) is None:
                    raise error from None
                time.sleep(min(pause, max(0, request.deadline - time.monotonic())))
        self.was_reached = True
        if request.needs_api_2 and is_old(call):
            raise _errors.too_old()
        assert isinstance(response, pb.SolveResponse)
        return response

    def open_stream(self, messages: Iterator[bytes]) -> Any:
        return self._solve_batch(messages, metadata=self._metadata)

    def explain(self, failure: Any) -> Error:
        code, message = failure.code(), failure.details() or ""
        is_from_server = has_api_header(failure.trailing_metadata())
        self.was_reached |= is_from_server
        if self.is_closed:
            return _errors.closed()
        if code == grpc.StatusCode.UNAUTHENTICATED:
            message = "the token is missing or wrong: give `connect` one from the server's --token-file, as `token`"
        elif code == grpc.StatusCode.UNAVAILABLE and not is_from_server:
            advice = (
                "check the address, that `safewalk serve` is running there, that both or neither use TLS, "
                "and whether it needs `tls_cert`"
            )
            message = f"cannot reach {self.address}: {advice} ({message})"
        return Error(code, message)

    def close(self) -> None:
        self.is_closed = True
        self.channel.close()


class Outage:
    """The failures since the last answer."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._began, self._tries, self._doubtful_tries = 0.0, 0, 0

    def pause_after(self, error: Error) -> float | None:
        """The seconds to wait before the next try, if one is worth making."""
        if self._tries == 0:
            self._began = time.monotonic()
        self._tries += 1
        self._doubtful_tries += error.code in DOUBTFUL
        patience = self._connection.retry_for
        if patience is None:
            patience = RETRY_FOR if self._connection.was_reached else FIRST_CONTACT
        if not is_passing(error) or self._doubtful_tries > DOUBTFUL_TRIES or time.monotonic() - self._began >= patience:
            return None
        return min(0.025 * 2.0 ** min(self._tries, 5), patience)


def is_passing(error: Error) -> bool:
    return error.code == grpc.StatusCode.UNAVAILABLE or error.code in DOUBTFUL


def is_old(call: Any) -> bool:
    """A refusal has no headers of its own, and so carries ours among its trailers."""
    return not has_api_header(call.initial_metadata()) and not (
        call.done() and has_api_header(call.trailing_metadata())
    )


def has_api_header(metadata: Any) -> bool:
    return any(key == "safewalk-api" for key, _ in metadata or ())
