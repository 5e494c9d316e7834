"""The code of the manual."""

import doctest
import re
from pathlib import Path

import beliefq

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_page_runs():
    blocks = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S)
    assert blocks
    scope = {}
    for number, block in enumerate(blocks, 1):
        exec(compile(block, f"{PAGE.name}, block {number}", "exec"), scope)


def test_the_packages_own_example_runs():
    failed, attempted = doctest.testmod(beliefq)
    assert attempted and not failed
