"""What one confirmation gains and loses on the public rigs, and what it costs.

ball    each ball recording is confirmed in turn, and all other recordings are replayed
normal  each healthy recording is confirmed as a false alarm in turn, and `detect` is measured again
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import rig_data
from rig_data import Take

from edge.baseline.confirm import confirm
from edge.baseline.memory import Memory
from edge.baseline.sign_off import SignOff
from edge.model.bundle import load_model
from edge.monitor.pipeline import Monitor
from firmware_bridge.errors import UserError

Shares = dict[int, float]  # by the recording's place in the rig


class Rig:
    def __init__(self, takes: list[Take]) -> None:
        self.model = load_model()
        self.memory, self.takes = rig_data.split(self.model, takes)
        self.cost_s = 0.0
        began = time.process_time()
        self.before = self.labels(self.memory)
        self.replay_s = (time.process_time() - began) / sum(take.seconds for take in self.takes)

    def labels(self, memory: Memory) -> list[list[str | None]]:
        replayed = (rig_data.replay(Monitor(self.model, memory), take) for take in self.takes)
        return [[window["label"] for window in rig_data.windows(each)] or [None] for each in replayed]

    def confirmed(self, label: str, every: int) -> Iterator[tuple[int, list[list[str | None]]]]:
        for at in [at for at, take in enumerate(self.takes) if take.label == label][::every]:
            take, began = self.takes[at], time.process_time()
            source, sign_off = (take.name, take.machine, take.items), SignOff("bench", "2000-01-01")
            try:
                memory, _ = confirm(
                    self.model, self.memory, label, [source], sign_off, force=label == "normal"
                )
            except UserError as error:
                print(f"  {take.name}: {str(error).splitlines()[0]}")
                continue
            self.cost_s = max(self.cost_s, time.process_time() - began)
            yield at, self.labels(memory)

    def recall(self, labels: list[list[str | None]], places: list[int]) -> float:
        shares = [labels[at].count(self.takes[at].label) / len(labels[at]) for at in places]
        return 100 * float(np.mean(shares)) if shares else float("nan")

    def places(self, label: str) -> list[int]:
        return [at for at, take in enumerate(self.takes) if take.label == label]

    def detect(self, labels: list[list[str | None]]) -> float:
        faulty = [each for each, take in zip(labels, self.takes, strict=True) if take.label != "normal"]
        found = np.mean([np.mean([label not in ("normal", None) for label in each]) for each in faulty])
        return self.recall(labels, self.places("normal")) / 2 + 50 * float(found)


def ball(rig: Rig, every: int) -> None:
    rows = []
    for at, after in rig.confirmed("ball", every):
        same = [n for n in rig.places("ball") if rig.takes[n].bearing_id == rig.takes[at].bearing_id]
        groups = [n for n in same if n != at], [n for n in rig.places("ball") if n not in same]
        others = map(rig.places, ("normal", "inner", "outer"))
        lost = max(rig.recall(rig.before, each) - rig.recall(after, each) for each in others)
        rows.append(
            [*(rig.recall(labels, group) for group in groups for labels in (rig.before, after)), lost]
        )
        print(f"  {rig.takes[at].name}: same bearing {rows[-1][1]:.0f} %, another class loses {lost:.1f}")
    print("  same bearing {:.0f} to {:.0f} %, other bearings {:.0f} to {:.0f} %".format(*np.mean(rows, 0)))


def normal(rig: Rig, every: int) -> None:
    changes = [rig.detect(after) - rig.detect(rig.before) for _, after in rig.confirmed("normal", every)]
    print(f"  detect {rig.detect(rig.before):.1f}, changed by {min(changes):+.1f} to {max(changes):+.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=("ball", "normal"))
    parser.add_argument("rigs", nargs="+", type=Path, help="folders with a manifest.csv")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="confirm only every Nth recording")
    args = parser.parse_args()
    for folder in args.rigs:
        print(folder.name)
        (ball if args.kind == "ball" else normal)(rig := Rig(rig_data.load(folder)), args.every)
        print(
            f"  the dearest confirmation costs as much as replaying {rig.cost_s / rig.replay_s / 60:.1f} min"
        )


if __name__ == "__main__":
    main()
