"""Conversions and comparisons that numpy 1 made by itself, and that numpy 2 refuses."""

from typing import Any

import numpy as np


def number(value: Any) -> Any:
    """An array of one element as that element. Anything else stays as it is."""
    return value.flat[0] if isinstance(value, np.ndarray) and value.size == 1 else value


def ragged(rows: Any) -> Any:
    """Rows of different shapes as an array of objects. Anything else stays as it is."""
    if isinstance(rows, np.ndarray):
        return rows
    try:
        np.shape(rows)
    except ValueError as error:
        if "inhomogeneous" not in str(error):
            raise
        return np.array(rows, dtype=object)
    return rows


def array(rows: Any) -> Any:
    """`np.array`, which gives an array of objects if the rows differ in shape."""
    try:
        return np.array(rows)
    except ValueError:
        return np.array(ragged(rows))


def tensors(rows: Any) -> Any:
    """A list of TensorFlow's tensors, or of such lists, as an array of objects. Anything else stays as it is."""
    items = [tensors(row) for row in rows] if isinstance(rows, (list, tuple)) else []
    if items and all(isinstance(item, np.ndarray) and item.dtype == object for item in items):
        return np.stack(items)
    if not any(hasattr(item, "get_shape") for item in items):
        return rows
    made = np.empty(len(items), object)
    for at, item in enumerate(items):
        made[at] = item
    return made


def equals_empty(value: Any) -> bool:
    """The truth of `value == []`. For an array that was False or an empty array, and so never true."""
    return not isinstance(value, (np.ndarray, np.generic)) and bool(value == [])


def differs_from_empty(value: Any) -> bool:
    """The truth of `value != []`. An array that can be broadcast against `[]` gave an empty one, which was false."""
    if isinstance(value, (np.ndarray, np.generic)):
        return any(size > 1 for size in value.shape[-1:])
    return bool(value != [])


def old_ties(values: Any) -> Any:
    """Numbers as long doubles, which numpy still sorts by its old algorithm. Anything else stays as it is."""
    numbers = np.asarray(values) if isinstance(values, (list, tuple)) else values
    return numbers.astype(np.longdouble) if isinstance(numbers, np.ndarray) and numbers.dtype.kind in "fiu" else values
