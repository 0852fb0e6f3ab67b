"""Synthetic faults in a point's own signal, with which a confirmation is trained and tested."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from edge.dsp.analysis import Analysis
from edge.simulation.defects import add_defect, random_defect
from edge.simulation.stream import BEARING

_KINDS = ("outer", "inner", "ball")
_STRENGTHS_DB = np.linspace(4, 20, 6)  # over the noise floor


class TrialFault(NamedTuple):
    kind: str
    order: float  # of its impacts
    analysis: Analysis
    site: Analysis  # the window that it was mixed into


def trial_faults(windows: Sequence[Analysis], *, held_out: bool) -> Iterator[TrialFault]:
    """Those that are held out have other resonances than those to train on."""
    rng = np.random.default_rng(int(held_out))
    cases = [(kind, float(strength_db)) for strength_db in _STRENGTHS_DB for kind in _KINDS]
    for number, (kind, strength_db) in enumerate(cases if windows else ()):
        site = windows[number % len(windows)]
        bearings = site.machine.bearings or (BEARING,)
        bearing = bearings[number // len(_KINDS) % len(bearings)]
        turns = np.arange(site.steady.shape[1]) * (site.shaft_hz / site.rate_hz)
        defect = random_defect(rng, kind, strength_db)
        mixed = add_defect(site.steady, turns, bearing, defect, site.top_hz / (site.rate_hz / 2))
        order = {"outer": bearing.bpfo, "inner": bearing.bpfi, "ball": 2 * bearing.bsf}[kind]
        yield TrialFault(kind, order, site.with_signal(mixed), site)
