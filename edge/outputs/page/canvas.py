"""Draws charts as SVG within the page.

Curves stretch with the page, while text is placed by percentages and keeps its size. So one drawing serves
a desk, a phone and paper. A plotting library took longer to load than all else that a report does.
"""

from __future__ import annotations

import numpy as np
from markupsafe import Markup, escape
from numpy.typing import ArrayLike, NDArray

from edge.outputs.page.scales import Scale

INK, MUTED, GRID, SIGNAL, BASELINE = "#1b2430", "#566172", "#e6e9ee", "#1f5fa8", "#b4bcc8"
RED, ORANGE, AMBER, GREEN, BLUE = "#b3202a", "#ee7f22", "#f0c330", "#2e8b57", "#4a86c5"
ELEMENT_COLOURS = {
    "outer": RED,
    "inner": "#8a3ab9",
    "ball": "#0b8578",
    "cage": "#a3660a",
    "unlocated": "#c2500a",
}
WIDE_PX, NARROW_PX = 620, 200  # the least width of a chart's curves on paper, and on a phone
FAULT_SCALE_DB = 30.0  # the least that a scale shows, so that noise does not fill it
_ACROSS, _UP = 1800, 600  # the grid that curves are rounded to
_NARROW_LABELS = 4
_LETTER_PX = 7.8


class Chart:
    """What is added later lies on top. Places are in the units of the two scales."""

    def __init__(self, x: Scale, y: Scale, height_px: int) -> None:
        self.x, self.y, self._height_px = x, y, height_px
        self._shapes: list[str] = []
        self._texts: list[str] = []
        self._flags: dict[int, list[tuple[int, float, float]]] = {WIDE_PX: [], NARROW_PX: []}

    def grid(self, *, upright: bool = True) -> None:
        self.rules([place for place, _ in self.x.ticks] if upright else [], GRID)
        for place, _ in self.y.ticks:
            self.level(place, GRID)

    def line(
        self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 1, *, dashed: bool = False
    ) -> None:
        """It breaks at each NaN."""
        self._stroke("".join(map(_path, self._runs(x, y))), colour, width, dashed=dashed)

    def area(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, opacity: float = 1) -> None:
        high = np.asarray(high, float)
        low = np.where(np.isnan(high), np.nan, low)
        tops, bottoms = self._runs(x, high), self._runs(x, low)
        outlines = (
            np.concatenate([top, bottom[[-1, 0]] if np.ptp(bottom[:, 1]) == 0 else bottom[::-1]])
            for top, bottom in zip(tops, bottoms, strict=True)
        )
        shape = "".join(_path(each) + "z" for each in outlines)
        self._shapes.append(f'<path d="{shape}" fill="{colour}" stroke="{colour}" opacity="{opacity:g}"/>')

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str) -> None:
        for across, up in zip(self.x.share(x), self.y.share(y), strict=True):
            if not np.isnan(up):
                self._texts.append(f'<circle cx="{across:.2%}" cy="{1 - up:.1%}" r="2.2" fill="{colour}"/>')

    def rules(
        self, places: ArrayLike, colour: str, width: float = 1, opacity: float = 1, *, dashed: bool = False
    ) -> None:
        shape = "".join(f"M{share * _ACROSS:.0f} 0v{_UP}" for share in self.x.share(places))
        self._stroke(shape, colour, width, opacity, dashed=dashed)

    def level(self, place: float, colour: str, *, dashed: bool = False) -> None:
        self.line([self.x.low, self.x.high], [place, place], colour, dashed=dashed)

    def label(self, x: float, y: float, text: str, colour: str = MUTED, kind: str = "") -> None:
        """`kind` is a class of the style sheet, which aligns it."""
        (across,), (up,) = self.x.share([x]), self.y.share([y])
        place = f'x="{across:.2%}" y="{1 - up:.1%}"'
        self._texts.append(f'<text {place} fill="{colour}" class="{kind}">{escape(text)}</text>')

    def flag(self, place: float, name: str, colour: str, *, bold: bool = False) -> None:
        """A dashed rule with its name on top. A name that would overlap another goes on a higher row."""
        self.rules([place], colour, dashed=True)
        (share,), half_px, rows = self.x.share([place]), _LETTER_PX * len(name) / 2 + 2, []
        for width_px, taken in self._flags.items():
            near = {row for row, at, half in taken if abs(at - share) * width_px < half + half_px}
            rows.append(min(set(range(len(near) + 1)) - near))
            taken.append((rows[-1], share, half_px))
        style = f"--row:{rows[0]};--narrow-row:{rows[1]}" + ";font-weight:bold" * bold
        self._texts.append(
            f'<text x="{share:.2%}" fill="{colour}" class="flag" style="{style}">{escape(name)}</text>'
        )

    def markup(self, description: str, kind: str = "") -> Markup:
        """The x scale's title goes under it."""
        stride = -(-len(self.x.ticks) // _NARROW_LABELS)
        for number, (place, text) in enumerate(self.x.ticks):
            self.label(place, self.y.low, text, kind="below" + " fine" * bool(number % stride))
        for place, text in self.y.ticks:
            self.label(self.x.low, place, text, kind="left")
        self._stroke(f"M0 0v{_UP}h{_ACROSS}", BASELINE, 1)
        rows, narrow_rows = (
            1 + max((each[0] for each in taken), default=-1) for taken in self._flags.values()
        )
        return Markup(
            f'<div class="chart {kind}" role="img" aria-label="{escape(description)}" '
            f'style="--rows:{rows};--narrow-rows:{narrow_rows}"><svg height="{self._height_px}">'
            f'<svg viewBox="0 0 {_ACROSS} {_UP}" preserveAspectRatio="none">{"".join(self._shapes)}</svg>'
            f"{''.join(self._texts)}</svg><small>{escape(self.x.title)}</small></div>"
        )

    def _stroke(
        self, shape: str, colour: str, width: float, opacity: float = 1, *, dashed: bool = False
    ) -> None:
        more = ' stroke-dasharray="4 3"' * dashed + f' opacity="{opacity:g}"' * (opacity < 1)
        if shape:
            self._shapes.append(
                f'<path d="{shape}" fill="none" stroke="{colour}" stroke-width="{width:g}"{more}/>'
            )

    def _runs(self, x: ArrayLike, y: ArrayLike) -> list[NDArray[np.int64]]:
        """The points on the grid, for each stretch between NaNs."""
        points = np.column_stack([self.x.share(x) * _ACROSS, (1 - self.y.share(y)) * _UP])
        edges = np.flatnonzero(np.diff(~np.isnan(points).any(1), prepend=False, append=False))
        return [points[start:end].round().astype(np.int64) for start, end in edges.reshape(-1, 2)]


def _path(points: NDArray[np.int64]) -> str:
    steps = " ".join(map(str, np.diff(points, axis=0).ravel().tolist())).replace(" -", "-")
    return f"M{points[0, 0]} {points[0, 1]}l{steps or '0 0'}"
