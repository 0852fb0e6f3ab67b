"""Makes names and units of the words around a line's numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence

from firmware_bridge.channels import array_name, is_acceleration, is_clock
from firmware_bridge.lines.units import is_unit, seconds_per

_UNIT = re.compile(r"[ \t]*[(\[]?([^\s,;|:=()\[\]{}\"']+)[)\]]?(?![^\s,;|)\]}\"'])(?![ \t]*[:=])")
_WORD = re.compile(r"(?:[(\[][^()\[\]:=\n]+[)\]]|[\w./^\u00b0%-])+")
_AXIS = re.compile("[xyz]", re.IGNORECASE)


def split_unit(between: str) -> tuple[str | None, str]:
    """Of the text after a number, the unit that it begins with and the rest."""
    found = _UNIT.match(between)
    return (found[1], between[found.end() :]) if found and is_unit(found[1]) else (None, between)


def names_of(labels: Sequence[str]) -> list[str]:
    """Take the text before each number. A label holds for the numbers after it that have none."""
    names: list[str] = []
    starts = [at for at, label in enumerate(labels) if at == 0 or _words(label)]
    for start, stop in zip(starts, [*starts[1:], len(labels)], strict=True):
        label, count = labels[start], stop - start
        words = _words(label)
        listed = (
            re.search(rf"\w+(?: ?[,/] ?\w+){{{count - 1}}}(?![ ,/]+\w)", label) if 1 < count < 10 else None
        )
        if listed:  # as in "Accel (x,y,z):"
            stem = _words(label[: listed.start()] + " " + label[listed.end() :])
            names += [" ".join([*stem, word]) for word in re.findall(r"\w+", listed[0])]
        else:
            names += run_names(" ".join(words), count)
    return _with_late_prefixes(_with_prefixes(names))


def run_names(label: str, count: int) -> list[str]:
    """Names for numbers that share one label. Of six or nine, the first three are the accelerometer's."""
    if count == 1 or not label or is_clock(label):
        return [label] + [""] * (count - 1)
    axes = "xyz" if count in (3, 6, 9) else ""
    return [f"{label} {axis}" for axis in axes] + [f"{label}.{at}" for at in range(len(axes), count)]


def shared_units(
    names: Sequence[str], units: Sequence[str | None], cells: Sequence[str] = ()
) -> list[str | None]:
    """The unit of one axis is that of the same sensor's other axes, and of no other number.

    Of numbers without names, it is that of the two before, if `cells` shows that they are printed alike.
    """
    shared = list(units)
    groups: list[list[int]] = []
    for at, name in enumerate(names):
        others = [_bare(names[member]) for member in groups[-1][:3]] if groups else []
        if name and others and _stem(_bare(name)) == _stem(others[0]) and _bare(name) not in others:
            groups[-1].append(at)
        else:
            groups.append([at])
        unnamed = at >= 2 and cells and not any([*names[at - 2 : at + 1], *units[at - 2 : at]])
        if unnamed and units[at] and len({"." in cell for cell in cells[at - 2 : at + 1]}) == 1:
            groups[-1] = [at - 2, at - 1, at]
    for group in groups:
        stated = {units[at] for at in group} - {None}
        if len(stated) == 1 and not seconds_per(unit := stated.pop()):
            for at in group:
                shared[at] = unit
    return shared


def _bare(name: str) -> str:
    return re.sub(r" ?[(\[][^\d()\[\]][^()\[\]]*[)\]]", "", name)


def _words(label: str) -> list[str]:
    return [word for word in _WORD.findall(label) if any(map(str.isalnum, word))]


def _stem(name: str) -> str:
    return array_name(name) or _AXIS.sub("x", name)


def _with_prefixes(names: list[str]) -> list[str]:
    """In "Acceleration X: 1, Y: 2", the first word belongs to both."""
    group: list[str] = []
    for at, name in enumerate(names):
        prefix = group[0][: max(0, len(group[0]) - len(name))] if group and name else ""
        if group and prefix[-1:] in ("", " ") and _stem(prefix + name) == _stem(group[0]) and len(group) < 3:
            names[at] = name if prefix + name in group else prefix + name
            group = [name] if prefix + name in group else [*group, prefix + name]
        else:
            group = [name]
    return names


def _with_late_prefixes(names: list[str]) -> list[str]:
    """In "Z: 1, Y: 2, Acceleration X: 3", the word belongs to all three.

    It does not in "X: 1, Y: 2, Gyro Z: 3", where it names another quantity.
    """
    for at in range(len(names) - 2):
        three = names[at : at + 3]
        parts = [_bare(name).rpartition(" ") for name in three]
        prefixes = {prefix for prefix, _, _ in parts} - {""}
        all_axes = sorted(axis.lower() for _, _, axis in parts) == ["x", "y", "z"]
        if not (all_axes and len(prefixes) == 1 and is_acceleration(prefix := prefixes.pop())):
            continue
        # A prefix that has three axes of its own is another sensor's.
        if sum(name.startswith(f"{prefix} ") for name in names) < 3:
            names[at : at + 3] = [f"{prefix} {name.removeprefix(f'{prefix} ')}" for name in three]
    return names
