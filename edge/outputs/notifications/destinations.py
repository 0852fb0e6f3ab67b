"""Where notifications go: an Apprise address, or the user's program. Each try is a process."""

from __future__ import annotations

import errno
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

from edge.live.children import start_module
from edge.outputs.notifications.message import Notification, in_words
from edge.outputs.wording import printable
from edge.settings.declared import Settings
from firmware_bridge.errors import UsageError, UserError

ADDRESSES_VARIABLE = "EDGE_DIAG_NOTIFY"
MAX_ADDRESSES = 16
TIMEOUT_S = 60.0
_SECRET_VARIABLES = (ADDRESSES_VARIABLE, "EDGE_DIAG_MQTT_PASSWORD")


class Destination:
    """`name` may be shown. `key` stands for it in the state. Neither holds a secret."""

    name: str
    key: str
    _process: subprocess.Popen[bytes] | None = None

    def send(self, notice: Notification) -> str | None:
        """Waits for the outcome, and returns why it failed, if it did."""
        try:
            return self._send(notice)
        except subprocess.TimeoutExpired:
            return f"it did not finish within {TIMEOUT_S:.0f} s"
        except OSError as error:
            hint = ". A script needs a first line such as #!/bin/sh" * (error.errno == errno.ENOEXEC)
            return f"it cannot be started: {error.strerror}{hint}"

    def abort(self) -> None:
        """Ends the try that is going, and all that it started. From any thread."""
        if (process := self._process) and process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

    def _send(self, notice: Notification) -> str | None:
        raise NotImplementedError

    def _await(self, process: subprocess.Popen[bytes], request: object) -> tuple[int, bytes]:
        self._process = process
        with process:
            try:
                output, _ = process.communicate(json.dumps(request).encode() + b"\n", TIMEOUT_S)
            finally:
                self.abort()
        return process.returncode, output


class Program(Destination):
    def __init__(self, program: Path | str) -> None:
        found = shutil.which(program.absolute() if isinstance(program, Path) else program)
        if found is None:
            raise UsageError(
                f"--on-event: {str(program)!r} is no program that this user can run. Give its path, "
                "and `chmod +x` it. There is no shell: put arguments and pipes in a script."
            )
        self._path, self.name, self.key = found, f"the program {found}", f"program {found}"

    def _send(self, notice: Notification) -> str | None:
        environment = {key: value for key, value in os.environ.items() if key not in _SECRET_VARIABLES}
        # What it prints joins the log, and stays out of the JSON on standard output.
        process = subprocess.Popen(
            [self._path], stdin=subprocess.PIPE, stdout=2, env=environment, start_new_session=True
        )
        status, _ = self._await(process, notice)
        return f"it ended with status {status}, and not 0" if status else None


class Address(Destination):
    def __init__(self, address: str, position: int = 1) -> None:
        self._address = address
        scheme = re.match(r"(\w{1,20})://", address)
        self.name = f"notify address {position}" + (f" ({scheme[1]})" if scheme else "")
        # Slow to work out, so that a copy of the state does not give a short password away.
        self.key = hashlib.pbkdf2_hmac("sha256", os.fsencode(address), b"edge-diag", 20_000).hex()[:6]

    def _send(self, notice: Notification) -> str | None:
        return self.ask({"message": in_words(notice)})

    def ask(self, request: dict[str, object]) -> str | None:
        process = start_module("edge.outputs.notifications.apprise_process")
        status, output = self._await(process, {"address": self._address, **request})
        if status == 0:
            return None
        said = self._without_secrets(" ".join(output.decode(errors="replace").split()))
        return printable(said[:300].rstrip(".")) or "Apprise gave no reason"

    def _without_secrets(self, text: str) -> str:
        """Any part of an address may be a token, even what looks like its host."""
        written = re.split(r"[\s/:@?&=,#]+", self._address.partition("://")[2] or self._address)
        parts = {form for part in written for form in (part, unquote(part)) if len(form) > 2}
        for part in sorted(parts, key=len, reverse=True):
            text = re.sub(re.escape(part), "***", text, flags=re.IGNORECASE)
        return text


def destinations(settings: Settings) -> list[Destination]:
    """Checked, so that a mistake shows at the start and not with the first alarm."""
    addresses = [each.strip() for each in settings.notify or os.environ.get(ADDRESSES_VARIABLE, "").split()]
    if len(addresses) > MAX_ADDRESSES:
        raise UsageError(f"{len(addresses)} notify addresses are given, and the limit is {MAX_ADDRESSES}.")
    if addresses and not find_spec("apprise"):
        raise UserError('notifications need Apprise. In a clone of edge-diag, run: pip install ".[notify]"')
    found: list[Destination] = [Program(settings.on_event)] if settings.on_event else []
    for position, address in enumerate(dict.fromkeys(addresses), 1):
        found.append(Address(address, position))
        if flaw := _flaw(address):
            raise UsageError(
                f"{found[-1].name} is not one that Apprise can use: {flaw}. They look like "
                "mailtos://USER:PASSWORD@example.com or ntfys://HOST/TOPIC: see Apprise's manual."
            )
    return found


@cache
def _flaw(address: str) -> str | None:
    with suppress(subprocess.TimeoutExpired):  # a slow start is no flaw of the address
        return Address(address).ask({})
    return None
