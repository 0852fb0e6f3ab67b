"""Remakes the README's picture, docs/images/report.png, from a simulated pump whose outer race fails.

The signal goes through the real monitor and recorder. Only the clock is made up: a window stands for an hour.
"""

from __future__ import annotations

import argparse
import io
import math
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, sync_playwright

from edge.baseline.memory import Memory
from edge.machine.components import Machine
from edge.model.bundle import load_model
from edge.monitor.pipeline import Monitor
from edge.outputs.page import places, reports
from edge.simulation.stream import BEARING, Condition, SimulatedMachine
from edge.storage.editor import Point
from edge.storage.places import default_state
from edge.storage.recorder import Clock, Recorder
from firmware_bridge.stream import Block, Item

MACHINE = Machine(rpm=1780.0, bearings=(BEARING,))
WINDOW_S = 2.4  # a little more than the monitor's, at this speed
PICTURE = Path(__file__).resolve().parent.parent / "docs/images/report.png"
MAX_BYTES = 100_000
POINT = "simulated-pump"
QUIET_CHROMIUM = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


@contextmanager
def headless_chromium(path: str | None = None) -> Iterator[Browser]:
    if not (path := path or shutil.which("chromium")):
        raise SystemExit("needs the program chromium: install it with your package manager")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM)


@contextmanager
def simulated_site(
    folder: Path, name: str, conditions: Iterable[Condition], step_s: float, memory: Memory | None = None
) -> Iterator[None]:
    """One condition for each `step_s` up to now. The point counts as monitored until the context ends."""
    conditions, machine = list(conditions), SimulatedMachine()
    wall = [time.time() - step_s * len(conditions)]
    monitor = Monitor(load_model(), memory or Memory())
    monitor.begin("simulated", MACHINE)
    # The recorder's timers run on the made-up time too, which ends at the present.
    offset_s = time.monotonic() - time.time()
    clock = Clock(lambda: wall[0], lambda: wall[0] + offset_s)
    with closing(Recorder(folder, Point(name, "a simulated sensor", MACHINE), clock=clock)) as recorder:

        def feed(item: Item) -> None:
            recorder.note_item(item)
            monitor.now = wall[0]
            records = monitor.feed(item)
            assert monitor.memory is not None
            recorder.record(records, monitor.memory, monitor.last_signal)

        feed(machine.format)
        for left, condition in zip(range(len(conditions))[::-1], conditions, strict=True):
            wall[0] = time.time() - step_s * left
            feed(Block(machine.run(WINDOW_S, condition)))
        yield


def story(steps: int, fault: str | None) -> Iterator[Condition]:
    """A load that swings a little and, if there is a fault, one that grows over the last third."""
    for step in range(steps):
        growth = 3 * step / steps - 2
        faults = {fault: -22 + 20 * growth} if fault and growth > 0 else {}
        yield Condition(1780.0 + 4 * math.sin(step / 5), faults, gain=1 + 0.03 * math.sin(step / 5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=PICTURE)
    out = parser.parse_args().out
    with tempfile.TemporaryDirectory() as name, headless_chromium() as browser:
        os.environ["XDG_STATE_HOME"] = name  # so that commands name the point, and no folder
        state, report = default_state(POINT), Path(name, "report.html")
        with simulated_site(state, POINT, story(240, "outer"), 3600):
            report.write_text(reports.of_sites(places.find_places([(None, state)])), "utf-8")
        page = browser.new_page(viewport={"width": 1040, "height": 600})
        page.goto(report.as_uri())
        page.locator(".waveform, .velocity").evaluate_all("all => all.forEach(each => each.remove())")
        last = page.locator("[data-key=signals]").bounding_box()
        assert last is not None
        height = last["y"] + last["height"] + 12
        shot = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": 1040, "height": height})
    out.parent.mkdir(exist_ok=True)
    Image.open(io.BytesIO(shot)).convert("RGB").quantize(256).save(out, optimize=True)
    print(f"{out}: {out.stat().st_size / 1000:.0f} kB")
    if out.stat().st_size > MAX_BYTES:
        raise SystemExit(f"the picture is over {MAX_BYTES // 1000} kB")


if __name__ == "__main__":
    main()
