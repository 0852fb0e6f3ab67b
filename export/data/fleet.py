"""The confirmed and healthy clips that a fleet's points keep, as recordings with the rows of a manifest."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from edge.baseline.bands import Clip
from edge.baseline.condition import is_bearing_damage, label_of
from edge.baseline.memory import Memory
from edge.baseline.sign_off import SignOff
from edge.recordings.writer import write_wav
from edge.storage.backup import is_backup, unpacked
from edge.storage.places import DATABASE
from edge.storage.reader import Site
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Unit

COLUMNS = ("file", "label", "rpm", "orders", "machine", "bearing_id", "confirmed_by", "confirmed_at", "note")
CLIPS = "clips"


@dataclass
class Fleet:
    """Gathers in memory, so that a damaged state stops it before anything is written."""

    rows: list[dict[str, str]] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # clips, by the reason
    _clips: dict[str, tuple[Clip, Unit | None]] = field(default_factory=dict)

    def add(self, point: str, memory: Memory) -> None:
        for number, confirmation in enumerate(memory.confirmations, 1):
            kind, clips = confirmation.kind, confirmation.clips
            if kind == "normal" and confirmation.forced:
                self.left_out["of false alarms that look like a plain fault"] += len(clips)
                continue
            bearing = "sound" if kind == "normal" else f"confirmation {number}"
            for clip in clips:
                self._add(point, kind, bearing, clip, confirmation.unit, confirmation.sign_off)
        for band in memory.bands:
            references = {id(step.reference): step.reference for step in band.steps}.values()
            for reference in references:
                if reference.worn or reference.doubt or band.stage == "provisional":
                    self.left_out["of worn, doubtful or provisional baselines"] += len(reference.clips)
                    continue
                for clip in reference.clips:
                    self._add(point, "normal", "sound", clip, memory.setup.unit if memory.setup else None)

    def _add(
        self, point: str, kind: str, bearing: str, clip: Clip, unit: Unit | None, by: SignOff | None = None
    ) -> None:
        name = f"./{CLIPS}/{hashlib.sha256(clip.pcm).hexdigest()[:16]}.wav"
        if name in self._clips:  # a twin holds its original's
            return
        self._clips[name] = clip, unit
        machine = clip.machine
        known = bool(machine.rpm or machine.rpm_range or clip.source == "tachometer")
        if kind != "normal" and is_bearing_damage(kind):  # without a speed, no part can be told
            kind = label_of(kind if known else "bearing")
        # With several bearings it is not known which one a label is about.
        orders = [f"{b.bpfo:.5g},{b.bpfi:.5g},{b.bsf:.5g},{b.ftf:.5g}" for b in machine.bearings]
        speed = f"{60 * clip.shaft_hz:.1f}" if known else ""
        cells = name, kind, speed, orders[0] if len(orders) == 1 else "", point, f"{point}: {bearing}"
        signed = (by.by, by.time, by.note) if by else ("", "", "")
        self.rows.append(dict(zip(COLUMNS, (*cells, *signed), strict=True)))

    def write_clips(self, folder: Path) -> None:
        (folder / CLIPS).mkdir(parents=True, exist_ok=True)
        for name, (clip, unit) in self._clips.items():
            write_wav(folder / name, clip.items(unit))


def gathered(folder: Path) -> Fleet:
    fleet = Fleet()
    for point, memory in _memories(folder):
        fleet.add(point, memory)
    if not fleet.rows:
        raise UserError(
            f"{folder} holds no state or backup with a sound baseline or a confirmation.\n"
            "Copy each device's `edge-diag backup` there."
        )
    return fleet


def _memories(folder: Path) -> Iterator[tuple[str, Memory]]:
    """A point is called after its path, as several devices may each have a point `ttyACM0`."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    for path in files:
        is_state = path.name == DATABASE
        if is_state or (
            (path.suffix == ".backup" or is_backup(path)) and not (path.parent / DATABASE).exists()
        ):
            place = path.parent if is_state else path.with_suffix("")
            with nullcontext(path.parent) if is_state else unpacked(path) as state:
                name = folder.resolve().name if place == folder else place.relative_to(folder).as_posix()
                yield name, Site(state).memory()
