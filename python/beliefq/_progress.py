"""What a long call shows while it works."""

from __future__ import annotations

import logging
import sys
from typing import Any


def _is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    stream = sys.stderr
    return stream is not None and (
        type(stream).__module__ == "ipykernel.iostream" or stream.isatty()
    )


class Bar:
    """The progress of one call, a stage at a time. It leaves nothing behind."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._stage = "", 0

    def remark(self, text: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        logging.getLogger("beliefq").warning("note: %s", text)

    def show(self, stage: str, done: int, total: int, status: str) -> None:
        """A `total` of 0 is unknown."""
        if not _is_watched():
            return
        from tqdm import tqdm

        if self._bar is None or self._stage != (stage, total):
            self.close()
            extent = "{bar:30} {percentage:.0f}%  {remaining} left" if total else "{elapsed}"
            layout = "{desc} " + extent + "{postfix}"
            self._stage = stage, total
            self._bar = tqdm(
                desc=stage,
                total=total,
                initial=min(done, total),
                bar_format=layout,
                leave=False,
                miniters=0,
            )
        self._bar.set_postfix_str(status, refresh=False)
        self._bar.update(min(done, total) - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
