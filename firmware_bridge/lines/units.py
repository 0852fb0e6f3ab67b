"""Units as files and sketches spell them."""

from __future__ import annotations

import re

from firmware_bridge.stream import Unit

STANDARD_GRAVITY = 9.80665

_ACCELERATION: dict[str, tuple[Unit, float]] = {
    "g": ("g", 1.0),
    "gs": ("g", 1.0),
    "gn": ("g", 1.0),
    "mg": ("g", 1e-3),
    "ug": ("g", 1e-6),
    "m/s2": ("m/s2", 1.0),
    "cm/s2": ("m/s2", 1e-2),
    "mm/s2": ("m/s2", 1e-3),
    "in/s2": ("m/s2", 0.0254),
    "ft/s2": ("m/s2", 0.3048),
}
_SECONDS = {
    spelling: seconds
    for seconds, spellings in {
        86400.0: "d day days",
        3600.0: "h hr hour hours",
        60.0: "min minute minutes",
        1.0: "s sec secs second seconds sek",
        1e-3: "ms msec millis millisec millisecond milliseconds",
        1e-6: "us usec micros microsec microsecond microseconds",
        1e-9: "ns nsec nanos nanosecond nanoseconds",
    }.items()
    for spelling in spellings.split()
}
# U+FFFD stands where a Windows code page had a micro sign or a superscript two.
_MICRO = re.compile("[\u00b5\u03bc\ufffd](?=s)")
_OTHER = re.compile(
    r"[mk]?v(olts?)?|k?n|nm|[mk]?a|k?w|[hkm]?pa|m?bar|psi|k?hz|rpm|db|%|lsb|counts?|raw|[mu\u00b5n]t|gauss"
    r"|(deg|[\u00b0\ufffd\udcb0*]) ?[cfk]?|[cf]|m?dps|mils?|ips|[mu\u00b5]?m"
    r"|(rad|deg|\u00b0|[mc]?m|in)/s(ec)?",
    re.IGNORECASE,
)
_PER_SECOND_SQUARED = re.compile("(/|_|per)?s(ec)?(\\^?2|\\*\\*2|\u00b2|\ufffd|/s|s|\\^?-2|\u207b\u00b2)$")
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_SPELLED_OUT = re.compile(r"[\s_](m)?m_?(per_|p)?s(_?2|s)$", re.IGNORECASE)  # as in a variable: x_ms2
_LAST_WORD = re.compile(r"(?:[\s_:]|\s/|(?<=[a-z])(?=[A-Z]))([^\s_:]+?)$")


def acceleration(label: str | None) -> tuple[Unit, float] | None:
    """The unit that values in `label` are given in, and the factor that takes them there."""
    if label is None:
        return None
    plain = re.sub("[\\s'.\u00b7]", "", label.lower().replace("\u00b5g", "ug"))
    return _ACCELERATION.get(_PER_SECOND_SQUARED.sub("/s2", plain).replace("mp/", "m/"))


def seconds_per(label: str | None) -> float | None:
    return _SECONDS.get(_MICRO.sub("u", (label or "").strip().lower()))


def is_unit(label: str) -> bool:
    return bool(acceleration(label) or seconds_per(label) or _OTHER.fullmatch(label))


def symbol(label: str | None) -> str | None:
    """Oscilloscopes spell their unit out."""
    return "V" if label and label.lower() in ("volt", "volts") else label


def unit_in(name: str) -> str | None:
    """The unit in a heading such as "X (m/s^2)", "x_g", "t/ms" or "millis"."""
    name = name.replace("\uff08", "(").replace("\uff09", ")")
    # "(Trigger)", "(DC)" and the range "(16g)" are remarks, not units.
    for text in reversed(_BRACKETED.findall(name)):
        if is_unit(text.strip()) or re.fullmatch(r"[^\W\d]{1,4}/[^\W\d]{1,4}\S{0,2}", text.strip()):
            return str(text.strip())
    name = _BRACKETED.sub("", name).strip()
    last = _LAST_WORD.search(name)
    if last and acceleration(last[1]):
        return last[1]
    if spelled := _SPELLED_OUT.search(name):
        return "mm/s2" if spelled[1] else "m/s2"
    word = last[1] if last else name
    return next((text for text in (word, word.rpartition("/")[2]) if seconds_per(text)), None)
