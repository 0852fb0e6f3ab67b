import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from screenshot import simulated_site, story
from sites import MACHINE, OPTIONS, commissioned, contents, healthy_memory, model, signal
from support import ROOT, edge_diag, program

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.cli.main import main
from edge.recordings.writer import write_wav
from edge.simulation.stream import Condition, SimulatedMachine
from firmware_bridge.stream import Block

GREEN = "rgb(31, 122, 74)"
CHARTS = ["Waveform", "Spectrum", "Velocity spectrum", "Envelope spectrum"]
FAULTY, HEALTHY, STILL = Condition(faults={"inner": 0}), Condition(), Condition(rpm=0)


def charts(page):
    drawn = page.locator(".chart:visible").evaluate_all("all => all.map(each => each.ariaLabel)")
    return [name for name in drawn if name in CHARTS]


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
    for width in (1100, 320):
        page = visit(address, width, java_script_enabled=False)
        expect(page.locator("h1")).to_have_text("<script>alert(1)</script>")
        expect(page.locator("h2")).to_contain_text("outer race fault")
        expect(page.locator(".age")).to_contain_text("Last verdict")
        assert page.locator(".action").bounding_box()["y"] < 330
        assert charts(page) == CHARTS
        assert page.evaluate("document.documentElement.scrollWidth") == width
    expect(page.locator(".orders .blamed")).to_contain_text("BPFO 10")
    expect(page.locator(".waveform .legend")).to_contain_text("healthy baseline")
    expect(page.locator(".event-warning, .event-danger").last).to_contain_text("ALARM")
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
    expect(page.locator(".waveform .legend")).to_contain_text("baseline of a worn bearing")
    assert "healthy" not in page.inner_text("body").lower()


def test_the_evidence_of_an_alarm_outlasts_stopping_the_machine(tmp_path, reported, visit):
    with simulated_site(tmp_path / "s", "pump", [FAULTY] * 7 + [STILL] * 6, 600, healthy_memory()):
        page = visit(reported(tmp_path / "s"))
    expect(page.locator("h2")).to_contain_text("inner race fault")
    expect(page.locator(".age")).to_contain_text("min ago")
    expect(page.locator("h3").first).to_contain_text("from the alarm")
    expect(page.locator(".orders .blamed")).to_contain_text("BPFI 16")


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
    expect(page.locator(".points .headline")).to_contain_text(headlines)
    expect(page.locator(".points .name").first).to_contain_text("<img src=x onerror=alert(1)>.wav")
    assert charts(page) == 2 * CHARTS


def test_a_sequence_keeps_its_alarm_and_shows_the_recording_behind_it(recordings, tmp_path, visit):
    out = tmp_path / "r.html"
    assert report(*recordings.glob("<*"), recordings / "good.wav", "--sequence", *OPTIONS, "--out", out) == 0
    page = visit(out.as_uri())
    expect(page.locator("h2")).to_contain_text("Alarm: inner race fault")
    expect(page.locator(".words")).to_contain_text('does not show it, and gives "normal"')
    expect(page.locator(".orders .blamed")).to_contain_text("BPFI")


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
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert main(arguments) == 1
    assert 'pip install ".[page]"' in capsys.readouterr().err


def test_run_and_replay_import_nothing_of_the_page():
    code = "import sys, edge.cli.run, edge.cli.replay; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"edge.outputs.page", "matplotlib", "jinja2", "flask", "waitress"} & set(loaded)


def recorded(path, seconds=2.2, machine=None, **condition):
    machine = machine or SimulatedMachine()
    write_wav(path, [machine.format, Block(machine.run(seconds, Condition(**condition)))])
    return path


def test_a_route_is_ranked_by_the_strength_of_its_alarms_and_each_row_leads_to_a_chart(
    tmp_path, visit, monkeypatch
):
    monkeypatch.setattr("edge.outputs.page.reports.FULLY_DRAWN_RECORDINGS", 2)
    (route := tmp_path / "route").mkdir()
    for name, db in (("a", -4), ("b", 8), ("c", 2)):
        recorded(route / f"{name}.wav", faults={"outer": db})
    for number in range(11):
        recorded(route / f"good-{number}.wav")
    assert report(route, *OPTIONS, "--out", tmp_path / "r.html") == 0
    page = visit((tmp_path / "r.html").as_uri())
    alarms = page.locator(".points li", has_text="outer race").all_inner_texts()
    heights = [int(re.search(r"(\d+) dB above the floor", each)[1]) for each in alarms]
    assert len(heights) == 3 and heights == sorted(heights, reverse=True) and alarms[-1].startswith("a.wav")
    assert page.locator("article:has([aria-label='Envelope spectrum'])").count() == 14
    page.get_by_role("link", name="good-9.wav").click()
    expect(page.locator(":target h1")).to_have_text("good-9.wav")
    expect(page.locator(":target .chart")).to_be_in_viewport()


@pytest.fixture(scope="module")
def life(tmp_path_factory):
    """A report on a recording a day: 32 healthy, 12 of a growing fault, 4 grave, and one at a standstill."""
    folder, machine = tmp_path_factory.mktemp("life"), SimulatedMachine()
    days = [{}] * 32 + [{"faults": {"outer": db}} for db in (*np.linspace(-8, -3, 12), *[14] * 4)]
    for day, condition in enumerate([*days, {"rpm": 0}]):
        recorded(
            folder / f"{np.datetime64('2026-03-01') + day}_0800.wav",
            machine=None if "rpm" in condition else machine,
            **condition,
        )
    out = folder.with_suffix(".html")
    assert report(folder, "--sequence", "--name", "Pump <7>", *OPTIONS, "--out", out) == 0
    return out.as_uri()


def test_under_danger_stand_the_dated_figures_of_the_last_recording_that_showed_it(life, visit):
    page = visit(life)
    expect(page.locator("h1")).to_have_text("Pump <7>")
    expect(page.locator("h2")).to_contain_text("Danger: outer race fault")
    for dated in (".why", ".of-levels", ".past"):
        expect(page.locator(dated)).to_contain_text("2026-04-17 08:00")
    expect(page.locator(".present")).to_contain_text("The last recording gives no verdict")
    assert float(page.locator(".levels b").first.inner_text()) > 0.1
    assert all(re.match(r"2026-0[34]-", each) for each in page.locator(".events dt").all_inner_texts())


def test_warning_and_danger_differ_in_colour_and_evidence_starts_with_the_baseline(life, visit):
    page = visit(life)
    fills = page.locator(".strip path[opacity]").evaluate_all(
        "all => all.map(each => each.getAttribute('fill'))"
    )
    assert len(set(fills)) == len(fills) == 4
    colours = [
        page.locator(f".event-{each} dd").first.evaluate("e => getComputedStyle(e).color")
        for each in ("warning", "danger")
    ]
    assert colours[0] != colours[1]
    evidence, drift, velocity = (
        page.locator(f"[aria-label^='{title}'] path[stroke-width='1.4']").evaluate("e => e.getBBox().x")
        for title in ("Fault evidence", "Drift", "Velocity,")
    )
    assert evidence == drift > velocity


def test_one_sentence_says_when_it_began_and_how_it_grew_above_a_trend_and_a_waterfall(life, visit):
    page = visit(life)
    story = re.fullmatch(
        r"The outer race fault.* was first seen on 2026-04-0[2-4] .* grown from ([\d.]+) to ([\d.]+) g.*",
        page.locator(".story").inner_text(),
    )
    assert 0.1 < float(story[2]) > 2 * float(story[1])
    expect(page.locator(".growth h4")).to_contain_text(re.compile(", g$"))
    expect(page.locator(".forecast")).to_have_text("It has reached danger.")
    expect(page.locator(".waterfall .left").first).to_have_text("2026-03-01")
    expect(page.locator(".waterfall .left").last).to_have_text("2026-04-17")


def test_a_growing_fault_of_a_site_has_a_forecast_in_dates_and_a_waterfall(tmp_path, reported, visit):
    growing = [Condition(faults={"outer": db}) for db in np.linspace(-10, -3, 20)]
    with simulated_site(tmp_path / "s", "pump", [HEALTHY] * 4 + growing, 86_400, healthy_memory()):
        page = visit(reported(tmp_path / "s"))
    expect(page.locator(".forecast")).to_contain_text(re.compile(r"as early as 20\d\d-.*can fail sooner"))
    expect(page.locator(".growth .flag", has_text="earliest")).to_be_visible()
    assert page.locator(".waterfall path[fill='#fff']").count() == 24


@pytest.mark.parametrize("width, media", [(320, "screen"), (620, "screen"), (718, "print"), (1100, "screen")])
def test_no_label_is_clipped_covered_or_smaller_than_9_points(width, media, life, visit):
    page = visit(life, width)
    page.emulate_media(media=media)
    faults = page.locator(".chart:visible").evaluate_all("""charts => charts.flatMap(chart => {
        const panel = chart.closest(".panel").getBoundingClientRect();
        const texts = [...chart.querySelectorAll("text:not(.above)")]
            .map(text => [text, text.getBoundingClientRect()]).filter(([, box]) => box.width);
        const cross = (a, b) =>
            a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
        return texts.filter(([text, box]) => box.left < panel.left || box.right > panel.right
            || parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a < 12
            || texts.some(([other, its]) => other !== text && cross(box, its))
        ).map(([text]) => `${chart.ariaLabel}: ${text.textContent}`);
    })""")
    assert not faults and page.locator(".chart .below:visible").count() > 20
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_green_card_says_that_speed_and_bearing_are_missing_and_a_channel_was_left_out(tmp_path, visit):
    machine = SimulatedMachine(axes=2)
    np.savetxt(tmp_path / "two.csv", machine.run(2.2, HEALTHY), "%.5f", ",", header="DE,NDE", comments="")
    assert report(tmp_path / "two.csv", "--sample-rate", 12_000, "--out", tmp_path / "r.html") == 0
    page = visit((tmp_path / "r.html").as_uri())
    expect(page.locator("h1")).to_have_text("two.csv")
    expect(page.locator(".banner")).to_have_css("background-color", GREEN)
    expect(page.locator(".banner .limit")).to_contain_text(["a fault can be missed", "can choose NDE"])


def test_a_sequence_whose_newest_recordings_are_unreadable_is_not_green(tmp_path, visit):
    (folder := tmp_path / "fan").mkdir()
    recorded(folder / "0.wav")
    for number in range(1, 6):
        (folder / f"{number}.wav").write_bytes(b"RIFF")
    assert report(folder, "--sequence", *OPTIONS, "--out", tmp_path / "r.html") == 1
    banner = visit((tmp_path / "r.html").as_uri()).locator(".banner")
    expect(banner).to_contain_text(
        re.compile(r"fan\s+No current verdict.*newest 5 recordings could not be read", re.S)
    )
    expect(banner).not_to_have_css("background-color", GREEN)


def test_a_baseline_that_is_out_of_use_is_the_headline(tmp_path, visit):
    machine = SimulatedMachine()
    write_wav(
        tmp_path / "x.wav", [replace(machine.format, unit="m/s2"), Block(9.81 * machine.run(2.2, HEALTHY))]
    )
    assert (
        report(
            tmp_path / "x.wav",
            "--state",
            commissioned(tmp_path / "s"),
            *OPTIONS,
            "--out",
            tmp_path / "r.html",
        )
        == 0
    )
    page = visit((tmp_path / "r.html").as_uri())
    expect(page.locator("h2")).to_have_text("The baseline is out of use")
    expect(page.locator(".why")).to_contain_text("in g, and this signal is in m/s2")


def test_the_bar_of_an_old_report_covers_no_name_on_a_phone(plant, reported, visit):
    page = visit(
        reported(plant), 320, before=lambda page: page.clock.set_fixed_time(time.time() + 3 * 86_400)
    )
    expect(page.get_by_role("alert")).to_contain_text("3 days old")
    page.locator(".points a").first.click()
    on_top = """name => {
        const box = name.getBoundingClientRect();
        return document.elementFromPoint(box.x + 5, box.y + 5) === name;
    }"""
    assert page.locator(":target h1").evaluate(on_top)


def test_firefox_draws_the_banner_and_the_curves_and_runs_the_script(plant, reported, tmp_path):
    reported(plant / "alarm")
    html = (tmp_path / "report.html").read_text("utf-8")
    (tmp_path / "old.html").write_text(re.sub(r'data-made="[\d.]+"', 'data-made="1"', html), "utf-8")
    (profile := tmp_path / "profile").mkdir()
    offline = {
        "network.dns.disabled": "true",
        "network.proxy.type": 0,
        "network.captive-portal-service.enabled": "false",
        "network.connectivity-service.enabled": "false",
    }
    (profile / "user.js").write_text(
        "".join(f'user_pref("{name}", {value});\n' for name, value in offline.items())
    )
    command = [
        program("firefox-esr"),
        "--headless",
        "--no-remote",
        "--profile",
        profile,
        "--window-size",
        "1000",
    ]
    command += ["--screenshot", tmp_path / "shot.png", (tmp_path / "old.html").as_uri()]
    subprocess.run(
        command, check=True, capture_output=True, timeout=120, env=os.environ | {"HOME": str(tmp_path)}
    )
    pixels = np.asarray(Image.open(tmp_path / "shot.png").convert("RGB"))

    def columns_with(*colours):
        return sum((pixels == list(bytes.fromhex(each))).all(2).any(0).sum() for each in colours)

    assert columns_with("c2500a", "b3202a") > 900  # the alarm's banner
    assert columns_with("1f5fa8") > 700  # the waveform, stretched over the page
    assert columns_with("f5c542") > 900  # the bar of an old report


def test_an_imported_route_is_green_until_a_visit_is_overdue_or_unreadable(tmp_path, reported, visit):
    for point, days_ago in (("due", (70, 40, 10)), ("late", (160, 130, 100)), ("torn", (70, 40, 10))):
        (folder := tmp_path / "route" / point).mkdir(parents=True)
        for days in days_ago:
            last = recorded(folder / f"{np.datetime64('today') - days}.wav", gain=1 + days / 5000)
        if point == "torn":
            last.write_bytes(b"RIFF")
        main(["import", str(folder), "--state", str(tmp_path / "all" / point), *map(str, OPTIONS)])
    page = visit(reported(tmp_path / "all"))
    expect(page.locator(".points .headline")).to_contain_text(["No current verdict"] * 2 + ["Learning"])
    expect(page.locator(".points li", has_text="torn")).to_contain_text("newest recording could not be read")
    expect(page.locator(".points li", has_text="due")).to_contain_text(
        re.compile(r"Last verdict \d+ days ago")
    )
    assert page.locator("article").last.locator(".waterfall .left").count() == 3


def test_a_state_of_the_first_release_is_reported_with_its_alarm(tmp_path, reported, visit):
    page = visit(reported(shutil.copytree(ROOT / "tests/edge/storage/format-1", tmp_path / "s")))
    expect(page.locator("h2")).to_have_text("Alarm: outer race fault")
    expect(page.get_by_role("img", name="Waveform", exact=True)).to_be_visible()
