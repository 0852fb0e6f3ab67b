"""Where states are kept, and how a point's name becomes part of a path or a topic."""

from __future__ import annotations

import os
import re
from pathlib import Path

from firmware_bridge.errors import UsageError, UserError

DATABASE = "state.db"
CAPTURES = "captures"


def path_segment(name: str) -> str:
    """The name as one level of a path or an MQTT topic. Different names stay different."""
    return "".join(
        "".join(f"%{byte:02X}" for byte in letter.encode())
        if letter in "/\\+#%" or not letter.isprintable() or (letter == "." and position == 0)
        else letter
        for position, letter in enumerate(name)
    )


def default_name(port: str) -> str:
    """`/dev/ttyUSB0` gives `ttyUSB0`, and `socket://10.0.0.7:4001` gives `socket-10.0.0.7-4001`."""
    device = re.sub(r"^/dev/(serial/by-\w+/)?", "", port)
    return re.sub(r"[^\w.-]+", "-", device, flags=re.ASCII).strip("-")[-200:]


def default_root() -> Path:
    from platformdirs import user_state_path

    return user_state_path("edge-diag")


def default_state(name: str) -> Path:
    return default_root() / path_segment(name)


def is_state(folder: Path) -> bool:
    return os.path.exists(folder / DATABASE)  # noqa: PTH110 (`Path.exists` raises in a folder that is closed)


def states_in(folder: Path) -> list[Path]:
    return [] if _is_closed(folder) else sorted(filter(is_state, folder.glob("*")))


def find_states(folder: Path) -> list[Path]:
    """The folder if it is a state, and those directly in it. One that is closed to this user may be one."""
    if _is_closed(folder):
        return [folder]
    inside = [each for each in sorted(folder.glob("*")) if each.name not in (CAPTURES, "lost+found")]
    return [each for each in (folder, *inside) if is_state(each) or _is_closed(each)]


def refuse_folder_of_states(folder: Path) -> None:
    if not is_state(folder) and (states := states_in(folder)):
        names = ", ".join(repr(state.name) for state in states)
        raise UsageError(f"{folder} holds a state for each point ({names}): say which with --name.")


def refuse_unreadable(folder: Path) -> None:
    if _is_closed(folder) or (is_state(folder) and not _may(folder / DATABASE, os.R_OK)):
        raise UserError(f"this user may not read the state in {folder}. Run the command as its owner.")


def _is_closed(folder: Path) -> bool:
    try:
        return folder.is_dir() and not _may(folder, os.R_OK | os.X_OK)
    except PermissionError:
        return True


def _may(path: Path, mode: int) -> bool:
    return os.access(path, mode, effective_ids=True)
