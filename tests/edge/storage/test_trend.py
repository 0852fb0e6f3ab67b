from findings import PUMP, healthy, shaking
from machines import judge

from edge.storage.trend import MEASURES, Trend, Trended, packed, unpacked


def minute_of(*lines):
    trend = Trend([])
    for record in judge(shaking(*lines, seconds=4.4), PUMP, healthy()):
        if record["type"] == "window":
            trend.add(record, 0)
    return trend.unsaved[60, 0]


def test_each_findings_indicator_is_kept_and_a_healthy_row_does_not_grow():
    measures = unpacked(packed(minute_of((1, 5), (7, 3.4))))["measures"]
    kept = {
        Trended.named(name).kind: round(each["max"])
        for name, each in measures.items()
        if name not in MEASURES
    }
    assert kept.keys() == {"unbalance", "vanes"}
    assert kept["unbalance"] in (5, 6)
    assert len(packed(minute_of())) == 97
