"""Runs each point in a thread of its own, and ends them all on a signal."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from edge.live.signals import drop_lost_terminal, ending_signals
from edge.live.watchdog import notify
from edge.outputs.views import View
from edge.settings.declared import Settings

if TYPE_CHECKING:
    from edge.live.session import Session

HUNG_AFTER_S = 120.0
PING_EVERY_S = 5.0
TICK_S = 0.2
_ECHO_S = 0.5  # `timeout` and `make` pass on a signal that the process has already had


def watch(points: Sequence[Settings], view: View, *, patient: bool = False) -> None:
    """Monitors until each point's duration is over, or until a signal ends it. For the main thread.

    `patient` keeps a point whose sensor cannot be read as a `sensor_fault`; otherwise that is an error.
    """
    with ExitStack() as stack:
        signals = stack.enter_context(_noted_signals())
        # Imported only now, so that a signal during these slow imports also ends the run cleanly.
        from edge.live.session import Session
        from edge.model.bundle import load_model

        load = cache(load_model)
        sessions = [
            Session(each, load(each.model_path, each.provider), view, patient=patient) for each in points
        ]
        if address := points[0].metrics:
            from edge.outputs.metrics import serving_metrics

            stack.enter_context(serving_metrics(address, [session.health for session in sessions]))
        if address := points[0].modbus:
            from edge.outputs.modbus import serving_modbus

            stack.enter_context(serving_modbus(address, [session.health for session in sessions]))
        failures: list[Exception] = []
        threads = {
            threading.Thread(target=_run, args=(session, failures), name=session.name, daemon=True): session
            for session in sessions
        }
        for thread in threads:
            thread.start()
        notify("READY=1")
        ping_at = 0.0
        while alive := [thread for thread in threads if thread.is_alive()]:
            if signals or failures:
                for session in sessions:
                    session.stop()
            now = time.monotonic()
            if now >= ping_at and all(now - threads[each].health.active_at < HUNG_AFTER_S for each in alive):
                notify("WATCHDOG=1")
                ping_at = now + PING_EVERY_S
            alive[0].join(TICK_S)
        if failures:
            raise failures[0]


def _run(session: Session, failures: list[Exception]) -> None:
    try:
        session.run()
    except Exception as error:
        failures.append(error)


@contextmanager
def _noted_signals() -> Iterator[list[float]]:
    """The first signal is only noted, so that no write is cut short. A second Ctrl-C interrupts."""
    noted: list[float] = []

    def note(number: int, _frame: object) -> None:
        drop_lost_terminal()
        noted.append(time.monotonic())
        if number == signal.SIGINT and noted[-1] - noted[0] > _ECHO_S:
            raise KeyboardInterrupt

    before = {number: signal.signal(number, note) for number in ending_signals()}
    try:
        yield noted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
