import re
from dataclasses import replace

import pytest
from machines import RPM, judge, sound

from edge.machine.components import Bearing, Machine
from edge.simulation.stream import BEARING

SMALL = Bearing.from_geometry(8, 6.75, 28.5, name="NDE")  # a 6203: BPFO is 3.05 and BPFI 4.95


def summary(samples, *arguments, **options):
    return judge(samples, *arguments, **options)[-1]


def test_the_evidence_gives_the_frequency_harmonics_and_height():
    (evidence,) = summary(sound(faults={"outer": 0}))["evidence"]
    hz = re.fullmatch(r"BPFO ([\d.]+) Hz and 3 harmonics, \d\d dB above the floor", evidence)[1]
    assert float(hz) == pytest.approx(BEARING.bpfo * RPM / 60, rel=0.005)


def test_two_faults_at_once_are_both_in_the_evidence():
    verdict = summary(sound(faults={"outer": 0, "inner": 0}))
    assert verdict["label"] in ("outer", "inner")
    assert sorted(sentence[:4] for sentence in verdict["evidence"]) == ["BPFI", "BPFO"]


@pytest.mark.parametrize("faulty", [replace(BEARING, name="DE"), SMALL])
def test_of_two_bearings_the_faulty_one_is_named(faulty):
    verdict = summary(
        sound(bearing=faulty, faults={"outer": 0}),
        Machine(RPM, bearings=(replace(BEARING, name="DE"), SMALL)),
    )
    assert verdict["label"] == "outer"
    assert verdict["evidence"][0].endswith(f": bearing {faulty.name}")


def test_two_equal_bearings_cannot_be_told_apart():
    twins = Machine(RPM, bearings=(replace(BEARING, name="DE"), replace(BEARING, name="NDE")))
    (evidence,) = summary(sound(faults={"outer": 0}), twins)["evidence"]
    assert "DE or NDE, which cannot be told apart" in evidence
