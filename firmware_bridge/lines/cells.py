"""What one cell or line of text holds."""

from __future__ import annotations

import csv
import math
import re
import unicodedata
from collections.abc import Sequence

from firmware_bridge.errors import UserError
from firmware_bridge.lines.timestamps import DATE, STAMP

SEPARATORS = ("\t", ";", "|", ",")  # a comma last, as it may be a decimal mark

_GROUPED = {
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_SPACED = re.compile("[-+]?[1-9]\\d{0,2}([ '\u00a0\u202f\u2019]\\d{3})+([.,]\\d*)?")
_ACCOUNTING = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d+|\.)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_COMMENT_MARKS = ("#", "%", "//")
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]{3,6}[!?])")
_MISSING = re.compile(rf"|-+|\?|n/?a|null|none|{_SPREADSHEET_ERROR.pattern}", re.IGNORECASE)


def split(line: str, separator: str | None) -> list[str]:
    """None separates at any run of spaces."""
    if '"' in line and len(line) < csv.field_size_limit():
        quoted = line.replace("\0", "") if separator else " ".join(line.replace("\0", "").split())
        cells = next(csv.reader([quoted], delimiter=separator or " ", skipinitialspace=True))
    else:
        cells = line.split(separator)
    return [cell.strip() for cell in cells]


def plain_number(cell: str, group: str | None = None) -> str | None:
    """Spell a number as Python does, or return None. `group` is the mark that sets off thousands."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    if cell.endswith((")", "-")) and (negative := _ACCOUNTING.fullmatch(cell)):
        cell = f"-{negative[1] or negative[2]}"
    if group and group in cell and _GROUPED[group].fullmatch(cell):
        return cell.replace(group, "").replace(",", ".")
    if _NUMBER.fullmatch(cell):
        return cell.replace(",", ".")
    for mark, pattern in _GROUPED.items():
        if pattern.fullmatch(cell):
            return cell.replace(mark, "").replace(",", ".")
    return re.sub(r"[^-+.\d]", "", cell.replace(",", ".")) if _SPACED.fullmatch(cell) else None


def thousands_mark(cells: Sequence[str], separator: str | None) -> str | None:
    """Which mark groups thousands, if any. "1,234" alone does not tell, but the table's other numbers do."""
    numbers = [cell.strip("()-\u2212") for cell in cells if plain_number(cell)]
    marked = {mark: [cell for cell in numbers if mark in cell] for mark in _GROUPED}
    decimal = {mark for mark, found in marked.items() if not all(map(_GROUPED[mark].fullmatch, found))}
    if decimal:
        return next(iter(set(_GROUPED) - decimal), None)
    used = [mark for mark, found in marked.items() if found]
    if len(used) == 1 and any(cell.isdigit() and len(cell) == 3 for cell in numbers):
        return used[0]  # 998, 999, 1,000
    if "," not in used:
        return None
    if separator == ";":
        return "."
    if separator == ",":
        return ","
    raise UserError(
        f"{marked[','][0]!r} could have a decimal comma or a thousands separator. "
        "Save the numbers with decimal points and no grouping."
    )


def kind_of(cell: str) -> str:
    if plain_number(cell) or _NOT_FINITE.fullmatch(cell):
        return "number"
    if _MISSING.fullmatch(cell):
        return "missing"
    return "stamp" if STAMP.fullmatch(cell) else "date" if DATE.fullmatch(cell) else "text"


def value_of(cell: str, thousands: str | None) -> float:
    if number := plain_number(cell, thousands):
        return float(number)
    if _NOT_FINITE.fullmatch(cell):
        return math.nan
    raise ValueError(cell)


def is_blank(line: str) -> bool:
    if line[:1] in "-0123456789" and line:  # most lines, at little cost
        return False
    is_comment = line.lstrip().startswith(_COMMENT_MARKS) and not _SPREADSHEET_ERROR.match(line)
    return is_comment or not line.strip(' \t;|,"\x1a\ufeff\u00a0')
