"""Users' arrays, dense or sparse, as the compressed rows that Rust builds a model from."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ._errors import Error, InputError, ModelError
from ._options import Floats, Integers

Rows = tuple[Integers, Integers, Floats]


def floats(given: Any, name: str, error: type[Error] = InputError) -> Floats:
    """An array of real numbers, in C order."""
    try:
        array = np.asarray(given.toarray() if _is_sparse(given) else given)
        if array.dtype.kind in "biufO":
            return np.require(array, np.float64, ["C", "A", "E"])
    except (TypeError, ValueError, OverflowError):
        pass
    raise error(f"{name} must be a rectangular array of real numbers")


def as_typed(given: Any, name: str) -> Floats:
    """Likewise, but 0.85 in single precision stays 0.85, since `check` reasons exactly."""
    if isinstance(given, np.ndarray) and given.dtype in (np.float16, np.float32):
        distinct, places = np.unique(np.asarray(given).ravel(), return_inverse=True)
        given = distinct.astype(str).astype(np.float64)[places].reshape(given.shape)
    return floats(given, name, ModelError)


def _is_sparse(given: object) -> bool:
    return hasattr(given, "tocsr")


class Table(NamedTuple):
    """An array whose first two axes make the rows, and whose other axes make the columns."""

    shape: tuple[int, ...]
    rows: Rows


def table(given: Any, name: str) -> Table:
    """From one array, or from a sequence of arrays along the first axis."""
    if isinstance(given, np.ndarray) and given.dtype == object and given.ndim:
        given = list(given)
    if isinstance(given, (list, tuple)) and any(hasattr(part, "shape") for part in given):
        parts = [_compress(part, name, 1) for part in given]
        if len({part.shape for part in parts}) > 1:
            raise ModelError(f"{name} has parts of shapes {[part.shape for part in parts]}")
        return stack(parts)
    return _compress(given, name, 2)


def stack(parts: list[Table]) -> Table:
    """Tables of one shape, along a new first axis."""
    ends = np.cumsum(np.concatenate([[0], *(np.diff(part.rows[0]) for part in parts)]))
    columns = np.concatenate([part.rows[1] for part in parts])
    values = np.concatenate([part.rows[2] for part in parts])
    return Table((len(parts), *parts[0].shape), (ends.astype(np.int64), columns, values))


def matrix(given: Any, name: str) -> Table:
    """The table of one action."""
    return _compress(given, name, 1)


def _compress(given: Any, name: str, axes: int) -> Table:
    given = given if _is_sparse(given) else as_typed(given, name)
    shape = tuple(given.shape)
    flat = int(np.prod(shape[:axes])), int(np.prod(shape[axes:]))
    if _is_sparse(given):
        sparse = given.reshape(flat).tocsr(copy=True)
        sparse.sum_duplicates()
        ends, columns, values = sparse.indptr, sparse.indices, as_typed(sparse.data, name)
    else:
        rows, columns = np.nonzero(given.reshape(flat))
        ends = np.searchsorted(rows, np.arange(flat[0] + 1))
        values = given.reshape(flat)[rows, columns]
    return Table(shape, (ends.astype(np.int64), columns.astype(np.int64), values))


def dense(rows: Rows, shape: tuple[int, ...]) -> Floats:
    """The inverse of `table`, read-only."""
    ends, columns, values = rows
    array = np.zeros(shape)
    height = len(ends) - 1
    array.reshape(height, -1)[np.repeat(np.arange(height), np.diff(ends)), columns] = values
    return frozen(array)


def frozen(array: Floats) -> Floats:
    """For a copy of what Rust holds, where a write would silently change nothing."""
    array.flags.writeable = False
    return array
