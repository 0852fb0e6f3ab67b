"""Lists the sound cards that can record, from ALSA's files. PortAudio's own list opens each device."""

from __future__ import annotations

import re
from dataclasses import dataclass

from firmware_bridge import devices

# As in " 1 [Device         ]: USB-Audio - USB Audio Device". PortAudio's names start with the last part.
_CARD = re.compile(r"^ *(\d+) \[.*?\]: .*? - (.+)$", re.MULTILINE)


@dataclass(frozen=True)
class SoundCard:
    name: str
    path: str  # of its first capture device


def sound_cards() -> list[SoundCard]:
    try:
        listing = (devices.PROC / "asound/cards").read_text(errors="replace")
    except OSError:
        return []
    return [
        SoundCard("".join(filter(str.isprintable, name)).strip(), str(captures[0]))
        for number, name in _CARD.findall(listing)
        if (captures := sorted((devices.DEV / "snd").glob(f"pcmC{number}D*c")))
    ]
