"""What a false alarm adds to the baseline: its lines always, and its levels only where its noise is heard."""

from __future__ import annotations

import weakref
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from math import ceil

import numpy as np

from edge.baseline.bands import BAND_WIDTH, Band, Clip
from edge.baseline.condition import is_bearing_damage
from edge.baseline.confirmation import Confirmation, contradicts
from edge.baseline.healthy_lines import KnownLines
from edge.baseline.resemblance import shared_top_hz
from edge.baseline.training_set import TrainingSet
from edge.dsp.analysis import Analysis
from edge.dsp.windows import FULL_TURNS, LEAST_TURNS
from edge.indicators.snapshots import Pool, pooled_levels_db
from edge.model.bundle import Model

_SHARES = np.array([0.25, 0.5, 1, 1.5])[:, None]  # of the power that the false alarm added
_ALIKE_DB = 2.0  # RMS over the bands
_GAIN_SHARE = 0.5

_bands: weakref.WeakKeyDictionary[Confirmation, dict[tuple[str, float], Band]] = weakref.WeakKeyDictionary()


def excusing(
    model: Model, analysis: Analysis, band: Band | None, confirmations: Sequence[Confirmation]
) -> Band | None:
    """The baseline for this window with the false alarms at its speed, or None where there are none."""
    excuses = [_band_of(model, each, analysis.top_hz) for each in confirmations if _applies(each, analysis)]
    heard = [each for each in excuses if _is_heard(analysis, each, band)]
    in_band = band is not None and band.distance(analysis.shaft_hz) <= BAND_WIDTH
    start = band if in_band or not heard else heard[-1]
    if start is None or not excuses:
        return excuses[-1] if excuses else None
    reference = start.reference
    for excuse in excuses:
        added = excuse.reference
        lines = reference.known.joined(added.known, 0).heights
        known = KnownLines(lines, np.maximum(reference.known.band_power, added.known.band_power))
        both = reference.joined(added)
        reference = replace(
            both if excuse in heard else reference,
            known=known,
            clips=both.clips[-1:] + reference.clips,
            stored_spectrum=both.stored_spectrum,
        )
    last = replace(start.steps[-1], reference=reference)
    return replace(start, steps=(*start.steps[:-1], *(each.steps[0] for each in heard), last))


def may_excuse(kind: str, analysis: Analysis, confirmations: Sequence[Confirmation]) -> bool:
    """Damage that no false alarm was taken for is another fault, however faint. `bearing` names no part."""
    shown = {
        each for c in confirmations if _applies(c, analysis) for each in c.shown if is_bearing_damage(each)
    }
    return not is_bearing_damage(kind) or any(not contradicts(kind, each) for each in shown)


def _applies(confirmation: Confirmation, analysis: Analysis) -> bool:
    return (
        confirmation.kind == "normal"
        and bool(confirmation.shown)  # else there was nothing to excuse
        and abs(analysis.shaft_hz / confirmation.shaft_hz - 1) <= BAND_WIDTH
        and confirmation.clips[-1].axes == len(analysis.steady)
        and shared_top_hz(confirmation, analysis) == analysis.top_hz
    )


def _is_heard(analysis: Analysis, excuse: Band, band: Band | None) -> bool:
    """Whether the noise floor is the baseline's with some of what the false alarm added to it."""
    then = 10 ** (excuse.reference.levels_db[0, 1:].astype(np.float64) / 10)
    usual = np.minimum(10 ** (band.reference.levels_db[0, 1:] / 10), then) if band else 0.5 * then
    apart_db = pooled_levels_db(analysis)[0, 1:] - 10 * np.log10(usual + _SHARES * (then - usual))
    return bool(np.hypot(apart_db.std(1), _GAIN_SHARE * apart_db.mean(1)).min() < _ALIKE_DB)


def _band_of(model: Model, confirmation: Confirmation, top_hz: float) -> Band:
    known, key = _bands.setdefault(confirmation, {}), (model.identity, top_hz)
    if key not in known:
        training_set = TrainingSet(model)
        for analysis in _as_judged(confirmation.clips, top_hz):
            training_set.add(analysis)
        known[key] = training_set.so_far()
    return known[key]


def _as_judged(clips: Sequence[Clip], top_hz: float) -> Iterator[Analysis]:
    """The lines of short snapshots reach their height only in a full pool, so a few are heard again."""
    if (turns := clips[-1].revolutions) >= 0.99 * LEAST_TURNS:
        yield from (clip.analyse(top_hz) for clip in clips)
        return
    pool, filling = Pool(), ceil(FULL_TURNS / turns)
    for number, clip in enumerate(islice(cycle(clips), filling + len(clips))):
        pooled = pool.analyse(clip.samples, clip.rate_hz, top_hz, clip.machine, [clip.shaft_hz])
        if number >= filling:
            yield pooled
