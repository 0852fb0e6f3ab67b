"""Works out from the first lines of a file or a port how its rows are laid out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from firmware_bridge.channels import is_clock
from firmware_bridge.errors import UserError
from firmware_bridge.lines.buffers import FEWEST_VALUES, Buffers, find_buffers
from firmware_bridge.lines.cells import SEPARATORS, is_blank
from firmware_bridge.lines.form import Column, Form, Parsed
from firmware_bridge.lines.heading import find_heading
from firmware_bridge.lines.json_lines import JsonLines, read_object
from firmware_bridge.lines.table_layout import UNIT_SUFFIX, find_table
from firmware_bridge.lines.template import Template, dissect, find_rows
from firmware_bridge.lines.turns import refuse_long_format

Rewrite = tuple[re.Pattern[str], str]

_MONITOR_STAMP = re.compile(r"^\d\d:\d\d:\d\d\.\d{3} -> ", re.MULTILINE)  # the Arduino IDE's
_STRAY_END = re.compile(r"^[^,;]*\d[,;] ?$")  # a mark that ends the line, and separates nothing
_LAST_MARK = re.compile(r"[,;] ?$", re.MULTILINE)
_COMMA = re.compile(r"(?<=\d),(?=\d)")
_LABEL = re.compile(
    r"(?<![\w.])[^\W\d][\w)\]'\"]*(?:[ \[]\d+\]?(?!:\d\d:))? ?[:=][\s(\[]*[-+.\d]"
    r"|[(\[{<]\s*[-+]?[\d.]+,\s*[-+.\d]|^[\d.]+: "
)
_BARE_LABELS = re.compile(r"(?i)\b\w{0,6}x[ ,;\t]*[-+.\d]+[ ,;\t]+\w{0,6}y[ ,;\t]*[-+.\d]")
_MIXED_SEPARATORS = re.compile(r"^(?=.*\.\d+[ \t]+[-+]?\d+\.)(?=.*\.\d+, ?[-+]?\d+\.)")
# A last label whose value is a word, which may change, as in "state: ok".
_LAST_WORD = re.compile(
    r"[,;| \t](?!ax|ch|sensor)[a-z_]{1,32} ?[:=] ?(?!nan|inf|ovf)[a-z]{1,32} ?$", re.I | re.M
)
_EXAMINED_LINES = 400


@dataclass(frozen=True)
class LineLayout:
    preamble: Sequence[str]  # the lines before the first row
    form: Form
    rewrites: Sequence[Rewrite] = ()  # to be made before the form reads the lines
    buffers: Buffers | None = None
    unit: str | None = None  # that the lines state for no column in particular

    @property
    def columns(self) -> Sequence[Column]:
        return self.buffers.columns if self.buffers else self.form.columns

    def parse(self, text: str, wanted: Sequence[int]) -> Iterator[Parsed]:
        """Arrays have shape (samples, wanted), or (rows, samples, wanted) where each row is a buffer."""
        text = _rewritten(text, self.rewrites)
        if not self.buffers:
            return self.form.parse(text, wanted)
        places = self.buffers.places[:, wanted]
        pieces = self.form.parse(text, places.ravel().tolist())
        return (each.reshape(-1, *places.shape) if isinstance(each, np.ndarray) else each for each in pieces)


def find_layout(lines: Sequence[str], *, live: bool = False) -> LineLayout:
    """`live` lines come from a sketch: they have decimal points, and any that differs has been damaged."""
    late = _late(lines)
    rewrites: list[Rewrite] = [(_MONITOR_STAMP, "")] if _mostly(_MONITOR_STAMP, late) else []
    if sum(map(bool, map(_STRAY_END.match, late))) > len(late) / 2:
        rewrites.append((_LAST_MARK, ""))
    if rewrites:
        lines = [_rewritten(line, rewrites) for line in lines]
        late = _late(lines)
    layout = _json_layout(lines, late)
    printed = any(_mostly(pattern, late, 0.3) for pattern in (_LABEL, _BARE_LABELS, _MIXED_SEPARATORS))
    if not layout and (live or printed):
        layout = _printed_layout(lines, late, live)
    if not layout and (live or _mostly(_LABEL, late)):
        raise UserError(
            f"its lines differ in more than their numbers, or are no samples: one reads {late[-1][:60]!r}. "
            "Print the same labels for each sample."
        )
    if not layout:
        in_cells = _mostly(UNIT_SUFFIX, late)
        start, table = find_table(lines, in_cells)
        layout = LineLayout(lines[:start], table, [(UNIT_SUFFIX, "")] if in_cells else [])
    if len(columns := layout.form.columns) >= FEWEST_VALUES:
        pieces = layout.parse("\n".join(lines[len(layout.preamble) :]) + "\n", range(len(columns)))
        if tables := [piece for piece in pieces if isinstance(piece, np.ndarray)]:
            layout = replace(layout, buffers=find_buffers(columns, np.concatenate(tables)))
    return replace(layout, rewrites=[*rewrites, *layout.rewrites])


def _late(lines: Sequence[str]) -> list[str]:
    """The end of the sample is the part least likely to be a header."""
    filled = [line for line in lines[-_EXAMINED_LINES:] if not is_blank(line)]
    return filled[len(filled) // 2 :][-48:]


def _mostly(pattern: re.Pattern[str], lines: Sequence[str], share: float = 0.5) -> bool:
    return sum(bool(pattern.search(line[:200])) for line in lines) > share * len(lines)


def _rewritten(text: str, rewrites: Sequence[Rewrite]) -> str:
    for pattern, replacement in rewrites:
        text = pattern.sub(replacement, text)
    return text


def _json_layout(lines: Sequence[str], late: Sequence[str]) -> LineLayout | None:
    if sum(bool(read_object(line)) for line in late if line.lstrip()[:1] == "{") <= len(late) / 2:
        return None
    objects = {at: found for at, line in enumerate(lines[-_EXAMINED_LINES:]) if (found := read_object(line))}
    form = JsonLines(list(objects.values()))
    if not form.columns:
        return None
    keys = list(objects[max(objects)])
    rows = [[str(each.get(key)) for key in keys[:FEWEST_VALUES]] for each in objects.values()]
    refuse_long_format(rows, dict(enumerate(keys)))
    start = next((at for at, line in enumerate(lines) if _is_row(form, line)), 0)
    return LineLayout(lines[:start], form, unit=form.unit)


def _is_row(form: Form, text: str) -> bool:
    return any(isinstance(piece, np.ndarray) for piece in form.parse(text + "\n", range(len(form.columns))))


def _printed_layout(lines: Sequence[str], late: Sequence[str], live: bool) -> LineLayout | None:
    rewrites: list[Rewrite] = [(_COMMA, ".")] if _has_decimal_commas("\n".join(late), live) else []
    rewrites += [(_LAST_WORD, "")] if any(map(_LAST_WORD.search, late)) else []
    examined = lines if live else lines[:_EXAMINED_LINES]
    dissected = [dissect(_rewritten(line, rewrites)) for line in examined]
    rows = find_rows(dissected)
    if len(rows) < (2 if live else 1):
        return None
    form = Template(dissected, rows, strict=live)
    preamble, example = lines[: rows[0].start], lines[rows[-1].start]
    if not any(column.name for column in form.columns):
        width, headers = len(form.columns), [line for line in preamble if _may_be_header(line)]
        separator = next((mark for mark in SEPARATORS if headers and mark in headers[-1]), None)
        names, units = find_heading(headers, separator, width, range(width), "." not in example and not live)
        form.columns = [
            replace(column, name=names.get(at, ""), unit=column.unit or units.get(at))
            for at, column in enumerate(form.columns)
        ]
    refuse_long_format(form.examples, {at: column.name for at, column in enumerate(form.columns)})
    return LineLayout(preamble, form, rewrites)


def _may_be_header(line: str) -> bool:
    """A board's greeting may have as many words as its lines have numbers."""
    if any(mark in line for mark in SEPARATORS):
        return line.replace("\t", " ").isprintable()
    words = line.lstrip("# ").split()
    return bool(words) and all(re.search(r"(?i)^[xyz(\[]|[xyz]$|^tach", w) or is_clock(w) for w in words)


def _has_decimal_commas(text: str, live: bool) -> bool:
    """In "x:12,5" the comma may be a decimal mark, or stand between two numbers."""
    if not _COMMA.search(text) or re.search(r"\d\.\d|\d,\d+,[-\d]|\d,[-+]", text):
        return False
    if ";" in text or re.search(r"-0,\d|\d,0\d", text):
        return True
    if live and not _LABEL.search(text):
        return False
    raise UserError(
        f"{text.splitlines()[0][:60]!r} could hold whole numbers with commas between them, or numbers with "
        "decimal commas. Print decimal points, or give each number a label."
    )
