#!/usr/bin/env python3
"""Times `beliefq learn` on one core, beside a Numba loop of Linear-Q.

Usage: benches/learn.py SHARED [BINARY]

SHARED holds `corpus/classic/` and `baseline/linear_q.py`, which needs numpy, scipy and numba in
this interpreter. Prints two Markdown tables. A rate is the difference in CPU time between a long
run and a short one, so it leaves out the set-up, which is given apart.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

LINEAR_Q = "--algorithm linear-q --restart-to start --restart 0.01 --limit-steps 2"
# The limit of a rule on an infinite chain is estimated by a further run, which is not timed.
ESTIMATED = "ibql linear-q replicated-q soft-aggregation sarsa"
LEARNERS = [
    *(f"--algorithm {name}" for name in ["q-learning", "td", "sampled-vi"]),
    *(f"--algorithm {name} --limit-steps 2" for name in ESTIMATED.split()),
    *(f"--features {name}" for name in ["belief", "aggregation", "grid", "rbf"]),
    "--restart 0",
    "--restart 0 --features belief",
]


def seconds(binary: str, model: Path, options: str, steps: int) -> float:
    """The CPU time of one seed."""
    fixed = f"--steps {steps} --seeds 1 --threads 1 --episodes 2 --format svg"
    with tempfile.TemporaryDirectory() as out:
        command = [binary, "learn", str(model), "--out", out, *f"{options} {fixed}".split()]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def rate(binary: str, model: Path, options: str, least: float) -> tuple[float, float]:
    """Steps a second over at least `least` seconds, and the seconds of set-up."""
    setup, steps = seconds(binary, model, options, 1000), 300_000
    while (spent := seconds(binary, model, options, steps) - setup) < least:
        steps = int(steps * min(30.0, 1.3 * least / max(spent, 1e-3)))
    return steps / spent, setup


def main() -> None:
    shared = Path(sys.argv[1])
    binary = sys.argv[2] if len(sys.argv) > 2 else "target/release/beliefq"
    models = [
        shared / f"corpus/classic/{name}.pomdp" for name in ["tiger.95", "hallway2", "tag-avoid"]
    ]
    print("| Million steps a second | Numba | Linear-Q | default learner |\n|---|---|---|---|")
    for model in models:
        peer = float(
            subprocess.check_output([sys.executable, shared / "baseline/linear_q.py", model])
        )
        ours = [rate(binary, model, options, 3.0)[0] for options in [LINEAR_Q, ""]]
        cells = " | ".join(f"{speed / 1e6:.1f} ({speed / peer:.1f}×)" for speed in ours)
        print(f"| {model.stem} | {peer / 1e6:.1f} | {cells} |", flush=True)
    print(f"\n| Million steps a second (set-up) | {models[0].stem} | {models[1].stem} |")
    print("|---|---|---|")
    for options in LEARNERS:
        timed = [rate(binary, model, options, 0.6) for model in models[:2]]
        cells = " | ".join(f"{speed / 1e6:.2g} ({setup:.1f} s)" for speed, setup in timed)
        print(f"| `{options.removesuffix(' --limit-steps 2')}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
