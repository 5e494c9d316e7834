"""POMDPs in belief space: ergodicity checks, linear Q-learning, certified values and figures.

>>> import beliefq
>>> tiger = beliefq.load("tiger")
>>> round(beliefq.solve(tiger).lower, 3)
19.371

Each function takes the options of the command of the same name, and gives the same numbers.
"""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from . import _core
from ._commands import check, compare, evaluate, info, learn, plot, run, solve
from ._errors import (
    Error,
    FileError,
    ImpossibleObservationError,
    InputError,
    MissingFileError,
    ModelError,
    RequirementError,
)
from ._figure import Figure
from ._filter import Track, filter
from ._model import Continuous, Model, Pomdp, load
from ._policy import AlphaPolicy, LearnedPolicy, Policy, load_policy
from ._record import Record, Result
from ._results import CheckResult, EvaluateResult, LearnResult, RunResult, SolveResult

if TYPE_CHECKING:
    from . import gym as gym
else:

    def __getattr__(name: str) -> ModuleType:
        """Imports `beliefq.gym` on first use, since Gymnasium is slow to load."""
        if name == "gym":
            return import_module(".gym", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__version__ = _core.VERSION
__all__ = [
    "AlphaPolicy",
    "CheckResult",
    "Continuous",
    "Error",
    "EvaluateResult",
    "Figure",
    "FileError",
    "ImpossibleObservationError",
    "InputError",
    "LearnResult",
    "LearnedPolicy",
    "MissingFileError",
    "Model",
    "ModelError",
    "Policy",
    "Pomdp",
    "Record",
    "RequirementError",
    "Result",
    "RunResult",
    "SolveResult",
    "Track",
    "check",
    "compare",
    "evaluate",
    "filter",
    "info",
    "learn",
    "load",
    "load_policy",
    "plot",
    "run",
    "solve",
]
