"""Reports: their JSON as attributes, and their text."""

from __future__ import annotations

import html
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._figure import Figure


class Record:
    """A JSON object whose keys are attributes, and whose lists of numbers are arrays.

    `record["return"]` and `record.return_` both reach a key that is a Python keyword.
    """

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        copy: dict[str, Any] = json.loads(json.dumps(self._data))
        return copy

    def __getitem__(self, key: str) -> Any:
        return _view(self._data[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name.rstrip("_") not in self._data:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return self[name.rstrip("_")]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._data]

    def __repr__(self) -> str:
        return repr(self._data)


def _view(value: Any) -> Any:
    if isinstance(value, dict):
        return Record(value)
    if not isinstance(value, list):
        return value
    if value and all(type(item) in (int, float) for item in value):
        return np.array(value)
    return [_view(item) for item in value]


class Result(Record):
    """A command's report. It prints as the command does, and a notebook adds its figures."""

    def __init__(self, report: tuple[str, str]) -> None:
        super().__init__(json.loads(report[0]))
        self._text = report[1].rstrip()

    def _figures(self) -> list[Figure]:
        return []

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        pictures = "".join(figure._repr_html_() for figure in self._figures())
        return f"<pre>{html.escape(self._text)}</pre>{pictures}"
