"""When a recording was made: by the file's own word, by its name, or failing those by its time stamp."""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

from edge.recordings.dates import DateOrder, spelled_out
from edge.records import DatedBy
from firmware_bridge.errors import UserError

_HEAD_BYTES = 4096
_FIRST_YEAR = 2001  # a logger without a clock starts at 1970, 1980 or 2000
_TDMS_EPOCH_S = -2_082_844_800  # 1904
_MOMENT = re.compile(
    r"(?<!\d)(20\d\d)([-._/:]?)(\d\d)\2(\d\d)"
    r"(?:(?:[-._ T,;\t/]{1,3}|(?=\d{4}))([01]\d|2[0-3])([-._:h]?)([0-5]\d)(?:(?:\6|m)([0-5]\d))?"
    r"(?:[.,](\d{1,9}))?(Z|\+\d\d:?\d\d|-\d\d:\d\d)?)?(?!\d)"
)
_UNIX_TIME = re.compile(r"(?<![\da-f.])(1[2-9]\d{8})(?:\d{3})?(?![\da-f])")
# Only a label that can mean nothing else: a header may also hold the date of a calibration.
_LABELLED = re.compile(
    r'(?:^[#%/ ]*|[{,]\s*(?="))"?(?:(?:start|recording|measurement|acquisition)[ _]?)?'
    r'(?:date(?:[ _/]?time)?|time(?:stamp)?|ts|datum|recorded(?:[ _](?:at|on))?|start)"?[ \t]*[:=,;\t][ \t"]*'
    r"(\d[^\n]{7,40})",
    re.IGNORECASE | re.MULTILINE,
)
_TIME_OF_DAY = re.compile(
    r'^[#%/ "]*(?:start[ _]?)?(?:time|zeit)"?[ \t]*[:=,;\t][ \t"]*(\d\d:\d\d(?::\d\d)?)',
    re.IGNORECASE | re.MULTILINE,
)
_DATED_ROW = re.compile(
    r'^"?(20\d\d[-/]\d\d[-/]\d\d[ T,;\t]\d\d:[^\n]{2,24}|1[2-9]\d{8}(?:\d{3})?(?=[.,;\t]))', re.M
)


class RecordedAt(NamedTuple):
    time: float  # Unix time. One without a zone is taken as this computer's
    dated_by: DatedBy
    day_only: bool = False  # it is then taken as noon, which is the same day in most zones
    stated: str = ""  # as it was written, which no change of this computer's zone alters


def recorded_at(
    paths: Sequence[str], order: DateOrder | None = None, names: Sequence[str] | None = None
) -> list[RecordedAt | UserError]:
    """`names` are the parts of the paths that may hold a date. All have day and month in the same order."""
    spellings = spelled_out(names or paths, order)
    return [_one(path, spelled) for path, spelled in zip(paths, spellings, strict=True)]


def stated_dates(paths: Sequence[str]) -> dict[str, RecordedAt]:
    """Empty unless every file, or its name, gives a date, and those run forwards."""
    found: dict[str, RecordedAt] = {}
    first, latest = None, 0.0
    for path, spelled in zip(paths, spelled_out(paths, None), strict=True):
        at = _one(path, spelled)
        if isinstance(at, UserError) and not Path(path).is_file():
            continue
        if isinstance(at, UserError) or at.dated_by == "time stamp" or at.time < latest:
            return {}
        found[path], first, latest = at, first or at.time, at.time
    return found if len(found) == 1 or latest != first else {}


def _one(path: str, spellings: set[str]) -> RecordedAt | UserError:
    try:
        own = None
        if Path(path).is_file():  # a pipe can be read only once
            with Path(path).open("rb") as file:
                own = _in_head(file.read(_HEAD_BYTES))
        named = set(map(_in_name, spellings))
        if own and not own.day_only:
            return own
        if own:  # the name may add the time of day
            finer = (each for each in named if each and abs(each.time - own.time) <= 43_200)
            return next(finer, own)
        if len(named) > 1:
            days = " or ".join(
                sorted(f"{datetime.fromtimestamp(each.time):%Y-%m-%d}" for each in named if each)
            )
            return UserError(
                f"the date in its name may be {days}. Say which with --date-order dmy, mdy or ymd."
            )
        if not named:
            return UserError("the date in its name does not exist. Check the name, and --date-order.")
        return named.pop() or RecordedAt(Path(path).stat().st_mtime, "time stamp")
    except OSError as error:
        return UserError(f"cannot read it: {error.strerror or error}.")


def _in_name(name: str) -> RecordedAt | None:
    """That of the deepest level which has one. A day's folder may hold files that are named by the time."""
    levels = name.split("/")
    for depth in reversed(range(len(levels))):
        if found := _moment(levels[depth], "name") or _unix_time(_UNIX_TIME.search(levels[depth]), "name"):
            finer = _moment("/".join(levels[depth:]), "name") if found.day_only else None
            return finer or found
    return None


def _in_head(head: bytes) -> RecordedAt | None:
    if head[:4] in (b"RIFF", b"RF64"):
        chunks = head.partition(b"data")[0] if b"bext" not in head[:64] else head
        if (at := chunks.find(b"bext")) > 0:  # Broadcast Wave has the date and time at a fixed place
            day, clock = head[at + 328 : at + 338], head[at + 338 : at + 346]
            return _moment((day + b" " + clock).decode("latin-1"), "file")
        at = chunks.find(b"ICRD")
        return _moment(head[at + 8 : at + 40].decode("latin-1"), "file") if at > 0 else None
    if head[:4] == b"TDSm":
        _, marked, rest = head.partition(b"wf_start_time\x44\0\0\0")
        seconds = struct.unpack_from("<q", rest, 8)[0] + _TDMS_EPOCH_S if marked and len(rest) >= 16 else 0
        return RecordedAt(seconds, "file") if 1e9 < seconds < 4e9 else None
    text = head.decode("utf-16" if head[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    for match in (*_LABELLED.finditer(text), _DATED_ROW.search(text)):
        if match and (
            found := _moment(match[1][:36], "file") or _unix_time(_UNIX_TIME.match(match[1]), "file")
        ):
            hour = _TIME_OF_DAY.search(text) if found.day_only else None
            return (hour and _moment(f"{match[1][:10]} {hour[1]}", "file")) or found
    return None


def _moment(text: str, dated_by: DatedBy) -> RecordedAt | None:
    for match in _MOMENT.finditer(text):
        year, _, month, day, hour, _, minute, second, fraction, zone = match.groups()
        with suppress(ValueError):
            clock = (int(hour), int(minute), int(second or 0)) if hour else (12, 0, 0)
            moment = datetime(int(year), int(month), int(day), *clock, tzinfo=_zone(zone))
            if moment.year >= _FIRST_YEAR:
                return RecordedAt(
                    moment.timestamp() + float(f"0.{fraction or 0}"),
                    dated_by,
                    not hour,
                    f"{moment}{fraction}",
                )
    return None


def _zone(text: str | None) -> timezone | None:
    if text in (None, "Z"):
        return timezone.utc if text else None
    assert text is not None
    return timezone(int(f"{text[0]}1") * timedelta(hours=int(text[1:3]), minutes=int(text[-2:])))


def _unix_time(match: re.Match[str] | None, dated_by: DatedBy) -> RecordedAt | None:
    return RecordedAt(float(match[1]), dated_by, stated=match[1]) if match else None
