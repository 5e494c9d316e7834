"""Running programs, and what that costs."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, Union

T = TypeVar("T")
Command = Sequence[Union[str, Path]]


class Absent(Exception):
    """A peer or an input that was not given. What needs it is left out."""


class Failed(Exception):
    """A program that ended badly, or not in time."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def given(thing: T | None, name: str) -> T:
    if thing is None:
        raise Absent(name)
    return thing


@dataclass(frozen=True)
class Cost:
    """CPU seconds, wall seconds and peak memory, with what the program printed."""

    seconds: float
    wall: float
    megabytes: float
    output: str


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@dataclass(frozen=True)
class Stopwatch:
    """Measures programs through the Rust driver's `watch`."""

    driver: Path
    quick: bool

    def once(self, command: Command, until: str = "", limit: float = 60) -> Cost:
        """One run in an empty folder, so that nothing is served from stored results.

        It ends when it prints `until`, if that is given, and fails after `limit` seconds.
        """
        with tempfile.TemporaryDirectory() as name:
            report, output = Path(name, "cost"), Path(name, "output")
            with output.open("w") as file:
                child = subprocess.Popen(
                    [self.driver, "watch", report, until, *command],
                    cwd=name,
                    stdout=file,
                    stderr=subprocess.PIPE,
                    text=True,
                    start_new_session=True,
                )
            try:
                _, errors = child.communicate(timeout=limit)
            except subprocess.TimeoutExpired:
                raise Failed(f"not done in {limit:g} s") from None
            finally:
                if child.returncode is None:
                    os.killpg(child.pid, signal.SIGKILL)
                    child.wait()
            if child.returncode:
                why = " ".join(errors.strip().splitlines()[-2:])
                raise Failed(f"status {child.returncode}: {why}", child.returncode)
            return Cost(**json.loads(report.read_text()), output=output.read_text(errors="replace"))

    def repeat(self, run: Callable[[], T], seconds: float, most: int = 9) -> list[T]:
        """At `most` so many runs: another starts only if they have taken less than `seconds`."""
        deadline, results = time.monotonic() + seconds, [run()]
        while not self.quick and len(results) < most and time.monotonic() < deadline:
            results.append(run())
        return results

    def best(self, run: Callable[[], Cost], seconds: float) -> Cost:
        return min(self.repeat(run, seconds), key=lambda cost: cost.seconds)
