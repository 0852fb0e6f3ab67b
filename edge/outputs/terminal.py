"""Views for a terminal. Users' text is only ever wrapped in `Text`, so it is never read as markup."""

from __future__ import annotations

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from edge.outputs import wording
from edge.outputs.views import View
from edge.records import Record, WindowRecord

TONES = {
    **dict.fromkeys(
        ("alarm", "escalated", "inner", "outer", "ball", "cage", "warning", "danger"), "bold red"
    ),
    **dict.fromkeys(("changed", "watch", "unlocated", "sensor_fault", "speed_unstable", "none"), "yellow"),
    **dict.fromkeys(("storage_failed", "state_damaged", "sensor_changed", "change_undone"), "yellow"),
    **dict.fromkeys(("ok", "normal", "cleared"), "green"),
    **dict.fromkeys(("learning", "adapted", "commissioned"), "cyan"),
}


def _text(text: str, tone: str | None = None) -> Text:
    return Text(wording.printable(text), TONES.get(tone or "", ""))


class PanelView(View):
    """Events scroll by above a panel that shows each point's latest window."""

    def __init__(self, *, named: bool = False) -> None:
        super().__init__(named=named, repeat_after_s=None)
        self._latest: dict[str, WindowRecord | None] = {}
        self._live = Live(get_renderable=self._render, console=Console(), refresh_per_second=1)

    def __enter__(self) -> View:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def begin(self, point: str, text: str) -> None:
        self._latest[point] = None
        super().begin(point, text)

    def _show(self, point: str, record: Record) -> None:
        if record["type"] == "window":
            self._latest[point] = record
        elif record["type"] == "summary":
            self._latest.pop(point, None)
        super()._show(point, record)

    def _print(self, lines: list[str], tone: str = "") -> None:
        self._live.console.print(Group(_text(lines[0], tone), *map(_text, lines[1:])))

    def _render(self) -> RenderableType:
        points = [(name, window, self._verdict_age_s(name)) for name, window in self._latest.copy().items()]
        if len(points) > 1:
            return _table(points)
        return Group(*(_panel(*point) for point in points))


def _panel(name: str, window: WindowRecord | None, age_s: float | None) -> Panel:
    if window is None:
        return Panel("waiting for the first window", title=_text(name), title_align="left")
    head, *rest = wording.window_lines(window)
    return Panel(
        Group(_text(head, window["state"]), *map(_text, rest)),
        title=_text(name),
        title_align="left",
        subtitle=wording.verdict_age_text(age_s),
        subtitle_align="right",
        border_style=TONES.get(window["state"], ""),
    )


def _table(points: list[tuple[str, WindowRecord | None, float | None]]) -> Table:
    table = Table("point", "state", "last window", "last verdict", "mm/s", "evidence", box=None)
    for name, window, age_s in points:
        if window is None:
            table.add_row(_text(name), "waiting")
            continue
        velocity = window["velocity_mm_s"]
        table.add_row(
            _text(name),
            _text(wording.state_text(window), window["state"]),
            _text(wording.verdict_text(window), wording.tone(window)),
            "none" if age_s is None else wording.age_text(age_s),
            "" if velocity is None else f"{velocity:.2f} {window['zone'] or ''}",
            _text(next(iter(wording.reasons(window)), "")),
        )
    return table
