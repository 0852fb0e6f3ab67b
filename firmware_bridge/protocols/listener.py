"""Recognises the protocol by listening: every decoder gets the bytes until one finds valid samples."""

from __future__ import annotations

import re

from firmware_bridge.errors import UserError
from firmware_bridge.protocols.frames import FrameDecoder
from firmware_bridge.protocols.messages import Decoder, Message
from firmware_bridge.protocols.picoquake import PicoQuakeDecoder
from firmware_bridge.protocols.text import TextDecoder

_WITMOTION_PACKET_BYTES = 11
_WITMOTION_PACKETS = 4
_WITMOTION = re.compile(rb"(?:\x55[\x50-\x5f].{9}){%d}" % _WITMOTION_PACKETS, re.DOTALL)


class Listener:
    def __init__(self, port: str, protocol: str = "auto", names: tuple[str, ...] = ()) -> None:
        self._port = port
        self._protocol = protocol
        self.text = TextDecoder(names)
        self._candidates = {
            "frames": FrameDecoder(),
            "text": self.text,
            "picoquake": PicoQuakeDecoder(),
        }
        self._tail = b""
        self.decoder: Decoder | None = None

    def feed(self, data: bytes) -> list[Message]:
        if self.decoder:
            return self.decoder.feed(data)
        notices: list[Message] = []
        for protocol, decoder in self._candidates.items():
            messages = decoder.feed(data)
            if decoder.recognised:
                if self._protocol not in ("auto", protocol):
                    raise UserError(
                        f"{self._port} speaks the protocol `{protocol}`, not `{self._protocol}`.\n"
                        "Leave out --protocol."
                    )
                self.decoder = decoder
                return messages
            notices += messages
        self._refuse_witmotion(self._tail + data)
        return notices

    def _refuse_witmotion(self, data: bytes) -> None:
        size = _WITMOTION_PACKET_BYTES
        self._tail = data[-size * _WITMOTION_PACKETS :]
        for found in _WITMOTION.findall(data):
            packets = (found[start : start + size] for start in range(0, len(found), size))
            if all(sum(packet[:-1]) % 256 == packet[-1] for packet in packets):
                raise UserError(
                    f"{self._port} is a WitMotion sensor, which is too slow for bearings: it sends at most "
                    "200 samples a second, and a fault's impacts ring at some kHz.\n"
                    "Use a sensor of 1600 Hz or more: docs/hardware.md lists some."
                )
