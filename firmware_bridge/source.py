"""A live sensor as a stream of items. A thread drains the port, so reading never waits for diagnosis."""

from __future__ import annotations

import math
import random
import time

from firmware_bridge import devices
from firmware_bridge.backlog import Attached, Backlog, Entry
from firmware_bridge.connection import Connection
from firmware_bridge.errors import UserError
from firmware_bridge.link import Link
from firmware_bridge.port import Port, PortLostError
from firmware_bridge.receiver import Receiver
from firmware_bridge.search import BAUD_RATES, Search
from firmware_bridge.stream import Notice, Silence
from firmware_bridge.threaded import ThreadedInput

__all__ = ["Link", "Sensor"]

_READ_TIMEOUT_S = 0.25
_REOPEN_INTERVAL_S = 0.5
_DEAD_URL_S = 15.0  # a network peer that loses power does not close its connection
# Letting bytes gather saves most of the processor time. A fixed wait would beat against the sensor's own
# rhythm, and bias the measured rate.
_GATHER_S = (0.004, 0.016)
_ATTENTIVE_TIMES = 5
_BEHIND_BYTES = 3500  # near the terminal's buffer, at which drivers hold the sensor off


class Sensor(ThreadedInput):
    """Entering opens the port, or raises UserError. Iteration is endless, with an item every second."""

    def __init__(self, link: Link, *, measure_first: bool = False) -> None:
        """`measure_first` holds samples back until a declared rate is checked, so that it will not change."""
        super().__init__(Backlog())
        self.link = link
        self._connection = Connection(link)
        self._receiver = Receiver(link, measure_first)
        self._search = self._new_search(link.baud or BAUD_RATES[0])
        self._outage = ""
        self._opened_s = 0.0

    def __enter__(self) -> Sensor:
        self._first_port = self._connection.open(self._search.baud)
        self.identity = self._connection.identity
        self._opened_s = time.monotonic()
        return super().__enter__()

    def _silence(self, seconds: float) -> Silence:
        """Counts from the last sample on the wire, which the receiver may still hold back."""
        receiver, port = self._receiver, self.link.port
        seconds = time.monotonic() - (receiver.last_sample_s or self._opened_s)
        heard = self._search.explain()
        if self._outage or receiver.sensor_error:
            return Silence(seconds, self._outage or receiver.sensor_error)
        if receiver.measuring and seconds < 2:
            return Silence(seconds, "measuring the sample rate")
        if heard:
            return Silence(seconds, f"{port} {heard}")
        if receiver.last_sample_s:
            return Silence(seconds, f"{port} has stopped sending samples: check the sensor and its cable")
        return Silence(
            seconds, f"{port} is open, but sends no samples: check the firmware, or try --dtr and --rts"
        )

    def _new_search(self, baud: int) -> Search:
        return Search(
            baud, fixed=self.link.baud is not None or self.link.port.lower().startswith("socket://")
        )

    def _read(self) -> None:
        port: Port | None = self._first_port
        while port:
            try:
                self._drain(port)
                return
            except PortLostError:
                self._outage = f"the connection to {port.path} was lost"
                self._put(*self._receiver.restart(self._outage, time.monotonic()))
            finally:
                # At once: while the old port is open, a device that returns gets another name.
                port.close()
            port = self._reconnect()

    def _drain(self, port: Port) -> None:
        receiver = self._receiver
        is_url = "://" in port.path
        has_baud = self.link.baud is not None or not (is_url or devices.is_pseudo_terminal(port.path))
        heard_s = math.inf
        while not self._stopped.is_set():
            data = port.read(_READ_TIMEOUT_S)
            now_s = time.monotonic()
            self._put(*receiver.feed(data, now_s, port.baud if has_baud else None))
            if data:
                heard_s = now_s
                self._answer(port, data, now_s)
            elif is_url and now_s - heard_s > _DEAD_URL_S:
                raise PortLostError
            if len(data) < _BEHIND_BYTES:
                time.sleep(random.uniform(*_GATHER_S) / (_ATTENTIVE_TIMES if receiver.attentive else 1))
            while receiver.layout and receiver.layout.playback and self._backlog.well_stocked:
                if self._stopped.wait(0.02):
                    break
        if receiver.listener.decoder and receiver.listener.decoder.farewell:
            port.write(receiver.listener.decoder.farewell)

    def _answer(self, port: Port, data: bytes, now_s: float) -> None:
        decoder = self._receiver.listener.decoder
        if decoder:
            if self._search.explain():
                self._search = self._new_search(port.baud)
            if reply := decoder.reply():
                port.write(reply)
            return
        self._search.hear(data, now_s)
        # Once a sensor has worked, a run outlasts whatever becomes of it.
        if self._search.hopeless and self._receiver.last_sample_s is None:
            doubt = self._receiver.listener.text.doubt
            raise UserError(
                f"{self.link.port} {self._search.explain()}.\n{doubt[:1].upper()}{doubt[1:]}".strip()
            )
        if self._search.baud != port.baud:
            port.set_baud(self._search.baud)

    def _reconnect(self) -> Port | None:
        lost_s, before = time.monotonic(), self._connection.identity
        while not self._stopped.wait(_REOPEN_INTERVAL_S):
            try:
                port = self._connection.reopen(self._search.baud, time.monotonic() - lost_s)
            except UserError as error:
                self._outage = " ".join(str(error).splitlines())
                continue
            self._outage = ""
            identity = self._connection.identity
            which = "the sensor is back" if identity == before else f"another device, {identity}, is now"
            self._put(Attached(identity), Notice("reconnected", f"{which} on {port.path}"))
            return port
        return None

    def _put(self, *entries: Entry) -> None:
        if entries:
            self._backlog.put(list(entries))
