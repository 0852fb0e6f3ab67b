"""Spreads independent tasks over processes."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from firmware_bridge.errors import UserError

Task = TypeVar("Task")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mapped(work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int) -> Iterator[Result]:
    """The results in the order of the tasks, so that the number of processes changes nothing."""
    if min(jobs, len(tasks)) < 2:
        yield from map(work, tasks)
        return
    # A fork would inherit PyTorch's threads and CUDA's state. Ctrl-C is the parent's to handle.
    context, deaf = multiprocessing.get_context("spawn"), (signal.SIGINT, signal.SIG_IGN)
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(min(jobs, len(tasks)), context, signal.signal, deaf)
    try:
        yield from pool.map(work, tasks, chunksize=1 + len(tasks) // 1000)
    except BrokenProcessPool as error:
        raise UserError("a worker process was killed, probably for want of memory. Lower --jobs.") from error
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
