#!/usr/bin/env python3
"""Compares `beliefq solve` with APPL's SARSOP, and `beliefq evaluate` with its `pomdpsim`.

    benches/sarsop.py APPL_FOLDER MODEL... [--simulate MODEL]

Every program gets one core and is measured by its CPU time, loading included, so other load on the
machine matters little. APPL ignores `values: cost`, so give it reward models. Needs Linux.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

Command = list[str | Path]


@dataclass
class Run:
    """What a program printed, and what it took."""

    output: str
    seconds: float
    megabytes: float


@dataclass
class Bounds:
    """An interval for the optimal value, and what it took."""

    lower: float
    upper: float
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.lower:.5g}, {self.upper:.5g} ({self.megabytes:.0f} MB)"


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run(command: Command, interrupt_at: float | None = None) -> Run:
    """Runs a program, and sends it Ctrl-C once it has had so many seconds of CPU time."""
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdout=output)
        while interrupt_at is not None:
            if os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                break
            if cpu_seconds(process.pid) >= interrupt_at:
                os.kill(process.pid, signal.SIGINT)
                break
            time.sleep(0.01)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Run(output.read(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


@dataclass
class Bench:
    """The two programs, and a folder in which SARSOP's results are kept and found again."""

    appl: Path
    beliefq: Path
    folder: Path

    def sarsop(self, model: Path) -> Bounds:
        """SARSOP's interval after 60 seconds, or when its gap closes to its default of 0.001."""
        kept = self.folder / f"{model.name}.json"
        if not kept.exists():
            policy = self.folder / f"{model.name}.policy"
            done = run([self.appl / "pomdpsol", model, "--output", policy], interrupt_at=60)
            rows = [line.split() for line in done.output.splitlines()]
            last = [row for row in rows if len(row) == 8 and row[1].isdigit()][-1]
            bounds = Bounds(float(last[3]), float(last[4]), min(done.seconds, 60), done.megabytes)
            kept.write_text(json.dumps(asdict(bounds)))
        return Bounds(**json.loads(kept.read_text()))

    def solve(self, model: Path, *options: str, seconds: float | None = None) -> Bounds:
        command: Command = [self.beliefq, "solve", model, "--threads", "1", "--json"]
        done = run([*command, "--time", "inf", *options], seconds)
        report = json.loads(done.output)
        return Bounds(report["lower"], report["upper"], done.seconds, done.megabytes)

    def time_to_match(self, model: Path, peer: Bounds) -> str:
        """The time of the first of a ladder of runs that is as good as the peer at both ends."""
        for rung in range(24):
            ours = self.solve(model, "--work", str(round(1e7 * 1.4**rung)))
            if ours.lower >= peer.lower and ours.upper <= peer.upper:
                return f"{ours.seconds:.2g} s ({peer.seconds / ours.seconds:.0f}x)"
        return "not matched"

    def compare_solvers(self, models: list[Path]) -> None:
        print("| Model | SARSOP, 60 s | beliefq, 3 s | beliefq, 12 s | Both ends matched in |")
        print("|---|---|---|---|---|")
        for model in models:
            peer = self.sarsop(model)
            ours = [self.solve(model, seconds=seconds) for seconds in (3, 12)]
            cells = [model.name, peer, *ours, self.time_to_match(model, peer)]
            print("|", " | ".join(map(str, cells)), "|", flush=True)

    def compare_simulators(self, model: Path) -> None:
        """Times 1,000 episodes of 100 steps with 101 of SARSOP's vectors, the best of 5 runs."""
        self.sarsop(model)
        text = (self.folder / f"{model.name}.policy").read_text(encoding="latin-1")
        vectors = list(re.finditer(r"<Vector .*?</Vector>\s*", text))
        head = re.sub(r'numVectors="\d+"', 'numVectors="101"', text[: vectors[0].start()])
        policy = self.folder / "short.policy"
        last = text[vectors[-101].start() :]
        policy.write_text(head + last, encoding="latin-1")
        theirs: Command = [self.appl / "pomdpsim", model, "--policy-file", policy]
        theirs += ["--simNum", "1000", "--simLen", "100", "--lookahead", "no"]
        ours: Command = [self.beliefq, "evaluate", model, policy, "--threads", "1"]
        ours += ["--episodes", "1000", "--horizon", "100"]
        peer, own = (min(run(job).seconds for _ in range(5)) for job in (theirs, ours))
        print(f"\n{model.name}: pomdpsim {peer:.3f} s, beliefq {own:.3f} s ({peer / own:.1f}x)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("appl", type=Path, help="the folder of pomdpsol and pomdpsim")
    parser.add_argument("models", type=Path, nargs="*", help="models to solve")
    parser.add_argument("--simulate", type=Path, help="a model to time the simulators on")
    parser.add_argument("--beliefq", type=Path, default=Path("target/release/beliefq"))
    parser.add_argument("--keep", type=Path, help="a folder that keeps SARSOP's results for reuse")
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        bench = Bench(arguments.appl.resolve(), arguments.beliefq.resolve(), folder)
        bench.folder.mkdir(parents=True, exist_ok=True)
        if arguments.models:
            bench.compare_solvers(arguments.models)
        if arguments.simulate:
            bench.compare_simulators(arguments.simulate)


if __name__ == "__main__":
    main()
