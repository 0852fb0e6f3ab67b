import re
import select
import shlex
import socket
import subprocess
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from screenshot import simulated_site
from sites import OPTIONS, commissioned, contents, free_port, healthy_memory, running, signal
from support import COMMAND, edge_diag

from edge.baseline.memory import Memory
from edge.cli.main import main
from edge.outputs.page.places import Points
from edge.outputs.page.server import application
from edge.simulation.stream import Condition
from edge.storage.reader import Site
from firmware_bridge.emulator import Emulator

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def address(plant, serving):
    with serving("--state", plant) as (url, _):
        yield url


def status(url, method="GET", path="/", **headers):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=20)
    connection.request(method, path, headers=headers)
    with connection.getresponse() as response:
        connection.close()
        return response.status


def test_all_points_are_listed_by_name_and_each_opens_on_a_phone(address, plant, visit):
    before = contents(plant)
    page = visit(address, 360)
    names = page.locator(".points .name")
    expect(names.first).to_have_text("<script>alert(1)</script>")
    assert set(names.all_inner_texts()[1:]) == {"=1+1", "a/#"}
    names.first.click()
    expect(page.locator("h2")).to_contain_text("outer race fault")
    expect(page.get_by_role("img", name="Envelope spectrum")).to_be_visible()
    assert re.search(r"outer race fault.* · <script>alert\(1\)</script>", page.title())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_text("All measuring points").click()
    page.get_by_text("=1+1").click()
    expect(page.locator("#evidence")).to_contain_text("no signal to show yet")
    assert contents(plant) == before


def test_the_page_follows_a_point_and_stops_reassuring_when_contact_is_lost(tmp_path, serving, visit):
    with serving("--state", tmp_path) as (url, server):
        page = visit(url, before=lambda page: page.clock.install())
        expect(page.locator("h2")).to_have_text("No measuring points yet")
        with simulated_site(tmp_path / "pump", "pump", [Condition()] * 3, 60, healthy_memory()):
            expect(page.get_by_text("Healthy", exact=True)).to_be_visible()
            expect(page.get_by_role("img", name="Waveform", exact=True)).to_be_visible()
            server.terminate()
            server.wait()
    page.clock.fast_forward(20_000)
    expect(page.get_by_role("alert")).to_contain_text("No contact")
    expect(page.get_by_text("No current verdict")).to_be_visible()
    assert page.title() == "No contact · edge-diag"
    for reassurance in ("Healthy", "No action is needed."):
        expect(page.get_by_text(reassurance, exact=True)).to_be_hidden()


def test_a_configured_point_without_a_state_is_shown_and_its_name_finds_it(tmp_path, serving, visit):
    (tmp_path / "c.toml").write_text('state = "s"\n[[point]]\nname = "a/#?&x"\n[[point]]\nname = "b"\n')
    with serving("--config", tmp_path / "c.toml") as (url, _):
        page = visit(url)
        page.get_by_text("a/#?&x").click()
        expect(page.locator(".banner")).to_contain_text("a/#?&x No verdict yet")


def test_it_listens_on_loopback_and_answers_only_to_loopback_names(address):
    assert urlsplit(address).hostname == "127.0.0.1"
    for host in ("localhost", "LOCALHOST:9000", "127.0.0.1:1", "[::1]:8745"):
        assert status(address, Host=host) == 200
    for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com"):
        assert status(address, path="/verdicts", Host=host) == 403
    for malformed in ("[", ""):
        assert status(address, path="/verdicts", Host=malformed) in (400, 403)


def test_beyond_loopback_any_name_of_the_device_will_do():
    assert (
        application(Points(list), local_only=False).test_client().get("/", headers={"Host": "pi"}).status_code
        == 200
    )


def test_it_only_reads_and_only_its_own_points(address):
    assert {status(address, method) for method in ("POST", "PUT", "DELETE")} == {405}
    for path in ("/?point=..", "/evidence?point=../alarm", "/alarm/state.db", "/evidence"):
        assert status(address, path=path) == 404


def test_a_taken_or_wrong_address_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = edge_diag("serve", "--listen", taken.getsockname()[1])
    assert done.returncode == 1 and "Give another --listen" in done.stderr
    assert edge_diag("serve", "--listen", "0.0.0.0").returncode == 2


def test_a_folder_without_a_state_is_named_at_the_start(tmp_path):
    command = [*COMMAND, "serve", "--state", tmp_path / "typo", "--listen", str(free_port())]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        select.select([process.stderr], [], [], 30)
        process.terminate()
        assert f"no state in {tmp_path / 'typo'}" in process.stderr.read()


@pytest.fixture(scope="module")
def yard(tmp_path_factory, serving):
    """A served folder, in which each test makes points of its own."""
    folder = tmp_path_factory.mktemp("yard")
    with serving("--state", folder) as (url, _):
        yield folder, url


def refresh(page):
    """Without waiting for the next poll."""
    with page.expect_response("**/verdicts*") as answer:
        page.evaluate("dispatchEvent(new Event('online'))")
    answer.value.finished()


def shaking(mm_s):
    tone = np.sin(2 * np.pi * 43 * np.arange(30_000) / 12_000, dtype=np.float32)[:, None]
    return lambda samples: samples + tone[: len(samples)] * mm_s * 2**0.5 * 2 * np.pi * 43 / 9807


def test_a_machine_in_zone_d_stays_orange_is_never_called_harmless_and_leads_one_in_zone_c(
    yard, watched, visit
):
    folder, url = yard
    watched(folder / "a in C", Memory())(5, shaking(3.6))
    play, page = watched(folder / "b in D", Memory()), visit(f"{url}?point=b in D")
    for _ in range(5):
        play(1, shaking(9))
        page.reload()
        expect(page.locator(".verdict")).to_have_class(re.compile("warning|danger"))
        expect(page.locator(".action")).not_to_contain_text("harmless")
    page.goto(url)
    expect(page.locator(".points .name", has_text=" in ")).to_have_text(["b in D", "a in C"])


def test_a_dead_axis_is_named_with_its_own_remedy(yard, watched, visit):
    watched(yard[0] / "deaf", Memory(), axes=3)(2, lambda samples: samples * np.float32([1, 0, 1]))
    page = visit(f"{yard[1]}?point=deaf")
    expect(page.locator("h2")).to_have_text("An axis of the sensor is dead")
    expect(page.locator(".why")).to_contain_text("Axis y is flat")
    expect(page.locator(".words")).not_to_contain_text("accept")


def test_the_page_follows_its_config_file_through_a_new_point_a_typo_and_a_renaming(
    tmp_path, serving, watched, visit
):
    def configure(*names, more=""):
        config.write_text('state = "s"\n' + "".join(f'[[point]]\nname = "{name}"\n' for name in names) + more)

    config = tmp_path / "c.toml"
    commissioned(tmp_path / "s/old")
    configure("old", "other")
    with serving("--config", config) as (url, _):
        page, of_old = visit(url), visit(f"{url}?point=old")
        configure("old", "other", "new")
        watched(tmp_path / "s/new")(5, faults={"outer": 0})
        refresh(page)
        expect(page.locator(".points li").first).to_contain_text(re.compile(r"new\s+\w+: outer race fault"))
        configure("old", more="[[")
        refresh(page)
        expect(page.locator(".notice")).to_contain_text("c.toml")
        expect(page.locator(".points li")).to_have_count(3)
        configure("renamed", "other")
        refresh(of_old)
        expect(of_old.locator(".notice")).to_contain_text("may have been renamed")
        # `run` still monitors the point that the file no longer names.
        expect(of_old.locator(".points .name")).to_have_text(["new", "renamed", "other"])
        expect(of_old.get_by_role("alert")).to_be_hidden()


def test_after_run_is_killed_the_age_is_that_of_its_last_verdict(yard, visit):
    state = yard[0] / "killed"
    with (
        Emulator(signal(), speed=8) as sensor,
        running("--port", sensor.port, "--state", state, *OPTIONS) as run,
    ):
        while run.until(type="window")["t"] < 10:
            pass
        run.process.kill()
    assert Site(state).snapshot().window["t"] > 6
    page = visit(f"{yard[1]}?point=killed")
    expect(page.locator("h2")).to_have_text("No current verdict")
    expect(page.locator(".age")).to_have_text(re.compile(r"^Last verdict \d+ s ago"))


def test_a_standing_alarm_dates_its_evidence_and_keeps_its_own_signal_through_a_rollback(
    yard, watched, visit
):
    state = yard[0] / "it's mended"
    with simulated_site(state, "p", [Condition(faults={"outer": 0})] * 6, 600, healthy_memory()):
        page = visit(f"{yard[1]}?point=it's mended")
    program, *repaired = shlex.split(page.locator(".steps code", has_text="learn").inner_text())
    assert program == "edge-diag" and main(repaired) == 0
    with simulated_site(state, "p", [Condition(faults={"inner": 3})] * 6, 1):
        assert Site(state).snapshot().overview["alarm"]["kind"] == "inner"
    assert main(repaired) == 0
    for _ in range(2):  # the first brings back the second alarm
        assert main(["rollback", "--reset", "--state", str(state)]) == 0
    watched(state, Site(state).memory())(2)
    page.reload()
    expect(page.locator("h2")).to_contain_text("outer race fault")
    expect(page.locator(".why")).to_contain_text("When it was last seen")
    expect(page.locator(".present")).to_have_text(
        re.compile('The signal now does not show it, and gives "normal"')
    )
    expect(page.locator(".past")).to_contain_text("from the alarm of")
    expect(page.locator(".orders .blamed")).to_contain_text("BPFO 10")
    expect(page.locator("[data-key=facts]")).to_contain_text("alarm-000001.wav")


def test_a_refresh_keeps_focus_selected_text_and_a_click_and_the_title_shows_the_alarm(yard, watched, visit):
    play = watched(yard[0] / "steady")
    commissioned(yard[0] / "beside")
    play(1)
    page = visit(f"{yard[1]}?point=steady")
    assert page.title().startswith("Healthy · steady")
    page.locator("nav a").focus()
    page.locator(".levels").evaluate("levels => getSelection().selectAllChildren(levels)")
    selected, age = page.evaluate("getSelection().toString()"), page.locator(".age").inner_text()
    play(1, gain=1.1)
    expect(page.locator(".age")).not_to_have_text(age)
    assert page.evaluate("getSelection().toString()") == selected
    expect(page.locator("nav a")).to_be_focused()

    page.goto(yard[1])
    link = page.get_by_role("link", name="steady")
    link.hover()
    page.mouse.down()
    refresh(page)
    page.mouse.up()
    expect(page.locator("h1")).to_have_text("steady")
    page.locator(".why").evaluate("why => getSelection().selectAllChildren(why)")
    play(5, faults={"outer": 0})
    expect(page).to_have_title(re.compile(r"^(Alarm|Danger): outer race fault.* · steady"))
    expect(page.locator(".why")).to_contain_text("BPFO")


def test_the_page_recovers_from_a_suspension_that_swallowed_a_request(yard, watched, visit):
    play = watched(yard[0] / "asleep")
    play(1)
    page = visit(f"{yard[1]}?point=asleep", before=lambda page: page.clock.install())
    page.route("**/verdicts*", lambda _: None, times=1)
    with page.expect_request("**/verdicts*"):
        page.clock.run_for(2000)
    page.clock.pause_at(time.time() + 5)  # no timer runs from here on
    play(5, faults={"outer": 0})
    page.clock.set_system_time(time.time() + 8 * 3600)
    on_waking = page.evaluate("document.dispatchEvent(new Event('resume')), document.body.innerText")
    assert "out of date" in on_waking and "Healthy" not in on_waking
    expect(page.locator("h2")).to_contain_text("outer race fault")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator(".orders .blamed")).to_contain_text("BPFO")


def test_the_printed_command_acknowledges_the_alarm_and_the_note_stays_text(yard, visit, capsys):
    state, note = yard[0] / "seen $(x)", "<b>ordered</b> `edge-diag accept --force`"
    with simulated_site(state, "p", [Condition(faults={"outer": 0})] * 5, 600, healthy_memory()):
        page = visit(f"{yard[1]}?point=seen $(x)")
    _, *command = shlex.split(page.locator(".steps code", has_text="edge-diag ack").inner_text())
    assert main([*command, "--by", "Ann", "--note", note]) == 0
    page.reload()
    expect(page.locator("h2")).to_contain_text(re.compile(r"outer race fault.*\s+acknowledged"))
    expect(page.locator(".signed")).to_contain_text(re.compile(f"by Ann on .*{re.escape(note)}"))
    expect(page.locator(".events")).to_contain_text(note)
    expect(page.locator(".steps")).not_to_contain_text("edge-diag ack")
    capsys.readouterr()
    assert main(["status", "--state", str(state)]) == 0
    text = capsys.readouterr().out
    assert text.startswith(f"p: {page.locator('.headline').inner_text()}") and note in text
