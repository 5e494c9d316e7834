"""What the parts share: the tools, and a record of what was left out or failed."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from .drivers import Drivers
from .inputs import Inputs, Task
from .job import Job
from .peers import Peers
from .process import Absent, Cost, Failed, Stopwatch
from .report import line

T = TypeVar("T")
F = TypeVar("F")
Row = list[str]
FAILED = "**failed**"


@dataclass
class Bench:
    stopwatch: Stopwatch
    inputs: Inputs
    drivers: Drivers
    peers: Peers
    only: str
    absent: set[str] = field(default_factory=set)
    failures: list[str] = field(default_factory=list)

    def some(self, cases: Sequence[T]) -> Sequence[T]:
        """All of the cases, or in a quick run the first."""
        return cases[:1] if self.stopwatch.quick else cases

    def sized(self, job: Job) -> Job:
        return job.shrunk() if self.stopwatch.quick else job

    def task(self, job: Job) -> Task:
        return self.inputs.task(self.sized(job))

    def best(self, driver: Callable[[Task], Cost], task: Task, seconds: float) -> Cost:
        return self.stopwatch.best(lambda: driver(task), seconds)

    def attempt(self, name: str, work: Callable[[], T], failed: F) -> T | F | None:
        """None if something that the work needs is absent. No fault ends the benchmark."""
        try:
            return work()
        except Absent as absent:
            self.absent.add(str(absent))
            return None
        except Exception as error:
            self.failures.append(f"{name}: {error if isinstance(error, Failed) else repr(error)}")
            print("failed:", self.failures[-1], file=sys.stderr)
            return failed

    def row(self, names: Row, measure: Callable[[], Row]) -> list[Row]:
        """The names and the measured cells as one row, or no row if it is left out."""
        name = " ".join(names)
        if not re.search(self.only, name):
            return []
        cells = self.attempt(name, measure, [FAILED])
        if cells is None or not any(cells):
            return []
        print(line(names + cells), file=sys.stderr)
        return [names + cells]
