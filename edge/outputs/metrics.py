"""Prometheus metrics, worked out from each point's health when they are asked for."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import get_args

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from edge.baseline.condition import rank
from edge.outputs.health import Health
from edge.outputs.wording import KINDS, LABELS
from edge.records import FindingRecord, State
from firmware_bridge.errors import UserError

GAUGES = {
    "state": "1 for the state that the point is in",
    "label": "1 for what the latest window shows",
    "alarm_severity": "0 without an alarm, 1 for warning, 2 for danger",
    "finding_severity": "Of each standing finding: 0 for none, 1 for watch, 2 for warning, 3 for danger",
    "finding_rise_decibels": "How far a standing finding's indicator is above the baseline",
    "finding_velocity_meters_per_second": "Velocity RMS of a standing finding's lines",
    "window_age_seconds": "Time since the latest window of any kind, or since the start",
    "verdict_age_seconds": "Time since the latest window with a label, or since the start",
    "rest_seconds": "For how long a sound sensor may send nothing, as between snapshots",
    "velocity_meters_per_second": "Velocity RMS from 10 Hz, or 2 Hz under 600 rpm, to 1000 Hz",
    "velocity_zone": "1 to 4 for zones A to D",
    "rms": "Acceleration RMS in the sensor's unit",
    "kurtosis": "3 for Gaussian noise",
    "fault_decibels": "The strongest fault line above the floor of the envelope spectrum",
    "score_ods": "Drift from the baseline: near 1 when unchanged",
    "shaft_hertz": "Shaft speed",
    "storage_failing": "1 while the state cannot be saved",
    "outbox_events": "Events that the MQTT broker has not confirmed",
}
COUNTERS = {"windows": "Windows judged", "samples": "Samples received on each axis", "events": "Events"}

Reading = tuple[str, dict[str, str], float | None]


def _readings(health: Health) -> Iterator[Reading]:
    now, said, overview = time.monotonic(), health.verdict(), health.known.overview
    yield "window_age_seconds", {}, now - health.window_at
    yield "verdict_age_seconds", {}, now - health.verdict_at
    yield "rest_seconds", {}, health.known.rest_s
    yield (
        "alarm_severity",
        {},
        (None, "warning", "danger").index(overview["alarm"] and overview["alarm"]["severity"]),
    )
    yield "storage_failing", {}, health.storage_failing
    yield "outbox_events", {}, health.outbox
    yield "windows", {}, health.windows
    yield "samples", {}, health.samples
    for name, count in health.events.copy().items():
        yield "events", {"event": name}, count
    yield from _findings(overview["findings"])
    for state in get_args(State):
        yield "state", {"state": state}, said.state == state
    if (window := said.window) is None:
        return
    # A bundle may have classes of its own.
    for label in dict.fromkeys(
        each or "none" for each in (*LABELS, *window["probabilities"], window["label"])
    ):
        yield "label", {"label": label}, (window["label"] or "none") == label
    yield "velocity_meters_per_second", {}, window["velocity_mm_s"] and window["velocity_mm_s"] / 1000
    yield "velocity_zone", {}, "ABCD".index(window["zone"]) + 1 if window["zone"] else None
    yield "rms", {}, window["rms"]
    yield "kurtosis", {}, window["kurtosis"]
    yield "fault_decibels", {}, window["fault_db"]
    yield "score_ods", {}, window["score_ods"]
    yield "shaft_hertz", {}, window["rpm"] and window["rpm"] / 60


def _findings(standing: Sequence[FindingRecord]) -> Iterator[Reading]:
    """Each kind always has a series without a part, so that a rule or a graph sees it come and go."""
    ranks = {(kind, ""): 0 for kind in KINDS}
    for finding in standing:
        labels = {"kind": finding["kind"], "part": finding["part"] or ""}
        ranks[labels["kind"], labels["part"]] = rank(finding["severity"])
        if indicator := finding.get("indicator"):
            yield "finding_rise_decibels", labels, indicator["rise_db"]
            if indicator["unit"] == "mm/s":
                yield "finding_velocity_meters_per_second", labels, indicator["value"] / 1000
    for (kind, part), value in ranks.items():
        yield "finding_severity", {"kind": kind, "part": part}, value


class _Points(Collector):
    def __init__(self, points: Sequence[Health]) -> None:
        self._points = points

    def collect(self) -> list[Metric]:
        families = {name: Metric(f"edge_diag_{name}", text, "gauge") for name, text in GAUGES.items()}
        families |= {name: Metric(f"edge_diag_{name}", text, "counter") for name, text in COUNTERS.items()}
        for health in self._points:
            for name, labels, value in _readings(health):
                if value is not None:
                    sample = families[name].name + ("_total" if name in COUNTERS else "")
                    families[name].add_sample(sample, {"point": health.name, **labels}, float(value))
        return list(families.values())


@contextmanager
def serving_metrics(address: tuple[str, int], points: Sequence[Health]) -> Iterator[None]:
    host, port = address
    registry = CollectorRegistry()
    registry.register(_Points(points))
    try:
        server, _ = start_http_server(port, host, registry)
    except (OSError, UnicodeError) as error:
        raise UserError(f"cannot serve metrics on {host}:{port}: {error}. Give another --metrics.") from None
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
