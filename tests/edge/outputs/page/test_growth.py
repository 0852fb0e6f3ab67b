import json

import pytest
from sites import standing

from edge.outputs.page import growth
from edge.outputs.page.history import Stretch, history


def grown(levels, began=3, **finding):
    """None stands for a stopped machine."""
    stretches = [
        Stretch(
            n - 0.5,
            n + 0.5,
            "ok",
            {"rms": (rms, rms), "fault_db": (9, 9)} if rms else {"rms": (0.001, 0.001)},
        )
        for n, rms in enumerate(levels, 1)
    ]
    findings = [(standing("outer", "warning", **finding), began)]
    return growth.of_findings(findings, [history("files", stretches, [])], "g")[0]


@pytest.mark.parametrize(
    "levels, words",
    [
        (
            [0.1, 0.1, 0.2, 0.4, None],
            "in recording 3 of 5, and since then the overall vibration has grown from 0.1 to 0.4 g",
        ),
        ([0.1, 0.1, 0.5, 0.1], "rose to 0.5 g and is now 0.1 g, which is no sign of a cure"),
        ([0.1, 0.1, 0.1, 0.11], "has stayed near 0.11 g"),
        ([None, None, 0.3], "too early to say"),
    ],
)
def test_the_sentence_follows_the_levels_while_the_machine_ran(levels, words):
    assert words in grown(levels).sentence


def test_without_a_forecast_it_says_so_and_a_growing_line_is_not_called_steady():
    assert grown([0.1] * 4).forecast.startswith("No forecast is possible")
    outlook = {"growth_db": 12.0, "hours_to_danger": None, "reason": "No forecast"}
    assert "12 dB stronger" in grown([0.1] * 4, outlook=outlook).sentence


def test_a_findings_own_figure_is_preferred_unless_it_is_in_decibels():
    for unit, words in (("g", "level of its impacts has grown from 2 to 4 g"), ("dB", "overall vibration")):
        name = json.dumps(["outer", None, "impacts", unit])
        stretches = [
            Stretch(n, n + 1, "ok", dict.fromkeys((name, "rms", "fault_db"), (n, n))) for n in (2, 3, 4)
        ]
        (found,) = growth.of_findings(
            [(standing("outer", "warning"), 2)], [history("files", stretches, [])], "g"
        )
        assert words in found.sentence
