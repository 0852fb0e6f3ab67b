"""Serves the points' registers over Modbus TCP. They are worked out when they are read."""

from __future__ import annotations

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from edge.outputs.health import Health
from edge.outputs.registers import REGISTERS_PER_POINT, registers
from firmware_bridge.errors import UserError

UNIT = 1
_READS = (3, 4)  # holding registers too, for clients that read no others


def _device(points: Sequence[Health]) -> SimDevice:
    async def refresh(
        function: int, _start: int, address: int, count: int, table: list[int], _written: object
    ) -> ExcCodes | None:
        if function not in _READS:
            return ExcCodes.ILLEGAL_FUNCTION
        size = REGISTERS_PER_POINT
        for index in range(address // size, (address + count - 1) // size + 1):
            table[index * size : (index + 1) * size] = registers(points[index])
        return None

    block = SimData(0, count=REGISTERS_PER_POINT * len(points), datatype=DataType.REGISTERS, readonly=True)
    return SimDevice(UNIT, block, action=refresh)


@contextmanager
def serving_modbus(address: tuple[str, int], points: Sequence[Health]) -> Iterator[None]:
    async def listen() -> ModbusTcpServer:
        server = ModbusTcpServer(_device(points), address=address)
        await server.serve_forever(background=True)
        # Connections inherit this. A PLC that loses power does not close its connection.
        for listener in cast(asyncio.Server, server.transport).sockets:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        return server

    logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # or each bad request would fill the log
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="modbus", daemon=True)
    thread.start()
    try:
        try:
            server = asyncio.run_coroutine_threadsafe(listen(), loop).result()
        except (RuntimeError, UnicodeError):
            raise UserError(
                f"cannot serve Modbus on {address[0]}:{address[1]}: the port is in use, the host is not this "
                "device, or a port below 1024 needs a privilege. Give another --modbus, such as 5020."
            ) from None
        try:
            yield
        finally:
            asyncio.run_coroutine_threadsafe(server.shutdown(), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
