"""Records from a sound device, in a process of its own.

PortAudio lists the devices once, when it starts, and may hang on one that is unplugged. A new process sees
the device come back, and leaves other points' streams alone. Nor does retraining ever hold this one up.

The request is JSON on standard input. Standard output gets a line of JSON, which describes the device or
holds an `error`, and then blocks: a byte that is 1 after an overrun, and BLOCK_FRAMES frames of float32.
"""

from __future__ import annotations

import json
import sys
from typing import Any

BLOCK_FRAMES = 4096
MAX_CHANNELS = 8
_BUFFER_S = 0.5


def _find(devices: list[dict[str, Any]], wanted: str) -> dict[str, Any]:
    found = [each for each in devices if each["name"] == wanted]
    found = found or [each for each in devices if wanted and wanted.casefold() in each["name"].casefold()]
    if len(found) == 1:
        return found[0]
    listed = ", ".join(repr(each["name"]) for each in found or devices)
    if found:
        raise LookupError(f"several sound devices have {wanted!r} in their name: {listed}. Give more of it")
    seen = f"no free sound device has {wanted!r} in its name" if wanted else "no sound device is named"
    raise LookupError(
        f"{seen}. {f'These can record: {listed}' if listed else 'None can record'}. One that is missing is "
        "unplugged, in use by another program, or closed to this user, who must be in the group `audio`"
    )


def _tell(**facts: object) -> None:
    print(json.dumps(facts), flush=True)


def main() -> None:
    request = json.loads(sys.stdin.readline())
    try:
        import sounddevice
    except OSError:
        _tell(error="the library PortAudio is missing: run `sudo apt-get install libportaudio2`")
        return
    try:
        inputs = [each for each in sounddevice.query_devices() if each["max_input_channels"]]
        device = _find(inputs, request["name"])
    except LookupError as error:
        _tell(error=str(error))
        return
    # A sound server claims dozens of channels, whatever is behind it.
    channels = device["max_input_channels"] if device["max_input_channels"] <= MAX_CHANNELS else 2
    rate_hz = request["rate_hz"] or device["default_samplerate"]
    try:
        stream = sounddevice.RawInputStream(rate_hz, 0, device["index"], channels, "float32", _BUFFER_S)
        stream.start()
    except sounddevice.PortAudioError as error:
        _tell(
            error=f"{device['name']!r} does not record at {rate_hz:g} Hz ({error.args[0]}). Its own rate is "
            f"{device['default_samplerate']:g} Hz: try without --sample-rate, and close other programs"
        )
        return
    _tell(name=device["name"], rate_hz=stream.samplerate, channels=channels)
    while True:
        frames, overrun = stream.read(BLOCK_FRAMES)
        sys.stdout.buffer.write(bytes([overrun]) + frames[:])
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
