"""Spreads a command's work over processes."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from firmware_bridge.errors import UserError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Job = TypeVar("Job")
Result = TypeVar("Result")
KILLED = "a worker was killed, probably for lack of memory: lower --jobs."
_BATCH = 16


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def leave_signals_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def interleaved(
    work: Callable[[Job], Iterable[Result]], jobs: Sequence[Job], workers: int
) -> Generator[Result]:
    """Each job's results keep their order. A worker waits for the reader, so results never pile up."""
    if min(workers, len(jobs)) < 2:
        for job in jobs:
            yield from work(job)
        return
    import multiprocessing
    from multiprocessing.connection import wait

    context = multiprocessing.get_context("fork")
    taken = context.Value("i", 0)

    def serve(sender: Connection) -> None:
        leave_signals_to_parent()
        for receiver in receivers:  # or a pipe would not break when the parent is killed
            receiver.close()
        with suppress(BrokenPipeError):
            while True:
                with taken.get_lock():
                    place, taken.value = taken.value, taken.value + 1
                if place >= len(jobs):
                    return sender.send(None)
                results = iter(work(jobs[place]))
                while batch := list(islice(results, _BATCH)):
                    sender.send(batch)

    receivers: list[Any] = []
    processes = []
    try:
        for _ in range(min(workers, len(jobs))):
            receiver, sender = context.Pipe(duplex=False)
            receivers.append(receiver)
            process = context.Process(target=serve, args=(sender,))
            process.start()
            processes.append(process)
            sender.close()
        while receivers:
            for ready in wait(receivers):
                try:
                    batch = receivers[receivers.index(ready)].recv()
                except EOFError:
                    raise UserError(KILLED) from None
                if batch is None:
                    receivers.remove(ready)
                yield from batch or ()
    finally:
        for process in processes:
            process.terminate()
            process.join()
