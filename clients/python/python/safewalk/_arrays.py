"""Turns what is not yet a plain numpy array into one. The native module calls this."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def plain(value: Any, name: str) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """An array of a type that the native module reads, and its mask."""
    # `np.ma` also finds the masks in a list of masked arrays, but is slow on a long list.
    is_list = isinstance(value, list | tuple)
    has_mask = np.ma.isMaskedArray(value) or (is_list and any(map(np.ma.isMaskedArray, value)))
    masked = np.ma.asarray(value) if has_mask else None
    array = np.asarray(value) if masked is None else np.asarray(masked.data)
    if array.dtype == object:
        array = np.vectorize(to_number, otypes=[float])(array)
    elif array.dtype.kind not in "biuf":
        raise ValueError(f"{name}: found values of type {array.dtype}, expected booleans or numbers")
    native = array.dtype.newbyteorder("=") if array.itemsize <= 8 else np.dtype(float)
    return array.astype(native, copy=False), None if masked is None else np.ma.getmaskarray(masked)


def to_number(value: Any) -> float:
    """What is no number becomes NaN, which is refused with its place unless a wall covers it."""
    try:
        return float(+value)
    except (TypeError, OverflowError):
        return np.nan
