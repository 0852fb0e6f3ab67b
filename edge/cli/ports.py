"""List the serial ports and sound devices, and what stands in the way of using them. None is opened."""

from __future__ import annotations

import argparse
import json
import os
import shlex
from collections.abc import Callable

from edge.live.inputs.sound_cards import SoundCard, sound_cards
from edge.settings.values import AUDIO
from firmware_bridge import devices
from firmware_bridge.protocols.frames import slow_decoding


def configure(parser: argparse.ArgumentParser) -> None:
    """There are no options."""


def execute(args: argparse.Namespace) -> int:
    found = devices.list_devices()
    for device in found:
        problems = _problems(device.path, devices.permission_advice)
        if args.json:
            record = {"type": "port", "source": device.path, "port": device.path}
            facts = {"description": device.description, "identity": device.identity}
            print(json.dumps({**record, **facts, "stable_name": _stable_name(device), "problems": problems}))
            continue
        print(f"{device.path}  {device.description}  [{device.identity}]")
        if stable := _stable_name(device):
            print(f"  A name that survives replugging: {stable}")
        for line in problems or ["Free to use"]:
            print(f"  {line}")
    for card in sound_cards():
        _show_card(card, args.json)
    for advice in _general_advice(bool(found)):
        print(json.dumps({"type": "advice", "source": None, "reason": advice}) if args.json else advice)
    return 0


def _show_card(card: SoundCard, as_json: bool) -> None:
    port = AUDIO + card.name
    problems = _problems(card.path, lambda _: "Run `sudo usermod -aG audio $USER`, then log in again")
    if as_json:
        print(json.dumps({"type": "sound_device", "source": port, "port": port, "problems": problems}))
    else:
        print(f"{shlex.quote(port)}  sound device", *(problems or ["Free to use"]), sep="\n  ")


def _problems(port: str, permission_advice: Callable[[str], str]) -> list[str]:
    problems = []
    if not os.access(port, os.R_OK | os.W_OK, effective_ids=True):
        problems.append(f"No permission. {permission_advice(port)}")
    if holders := devices.holders(port):
        problems.append(f"Busy: {', '.join(holders)} has it open. Close that first")
    return problems


def _stable_name(device: devices.Device) -> str | None:
    folder = devices.DEV / "serial" / ("by-id" if device.identity.startswith("usb:") else "by-path")
    return next((str(link) for link in sorted(folder.glob("*")) if str(link.resolve()) == device.path), None)


def _general_advice(any_port: bool) -> list[str]:
    advice = devices.driverless()
    if not any_port and not advice:
        advice.append(
            "No serial port was found. Check the cable (some only charge); without a sensor, "
            "`edge-diag simulate` plays one."
        )
    if devices.is_running("brltty") and not any(devices.BRLTTY_ADVICE in line for line in advice):
        advice.append(devices.BRLTTY_ADVICE)
    if devices.is_running("ModemManager"):
        advice.append(devices.MODEM_MANAGER_ADVICE)
    if slow := slow_decoding():
        advice.append(f"Note: {slow}.")
    return advice
