"""Diagnoses recordings, each on its own. A state given with --state is used and never changed."""

from __future__ import annotations

import argparse
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import cached_property

from edge.baseline.memory import Memory
from edge.cli.options import add_options, one_settings
from edge.cli.sources import file_source
from edge.cli.workers import KILLED, leave_signals_to_parent
from edge.model.bundle import Model, load_model
from edge.monitor.pipeline import Monitor
from edge.outputs.views import JsonView, View
from edge.outputs.wording import finding_text, printable
from edge.recordings import find_recordings
from edge.recordings.folders import against_their_dates
from edge.recordings.recorded_at import stated_dates
from edge.records import Record, event
from edge.settings.declared import Settings
from edge.storage.naming import locate
from edge.storage.places import refuse_unreadable
from firmware_bridge.errors import UsageError, UserError
from firmware_bridge.stream import Notice

MAX_JOBS = 256
Outcome = list[Record] | UserError  # an error is the last of a file's outcomes


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="recordings, or folders of them")
    parser.add_argument(
        "--sequence", action="store_true", help="take them as successive snapshots of one machine"
    )
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="judge N files at once")
    parser.add_argument("--windows", action="store_true", help="show every window, as --json does")
    add_options(parser, "point", "machine", "signal", "model")


def execute(args: argparse.Namespace) -> int:
    if not 1 <= args.jobs <= MAX_JOBS:
        raise UsageError(f"--jobs: {args.jobs} is outside the limits, 1 to {MAX_JOBS}.")
    if args.sequence and args.jobs > 1:
        raise UsageError("--sequence judges each file in the light of those before it: leave out --jobs.")
    judge = Judge(one_settings(args), args)
    paths = judge.paths
    view = JsonView() if args.json else View(named=True, repeat_after_s=0 if args.windows else None)
    jobs, unread = min(args.jobs, len(paths)), 0
    outcomes = _in_parallel(judge, paths, jobs) if jobs > 1 else (judge.outcomes(path) for path in paths)
    with closing(outcomes):
        for path, of_file in zip(paths, outcomes, strict=True):
            for outcome in of_file:
                if isinstance(outcome, list):
                    view.show(path, outcome)
                elif len(paths) == 1:
                    raise outcome
                else:
                    unread += 1
                    text = str(outcome) if path in str(outcome) else f"{path}: {outcome}"
                    print("error:", *map(printable, text.split("\n")), file=sys.stderr)
                    if args.json:
                        view.show(path, [event(path, 0, "unreadable", text)])
    if unread:
        raise UserError(f"{unread} of {len(paths)} files could not be diagnosed.")
    return 0


def starting_point(settings: Settings, args: argparse.Namespace) -> tuple[Memory | None, list[Notice]]:
    """What is known before the first file, and what the user should hear about that."""
    nothing = Memory() if args.sequence else None
    if (folder := locate(settings.state, settings.name)) is None:
        return nothing, []
    instead = "; the first files become the baseline" * args.sequence
    unused = Notice("baseline_unused", f"no baseline is used, as none has been learned in {folder}{instead}")
    refuse_unreadable(folder)
    # A config file also serves on a computer that has never monitored its point.
    if not any(folder.iterdir()) if folder.is_dir() else not (settings.state or args.name):
        return nothing, [unused]
    from edge.storage.reader import Site

    memory = Site(folder).memory()
    notices = [] if memory.bands else [unused]
    if alarm := memory.alarm:
        effect = "carries over to these recordings" if args.sequence else "is no part of this verdict"
        reason = (
            f"the state in {folder} holds an alarm ({alarm.severity}, {finding_text(alarm.record())}), which "
            f"{effect}. After a repair, `edge-diag learn --reset` closes it"
        )
        notices.append(Notice("stored_alarm", reason))
    return memory if args.sequence else memory.without_verdicts(), notices


class Judge:
    def __init__(self, settings: Settings, args: argparse.Namespace) -> None:
        self._settings, self._machine, self._sequence = settings, settings.machine(), args.sequence
        self.first_memory, self._notices = starting_point(settings, args)
        self.paths = find_recordings(args.files, order_matters=args.sequence)
        if args.sequence and against_their_dates(self.paths):
            reason = (
                "the files are played as given, against the dates in their names: give their folder instead"
            )
            self._notices.append(Notice("file", reason))
        self.dates = stated_dates(self.paths) if args.sequence else {}
        self._monitor: Monitor | None = None

    @property
    def memory(self) -> Memory | None:
        """As the last recording left it."""
        return self._monitor.memory if self._monitor else None

    @cached_property
    def _model(self) -> Model:
        """Loaded on first use, because an inference session does not survive a fork."""
        return load_model(self._settings.model_path, self._settings.provider)

    def outcomes(self, path: str, *, progress: bool = True) -> Iterator[Outcome]:
        if self._monitor is None or not self._sequence:
            self._monitor = Monitor(self._model, self.first_memory)
        try:
            _, machine, items = file_source(path, self._settings, self._machine, progress=progress)
            at = self.dates.get(path)
            self._monitor.begin(path, machine, at.time if at else None)
            for notice in self._notices:
                yield self._monitor.feed(notice)
            if self._sequence:
                self._notices = []
            for item in items:
                if records := self._monitor.feed(item):
                    yield records
            yield self._monitor.end(at.dated_by if at else None)
        except UserError as error:
            yield error
        except OSError as error:
            yield UserError(f"cannot read {path}: {error.strerror or error}.")


_judge: Judge  # of a worker process


def _start_worker(judge: Judge) -> None:
    global _judge
    _judge = judge
    leave_signals_to_parent()


def _work(paths: list[str]) -> list[list[Outcome]]:
    return [list(_judge.outcomes(path, progress=False)) for path in paths]


def _in_parallel(judge: Judge, paths: list[str], jobs: int) -> Generator[Iterable[Outcome]]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    # Forked workers share the imports, which take longer than judging a hundred short files.
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start_worker, (judge,)) as pool:
        try:
            # `pool.map` cancels its futures on exit, and the pool fails on those if a worker then dies.
            step = max(1, min(8, len(paths) // (16 * jobs)))
            batches = deque(pool.submit(_work, paths[at : at + step]) for at in range(0, len(paths), step))
            while batches:
                yield from batches.popleft().result()
        except BrokenProcessPool:
            raise UserError(KILLED) from None
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise
