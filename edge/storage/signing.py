"""Signs an acknowledgement or a confirmation with this computer's user and clock."""

from __future__ import annotations

import getpass
import os
import time

from edge.baseline.sign_off import SignOff
from edge.storage.events import iso_time


def signed(by: str | None, note: str) -> SignOff:
    return SignOff(by or _login(), iso_time(time.time()), note)


def _login() -> str:
    """A service's state is changed through sudo, where the user's own name says nothing of the person."""
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # as in a container
        return f"user {os.getuid()}"
