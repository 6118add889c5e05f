"""Checks arrays, and puts them in the smallest encoding that holds them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .v1 import safewalk_pb2 as pb

# A stack is converted this many cells at a time, so that it is never copied whole.
CHUNK_CELLS = 1 << 20


class Grid(NamedTuple):
    encoded: bytes
    has_damage: bool
    shape: tuple[int, ...]


def encode(grid: ArrayLike, walls: ArrayLike | None) -> Grid:
    cells = to_array(grid, "grid", 2)
    return next(encode_chunk(cells[None], None if walls is None else fit(walls, cells)[None], None))


def encode_stack(stack: NDArray[Any], walls: NDArray[Any] | None) -> Iterator[Grid]:
    step = max(1, CHUNK_CELLS // (stack.shape[1] * stack.shape[2]))
    for first in range(0, len(stack), step):
        chunk = slice(first, first + step)
        yield from encode_chunk(stack[chunk], None if walls is None else walls[chunk], first)


def to_array(values: ArrayLike, name: str, dimensions: int) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim != dimensions or 0 in array.shape[-2:]:
        raise ValueError(
            f"{name}: found the shape {array.shape}, expected {dimensions} dimensions and at least one cell"
        )
    return array


def fit(walls: ArrayLike, cells: NDArray[Any]) -> NDArray[Any]:
    """The walls for each of `cells`. One layer may serve a whole stack."""
    array = np.asarray(walls)
    if array.shape not in (cells.shape, cells.shape[-2:]):
        raise ValueError(f"walls: found the shape {array.shape}, expected {cells.shape}")
    return np.broadcast_to(array, cells.shape)


def encode_chunk(cells: NDArray[Any], walls: NDArray[Any] | None, first: int | None) -> Iterator[Grid]:
    """`first` is the index of the first grid in its stack, if it has one."""
    count, rows, columns = cells.shape
    if walls is not None:
        walls = to_bytes(walls, 1, "walls", first)
    damage = to_bytes(cells, 255, "grid", first, walls)
    bits, wall_bits = np.packbits(damage, axis=-1), None if walls is None else np.packbits(walls, axis=-1)
    has_damage = [False] * count if cells.dtype == bool else (damage.max(axis=(1, 2)) > 1).tolist()
    for index in range(count):
        grid = pb.Grid(row_count=rows, column_count=columns)
        if has_damage[index]:
            grid.damage, layer = damage[index].tobytes(), walls
        else:
            grid.bits, layer = bits[index].tobytes(), wall_bits
        if layer is not None:
            grid.walls = layer[index].tobytes()
        yield Grid(grid.SerializeToString(), has_damage[index], (rows, columns))


def to_bytes(
    values: NDArray[Any], most: int, name: str, first: int | None, walls: NDArray[np.uint8] | None = None
) -> NDArray[np.uint8]:
    """Whole numbers from 0 to `most`, and 0 under the `walls`."""
    if values.dtype.kind not in "biufO":
        raise ValueError(f"{name}: found values of type {values.dtype}, expected booleans or numbers")
    numbers = np.frompyfunc(to_number, 1, 1)(values).astype(float) if values.dtype == object else values
    if walls is not None:
        numbers = np.where(walls, False, numbers)
    with np.errstate(invalid="ignore"):
        converted = numbers.astype(np.uint8)
    if numbers.dtype != bool and (is_bad := (converted != numbers) | (converted > most)).any():
        index, row, column = np.unravel_index(is_bad.argmax(), is_bad.shape)
        place = f"{'' if first is None else f'grid {first + index}, '}row {row}, column {column}"
        expected = "0 or 1" if most == 1 else "a whole number from 0 to 255 (mark what cannot be entered in `walls`)"
        raise ValueError(f"{name}: found {values[index, row, column]} at {place}, expected {expected}")
    return converted


def to_number(value: Any) -> float:
    """Anything but a number from 0 to 255 becomes a number that is refused."""
    try:
        return float(value) if 0 <= value <= 255 else -1
    except TypeError:
        return -1
