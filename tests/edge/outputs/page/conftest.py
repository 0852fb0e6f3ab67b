import json
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager

import pytest
from sites import MACHINE, commissioned, free_port, model
from support import COMMAND, ROOT, extra, program

extra("page", "jinja2", "flask", "playwright")
sys.path.append(str(ROOT / "tools"))

import screenshot  # noqa: E402

from edge.monitor.pipeline import Monitor  # noqa: E402
from edge.outputs.page import reports  # noqa: E402
from edge.outputs.page.places import find_places  # noqa: E402
from edge.simulation.stream import Condition, SimulatedMachine  # noqa: E402
from edge.storage.editor import Point  # noqa: E402
from edge.storage.recorder import POLL_EVERY_S, Recorder  # noqa: E402
from firmware_bridge.stream import Block  # noqa: E402


@pytest.fixture(scope="package")
def browser():
    with screenshot.headless_chromium(program("chromium")) as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens an address. A script's error, a dialog or a request to anywhere else fails the test."""
    troubles = []
    with ExitStack() as stack:

        def opened(address, width=1100, before=lambda page: None, **options):
            page = stack.enter_context(browser.new_page(viewport={"width": width, "height": 700}, **options))
            home = address if address.startswith("file:") else "/".join(address.split("/")[:3])
            page.on("request", lambda r: r.url.startswith((home, "data:")) or troubles.append(r.url))
            page.on("console", lambda m: "Content Security" in m.text and troubles.append(m.text))
            page.on("pageerror", lambda error: troubles.append(error))
            page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
            before(page)
            page.goto(address)
            return page

        yield opened
    assert not troubles


@pytest.fixture
def reported(tmp_path):
    """The address of a report on the states in a folder."""

    def report(folder):
        path = tmp_path / "report.html"
        path.write_text(reports.of_sites(find_places([(None, folder)])), "utf-8")
        return path.as_uri()

    return report


@pytest.fixture(scope="package")
def plant(tmp_path_factory):
    """Three points that are being monitored, each with a name that must stay text."""
    folder = tmp_path_factory.mktemp("plant")
    with ExitStack() as stack:
        for place, name, conditions in (
            ("healthy", "a/#", screenshot.story(40, None)),
            ("alarm", "<script>alert(1)</script>", screenshot.story(90, "outer")),
            ("empty", "=1+1", ()),
        ):
            stack.enter_context(screenshot.simulated_site(folder / place, name, conditions, 3600))
        yield folder


@pytest.fixture
def watched():
    """Starts monitoring a point. It gives a function that plays windows of a condition to the monitor."""
    with ExitStack() as stack:

        def start(folder, memory=None, axes=1, name=None):
            point, machine = Point(name or folder.name, "port", MACHINE), SimulatedMachine(axes=axes)
            recorder = stack.enter_context(closing(Recorder(commissioned(folder, memory), point)))
            monitor = Monitor(model(), recorder.memory)
            monitor.begin("port", MACHINE)

            def feed(*items):
                for item in items:
                    monitor.now = time.time()
                    recorder.note_item(item)
                    recorder.record(monitor.feed(item), monitor.memory, monitor.last_signal)
                    monitor.memory = recorder.memory

            def play(windows, change=lambda samples: samples, **condition):
                feed(*(Block(change(machine.run(2.2, Condition(**condition)))) for _ in range(windows)))
                time.sleep(POLL_EVERY_S)  # readers are shown no more often
                feed(Block(machine.run(0.1, Condition(**condition))[:0]))

            feed(machine.format)
            return play

        yield start


@pytest.fixture(scope="package")
def serving():
    @contextmanager
    def serve(*arguments):
        command = [*COMMAND, "serve", "--json", "--listen", str(free_port()), *map(str, arguments)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield json.loads(process.stdout.readline())["url"], process
            finally:
                process.terminate()
                assert "Traceback" not in process.stderr.read()
        assert process.returncode == 0

    return serve
