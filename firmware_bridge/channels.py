"""Which of a source's channels are judged, and which is the tachometer. For ports and files alike."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from firmware_bridge.errors import UsageError, UserError

MAX_AXES = 3

_BRACKETS = re.compile(r"[(\[].*?[)\]]")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_UNNAMED = re.compile(r"((ch|chan|channel|col|column|value) ?)?\d*")
_OF_ARRAY = re.compile(r"(.+)(?:\.\d+|\[\d+\])")
_JOINED_AXIS = re.compile(r"(a|ac|acc|accel|acceleration|vib|raw|g|gy|gyr|gyro|m|mag|w)([xyz])")
_AXIS_FIRST = re.compile(r"([xyz])(axis|acc|accel|raw|g)")
_CLOCK = re.compile(
    r"(t|ts|time|timestamp|time stamp|datetime|date time|date|elapsed|elapsed time|uptime|millis|micros"
    r"|seconds|sec|ms|us|tick|ticks|n|i|idx|index|seq|sequence|count|counter|cnt|sample"
    r"|sample (no|number|index|count))( (s|sec|seconds|ms|us|ns))?"
)
_TACHO = re.compile(r"\b(tach|tacho|tachometer|keyphasor|key phasor|once per rev)\b")
_ACCELERATION = re.compile(r"\b(a|ac [xyz]|acc\w*|vib\w*)\b")
# A leading g is a gyroscope ("gx"); a trailing one is the unit ("x_g").
_OTHER_QUANTITY = re.compile(
    r"^([gmw]|gy) [xyz]$|\b(gyr\w*|mag|magn\w*|angle|angular|rot|rotation|roll|pitch|yaw|te?mp|temperature"
    r"|rpm|speed|load|torque|current|humidity|pressure|battery|label)\b"
)


def choose(
    names: Sequence[str],
    wanted: Sequence[str] = (),
    tacho: str | None = None,
    *,
    one_sensor: bool = False,
    in_units: Collection[int] = (),
) -> tuple[list[int], int | None]:
    """Return the signal columns and the tachometer's column.

    `wanted` and `tacho` are names, in any case, or indexes from 0. Without `wanted`, the x, y and z
    axes of one accelerometer are taken together where the names show them; so are the three columns of
    one array, and up to three unnamed channels of what is known to be `one_sensor`. Otherwise it is the
    first signal channel. The channels `in_units` of acceleration go before all others: a unit says more
    than a name does.

    >>> choose(["time", "gx", "gy", "gz", "ax", "ay", "az", "Tacho"])
    ([4, 5, 6], 7)
    """
    words = [_words(name) for name in names]
    signals = list(dict.fromkeys(column for text in wanted for column in _find_all(names, text)))
    if len(signals) > MAX_AXES:
        raise UsageError(
            f"{len(signals)} channels were chosen, but one sensor has at most {MAX_AXES} axes.\n"
            "Judge each sensor on its own."
        )
    if tacho is None:
        pulses = next((i for i, text in enumerate(words) if _TACHO.search(text) and i not in signals), None)
    else:
        pulses = _find(names, tacho)
        if pulses in signals:
            raise UsageError(f"channel {tacho!r} cannot be both the vibration signal and the tachometer.")
    if signals:
        return signals, pulses
    measured = [i for i in in_units if i != pulses]
    likely = [measured[i] for i in _likely([words[i] for i in measured], None)] or _likely(words, pulses)
    if not likely:
        raise UserError(
            f"none of the channels is a vibration signal: {_listing(names)}.\nChoose one with --channel."
        )
    if one_sensor and all(_UNNAMED.fullmatch(words[i]) for i in likely):
        return likely[:MAX_AXES], pulses
    likely = [i for i in likely if _ACCELERATION.search(words[i])] or likely
    array = array_name(names[likely[0]])
    columns = [i for i in likely if array and array_name(names[i]) == array]
    return _axes(words, likely) or (columns if len(columns) == MAX_AXES else likely[:1]), pulses


def array_name(name: str) -> str | None:
    """The array that a channel such as "acc.2" or "acc[2]" is a column of."""
    return found[1] if (found := _OF_ARRAY.fullmatch(name)) else None


def rivals(names: Sequence[str], pulses: int | None) -> list[int]:
    """The columns that `choose` takes by their order alone. There are none if a name shows vibration."""
    words = [_words(name) for name in names]
    likely = _likely(words, pulses)
    return [] if _axes(words, likely) or any(_ACCELERATION.search(words[i]) for i in likely) else likely


def _likely(words: Sequence[str], pulses: int | None) -> list[int]:
    free = [i for i, text in enumerate(words) if i != pulses and not _CLOCK.fullmatch(text)]
    free = [i for i in free if not _TACHO.search(words[i])]
    return [i for i in free if not _OTHER_QUANTITY.search(words[i])] or free


def is_clock(name: str) -> bool:
    """Whether a channel's name says that it holds a time or a sample counter."""
    return bool(_CLOCK.fullmatch(_words(name)))


def is_acceleration(name: str) -> bool:
    return bool(_ACCELERATION.search(_words(name)))


def _words(name: str) -> str:
    """Spell "accX", "ACC_X (g)" and "accx" all as "acc x"."""
    plain = _BRACKETS.sub(" ", name.replace("µ", "u"))
    if any(letter.isalpha() and not letter.isascii() for letter in plain):
        return plain.casefold()
    if len(plain) <= 2:
        plain = plain.lower()
    found: list[str] = []
    for word in map(str.lower, _WORD.findall(plain)):
        joined = _JOINED_AXIS.fullmatch(word) or _AXIS_FIRST.fullmatch(word)
        found += joined.groups() if joined else [word]
    return " ".join(found)


def _axes(words: Sequence[str], columns: Sequence[int]) -> list[int]:
    """The first set of columns whose names differ only in x, y or z."""
    sensors: dict[tuple[str, ...], dict[str, int]] = {}
    for column in columns:
        parts = words[column].split()
        letters = [part for part in parts if part in ("x", "y", "z")]
        if len(letters) == 1:
            stem = tuple(part for part in parts if part != letters[0])
            sensors.setdefault(stem, {}).setdefault(letters[0], column)
    return next((sorted(axes.values()) for axes in sensors.values() if len(axes) > 1), [])


def _find_all(names: Sequence[str], text: str) -> list[int]:
    whole = "," not in text or text.strip().casefold() in (name.strip().casefold() for name in names)
    return [_find(names, part) for part in ([text] if whole else text.split(","))]


def _find(names: Sequence[str], text: str) -> int:
    text = text.strip()
    if text in names:
        return names.index(text)
    for spellings in (names, [_BRACKETS.sub("", name) for name in names]):
        for column, name in enumerate(spellings):
            if name.strip().casefold() == text.casefold():
                return column
    if text.isdecimal() and len(text) < 9 and int(text) < len(names):
        return int(text)
    raise UserError(f"there is no channel {text!r}. The channels are {_listing(names)}.")


def _listing(names: Sequence[str], limit: int = 20) -> str:
    shown = ", ".join(f"{column}: {name!r}" for column, name in enumerate(names[:limit]))
    return (shown or "none") + (f" and {len(names) - limit} more" if len(names) > limit else "")
