"""Parsers for the text of a setting. Each raises ValueError, saying what it expected."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qsl, unquote, urlsplit

from edge.machine.components import RPM_LIMITS, Bearing, Belt, GearStage, Vanes

MAX_NAME_BYTES = 80  # three times this, once escaped, is still a legal file name
MAX_ORDER = 500.0
STANDARD_INPUT, AUDIO, SNAPSHOTS = "-", "audio:", ("mqtt://", "mqtts://")  # ports that are not serial
Part = TypeVar("Part")

# ISO 10816-3: the limits between zones A/B, B/C and C/D in mm/s.
MACHINE_CLASSES = {
    "medium-rigid": (1.4, 2.8, 4.5),
    "medium-flexible": (2.3, 4.5, 7.1),
    "large-rigid": (2.3, 4.5, 7.1),
    "large-flexible": (3.5, 7.1, 11.0),
}


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls: bool
    user: str | None


@dataclass(frozen=True)
class SpeedRegister:
    host: str
    port: int
    address: int  # as on the wire, from 0
    unit: int = 1
    scale: float = 1.0  # rpm for each count
    type: str = "int16"
    table: str = "holding"
    words: str = "high-first"


def number(low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            raise ValueError(f"{text!r} is not a plain number, such as 1480 or 12.5") from None
        if not low <= value <= high:
            raise ValueError(f"{text} is outside the limits, {low:.10g} to {high:.10g}")
        return value

    return parse


def whole(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        value = number(low, high)(text)
        if not value.is_integer():
            raise ValueError(f"{text} is not a whole number")
        return int(value)

    return parse


def one_of(meanings: dict[str, object]) -> Callable[[str], object]:
    def parse(text: str) -> object:
        if text.lower() not in meanings:
            raise ValueError(f"{text!r} is not one of {', '.join(meanings)}")
        return meanings[text.lower()]

    return parse


switch = one_of({"on": True, "off": False, "true": True, "false": False, "yes": True, "no": False})


def path(text: str) -> Path:
    if "\0" in text:
        raise ValueError(f"{text!r} is not a path")
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise ValueError(f"{text!r} starts in the home folder of a user who does not exist") from None


def point_name(text: str) -> str:
    if len(text.encode()) > MAX_NAME_BYTES:
        raise ValueError(f"a name may be {MAX_NAME_BYTES} bytes long at most")
    return text


def rpm_range(text: str) -> tuple[float, float]:
    speeds = [number(*RPM_LIMITS)(part) for part in re.split(r"[,:-]", text)]
    if len(speeds) != 2 or speeds[0] >= speeds[1]:
        raise ValueError(f"{text!r} is not the lowest and the highest speed, such as 600,1800")
    return speeds[0], speeds[1]


def zone_limits(text: str) -> tuple[float, float, float]:
    limits = [number(0.01, 1000)(part) for part in text.split(",")]
    if len(limits) != 3 or not limits[0] < limits[1] < limits[2]:
        raise ValueError(f"{text!r} is not three rising limits in mm/s, such as 1.4,2.8,4.5")
    return limits[0], limits[1], limits[2]


def split_name(text: str) -> tuple[str, str]:
    """`DE=6205` gives ("DE", "6205"), and `6205` gives ("", "6205")."""
    name, _, value = text.rpartition("=")
    return name.strip(), value.strip()


def geometry(text: str) -> Bearing:
    name, value = split_name(text)
    parts = value.split(",")
    if len(parts) not in (3, 4):
        raise ValueError(f"{text!r} is not N,BALL,PITCH[,ANGLE], such as 9,7.94,39.04")
    ball, pitch = map(number(0.001, 100_000), parts[1:3])
    if ball >= pitch:
        raise ValueError(f"the ball diameter ({ball:g}) must be less than the pitch diameter ({pitch:g})")
    angle_deg = number(0, 90)(parts[3]) if parts[3:] else 0.0
    return replace(Bearing.from_geometry(whole(3, 200)(parts[0]), ball, pitch, angle_deg), name=name)


def orders(text: str) -> Bearing:
    name, value = split_name(text)
    parts = value.split(",")
    if len(parts) != 4:
        raise ValueError(f"{text!r} is not BPFO,BPFI,BSF,FTF, such as 3.585,5.415,2.357,0.398")
    bpfo, bpfi, bsf, ftf = map(number(0.01, MAX_ORDER), parts)
    if ftf >= 1:
        raise ValueError("FTF, the last, is always below 1: give multiples of the shaft speed, not hertz")
    if bpfo > bpfi:
        raise ValueError("BPFO comes first, and is never above BPFI: the two seem to be swapped")
    return Bearing(bpfo, bpfi, bsf, ftf, name)


def on_shaft(parse: Callable[[str], Part]) -> Callable[[str], tuple[Part, str]]:
    """Lets a value end in `@SHAFT`. Without that, the shaft is "": the one whose speed is given."""

    def parse_both(text: str) -> tuple[Part, str]:
        name, equals, value = text.rpartition("=")
        value, at, shaft = value.partition("@")
        if at and not shaft.strip():
            raise ValueError(f"{text!r} names no shaft after the @, such as @belt, @gear1 or @0.25")
        return parse(name + equals + value.strip()), shaft.strip()

    return parse_both


def gear(text: str) -> GearStage:
    name, value = split_name(text)
    parts = value.split(":")
    if len(parts) != 2:
        raise ValueError(f"{text!r} is not DRIVING:DRIVEN, the teeth of both wheels, such as 23:67")
    try:
        driving, driven = map(whole(1, 2000), parts)
    except ValueError as error:
        raise ValueError(f"{error}: give the teeth of both wheels, such as 23:67, not their ratio") from None
    # A worm has one to four starts, but its wheel has many teeth.
    if driven < 5 or (driving < 5 and driven < 18):
        raise ValueError(f"no gear has {driving} and {driven} teeth: give both counts, not their ratio")
    return GearStage(driving, driven, name)


def belt(text: str) -> Belt:
    name, value = split_name(text)
    parts = value.split(",")
    if len(parts) != 3:
        raise ValueError(f"{text!r} is not DRIVING,DRIVEN,LENGTH in one unit, such as 125,200,1400")
    driving, driven, length = map(number(0.001, 1e6), parts)
    if max(driving, driven) > 20 * min(driving, driven):
        raise ValueError(f"pulleys of {driving:g} and {driven:g} differ over 20-fold: give both in one unit")
    # The length of an open belt around two pulleys that touch.
    both = driving + driven
    shortest = both * (1 + math.pi / 2) + (driving - driven) ** 2 / (2 * both)
    if not shortest <= length <= 30 * shortest:
        raise ValueError(
            f"a belt of {length:g} does not fit pulleys of {driving:g} and {driven:g}, which need "
            f"{shortest:.4g} to {30 * shortest:.5g}: give its whole length, in the unit of the diameters"
        )
    return Belt(driving, driven, length, name)


def vanes(text: str) -> Vanes:
    name, value = split_name(text)
    return Vanes(whole(2, 200)(value), name)


def broker(text: str) -> Broker:
    # No message repeats the text, which may hold a password.
    expected = "expected mqtt://[USER@]HOST[:PORT], or mqtts:// for TLS"
    try:
        url = urlsplit(text)
        port = url.port
        (url.hostname or "").encode("idna")
    except ValueError:
        raise ValueError(expected) from None
    if url.password is not None:
        raise ValueError(
            "a password in the address would show in process lists: put it in the environment "
            "variable EDGE_DIAG_MQTT_PASSWORD, or under mqtt_password in the config file"
        )
    if url.scheme not in ("mqtt", "mqtts") or not url.hostname or url.path.strip("/"):
        raise ValueError(expected)
    tls = url.scheme == "mqtts"
    return Broker(url.hostname, port or (8883 if tls else 1883), tls, url.username and unquote(url.username))


def topic(text: str) -> str:
    if set(text) & set("+#") or not text.isprintable() or len(text) > 1000:
        raise ValueError(f"{text!r} is not one MQTT topic: it may hold neither + nor #")
    return text


def listen_address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    return host.strip("[]") or "127.0.0.1", whole(1, 65_535)(port)


def snapshot_source(text: str) -> tuple[Broker, str]:
    """All that follows the slash after the host is the topic, as it stands."""
    scheme, _, rest = text.partition("://")
    host, _, name = rest.partition("/")
    found = broker(f"{scheme}://{host}")
    if not name:
        raise ValueError("name the topic on which the sensor publishes, as in mqtt://HOST/sensors/pump-1")
    return found, topic(name)


def sensor_port(text: str) -> str:
    if text.startswith(SNAPSHOTS):
        snapshot_source(text)
    return text


def program(text: str) -> Path | str:
    """As in a shell, a name without a slash is looked for in PATH."""
    found = path(text)
    return found if "/" in text else text


def speed_register(text: str) -> SpeedRegister:
    def named(*names: str) -> Callable[[str], object]:
        return one_of({name: name for name in names})

    details: dict[str, Callable[[str], Any]] = {
        "unit": whole(0, 255),
        "scale": number(1e-6, 1e6),
        "type": named("int16", "uint16", "int32", "float32"),
        "table": named("holding", "input"),
        "words": named("high-first", "low-first"),
    }
    url = urlsplit(text)
    if url.scheme != "modbus" or not url.hostname or not url.path.strip("/"):
        raise ValueError("expected modbus://HOST[:PORT]/ADDRESS, such as modbus://10.0.0.5/8604?scale=0.1")
    url.hostname.encode("idna")
    given = dict(parse_qsl(url.query, keep_blank_values=True))
    if unknown := given.keys() - details.keys():
        raise ValueError(f"{min(unknown)!r} is not one of {', '.join(details)}")
    parsed = {key: details[key](value) for key, value in given.items()}
    return SpeedRegister(url.hostname, url.port or 502, whole(0, 65_535)(url.path.strip("/")), **parsed)
