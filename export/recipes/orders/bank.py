"""The fault bank of the `orders` recipe, which the device mixes into a site's healthy signal."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

from edge.simulation.defects import random_defect

# Strengths over the site's own noise floor, from barely visible to plain.
_STRENGTHS_DB = {"outer": (-8, 14, 14), "inner": (-8, 14, 14), "ball": (-4, 14, 8), "cage": (-2, 14, 4)}


def fault_bank(seed: int) -> list[dict[str, Any]]:
    """Sorted by element and strength, so that every third entry is a fair sample to hold out."""
    rng = np.random.default_rng([seed, 2])
    return [
        asdict(random_defect(rng, element, round(float(strength_db), 1)))
        for element, steps in _STRENGTHS_DB.items()
        for strength_db in np.linspace(*steps)
    ]
