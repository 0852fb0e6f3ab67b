import os
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect
from screenshot import simulated_site, story
from sites import MACHINE, OPTIONS, contents, healthy_memory, model, signal
from support import edge_diag

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.cli.main import main
from edge.recordings.writer import write_wav
from edge.simulation.stream import Condition

GREEN = "rgb(31, 122, 74)"
CHARTS = [
    "Waveform",
    "Spectrum",
    "Velocity spectrum",
    "Envelope spectrum",
    "Trends of velocity, fault evidence and ScoreODS",
]
FAULTY, HEALTHY, STILL = Condition(faults={"inner": 0}), Condition(), Condition(rpm=0)


def charts(page):
    return page.locator("img:visible").evaluate_all("all => all.filter(i => i.naturalWidth).map(i => i.alt)")


def report(*arguments):
    return main(["report", *map(str, arguments)])


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    write_wav(folder / "good.wav", signal(None, 8))
    write_wav(folder / "<img src=x onerror=alert(1)>.wav", signal("inner", 8))
    return folder


def test_an_alarm_comes_first_and_its_evidence_fits_a_desk_and_a_phone(plant, reported, visit):
    address = reported(plant / "alarm")
    for width, drawn_px in ((1100, 940), (320, 340)):
        page = visit(address, width, java_script_enabled=False)
        expect(page.locator("h1")).to_have_text("<script>alert(1)</script>")
        expect(page.locator("h2")).to_contain_text("outer race fault")
        expect(page.locator(".age")).to_contain_text("Last verdict")
        assert page.locator(".action").bounding_box()["y"] < 300
        assert charts(page) == CHARTS
        assert page.evaluate("document.images[0].naturalWidth") == round(drawn_px * 4 / 3)
        assert page.evaluate("document.documentElement.scrollWidth") == width
    expect(page.locator(".blamed")).to_contain_text("BPFO 10")
    expect(page.locator(".legend").nth(1)).to_contain_text("healthy baseline")
    expect(page.locator(".event-alarm").last).to_contain_text("ALARM")
    expect(page.locator(".span-1")).to_be_hidden()
    page.get_by_text("2 days", exact=True).click()
    expect(page.locator(".span-1")).to_be_visible()


def test_a_healthy_report_loses_its_green_when_it_is_opened_days_later(tmp_path, reported, visit):
    with simulated_site(tmp_path / "s", "pump", [HEALTHY] * 3, 60, healthy_memory()):
        address = reported(tmp_path / "s")
    expect(visit(address).locator(".banner")).to_have_css("background-color", GREEN)
    later = visit(address, before=lambda page: page.clock.set_fixed_time(time.time() + 3 * 86_400))
    expect(later.get_by_role("alert")).to_contain_text("3 days old")
    expect(later.locator(".banner")).not_to_have_css("background-color", GREEN)

    unwatched = visit(reported(tmp_path / "s"))
    expect(unwatched.locator("h2")).to_have_text("No current verdict")
    expect(unwatched.locator(".banner")).not_to_have_css("background-color", GREEN)


def test_a_worn_baseline_is_always_shown_as_worn(tmp_path, reported, visit):
    memory, _ = actions.learn(model(), Memory(), [("worn", MACHINE, signal("inner", 30))], worn=True)
    with simulated_site(tmp_path / "s", "pump", [FAULTY] * 3, 60, memory):
        expect(visit(reported(tmp_path / "s")).locator("h2")).to_contain_text("Worn bearing")
    page = visit(reported(tmp_path / "s"))
    expect(page.locator("h2")).to_contain_text("worn baseline")
    expect(page.locator(".legend").first).to_contain_text("baseline of a worn bearing")
    assert "healthy" not in page.inner_text("body").lower()


def test_the_evidence_of_an_alarm_outlasts_stopping_the_machine(tmp_path, reported, visit):
    with simulated_site(tmp_path / "s", "pump", [FAULTY] * 7 + [STILL] * 6, 600, healthy_memory()):
        page = visit(reported(tmp_path / "s"))
    expect(page.locator("h2")).to_contain_text("inner race fault")
    expect(page.locator(".age")).to_contain_text("min ago")
    expect(page.locator("h3").first).to_contain_text("from the alarm")
    expect(page.locator(".blamed")).to_contain_text("BPFI 16")


def test_a_damaged_state_leaves_the_other_points_in_the_report(tmp_path, visit):
    with simulated_site(tmp_path / "all/b", "=1+1", story(0, None), 60):
        (tmp_path / "all/a").mkdir()
        (tmp_path / "all/a/state.db").write_bytes(b"rubbish" * 1000)
    before = contents(tmp_path / "all")
    assert edge_diag("report", "--state", tmp_path / "all", "--out", tmp_path / "r.html").returncode == 0
    assert contents(tmp_path / "all") == before
    page = visit((tmp_path / "r.html").as_uri())
    expect(page.locator(".points .name")).to_have_text(["a", "=1+1"])
    expect(page.locator("article").first).to_contain_text("damaged")
    expect(page.locator("article").last).to_contain_text("No verdict yet")


def test_recordings_are_listed_worst_first_and_an_unreadable_one_is_named(recordings, tmp_path, visit):
    broken, out = tmp_path / os.fsdecode(b"caf\xe9.wav"), tmp_path / "r.html"
    broken.write_bytes(b"RIFF")
    assert report(recordings / "good.wav", broken, *recordings.glob("<*"), *OPTIONS, "--out", out) == 1
    page = visit(out.as_uri())
    headlines = ["Alarm: inner race fault", "No verdict", "No fault found"]
    expect(page.locator(".points .headline")).to_have_text(headlines)
    expect(page.locator(".points .name").first).to_contain_text("<img src=x onerror=alert(1)>.wav")
    assert charts(page) == 2 * CHARTS


def test_a_sequence_keeps_its_alarm_and_shows_the_recording_behind_it(recordings, tmp_path, visit):
    out = tmp_path / "r.html"
    assert report(*recordings.glob("<*"), recordings / "good.wav", "--sequence", *OPTIONS, "--out", out) == 0
    page = visit(out.as_uri())
    expect(page.locator("h2")).to_have_text("Alarm: inner race fault")
    expect(page.locator(".words")).to_contain_text('does not show it, and gives "normal"')
    expect(page.locator(".blamed")).to_contain_text("BPFI")


@pytest.mark.parametrize("sample, rows", [("0", 30_000), ("0.5\n-0.2\n0.1", 20)])
def test_a_flat_or_short_recording_gets_no_verdict(sample, rows, tmp_path, visit):
    (tmp_path / "x.csv").write_text(f"{sample}\n" * rows)
    assert report(tmp_path / "x.csv", "--sample-rate", 12_000, "--out", tmp_path / "r.html") == 0
    expect(visit((tmp_path / "r.html").as_uri()).locator("h2")).to_have_text("No verdict")


def test_wrong_calls_are_explained_and_cost_no_file(recordings, tmp_path, capsys):
    good, out = recordings / "good.wav", tmp_path / "r.html"
    before = good.read_bytes()
    for arguments, status, words in (
        (("--out", good, good), 1, "is no report"),
        ((good, "--out", tmp_path / "r.pdf"), 2, "writes HTML"),
        ((good, "--out", tmp_path / "no/r.html"), 1, "there is no folder"),
        (("--state", tmp_path / "typo", "--out", out), 1, "no measuring point"),
        (("--state", tmp_path, "--rpm", 900, "--out", out), 2, "--rpm is for recordings"),
        ((tmp_path / "absent.wav", "--out", out), 1, "absent.wav"),
    ):
        assert report(*arguments) == status
        assert words in capsys.readouterr().err
    assert good.read_bytes() == before
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("arguments", [["report", "--out", "r.html"], ["serve"]])
def test_without_its_libraries_a_command_names_the_extra(arguments, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert main(arguments) == 1
    assert 'pip install ".[page]"' in capsys.readouterr().err


def test_run_and_replay_import_nothing_of_the_page():
    code = "import sys, edge.cli.run, edge.cli.replay; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"edge.outputs.page", "matplotlib", "jinja2", "flask", "waitress"} & set(loaded)
