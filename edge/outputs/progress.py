"""A progress bar on standard error, once a job has taken long enough to need one."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from edge.outputs.wording import printable
from firmware_bridge.stream import Block, Format, Item

if TYPE_CHECKING:
    from rich.progress import Progress

SHOW_AFTER_S = 1.0
Step = TypeVar("Step")


def with_progress(items: Iterable[Item], title: str, seconds: float | None) -> Iterator[Item]:
    """Passes the items on. `seconds` is the length of their signal, if known."""
    return _shown(_timed(items), title, seconds)


def counted(steps: Iterable[Step], title: str, total: int) -> Iterator[Step]:
    """Passes the steps on, of which there are `total`."""
    return _shown(((step, done) for done, step in enumerate(steps, 1)), title, total)


def _timed(items: Iterable[Item]) -> Iterator[tuple[Item, float]]:
    done_s, rate_hz = 0.0, 1.0
    for item in items:
        if isinstance(item, Format):
            rate_hz = item.rate_hz
        elif isinstance(item, Block):
            done_s += len(item.samples) / rate_hz
        yield item, done_s


def _shown(steps: Iterable[tuple[Step, float]], title: str, total: float | None) -> Iterator[Step]:
    bar, show_at = None, time.monotonic() + (SHOW_AFTER_S if sys.stderr.isatty() else float("inf"))
    try:
        for step, done in steps:
            if bar is None and time.monotonic() > show_at:
                bar = _start(title, total)
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)
            yield step
    finally:
        if bar is not None:
            bar.stop()


def _start(title: str, total: float | None) -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),  # lines for the same terminal go above the bar
    )
    bar.add_task(printable(title), total=total)
    bar.start()
    return bar
