"""A piece of work, described once for all three drivers."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

AMOUNTS = {"steps", "work", "episodes", "seeds", "anchors"}
"""The options that say how much to do, and shrink in a quick run."""


@dataclass(frozen=True)
class Job:
    """A command, and options that are spelled as on the command line.

    `model` is a built-in name, one of `models.KINDS` with a size (`sparse:1000`), or a file of the
    corpus (`classic/hallway.pomdp`). `file` is a format that is read or written, or for `evaluate`
    the policy: a format, `learned`, or a built-in name.
    """

    command: str
    model: str = ""
    file: str = ""
    options: dict[str, Any] = field(default_factory=dict)

    def on(self, model: str) -> Job:
        return replace(self, model=model)

    def but(self, **options: Any) -> Job:
        """With these options changed. `None` takes one away."""
        spelled = {name.replace("_", "-"): value for name, value in options.items()}
        merged = {**self.options, **spelled}
        return replace(self, options={name: it for name, it in merged.items() if it is not None})

    def times(self, amount: str, factor: float) -> Job:
        """The job with `factor` times the `states`, or one of the `AMOUNTS`; never under 2."""

        def scaled(count: int) -> int:
            return max(2, round(count * factor))

        if amount == "states":
            return self.on(re.sub(r"(?<=:)\d+$", lambda n: str(scaled(int(n[0]))), self.model))
        return self.but(**{amount: scaled(self.options[amount])})

    def shrunk(self) -> Job:
        """A hundredth of the job, for a quick run."""
        job = self
        for amount in ["states", *(AMOUNTS & self.options.keys())]:
            job = job.times(amount, 0.01)
        return job


def job(command: str, model: str = "", /, **options: Any) -> Job:
    """`file` may be among the options."""
    file = options.pop("file", "")
    return Job(command, model, file).but(**options)
