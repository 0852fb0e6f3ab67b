"""What the labels alone do not show on the public rigs: calibration, ramps, other baselines, a worn one."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from rig_data import RIGS, Take, learn, load, replay, split, windows
from scipy.signal import resample_poly

from edge.model.bundle import Model, load_model
from edge.monitor.pipeline import Monitor
from firmware_bridge.errors import UserError


def calibration(model: Model, data: Path) -> None:
    """Expected calibration error in ten bins: of the belief in a fault, and of the label's probability."""
    pooled = []
    for rig in RIGS:
        memory, takes = split(model, load(data / rig))
        rows, scores = [], []
        for take in (take for take in takes if take.known_geometry):
            for window in windows(replay(Monitor(model, memory), take)):
                if (label := window["label"]) is None:
                    continue
                odds = window["probabilities"]
                faulty = take.label != "normal"
                right = label == take.label or (
                    faulty and label == "unlocated"
                )  # which claims no more than that
                rows.append((1 - odds["normal"], faulty, odds[label], right))
                scores += [] if faulty else [window["score_ods"] or 0.0]
        pooled += rows
        print(
            f"{rig:9} {_errors(rows)}; ScoreODS when healthy: "
            f"median {np.median(scores):.2f}, most {max(scores):.2f}"
        )
    print(f"{'all':9} {_errors(pooled)}")


def _errors(rows: list[tuple[float, bool, float, bool]]) -> str:
    table = np.array(rows, float)
    errors = [
        np.abs(
            np.bincount(
                np.minimum(table[:, first] * 10, 9).astype(int), table[:, first] - table[:, first + 1]
            )
        ).sum()
        / len(table)
        for first in (0, 2)
    ]
    return f"{len(table):4} windows, calibration error: fault {errors[0]:.3f}, label {errors[1]:.3f}"


def ramped(take: Take, start: float, stop: float) -> Take:
    """The recording as if its speed went evenly from `start` to `stop` times the true one in 10 s."""
    assert take.machine.rpm is not None
    seconds = np.arange(int(10 * take.format.rate_hz)) / take.format.rate_hz
    place = 8 * np.cumsum(start + (stop - start) * seconds / 10)
    fine = resample_poly(take.samples - take.samples.mean(), 8, 1)
    samples = np.interp(place[place < len(fine) - 1], np.arange(len(fine)), fine).astype(np.float32)
    span = 0.8 * take.machine.rpm, 1.2 * take.machine.rpm
    return replace(take, samples=samples, machine=replace(take.machine, rpm=None, rpm_range=span))


def ramps(model: Model, data: Path) -> None:
    for rig in RIGS:
        takes = [take for take in load(data / rig) if take.known_geometry and take.label != "ball"]
        kept = same = count = recordings = 0
        for take in takes:
            steady = replay(Monitor(model), take)[-1]["label"]
            for start, stop in ((0.8, 1.2), (1.2, 0.8)) if steady == take.label else ():
                records = replay(Monitor(model), ramped(take, start, stop))
                recordings, kept = recordings + 1, kept + (records[-1]["label"] == steady)
                labels = [window["label"] for window in windows(records)]
                count, same = count + len(labels), same + labels.count(steady)
        print(
            f"{rig:9} through a ramp, "
            f"{kept} of {recordings} recordings and {same} of {count} windows keep their label"
        )


def strangers(model: Model, data: Path) -> None:
    """Learns each healthy recording alone, and judges every other: another load, and on some rigs speed."""
    for known, keep in (("with", 1), ("without", 0)):
        flagged, refused = [], 0
        for rig in RIGS:
            healthy = [
                replace(take, machine=replace(take.machine, bearings=take.machine.bearings[:keep]))
                for take in load(data / rig)
                if take.label == "normal"
            ]
            for first in healthy:
                try:
                    memory = learn(model, [first])
                except UserError:
                    refused += 1
                    continue
                for other in (take for take in healthy if take is not first):
                    flagged += [
                        w["label"] != "normal" for w in windows(replay(Monitor(model, memory), other))
                    ]
        print(
            f"another healthy recording, {known} the bearing: {sum(flagged)} of {len(flagged)} flagged; "
            f"{refused} refused as a baseline"
        )


def worn(model: Model, data: Path) -> None:
    life = load(data / "ims")
    monitor = Monitor(model, learn(model, (take for take in life if 600 <= int(take.name) <= 640), worn=True))
    records = [record for take in life if int(take.name) > 640 for record in replay(monitor, take)]
    alarms = [
        f"{r['source']} ({r['label']})" for r in records if r["type"] == "event" and r["event"] == "alarm"
    ]
    print(
        f"ims stored as worn at 600 to 640: alarms at {', '.join(alarms) or 'none'}; "
        f"ends as {windows(records)[-1]['reason']}"
    )


if __name__ == "__main__":
    checks = {check.__name__: check for check in (calibration, ramps, strangers, worn)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder for each rig, with its manifest.csv")
    parser.add_argument("--only", choices=checks)
    args = parser.parse_args()
    for name in [args.only] if args.only else checks:
        checks[name](load_model(), args.data)
