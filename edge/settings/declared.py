"""Every setting, declared once. A field `sample_rate` is `--sample-rate` and the TOML key `sample_rate`."""

# ruff: noqa: RUF009 (`_setting` returns a `field`)

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from edge.machine.components import (
    RATE_LIMITS_HZ,
    RPM_LIMITS,
    Bearing,
    Belt,
    EstimatedBearing,
    GearStage,
    Machine,
    Vanes,
)
from edge.machine.drive_train import assembled
from edge.settings import values
from edge.settings.values import MACHINE_CLASSES, Broker, SpeedRegister, number, on_shaft, one_of, whole
from firmware_bridge.errors import UsageError
from firmware_bridge.stream import StatedUnit

if TYPE_CHECKING:
    from firmware_bridge.source import Link

Group = Literal["point", "machine", "signal", "model", "port", "plant"]


@dataclass(frozen=True)
class Option:
    group: Group
    metavar: str
    help: str
    parse: Callable[[str], object] = str
    repeats: bool = False
    secret: bool = False  # never taken from a command line


def _setting(*arguments: Any, default: object = None, **more: Any) -> Any:
    option = Option(*arguments, **more)
    return field(default=() if option.repeats else default, repr=not option.secret, metadata={"": option})


@dataclass(frozen=True)
class Settings:
    name: str | None = _setting("point", "POINT", "the measuring point's name", values.point_name)
    state: Path | None = _setting("point", "DIR", "where all that is learned about it is kept", values.path)
    asset: str | None = _setting(
        "point", "MACHINE", "a name that the points on one machine share", values.point_name
    )

    rpm: float | None = _setting("machine", "N", "shaft speed, as well as you know it", number(*RPM_LIMITS))
    rpm_range: tuple[float, float] | None = _setting(
        "machine", "LOW,HIGH", "the speeds of a variable-speed drive", values.rpm_range
    )
    bearing: tuple[tuple[str, str], ...] = _setting(
        "machine",
        "[NAME=]TYPE[@SHAFT]",
        "a bearing's designation, such as 6205; may repeat. SHAFT is belt, gear1, gear2, ... or a ratio",
        on_shaft(str),
        repeats=True,
    )
    geometry: tuple[tuple[Bearing, str], ...] = _setting(
        "machine",
        "N,BALL,PITCH[,ANGLE]",
        "a bearing by its dimensions",
        on_shaft(values.geometry),
        repeats=True,
    )
    orders: tuple[tuple[Bearing, str], ...] = _setting(
        "machine",
        "BPFO,BPFI,BSF,FTF",
        "a bearing by multiples of shaft speed",
        on_shaft(values.orders),
        repeats=True,
    )
    gear: tuple[GearStage, ...] = _setting(
        "machine",
        "DRIVING:DRIVEN",
        "the teeth of a gear stage; repeat it in order",
        values.gear,
        repeats=True,
    )
    belt: Belt | None = _setting(
        "machine", "DRIVING,DRIVEN,LENGTH", "pulley diameters and belt length, in one unit", values.belt
    )
    vanes: tuple[tuple[Vanes, str], ...] = _setting(
        "machine", "N[@SHAFT]", "vanes or blades; may repeat", on_shaft(values.vanes), repeats=True
    )
    catalogue: Path | None = _setting("machine", "FILE", "your own list of bearings", values.path)
    tacho_pulses: int = _setting("machine", "N", "tachometer pulses per turn", whole(1, 4096), default=1)
    machine_class: tuple[float, float, float] = _setting(
        "machine",
        "CLASS",
        f"sets the velocity zones: {', '.join(MACHINE_CLASSES)}; large is over 300 kW",
        one_of(dict(MACHINE_CLASSES)),
        default=Machine.zone_limits_mm_s,
    )
    zone_limits: tuple[float, float, float] | None = _setting(
        "machine", "AB,BC,CD", "your own velocity zone limits in mm/s", values.zone_limits
    )

    sample_rate: float | None = _setting(
        "signal", "HZ", "where the source does not say", number(*RATE_LIMITS_HZ)
    )
    channel: tuple[str, ...] = _setting(
        "signal", "NAME|INDEX", "the channel to judge; repeat it for the axes of one sensor", repeats=True
    )
    unit: StatedUnit | None = _setting(
        "signal",
        "g|mg|m/s2|mm/s2",
        "where the source does not say",
        one_of(
            {"g": "g", "mg": "mg"} | {f"{m}/s{n}": f"{m}/s2" for m in ("m", "mm") for n in ("2", "^2", "²")}
        ),
    )
    tacho: str | None = _setting("signal", "CHANNEL", "the channel that holds a tachometer's pulses")

    model: Path | None = _setting("model", "PATH", "a model bundle, in place of the shipped one", values.path)
    provider: str | None = _setting("model", "NAME", "an onnxruntime execution provider")

    port: str | None = _setting(
        "port",
        "PORT",
        "a serial port, a pyserial URL, audio:NAME, mqtt[s]://HOST/TOPIC, or - for standard input",
        values.sensor_port,
    )
    baud: int | None = _setting("port", "N", "found by listening if not given", whole(2400, 50_000_000))
    protocol: str = _setting(
        "port",
        "auto|frames|text|picoquake",
        "what the sensor speaks",
        one_of({name: name for name in ("auto", "frames", "text", "picoquake")}),
        default="auto",
    )
    dtr: bool | None = _setting("port", "on|off", "the level of the DTR line", values.switch)
    rts: bool | None = _setting("port", "on|off", "the level of the RTS line", values.switch)
    duration: float | None = _setting("port", "SECONDS", "end after this much signal", number(0.001, 1e9))
    sensitivity: float | None = _setting(
        "port", "MV_PER_G", "of the IEPE sensor on a 485B39", number(0.01, 100_000)
    )
    snapshot_interval: float = _setting(
        "port", "SECONDS", "between a wireless sensor's snapshots", number(1, 7 * 86_400), default=3600.0
    )

    mqtt: Broker | None = _setting("plant", "mqtt[s]://[USER@]HOST[:PORT]", "publish here", values.broker)
    mqtt_password: str | None = _setting("plant", "", "the broker's password", secret=True)
    mqtt_ca: Path | None = _setting(
        "plant", "FILE", "the authority that signed the broker's key", values.path
    )
    mqtt_cert: Path | None = _setting("plant", "FILE", "this device's certificate", values.path)
    mqtt_key: Path | None = _setting("plant", "FILE", "that certificate's private key", values.path)
    home_assistant: bool = _setting(
        "plant", "on|off", "announce the point to Home Assistant over MQTT", values.switch, default=True
    )
    speed_topic: str | None = _setting("plant", "TOPIC", "where a drive publishes its rpm", values.topic)
    metrics: tuple[str, int] | None = _setting(
        "plant", "[HOST:]PORT", "serve Prometheus metrics; on loopback without a HOST", values.listen_address
    )
    modbus: tuple[str, int] | None = _setting(
        "plant", "[HOST:]PORT", "serve Modbus TCP; on loopback without a HOST", values.listen_address
    )
    speed_register: SpeedRegister | None = _setting(
        "plant", "modbus://HOST[:PORT]/ADDRESS", "where a drive holds its speed", values.speed_register
    )
    notify: tuple[str, ...] = _setting("plant", "", "Apprise addresses", repeats=True, secret=True)
    on_event: Path | str | None = _setting(
        "plant", "PROGRAM", "run on each change, with the event's JSON on standard input", values.program
    )

    @property
    def model_path(self) -> str | None:
        return str(self.model) if self.model else None

    def machine(self) -> Machine:
        zones = self.zone_limits or self.machine_class
        bare = Machine(
            self.rpm,
            self.rpm_range,
            (),
            self.tacho_pulses,
            zones,
            gears=self.gear,
            belt=self.belt,
            asset=self.asset,
        )
        named = [(part, shaft) for text, shaft in self.bearing for part in self._look_up(text)]
        return assembled(bare, [*named, *self.geometry, *self.orders], self.vanes)

    def _look_up(self, text: str) -> list[Bearing | EstimatedBearing]:
        from edge.machine.catalogue import identify

        name, designation = values.split_name(text)
        return [replace(each, name=name or each.name) for each in identify(designation, self.catalogue)]

    def link(self) -> Link:
        from firmware_bridge.source import Link

        if self.port is None:
            raise UsageError("no sensor is given: add --port PORT. `edge-diag ports` lists the ports.")
        return Link(
            port=self.port,
            baud=self.baud,
            protocol=self.protocol,
            rate_hz=self.sample_rate,
            unit=self.unit,
            channels=self.channel,
            tacho=self.tacho,
            dtr=self.dtr,
            rts=self.rts,
        )


OPTIONS: dict[str, Option] = {each.name: each.metadata[""] for each in fields(Settings)}
