from edge.outputs.page import history


def raised(time, severity, event="alarm"):
    return {"time": time, "event": event, "severity": severity, "kind": "outer", "part": None}


def row(time, value=1.0, state="ok"):
    return {"time": time, "seconds": 60, "state": state, "measures": {"rms": {"mean": value, "max": value}}}


def test_a_long_trend_keeps_its_peak_its_alarm_and_its_hole():
    rows = [row(60 * n) for n in range(2880) if not 1001 < n < 1005]
    rows[77] = row(60 * 77, 9.0, "alarm")
    stretches = history.of_rows(rows, []).stretches
    assert len(stretches) < 400
    assert [each.measures["rms"][1] for each in stretches if each.phase == "warning"] == [9.0]
    assert not any(each.start <= 60 * 1003 < each.end for each in stretches)


def test_a_clock_that_restarts_in_1970_leaves_the_trend_in_order():
    now = 1_800_000_000
    rows = [row(time) for time in (now, now + 60, 0, 60, now + 600)]
    found = history.of_rows(rows, [raised(70, "warning")])
    assert [each.start - now for each in found.stretches] == [0, 60, 480, 540, 600]
    assert found.markers == [(now + 550, "warning")]
    assert found.clock_jumped


def test_a_row_in_alarm_takes_the_severity_that_stood_then():
    events = [
        raised(70, "warning"),
        raised(190, "danger", "escalated"),
        raised(250, None, "reset"),
        raised(310, "warning"),
    ]
    found = history.of_rows([row(60 * n, state="alarm" if n else "ok") for n in range(6)], events)
    assert [each.phase for each in found.stretches] == [
        "ok",
        "warning",
        "warning",
        "danger",
        "danger",
        "warning",
    ]


def test_monthly_visits_are_joined_and_a_long_absence_is_not():
    found = history.of_rows([row(86_400 * day) for day in (0, 30, 61, 91, 300)], [])
    assert list(map(found.adjoin, found.stretches, found.stretches[1:])) == [True, True, True, False]
