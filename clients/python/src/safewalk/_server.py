"""A server of the client's own."""

import json
import os
import shutil
import subprocess
import threading

import grpc

from ._errors import Error

START_SECONDS = 20
# These are for a server that others call. The rest, such as SAFEWALK_MEMORY_BUDGET, are passed on.
IGNORED = ("SAFEWALK_TLS_", "SAFEWALK_TOKEN_", "SAFEWALK_METRICS_")


class LocalServer:
    def __init__(self) -> None:
        if (binary := shutil.which("safewalk")) is None:
            advice = "run `cargo install --locked --path .` in a checkout, or use `safewalk.connect(address)`"
            raise Error(grpc.StatusCode.UNAVAILABLE, f"there is no `safewalk` on PATH: {advice}")
        settings = {name: value for name, value in os.environ.items() if not name.startswith(IGNORED)}
        self._process = subprocess.Popen(
            [binary, "serve", "--listen=127.0.0.1:0", "--log-format=json", "--drain-timeout=1s"],
            # However this process ends, the pipe closes.
            env=settings | {"SAFEWALK_STOP_WITH_STDIN": "true"},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            # Ctrl-C in a notebook must not end it.
            start_new_session=True,
        )
        try:
            self.address = self._read_address(binary)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        with self._process:
            self._process.kill()

    def _read_address(self, binary: str) -> str:
        assert self._process.stderr is not None
        watchdog = threading.Timer(START_SECONDS, self._process.kill)
        watchdog.start()
        try:
            # Nobody reads the rest of the log, and a full pipe would block the server.
            with self._process.stderr as log:
                line = log.readline().decode(errors="replace")
        finally:
            watchdog.cancel()
        try:
            return str(json.loads(line)["address"])
        except (ValueError, KeyError, TypeError):
            raise Error(grpc.StatusCode.UNAVAILABLE, f"`{binary} serve` did not start: {line.strip()!r}") from None
