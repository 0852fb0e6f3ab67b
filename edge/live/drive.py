"""Reads the shaft speed from a drive's Modbus register, in a thread of its own."""

from __future__ import annotations

import logging
import struct
import threading
from collections import deque

from pymodbus.client import ModbusTcpClient
from pymodbus.exceptions import ModbusException

from edge.machine.components import RPM_LIMITS
from edge.settings.values import SpeedRegister
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Notice, Speed

POLL_EVERY_S = 1.0
TIMEOUT_S = 1.5
_LAYOUTS = {"int16": ">h", "uint16": ">H", "int32": ">i", "float32": ">f"}


class Drive:
    def __init__(self, register: SpeedRegister) -> None:
        logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # it would log each failed poll
        self.inbox: deque[Notice | Speed] = deque(maxlen=100)  # for the monitor
        self._register = register
        self._closed = threading.Event()
        threading.Thread(target=self._poll, name="drive", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _poll(self) -> None:
        register, last_rpm, lost = self._register, None, False
        where = f"register {register.address} of {register.host}:{register.port}"
        client = ModbusTcpClient(register.host, port=register.port, timeout=TIMEOUT_S, retries=1)
        while not self._closed.is_set():
            try:
                rpm = self._read(client)
                if lost:
                    self.inbox.append(Notice("speed_restored", f"{where} gives the speed again."))
            except UserError as error:
                rpm = None
                if not lost:
                    reason = f"no speed from {where}: {error}. The speed is found from the signal."
                    self.inbox.append(Notice("speed_lost", reason))
            if rpm != last_rpm:
                self.inbox.append(Speed(rpm))
            last_rpm, lost = rpm, rpm is None
            self._closed.wait(POLL_EVERY_S)
        client.close()

    def _read(self, client: ModbusTcpClient) -> float:
        register, layout = self._register, struct.Struct(_LAYOUTS[self._register.type])
        read = client.read_input_registers if register.table == "input" else client.read_holding_registers
        try:
            answer = read(register.address, count=layout.size // 2, device_id=register.unit)
        except (ModbusException, OSError):
            client.close()
            raise UserError("it does not answer. Check the host, the port and the unit") from None
        if answer.isError() or len(answer.registers) != layout.size // 2:
            raise UserError(
                "it refuses the request. Check the unit, the table and the address, which counts from 0"
            )
        words = answer.registers[::-1] if register.words == "low-first" else answer.registers
        (value,) = layout.unpack(struct.pack(f">{len(words)}H", *words))
        rpm = abs(float(value)) * register.scale  # reverse is negative
        if not rpm <= RPM_LIMITS[1]:
            raise UserError(
                f"it gives {rpm:.6g} rpm, and the limit is {RPM_LIMITS[1]:.0f}. Check type and scale"
            )
        return rpm
