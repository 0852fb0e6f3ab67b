"""Whether a window is of the machine that the baseline was learned from, or of a neighbour."""

from __future__ import annotations

from statistics import median

from edge.baseline.bands import Band
from edge.baseline.distance import overall_db, shaft_db
from edge.baseline.drift import FAR_SCORE
from edge.baseline.memory import Memory
from edge.detectors.diagnosis import Diagnosis, diagnose
from edge.dsp.standstill import NEIGHBOUR_DB, NO_LOAD_DROP_DB, shows_stated_speed, standstill
from edge.model.bundle import Model
from firmware_bridge.stream import Unit

_SHOWN_FOR_WINDOWS, _SAME_LEVEL_DB = 8, 3.0
_CLEAR_SHARE = 0.5  # of the baseline's clarity
_OTHER_SHAFT_DB = 8.0


class StartWatch:
    """Notices that the machine has started, where a provisional baseline holds only its neighbours."""

    def __init__(self) -> None:
        self._shown_db, self._windows_since = 0.0, _SHOWN_FOR_WINDOWS

    def has_started(self, diagnosis: Diagnosis, memory: Memory) -> bool:
        """`diagnosis` is against the provisional baseline. A faint trace of the speed comes and goes."""
        assert diagnosis.band is not None and diagnosis.distance is not None
        level_db = overall_db(diagnosis.analysis)
        # A louder signal that was heard before the baseline's is the machine, with or without a trace.
        least_db = diagnosis.band.reference.quiet_db + NO_LOAD_DROP_DB
        heard_db = (draft.reference.quiet_db for draft in memory.drafts)
        if any(db > least_db and abs(level_db - db) < NEIGHBOUR_DB for db in heard_db):
            return True
        self._windows_since += 1
        if shows_stated_speed(diagnosis.analysis):
            self._shown_db, self._windows_since = level_db, 0
        if self._windows_since >= _SHOWN_FOR_WINDOWS or abs(level_db - self._shown_db) > _SAME_LEVEL_DB:
            return False
        if diagnosis.distance.drop_db > NEIGHBOUR_DB:
            return False
        louder = level_db > diagnosis.band.reference.quiet_db + NEIGHBOUR_DB
        return louder or not diagnosis.in_band or (diagnosis.bearing.score_ods or 0) > FAR_SCORE


def why_stopped(model: Model, diagnosis: Diagnosis, memory: Memory, unit: Unit | None) -> str | None:
    """A machine that is as loud as its own baseline runs, however faint the trace of its shaft."""
    band, drop_db = diagnosis.band, diagnosis.distance.drop_db if diagnosis.distance else 0
    if band and band.stage != "provisional" and diagnosis.in_band and drop_db < _SAME_LEVEL_DB:
        return None
    return standstill(diagnosis.analysis, unit, drop_db) or _only_neighbours(model, diagnosis, memory)


def _only_neighbours(model: Model, diagnosis: Diagnosis, memory: Memory) -> str | None:
    """Why the machine is taken to stand still, though something is heard."""
    analysis, band, distance = diagnosis.analysis, diagnosis.band, diagnosis.distance
    if band is None or distance is None:
        return None
    stated_rpm, shown = analysis.machine.rpm, shows_stated_speed(analysis)
    drop_db = distance.drop_db
    if stated_rpm and not shown and (usual := memory.band_at(stated_rpm / 60)):
        band, drop_db = usual, usual.reference.quiet_db - overall_db(analysis)
    if drop_db <= NEIGHBOUR_DB:
        return None
    quieter = f"the level is {drop_db:.0f} dB below the baseline"
    if (clarity := _usual_clarity(band)) and (not shown or analysis.clarity < _CLEAR_SHARE * clarity):
        return f"{quieter}, with no trace of the shaft: the machine stands still, and a neighbour is heard"
    if drop_db <= NO_LOAD_DROP_DB or memory.run_in_windows:  # a new bearing may still grow much quieter
        return None
    # A lighter load leaves the shaft's own vibration as it is, and brings nothing new but a plain fault.
    same_shaft = shown and abs(shaft_db(analysis) - band.reference.shaft_db) <= _OTHER_SHAFT_DB
    if same_shaft and (not diagnosis.findings or diagnose(model, analysis).bearing.plain):
        return None
    return (
        f"{quieter}: the machine stands still and a neighbour is heard, "
        "or the sensor has come loose or has another gain or unit"
    )


def _usual_clarity(band: Band) -> float:
    """0 unless the baseline's own signal always shows a speed that was stated."""
    clips = band.reference.clips
    stated = all(clip.machine.rpm or clip.machine.rpm_range or clip.source == "tachometer" for clip in clips)
    return median(clip.clarity for clip in clips) if stated and all(map(shows_stated_speed, clips)) else 0.0
