import re
import subprocess
from http.client import HTTPConnection

from prometheus_client.parser import text_string_to_metric_families
from sites import OPTIONS, free_port, health_of, last_window, running, signal, standing
from support import ROOT, program

from edge.outputs.metrics import serving_metrics
from firmware_bridge.emulator import Emulator

NAME = '<script>"}\\'


def scrape(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=10)
    connection.request("GET", "/metrics")
    text = connection.getresponse().read().decode()
    connection.close()
    return text


def test_promtool_accepts_the_metrics_and_silence_ages_the_verdict(tmp_path):
    port = free_port()
    options = ("--name", NAME, "--state", tmp_path, "--metrics", port, *OPTIONS)
    with Emulator(signal("outer"), speed=50) as sensor, running("--port", sensor.port, *options) as run:
        run.until(event="alarm")
        during = scrape(port)
        assert run.until(type="window", label=None)["verdict_age_seconds"] > 4
        after = scrape(port)
    subprocess.run([program("promtool"), "check", "metrics"], input=during, text=True, check=True)
    rules = (ROOT / "deploy" / "alerts.yml").read_text()
    assert all(f"\n{name}{{" in during for name in re.findall(r"edge_diag_\w+", rules))
    samples = [sample for family in text_string_to_metric_families(after) for sample in family.samples]
    assert {sample.labels["point"] for sample in samples} == {NAME}
    values = {sample.name: sample.value for sample in samples}
    assert values["edge_diag_alarm_severity"] >= 1
    assert values["edge_diag_verdict_age_seconds"] > 4
    assert "edge_diag_rms" not in values


def test_a_class_of_the_bundles_own_has_a_label_series():
    chances = {"normal": 0.1, "Dry run": 0.8, "cavitation": 0.1}
    window = last_window() | {"label": "Dry run", "probabilities": chances}
    with serving_metrics(("127.0.0.1", port := free_port()), [health_of("pump", window)]):
        (family,) = (f for f in text_string_to_metric_families(scrape(port)) if f.name == "edge_diag_label")
    series = {sample.labels["label"]: sample.value for sample in family.samples}
    assert (series["Dry run"], series["cavitation"], sum(series.values())) == (1, 0, 1)


def test_each_standing_finding_has_series_of_its_own():
    indicator = {"name": "velocity", "value": 5.0, "unit": "mm/s", "rise_db": 14.0}
    health = health_of("pump", findings=[standing("belt", "warning", part=NAME, indicator=indicator)])
    with serving_metrics(("127.0.0.1", port := free_port()), [health]):
        families = text_string_to_metric_families(scrape(port))
    values = {
        (s.name, s.labels.get("kind"), s.labels.get("part")): s.value for f in families for s in f.samples
    }
    assert values["edge_diag_finding_severity", "belt", NAME] == 2
    assert values["edge_diag_finding_severity", "gear", ""] == 0
    assert values["edge_diag_finding_rise_decibels", "belt", NAME] == 14
    assert values["edge_diag_finding_velocity_meters_per_second", "belt", NAME] == 0.005
