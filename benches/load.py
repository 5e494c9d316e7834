#!/usr/bin/env python3
"""Times loading: benches/load.py BELIEFQ [--appl POMDPSOL] [MODEL...]

Prints the least CPU time of a few runs of `info`, and the peak memory, for each MODEL and for
generated YAML files of two sizes. With --appl, it adds the same for APPL, in one run.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile


def ours(binary, model):
    def once():
        child = subprocess.Popen(
            [binary, "info", model, "--threads", "1"], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise SystemExit(f"{model} did not load")
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024

    return min(once() for _ in range(5))


def appl(binary, model, folder):
    """APPL has no way only to load, so it is stopped as soon as it says that it has."""
    unbuffered = ["stdbuf", "-oL"] if shutil.which("stdbuf") else []
    command = [*unbuffered, os.path.abspath(binary), os.path.abspath(model), "--timeout", "1"]
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    loaded = any(re.search("loading time", line) for line in child.stdout)
    child.kill()
    usage = os.wait4(child.pid, 0)[2]
    if not loaded:
        raise SystemExit(f"APPL did not load {model}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def write_walk(path, size):
    with open(path, "w") as file:
        file.write(f"states: [{', '.join(f's{i}' for i in range(size))}]\n")
        file.write("actions: [up, down]\nobservations: 2\nemissions: uniform\ntransitions:\n")
        for action, step in ("up", 1), ("down", -1):
            file.write(f"  {action}:\n")
            for i in range(size):
                stay = 1 + i % 9999
                file.write(
                    f"    s{i}: {{s{i}: 0.{stay:04}, s{(i + step) % size}: 0.{10000 - stay:04}}}\n"
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("beliefq")
    parser.add_argument("--appl")
    parser.add_argument("models", nargs="*")
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        walks = {os.path.join(folder, f"walk-{size}.yaml"): size for size in (20_000, 200_000)}
        for path, size in walks.items():
            write_walk(path, size)
        for model in [*args.models, *walks]:
            seconds, memory = ours(args.beliefq, model)
            line = f"{os.path.basename(model):28}{seconds:8.3f} s{memory:6.0f} MB"
            if args.appl and model.lower().endswith((".pomdp", ".pomdpx")):
                theirs, memory = appl(args.appl, model, folder)
                line += f"   APPL{theirs:8.3f} s{memory:6.0f} MB{theirs / seconds:6.1f}x"
            print(line, flush=True)


if __name__ == "__main__":
    main()
