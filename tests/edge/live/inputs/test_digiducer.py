import pytest

from edge.live.inputs.digiducer import calibration


@pytest.mark.parametrize(
    ("name", "unit", "counts"),
    [
        ("333D01 10123453301265789200131: USB Audio (hw:1,0)", "m/s2", (33_012, 65_789)),
        ("Microphone (333D01 00123453301265789)", "m/s2", (33_012, 65_789)),
        ("485B39 201234508388600838999200131", "V", (838_860, 838_999)),
        ("485B39 201234508388600838999200: USB Audio (hw:2,0)", "V", (838_860, 838_999)),  # as ALSA cuts it
        ("485B39 301234500419430041950200131", "V", (838_860, 839_000)),
    ],
)
def test_a_name_gives_the_counts_for_each_unit_on_both_channels(name, unit, counts):
    found = calibration(name)
    assert found.unit == unit and found.identity.endswith(":012345")
    assert [2**23 / each for each in found.full_scales] == pytest.approx(counts)


@pytest.mark.parametrize(
    "name",
    ["USB Audio Device", "333D01 101234533012", "333D01 10123450000065789200131", "485B39 90123451234567"],
)
def test_another_name_gives_no_calibration(name):
    assert calibration(name) is None
