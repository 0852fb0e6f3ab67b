import json

import numpy as np
import pytest

from edge.storage import waterfall

WINDOW = {"label": "normal", "severity": None, "state": "ok", "unit": "g"}


def test_a_tone_of_1_g_reads_0_7_g_at_its_frequency():
    tone = np.sin(2 * np.pi * 300 * np.arange(24_000) / 12_000, dtype=np.float32)
    trace = waterfall.trace_of(0, WINDOW, tone[None], 12_000)
    assert trace.hz[trace.levels_db.argmax()] == pytest.approx(300, rel=0.02)
    assert 10 ** (trace.levels_db.max() / 20) == pytest.approx(0.707, rel=0.02)


def test_five_years_fit_in_12_kb_with_their_first_day_and_no_long_hole():
    one, traces = waterfall.trace_of(0, WINDOW, np.ones((1, 500), np.float32), 12_000), []
    for hour in range(0, 5 * 8760, 3):
        if waterfall.is_due(traces, WINDOW, 3600 * hour):
            traces = waterfall.thinned([*traces, one._replace(time=3600 * hour)])
    days = np.array([each.time for each in traces]) / 86_400
    assert days[0] == 0 and days[-1] > 5 * 365 - 2 and np.diff(days).max() < 365
    assert len(json.dumps(traces)) < 12_000
    assert waterfall.is_due(traces, WINDOW | {"severity": "danger"}, traces[-1].time + 1)
