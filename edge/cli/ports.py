"""List the serial ports, and say what stands in the way of using them. No port is opened."""

from __future__ import annotations

import argparse
import json
import os

from firmware_bridge import devices
from firmware_bridge.protocols.frames import slow_decoding


def configure(parser: argparse.ArgumentParser) -> None:
    """There are no options."""


def execute(args: argparse.Namespace) -> int:
    found = devices.list_devices()
    for device in found:
        problems = _problems(device.path)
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
    for advice in _general_advice(bool(found)):
        print(json.dumps({"type": "advice", "source": None, "reason": advice}) if args.json else advice)
    return 0


def _problems(port: str) -> list[str]:
    problems = []
    if not os.access(port, os.R_OK | os.W_OK, effective_ids=True):
        problems.append(f"No permission. {devices.permission_advice(port)}")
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
