#!/usr/bin/env python3
"""Times `beliefq check` on families of models at 1,000, 10,000 and 100,000 states.

Usage: benches/check.py [BINARY]

Prints a Markdown table of CPU seconds on one thread, loading included, and of peak memory.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SIZES = [1_000, 10_000, 100_000]


def parity(n, _rng):
    """Stays or moves on, and shows the parity of the state."""
    return [lambda x: {x: 0.5, (x + 1) % n: 0.5}], lambda y: {y % 2: 1}


def sticky(n, rng):
    """The same, with one state that holds the walk longer."""
    (move,), show = parity(n, rng)
    return [lambda x: move(x) if x else {0: 0.75, 1: 0.25}], show


def maze(n, rng):
    """Two actions with three random successors each, and one of four random colours."""
    colours = [rng.randrange(4) for _ in range(n)]

    def move(_x):
        return dict(zip(rng.sample(range(n), 3), [0.5, 0.3, 0.2]))

    return [move, move], lambda y: {colours[y]: 1}


def fog(n, rng):
    """Drifts round a ring, and shows a random colour that is wrong one time in five."""
    colours = [rng.randrange(2) for _ in range(n)]
    moves = [lambda x: {x: 0.3, (x + 1) % n: 0.7}]
    return moves, lambda y: {colours[y]: 0.8, 1 - colours[y]: 0.2}


def write(path, family, n):
    moves, show = family(n, random.Random(1))
    with open(path, "w") as file:
        print(f"discount: 0.95\nvalues: reward\nstates: {n}", file=file)
        print(f"actions: {len(moves)}\nobservations: 4", file=file)
        for x in range(n):
            for a, move in enumerate(moves):
                file.writelines(f"T: {a} : {x} : {y} {p}\n" for y, p in move(x).items())
            file.writelines(f"O: * : {x} : {z} {p}\n" for z, p in show(x).items())
    return path


def measure(binary, model):
    command = [binary, "check", str(model), "--json", "--threads", "1"]
    with tempfile.TemporaryFile() as output:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
        if status != 0:
            sys.exit(f"{' '.join(command)} failed")
        output.seek(0)
        report = json.load(output)
    witness = report["witness"]["kind"] if report["witness"] else "none"
    return witness, f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss // 1024} MB"


def row(binary, name, models):
    witnesses, costs = zip(*(measure(binary, model) for model in models))
    print(f"| {name} | {', '.join(dict.fromkeys(witnesses))} | {' | '.join(costs)} |", flush=True)


def main():
    binary = sys.argv[1] if len(sys.argv) > 1 else "target/release/beliefq"
    print("| Model | Witness |", " | ".join(f"{n:,} states" for n in SIZES), "|")
    print("|---" * (2 + len(SIZES)) + "|")
    row(binary, "ring:N", [f"ring:{n}" for n in SIZES])
    with tempfile.TemporaryDirectory() as folder:
        for family in [maze, fog, sticky, parity]:
            path = Path(folder, "model.pomdp")
            row(binary, family.__name__, (write(path, family, n) for n in SIZES))


if __name__ == "__main__":
    main()
