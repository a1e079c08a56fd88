"""The wheel's `recon` command. It lies outside the package, so that it starts without loading NumPy."""

import os
import sys
from typing import NoReturn


def main() -> NoReturn:
    """The program replaces this process, so that signals and the exit status need no passing on."""
    program = os.path.join(os.path.dirname(__file__), "recon.libs", "bin", "recon")
    os.execv(program, sys.argv)
