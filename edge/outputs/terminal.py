"""Views for a terminal. Users' text is only ever wrapped in `Text`, so it is never read as markup."""

from __future__ import annotations

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from edge.outputs import verdict, wording
from edge.outputs.views import View, verdict_lines
from edge.records import Record
from edge.storage.reader import Snapshot

# By a verdict's tone, a severity, a label or an event.
TONES = {
    **dict.fromkeys(("danger", "inner", "outer", "ball", "cage"), "bold red"),
    "warning": "bold dark_orange",
    **dict.fromkeys(("caution", "unknown", "changed", "watch", "unlocated", "none"), "yellow"),
    **dict.fromkeys(("storage_failed", "state_damaged", "sensor_changed", "change_undone"), "yellow"),
    **dict.fromkeys(("good", "normal", "cleared"), "green"),
    **dict.fromkeys(("learning", "adapted", "commissioned"), "cyan"),
}


def _text(text: str, tone: str | None = None) -> Text:
    return Text(wording.printable(text), TONES.get(tone or "", ""))


class PanelView(View):
    """Events scroll by above a panel that shows each point's verdict."""

    def __init__(self, *, named: bool = False) -> None:
        super().__init__(named=named, repeat_after_s=None)
        self._live = Live(get_renderable=self._render, console=Console(), refresh_per_second=1)

    def __enter__(self) -> View:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def _show(self, point: str, record: Record) -> None:
        if record["type"] == "summary":
            self._followed.pop(point, None)
        super()._show(point, record)

    def _print(self, lines: list[str], tone: str = "") -> None:
        self._live.console.print(Group(_text(lines[0], tone), *map(_text, lines[1:])))

    def _render(self) -> RenderableType:
        points = {name: look() for name, look in self._followed.copy().items()}
        if len(points) > 1:
            return _table(points)
        return Group(*(_panel(*point) for point in points.items()))


def _panel(name: str, now: Snapshot) -> Panel:
    said = verdict.of_point(now)
    head, *rest = verdict_lines(said)
    return Panel(
        Group(_text(head, said.tone), *map(_text, rest)),
        title=_text(name),
        title_align="left",
        subtitle=wording.verdict_age_text(now.verdict_age_s),
        subtitle_align="right",
        border_style=TONES.get(said.tone, ""),
    )


def _table(points: dict[str, Snapshot]) -> Table:
    table = Table("point", "verdict", "last verdict", "mm/s", "why", box=None)
    for name, now in points.items():
        said = verdict.of_point(now)
        velocity, zone = (said.window["velocity_mm_s"], said.window["zone"]) if said.window else (None, None)
        table.add_row(
            _text(name),
            _text(said.heading, said.tone),
            "none" if now.verdict_age_s is None else wording.age_text(now.verdict_age_s),
            "" if velocity is None else f"{velocity:.2f} {zone or ''}",
            _text(". ".join([*said.limits, *said.why[:1], *filter(None, [said.present])])),
        )
    return table
