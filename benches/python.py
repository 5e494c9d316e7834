#!/usr/bin/env python3
"""Times the Python package against the command line, and its environments against NumPy.

Usage: benches/python.py MODEL [BINARY]

It needs the package installed. Prints Markdown tables, from CPU time on one thread and the best
of several rounds.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import beliefq
from beliefq.gym import BeliefEnv, BeliefVectorEnv

ROUNDS = 3
JOBS = [("learn", {"steps": 10**7, "seeds": 2}), ("solve", {"work": 2 * 10**9})]


def cpu():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best(*rivals):
    """The least time of each, taken in turns so that a busy machine slows them alike."""

    def once(work):
        began = cpu()
        work()
        return cpu() - began

    return np.min([[once(work) for work in rivals] for _ in range(ROUNDS)], axis=0)


def job_times(binary, name, model, options):
    flags = [f"--{key}={value}" for key, value in options.items()]

    def command():
        with tempfile.TemporaryDirectory() as folder:
            line = [binary, name, model, "--threads=1", *flags]
            subprocess.run(line, cwd=folder, check=True, capture_output=True)

    return best(command, lambda: getattr(beliefq, name)(model, threads=1, **options))


class NumpyEnv:
    """The same step in plain NumPy, with cumulative rows ready for drawing."""

    def __init__(self, model):
        self.moves, self.rewards = model.transitions, model.rewards
        self.likelihoods = np.ascontiguousarray(model.emissions.transpose(0, 2, 1))
        self.next, self.shown = self.moves.cumsum(axis=2), model.emissions.cumsum(axis=2)
        self.start, self.rng = model.start, np.random.default_rng(0)

    def reset(self, seed):
        self.belief, self.state = self.start, self.rng.choice(len(self.start), p=self.start)

    def step(self, action):
        reward = self.rewards[action, self.state]
        self.state = self.next[action, self.state].searchsorted(self.rng.random())
        seen = self.shown[action, self.state].searchsorted(self.rng.random())
        joint = (self.belief @ self.moves[action]) * self.likelihoods[action, seen]
        self.belief = joint / joint.sum()
        return self.belief, reward, False, False, {"state": self.state, "observation": seen}


def loop(env, actions):
    def work():
        env.reset(seed=0)
        for action in actions:
            env.step(action)

    return work


def main():
    model = os.path.abspath(sys.argv[1]) if os.path.exists(sys.argv[1]) else sys.argv[1]
    binary = os.path.abspath(sys.argv[2] if sys.argv[2:] else "target/release/beliefq")
    pomdp, steps = beliefq.load(model), 2**17
    actions = np.random.default_rng(0).integers(len(pomdp.actions), size=steps)
    loops = {
        "plain NumPy": loop(NumpyEnv(pomdp), actions.tolist()),
        "`BeliefEnv`": loop(BeliefEnv(pomdp), actions.tolist()),
    }
    for count in (16, 256):
        env = BeliefVectorEnv(pomdp, count)
        loops[f"`BeliefVectorEnv`, {count} copies"] = loop(env, actions.reshape(-1, count))
    times = best(*loops.values())
    print("| Environment | Steps a second | Against NumPy |\n|---|--:|--:|")
    for name, seconds in zip(loops, times):
        print(f"| {name} | {steps / seconds:,.0f} | {times[0] / seconds:.1f}× |", flush=True)

    print("\n| Job | Command line | Python |\n|---|--:|--:|")
    for name, options in JOBS:
        command, python = job_times(binary, name, model, options)
        flags = " ".join(f"--{key} {value:.0e}" for key, value in options.items())
        flags = flags.replace("e+00", "").replace("e+0", "e")
        print(f"| `{name} {flags}` | {command:.2f} s | {python:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
