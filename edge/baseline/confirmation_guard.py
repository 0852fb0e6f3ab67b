"""Tests a confirmation before it may go live, by judging stored and synthetic signal with it and without."""

from __future__ import annotations

from collections.abc import Iterator

from edge.baseline.bands import BAND_WIDTH, SAME_BANDWIDTH
from edge.baseline.confirmation import Confirmation, contradicts
from edge.baseline.confirmed_heads import SiteSignal, windows_of
from edge.baseline.memory import Memory
from edge.baseline.resemblance import Heard
from edge.baseline.training_set import narrowed
from edge.baseline.trial_faults import TrialFault, trial_faults
from edge.detectors.diagnosis import Diagnosis, diagnose
from edge.dsp.analysis import Analysis
from edge.dsp.envelope import DIRECT
from edge.model.bundle import Model
from firmware_bridge.stream import Unit

_LOST_SHARE = 0.15  # the faintest of them come and go by chance
_LINE, _SLIP = 11.0, 0.025


def judged(model: Model, memory: Memory, analysis: Analysis, unit: Unit | None = None) -> Diagnosis:
    """One window on its own, with all that the memory holds."""
    band = memory.nearest(analysis.shaft_hz)
    if band and analysis.top_hz != band.reference.top_hz <= SAME_BANDWIDTH * analysis.top_hz:
        analysis = analysis.within(band.reference.top_hz)
    band = band and narrowed(band, model, analysis.top_hz)
    return diagnose(model, analysis, band, unit, confirmations=memory.confirmations)


def is_abnormal(diagnosis: Diagnosis) -> bool:
    return diagnosis.label != "normal" or bool(diagnosis.findings)


def objection(model: Model, before: Memory, after: Memory) -> str | None:
    """Why the last confirmation of `after` must not go live, with the remedy."""
    signal, new = SiteSignal(model, after), after.confirmations[-1]
    checks = _about_false_alarm if new.kind == "normal" else _about_fault
    return next(_lost_confirmations(signal, before, new), None) or next(checks(signal, before, new), None)


def _lost_confirmations(signal: SiteSignal, before: Memory, new: Confirmation) -> Iterator[str]:
    for earlier in signal.memory.confirmations[:-1]:
        if not contradicts(new.kind, earlier.kind):
            continue
        windows = signal.of(earlier)
        if new.kind == "normal":
            lost = sum(_is_lost(signal, before, each.analysis) for each in windows)
        else:
            lost = sum(each.likeness(new) > 0.5 for each in windows)
        if earlier.kind != "normal":  # its own head has been narrowed by the new signal
            lost = max(lost, sum(each.likeness(earlier) <= 0.5 for each in windows))
            if any(each.is_same_as(earlier) for each in signal.of(new)):
                lost = max(lost, sum(each.is_same_as(new) for each in windows))
        if 2 * lost >= len(windows):
            yield (
                f"the signal is like that which was confirmed as {earlier.kind} {earlier.sign_off} on "
                f"{earlier.sign_off.time[:10]}, and that would be lost.\n"
                "If the earlier one was wrong, undo it with `edge-diag rollback`."
            )


def _about_fault(signal: SiteSignal, before: Memory, new: Confirmation) -> Iterator[str]:
    bands, own = signal.bands_near(new.shaft_hz), signal.of(new)
    if not (new.distinct or any(is_abnormal(judged(signal.model, before, each.analysis)) for each in own)):
        yield (
            "nothing tells the signal from the healthy machine's, which would then alarm.\n"
            "Check the recording. If it is right, learn the repaired machine first, with --reset."
        )
    healthy = [each.analysis for band in bands[:1] for each in signal.of(band)]
    faults = [each for each in trial_faults(healthy, held_out=True) if contradicts(new.kind, each.kind)]
    claimed = [each for each in faults if Heard(signal.model, each.analysis).likeness(new) > 0.5]
    misnamed = [each for each in claimed if _is_misnamed(signal, before, each)]
    if len(misnamed) > _LOST_SHARE * len(faults):
        yield (
            f"{len(misnamed)} of {len(faults)} held-out synthetic faults would take the wrong name.\n"
            "Confirm a recording in which the fault is plainer."
        )


def _about_false_alarm(signal: SiteSignal, before: Memory, new: Confirmation) -> Iterator[str]:
    own = windows_of(new, before)
    bands = [
        band for band in signal.bands_near(new.shaft_hz)[:1] if band.distance(new.shaft_hz) <= BAND_WIDTH
    ]
    healthy = [each.analysis for band in bands for each in signal.of(band)]
    sites = [*healthy[-2:], *own[-2:]]
    faults = list(trial_faults(sites, held_out=True))
    lost = [
        fault
        for fault in faults
        if _is_lost(
            signal, before, fault.analysis, fault.kind if any(fault.site is each for each in own) else None
        )
        and not _is_excused(fault, own)
    ]
    if len(lost) > _LOST_SHARE * len(faults):
        kinds = " and ".join(sorted({each.kind for each in lost}))
        yield (
            f"{len(lost)} of {len(faults)} held-out synthetic faults would go unnoticed ({kinds}).\n"
            "Remove the disturbance or move the sensor, or else use `edge-diag learn --reset --worn`."
        )


def _is_lost(signal: SiteSignal, before: Memory, analysis: Analysis, kind: str | None = None) -> bool:
    """With a `kind`, it must have been found by that name, as in the false alarm's own signal."""
    if is_abnormal(judged(signal.model, signal.memory, analysis)):
        return False
    found = judged(signal.model, before, analysis)
    return is_abnormal(found) and (kind is None or found.label == kind)


def _is_misnamed(signal: SiteSignal, before: Memory, fault: TrialFault) -> bool:
    labels = [judged(signal.model, each, fault.analysis).label for each in (before, signal.memory)]
    return labels[0] == fault.kind != labels[1]


def _is_excused(fault: TrialFault, own: list[Analysis]) -> bool:
    """Whether the false alarm has a line at this fault's rate. Beyond its height, the fault is not lost."""
    for analysis in own:
        low, high = (round(fault.order * analysis.revolutions * (1 + way * _SLIP)) for way in (-1, 1))
        if analysis.envelopes.lines[:DIRECT, low : high + 1].max(initial=0) > _LINE:
            return True
    return False
