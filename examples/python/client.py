"""Calls safewalk with nothing but generated stubs. The package in clients/python does all this for you, and more."""

import sys

import grpc
import numpy as np
from numpy.typing import NDArray

import safewalk_pb2 as pb
from safewalk_pb2_grpc import SafeWalkServiceStub


def to_grid(unsafe: NDArray[np.bool_]) -> pb.Grid:
    # packbits would read a 2 or a 0.3 as a 1.
    if unsafe.dtype != bool:
        raise ValueError(f"expected an array of booleans, not of {unsafe.dtype}")
    rows, columns = unsafe.shape
    return pb.Grid(row_count=rows, column_count=columns, bits=np.packbits(unsafe, axis=-1).tobytes())


def min_healths(stub: SafeWalkServiceStub, stack: NDArray[np.bool_]) -> list[int]:
    requests = [pb.SolveRequest(grid=to_grid(grid)) for grid in stack]
    # A message costs far more than a small problem. grpc sends them from a thread of its own while we read.
    messages = (
        pb.SolveBatchRequest(requests=requests[first : first + 1000]) for first in range(0, len(requests), 1000)
    )
    healths: list[int] = []
    for reply in stub.SolveBatch(messages):
        for result in reply.results:
            if result.HasField("error"):
                raise ValueError(f"grid {len(healths)}: {result.error.message}")
            healths.append(result.response.min_health)
    return healths


def main() -> None:
    address = sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:50051"
    # A long path is more than the default of 4 MiB.
    stub = SafeWalkServiceStub(grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)]))

    one = stub.Solve(pb.SolveRequest(grid=pb.Grid(text="01000/01010/00010"), health=1, include_path=True), timeout=5)
    print(f"solve: least health {one.min_health}, path {one.path}")

    # Grid n is one row of 50 cells, of which the first n % 50 are unsafe.
    healths = min_healths(stub, np.arange(50) < (np.arange(10_000) % 50).reshape(-1, 1, 1))
    print(f"batch: {len(healths)} results, {sum(health <= 10 for health in healths)} survivable with health 10")


if __name__ == "__main__":
    main()
