"""Turns what is not yet a plain numpy array into one. The native module calls this."""

import itertools
import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

LARGEST = sys.float_info.max


def plain(value: Any, name: str) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """An array of a type that the native module reads, and its mask."""
    given = with_masks(value) if has_arrays_within(value) else np.asanyarray(value)
    array = np.asarray(np.ma.getdata(given))
    if array.dtype == object:
        array = np.vectorize(to_number, otypes=[float])(array)
    elif array.dtype.kind not in "biuf":
        raise ValueError(f"{name}: found values of type {array.dtype}, expected booleans or numbers")
    elif array.itemsize > 8:
        # A number that is only too large must not become infinity, which is a wall.
        array = np.where(np.isinf(array), array, array.clip(-LARGEST, LARGEST)).astype(float)
    mask = np.ma.getmaskarray(given) if np.ma.is_masked(given) else None
    return array.astype(array.dtype.newbyteorder("="), copy=False), mask


def has_arrays_within(value: Any) -> bool:
    """Whether nested lists hold something that may have a mask, which numpy would drop."""
    items = value if isinstance(value, list | tuple) else []
    for _ in range(3):
        kinds = set(map(type, items)) - {np.ndarray}
        if any(hasattr(kind, "__array__") and not issubclass(kind, np.generic) for kind in kinds):
            return True
        has_lists = any(issubclass(kind, list | tuple) for kind in kinds)
        items = list(itertools.chain(*(item for item in items if isinstance(item, list | tuple)))) if has_lists else []
    return False


def with_masks(value: Any) -> NDArray[Any]:
    if has_arrays_within(value):
        stacked: NDArray[Any] = np.ma.stack([with_masks(item) for item in value])
        return stacked
    whole: NDArray[Any] = np.asanyarray(value)
    return whole


def to_number(value: Any) -> float:
    """What is no number becomes NaN, which is refused with its place unless a wall covers it."""
    try:
        number = float(+value)
    except (TypeError, OverflowError):
        return np.nan
    return math.copysign(LARGEST, number) if math.isinf(number) and value != number else number
