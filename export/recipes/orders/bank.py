"""The faults and disturbances of the `orders` recipe, which the device mixes into a site's healthy signal."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

from edge.simulation.defects import random_defect
from edge.simulation.disturbances import TRAINED, random_disturbance

# Strengths over the site's own noise floor, from barely visible to plain, and how many.
_STRENGTHS_DB = {"outer": (0, 20, 22), "inner": (0, 20, 22), "ball": (4, 20, 12), "cage": (4, 20, 4)}
_DISTURBANCES_OF_A_KIND = 4


def bank_settings(seed: int) -> dict[str, Any]:
    """Sorted by kind and strength, so that every third entry is a fair sample to hold out."""
    rng = np.random.default_rng([seed, 2])
    defects = [
        random_defect(rng, element, round(float(strength_db), 1))
        for element, steps in _STRENGTHS_DB.items()
        for strength_db in np.linspace(*steps)
    ]
    disturbances = [random_disturbance(rng, kind) for kind in TRAINED for _ in range(_DISTURBANCES_OF_A_KIND)]
    return {"bank": list(map(asdict, defects)), "disturbances": list(map(asdict, disturbances))}
