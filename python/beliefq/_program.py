"""Where the `beliefq` command is."""

import os
import sys


def program() -> str:
    """This installation's `beliefq` script, which is what a Slurm job must start."""
    running = sys.argv[0] if sys.argv else ""
    if os.path.splitext(os.path.basename(running))[0] == "beliefq" and os.path.isfile(running):
        return os.path.abspath(running)
    # These take longer to import than most commands take to run.
    import shutil
    import sysconfig

    beside = shutil.which("beliefq", path=sysconfig.get_path("scripts"))
    return beside or shutil.which("beliefq") or "beliefq"
