from sites import health_of, last_window

from edge.outputs.terminal import PanelView
from edge.outputs.views import View


def test_a_log_gets_each_change_of_state_but_not_each_flicker_of_the_label(capsys):
    windows = [last_window() | {"t": 2.0 * n, "label": ("normal", "ball")[n % 2]} for n in range(300)]
    View().show("pump", [*windows, last_window() | {"t": 600.0, "state": "changed"}])
    lines = capsys.readouterr().out.splitlines()
    assert 5 < len(lines) <= 11 and "changed" in lines[-1]


def test_a_log_gives_the_age_of_the_last_verdict_when_the_sensor_falls_silent(capsys):
    silence = last_window() | {"seconds": 0.0, "label": None, "state": "sensor_fault"}
    View().show("pump", [silence, last_window(), silence, silence])
    first, _, last = capsys.readouterr().out.splitlines()
    assert first.endswith("no verdict so far") and last.endswith(" s ago")


def test_the_table_of_several_points_keeps_names_as_text_and_gives_each_verdicts_age(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "160")
    with PanelView(named=True) as view:
        view.follow("[bold]a/#", health_of(window=last_window()).snapshot)
        view.follow(
            "=1+1", health_of(window=last_window() | {"label": None, "state": "sensor_fault"}).snapshot
        )
        view.follow("late", health_of().snapshot)
    healthy, dead, late = capsys.readouterr().out.strip().splitlines()[-3:]
    assert "[bold]a/#" in healthy and "s ago" in healthy
    assert "=1+1" in dead and "none" in dead and "No verdict yet" in late
