"""Starts a module of this package as a process of its own, which can be killed when it hangs."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

_ROOT = Path(__file__).parents[2]


def start_module(module: str) -> subprocess.Popen[bytes]:
    """With pipes to its standard input and output. A Ctrl-C reaches only the parent, which ends it."""
    return subprocess.Popen(
        [sys.executable, "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        cwd=_ROOT,  # `-m` imports from the working folder, and the user's may hold anything
        start_new_session=True,
    )
