"""Building beliefq's three faces."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def cargo(profile: str, targets: list[str]) -> dict[str, Path]:
    """Builds as `cargo install` does, with no flags for this processor.

    Returns a file for each kind of target that was built: `bin`, `bench`, `cdylib`.
    """
    plain = {"CARGO_ENCODED_RUSTFLAGS": "", "CARGO_INCREMENTAL": "0"}
    lines = subprocess.check_output(
        ["cargo", "build", "--locked", "--workspace", "--profile", profile, *targets]
        + ["--message-format", "json-render-diagnostics"],
        cwd=ROOT,
        env={**os.environ, **plain, "PYO3_BUILD_EXTENSION_MODULE": "1"},
    ).splitlines()
    built = [message for message in map(json.loads, lines) if "filenames" in message]
    return {message["target"]["kind"][0]: Path(message["filenames"][0]) for message in built}


def package(extension: Path, folder: Path) -> Path:
    """Assembles the Python package in `folder`, and leaves the checkout as it is."""
    shutil.copytree(ROOT / "python/beliefq", folder / "beliefq")
    shutil.copy(extension, folder / "beliefq/_core.abi3.so")
    return folder
