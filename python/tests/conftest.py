import json
import subprocess
import sys

import pytest

import beliefq


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def tiger():
    return beliefq.load("tiger")


@pytest.fixture(scope="session")
def learned(tiger):
    return beliefq.learn(tiger, steps=10**6, seeds=3, seed=1, episodes=200)


@pytest.fixture(scope="session")
def solved(tiger):
    return beliefq.solve(tiger)


@pytest.fixture
def command():
    """Runs the `beliefq` command, and checks its exit status."""

    def run(line, status=0):
        words = [sys.executable, "-m", "beliefq", *line.split()]
        done = subprocess.run(words, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.fixture
def printed(command):
    """What a command prints under --json."""
    return lambda line: json.loads(command(f"{line} --json"))
