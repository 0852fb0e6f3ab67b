import json
from dataclasses import replace

from machines import Life
from sites import commissioned

from edge.baseline.memory import Memory
from edge.cli.main import main


def status(folder, memory, capsys, *options):
    assert main(["status", "--state", str(commissioned(folder, memory)), "--events", "0", *options]) == 0
    return capsys.readouterr().out


def test_it_says_how_far_an_unfinished_commissioning_is(tmp_path, capsys):
    life = Life(Memory())
    life.run(6)
    assert "1780 rpm: still learning, 20%" in status(tmp_path, life.monitor.memory, capsys)


def test_it_names_a_doubtful_and_provisional_baseline(tmp_path, capsys):
    memory = Life().monitor.memory
    (band,) = memory.bands
    step = replace(band.steps[0], kind="provisional", reference=replace(band.reference, doubt="BPFO 106 Hz"))
    text = status(tmp_path, memory.with_band(replace(band, steps=(step,))), capsys)
    assert all(words in text for words in ("is provisional", "is doubtful", "BPFO 106 Hz"))


def test_a_standing_finding_has_its_beginning_and_its_indicator(tmp_path, capsys):
    life = Life()
    life.monitor.now = 1.8e9
    life.run(4, faults={"outer": 0})
    finding = json.loads(status(tmp_path, life.monitor.memory, capsys, "--json"))["findings"][0]
    assert (finding["kind"], finding["began"]) == ("outer", "2027-01-15T08:00:00+00:00")
    assert finding["indicator"]["value"] > 0
