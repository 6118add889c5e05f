"""Calls safewalk from Python. README.md in the folder above says how to run it."""

import sys
import time
from collections.abc import Iterator, Sequence

import grpc
import numpy as np
from numpy.typing import NDArray

from safewalk.v1 import safewalk_pb2 as pb
from safewalk.v1.safewalk_pb2_grpc import SafeWalkServiceStub

Cells = NDArray[np.bool_]

MESSAGE_REQUESTS = 1000
MESSAGE_BYTES = 1 << 20
# A proxy reports a lost replica with one of these, but so does a real fault, so they get only a few tries.
DOUBTFUL = {grpc.StatusCode.CANCELLED, grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN}


def connect(address: str) -> SafeWalkServiceStub:
    # A long path is more than the default of 4 MiB.
    return SafeWalkServiceStub(grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)]))


def to_grid(unsafe: Cells, walls: Cells | None = None) -> pb.Grid:
    rows, columns = unsafe.shape
    wall_bits = b"" if walls is None else np.packbits(walls, axis=-1).tobytes()
    return pb.Grid(row_count=rows, column_count=columns, bits=np.packbits(unsafe, axis=-1).tobytes(), walls=wall_bits)


def pack(requests: Sequence[pb.SolveRequest], shared_grid: pb.Grid | None) -> Iterator[pb.SolveBatchRequest]:
    if shared_grid is not None:
        yield pb.SolveBatchRequest(shared_grid=shared_grid)
    first, size = 0, 0
    for index, request in enumerate(requests):
        request_size = request.ByteSize()
        if index - first == MESSAGE_REQUESTS or (index > first and size + request_size > MESSAGE_BYTES):
            yield pb.SolveBatchRequest(requests=requests[first:index])
            first, size = index, 0
        size += request_size
    yield pb.SolveBatchRequest(requests=requests[first:])


def solve_all(
    stub: SafeWalkServiceStub, requests: Sequence[pb.SolveRequest], shared_grid: pb.Grid | None = None
) -> Iterator[pb.SolveResult]:
    """Yields one result for each request, in order, and resumes where a broken stream left off."""
    answered, failures = 0, 0
    while answered < len(requests):
        try:
            # grpc sends from a thread of its own, so this reads while it sends.
            for reply in stub.SolveBatch(pack(requests[answered:], shared_grid)):
                yield from reply.results
                answered, failures = answered + len(reply.results), 0
        except grpc.RpcError as error:
            failures += 1
            tries = 20 if error.code() == grpc.StatusCode.UNAVAILABLE else 5 if error.code() in DOUBTFUL else 1
            if failures >= tries:
                raise
            time.sleep(min(0.05 * 2**failures, 3))


def min_healths(stub: SafeWalkServiceStub, stack: Cells) -> NDArray[np.int32]:
    """The least health for each grid of a 3-D stack, from corner to corner."""
    healths: list[int] = []
    for result in solve_all(stub, [pb.SolveRequest(grid=to_grid(grid)) for grid in stack]):
        if result.HasField("error"):
            raise ValueError(f"grid {len(healths)}: {result.error.message}")
        healths.append(result.response.min_health)
    return np.array(healths, dtype=np.int32)


def main() -> None:
    stub = connect(sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:50051")

    one = stub.Solve(pb.SolveRequest(grid=pb.Grid(text="01000/01010/00010"), health=1, include_path=True), timeout=5)
    print(f"solve: least health {one.min_health}, path {one.path}")

    # Grid n is one row of 50 cells, of which the first n % 50 are unsafe.
    stack = np.arange(50) < (np.arange(10_000) % 50).reshape(-1, 1, 1)
    healths = min_healths(stub, stack)
    print(f"batch: {len(healths)} results, {np.count_nonzero(healths <= 10)} survivable with health 10")

    # One map and many trips across it: the map is sent once, and the requests have no grid.
    city = to_grid(np.eye(500, dtype=np.bool_))
    trips = [pb.SolveRequest(start=pb.Position(row=row), goal=pb.Position(column=499)) for row in range(500)]
    total = sum(result.response.min_health for result in solve_all(stub, trips, shared_grid=city))
    print(f"shared map: {len(trips)} trips, with a least health of {total} in all")


if __name__ == "__main__":
    main()
