import numpy as np
import pytest
from machines import baseline, column, judge, sound


def test_a_rise_without_any_line_is_unlocated_never_normal():
    rumble = np.convolve(
        np.random.default_rng(0).normal(size=78_000), np.hanning(24) * np.cos(1.6 * np.arange(24)), "same"
    )
    records = judge(sound() + 0.04 * rumble[:, None], memory=baseline())
    assert set(column(records, "label")) == {"unlocated"}
    assert "dB above the baseline" in records[-1]["evidence"][0]
    assert records[-1]["state"] == "changed"


def hiss(level):
    band = np.hanning(10) * np.cos(1.7 * np.arange(10))
    return level * np.convolve(np.random.default_rng(0).normal(size=78_000), band, "same")[:, None]


@pytest.mark.parametrize(("level", "severity"), [(0.06, "watch"), (0.2, "warning")])
def test_rising_high_noise_without_lines_is_lubrication_and_the_label_stays_unlocated(level, severity):
    verdict = judge(sound() + hiss(level), memory=baseline())[-1]
    assert [(each["kind"], each["severity"]) for each in verdict["findings"]] == [("lubrication", severity)]
    assert verdict["label"] == "unlocated"


def test_bursts_do_not_count_as_a_rise_of_the_floor_between_them():
    swell = np.sin(2 * np.pi * 50 * np.arange(78_000) / 12_000)[:, None] ** 6
    assert judge(sound() + swell * hiss(0.2), memory=baseline())[-1]["state"] == "changed"


def test_a_rise_of_12_db_in_all_bands_is_an_alarm_that_blames_no_part():
    verdict = judge(5 * sound(), memory=baseline())[-1]
    assert verdict["state"] == "alarm"
    assert not {each["kind"] for each in verdict["findings"]} & {
        "bearing",
        "outer",
        "inner",
        "ball",
        "lubrication",
    }
