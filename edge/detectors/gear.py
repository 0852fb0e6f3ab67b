"""Gear faults. A damaged tooth strikes once in each turn of its wheel, wear or eccentricity sets sidebands
at that wheel's rate around the mesh, and even wear raises the mesh itself.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import log, log10

import numpy as np

from edge.baseline.healthy_spectrum import HealthySpectrum, order_cells
from edge.detectors.finding import Finding, Indicator
from edge.detectors.observation import Observation
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Floats, Indexes
from edge.dsp.envelope import WHITE
from edge.indicators import velocity
from edge.indicators.tones import OVER_HIGHEST, OVER_MEAN, Line, Tones, total
from edge.machine.components import GearStage, Machine
from edge.machine.drive_train import Mesh, meshes
from edge.records import Grade

_STRIKES = np.arange(1, 9)  # harmonics of a wheel's rate in the envelope
_SIDEBANDS = (-3, -2, -1, 1, 2, 3)
_MESH_HARMONICS = (1, 2)
_LEAST_TURNS = 6  # of a wheel in a window: with fewer, its lines run together
# Sound gears swell once a turn, which makes two or three harmonics. A sharp impact makes a flat row, so
# the row's height is that of its third lowest line.
_LOW_RANK, _FLAT = 2, 0.12
_ROW_ALONE, _ROW_NEW, _ROW_GROWN = 35.0, 20.0, 4.0
_IMPULSIVE = 0.7
_LEAST_SIDEBANDS = 3
_SIDEBAND_SHARE = 0.05  # of the mesh's own power
_SIDEBANDS_DB, _MESH_DB = 10.0, 14.0  # over the baseline; the mesh follows the load
_WARNING_DB = 6.0  # further
_DANGER_DB = 20.0
_SPEED_STEP = 0.0005


def detect(seen: Observation) -> Iterator[Finding]:
    analysis, tones = seen.analysis, seen.tones
    if not (analysis.machine.gears and tones.speed_known):
        return
    # Any impacts come once a turn if the speed was taken from them.
    knocking = not tones.speed_is_foreign and (bool(tones.healthy) or analysis.impulsiveness > _IMPULSIVE)
    screen = _screen(
        tones.healthy,
        analysis.machine.gears,
        round(log(analysis.revolutions) / _SPEED_STEP),
        tones.bin_hz,
        (analysis.spectrum.power.shape[1], analysis.envelopes.lines.shape[1]),
    )
    struck = _struck_wheel(analysis, screen) if knocking else None
    risen = tones.healthy is not None and screen.passes(analysis)
    if not struck and not risen:
        return
    stages = meshes(analysis.machine)
    sidebands = {
        (mesh, wheel): _sidebands(tones, mesh, wheel[1]) if risen else []
        for mesh in stages
        for wheel in mesh.wheels
    }
    if struck:
        # Two wheels on one shaft share their rate, and only sidebands tell which of them it is.
        wheels = [key for key in sidebands if key[1][1] == struck.order]
        named = [key for key in wheels if sidebands[key]] or wheels
        yield _tooth(seen, struck, named, sidebands[named[0]])
        stages = [mesh for mesh in stages if mesh != named[0][0]]
    for mesh in stages if risen else ():
        wheel = max(mesh.wheels, key=lambda each: sum(line.excess for line in sidebands[mesh, each]))
        lines = [line for line in sidebands[mesh, wheel] if not tones.near(line.hz, seen.explained_hz)]
        if finding := _worn(tones, mesh, wheel, lines):
            yield finding


@dataclass(frozen=True)
class _Struck:
    order: float
    height: float  # of the row of harmonics, over the envelope's floor
    healthy: float | None


@dataclass(frozen=True, eq=False)
class _Screen:
    """Where the gears' lines lie at one speed, so that a healthy window costs two gathers."""

    orders: list[float]  # of the wheels that can be resolved, the slowest first
    strikes: Indexes  # (wheels, harmonics, 2), into the envelope spectrum
    healthy_rows: list[float] | None
    tones: Indexes  # (lines, 2), into the spectrum
    weights: Floats  # (axes, lines): 1 over the power at which each has grown
    votes: Floats  # (lines,): a mesh line counts for as much as enough sidebands

    def passes(self, analysis: Analysis) -> bool:
        spectrum = analysis.spectrum
        heights = spectrum.power.take(self.tones, axis=1) * self.weights[..., None]
        over = heights.max((0, 2)) > 1 / spectrum.mean_square
        return bool(over @ self.votes >= _LEAST_SIDEBANDS)


@lru_cache(maxsize=64)
def _screen(
    healthy: HealthySpectrum | None,
    gears: tuple[GearStage, ...],
    speed_step: int,
    bin_hz: float,
    bins: tuple[int, int],
) -> _Screen:
    turns, stages = float(np.exp(speed_step * _SPEED_STEP)), meshes(Machine(gears=gears))
    rates = sorted({order for mesh in stages for _, order in mesh.wheels})
    orders = [order for order in rates if _LEAST_TURNS <= order * turns < (bins[1] - 2) / _STRIKES[-1]]
    strikes = np.outer(orders, _STRIKES)
    votes = {k * mesh.order: _LEAST_SIDEBANDS for mesh in stages for k in _MESH_HARMONICS}
    sidebands = {order: 1 for mesh in stages for _, rate in mesh.wheels for order in _around(mesh, rate)}
    votes = {order: count for order, count in (sidebands | votes).items() if 0 < order * turns < bins[0] - 2}
    lines = np.array(list(votes), float)
    tones = (lines * turns).astype(np.intp)[:, None] + np.arange(2)
    rows, weights = None, np.empty((0, 0), np.float32)
    if healthy:
        rows = np.sort(healthy.impacts[order_cells(strikes)], axis=1)[:, _LOW_RANK].tolist()
        cells = order_cells(lines)
        limits = np.maximum(OVER_MEAN * healthy.mean[:, cells], OVER_HIGHEST * healthy.highest[:, cells])
        weights = 2 * velocity.integrator(bin_hz, bins[0])[tones[:, 0]] / limits
    at = (strikes * turns).astype(np.intp)[..., None] + np.arange(2)
    return _Screen(orders, at, rows, tones, weights, np.array(list(votes.values()), np.float32))


def _around(mesh: Mesh, rate: float) -> list[float]:
    return [k * mesh.order + side * rate for k in _MESH_HARMONICS for side in _SIDEBANDS]


def _struck_wheel(analysis: Analysis, screen: _Screen) -> _Struck | None:
    """The slowest wheel with a row of impacts: a faster one's row may be part of it."""
    if not screen.orders:
        return None
    rows = analysis.envelopes.lines[WHITE].take(screen.strikes, axis=1).max((0, 3)).tolist()
    for wheel, row in enumerate(map(sorted, rows)):
        healthy = screen.healthy_rows[wheel] if screen.healthy_rows else None
        least = _ROW_ALONE if healthy is None else max(_ROW_NEW, _ROW_GROWN * healthy)
        if row[_LOW_RANK] > max(least, _FLAT * row[-1]):
            return _Struck(screen.orders[wheel], row[_LOW_RANK], healthy)
    return None


def _sidebands(tones: Tones, mesh: Mesh, rate: float) -> list[Line]:
    """Those that have grown, if they are enough to be a family."""
    if rate * tones.analysis.revolutions < _LEAST_TURNS:
        return []
    found = (tones.line(order * tones.analysis.shaft_hz, _SPEED_STEP) for order in _around(mesh, rate))
    lines = [line for line in found if line and line.grown]
    return lines if len(lines) >= _LEAST_SIDEBANDS else []


def _tooth(
    seen: Observation, struck: _Struck, wheels: list[tuple[Mesh, tuple[str, float]]], sidebands: list[Line]
) -> Finding:
    hz, height_db = struck.order * seen.analysis.shaft_hz, 10 * log10(struck.height)
    rise_db = 10 * log10(struck.height / struck.healthy) if struck.healthy else None
    which = " or the ".join(f"{wheel} of {mesh.name}" for mesh, (wheel, _) in wheels)
    evidence = (
        f"An impact in each turn of the {which} ({hz:.1f} Hz), {height_db:.0f} dB above the floor"
        + (f", with {len(sidebands)} sidebands around the mesh" if sidebands else "")
        + ", as from a damaged tooth"
    )
    severe = seen.distance is not None and seen.distance.rise_db > _DANGER_DB
    return Finding(
        "gear",
        "danger" if severe else "warning",
        evidence,
        wheels[0][0].name,
        indicators=(Indicator("impacts", height_db, "dB", rise_db),),
        lines_hz=(*(hz * _STRIKES).tolist(), *(line.hz for line in sidebands)),
    )


def _worn(tones: Tones, mesh: Mesh, wheel: tuple[str, float], sidebands: list[Line]) -> Finding | None:
    mesh_hz = mesh.order * tones.analysis.shaft_hz
    own = list(tones.harmonics(mesh_hz, _MESH_HARMONICS).values())
    added, carrier = sum(line.excess for line in sidebands), sum(float(line.power.sum()) for line in own)
    mesh_db = _rise_db(own) if own else 0.0
    # Sidebands that have only risen with their mesh, as under load, are no deeper a modulation.
    if len(sidebands) >= _LEAST_SIDEBANDS and added > _SIDEBAND_SHARE * carrier:
        rise_db = _rise_db(sidebands)
        over_db = rise_db - max(mesh_db, tones.gain_db, tones.allowance_db) - _SIDEBANDS_DB
        if over_db > 0:
            evidence = (
                f"{len(sidebands)} sidebands around the mesh of {mesh.name} ({mesh_hz:.0f} Hz), "
                f"{rise_db:.0f} dB above the baseline and spaced at the speed of its {wheel[0]}, "
                "as from wear or eccentricity"
            )
            return _finding(mesh, evidence, "sidebands", rise_db, over_db, [*own, *sidebands])
    over_db = mesh_db - tones.gain_db - tones.allowance_db - _MESH_DB
    if over_db > 0 and total(own).grown:
        evidence = (
            f"The mesh of {mesh.name} ({mesh_hz:.0f} Hz) is {mesh_db:.0f} dB above the baseline, "
            "as from even wear, misaligned gears or a much higher load"
        )
        return _finding(mesh, evidence, "mesh", mesh_db, over_db, [*own, *sidebands])
    return None


def _rise_db(lines: list[Line]) -> float:
    family = total(lines)
    return 10 * log10(family.power.sum() / family.mean.sum())


def _finding(
    mesh: Mesh, evidence: str, name: str, rise_db: float, over_db: float, lines: list[Line]
) -> Finding:
    severity: Grade = "warning" if over_db > _WARNING_DB else "watch"
    indicator = Indicator(name, rise_db, "dB", rise_db)
    return Finding(
        "gear",
        severity,
        evidence,
        mesh.name,
        indicators=(indicator,),
        lines_hz=tuple(each.hz for each in lines),
    )
