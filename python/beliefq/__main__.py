"""The `beliefq` command."""

import signal
import sys

from . import _core
from ._program import program


def main() -> int:
    # Python's own handler would hold Ctrl-C back until the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.command_line(program(), sys.argv)


if __name__ == "__main__":
    sys.exit(main())
