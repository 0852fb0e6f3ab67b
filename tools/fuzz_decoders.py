"""Feeds the decoders damaged streams, and stops at the first broken promise.

    python tools/fuzz_decoders.py --seconds 180 [--seed 0]

No decoder may crash, warn, or give a sample that is not finite. Frames and text must give the same
result however the bytes are cut. Frames must give only right samples, and account for all the others.
"""

from __future__ import annotations

import argparse
import random
import time
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from itertools import count, pairwise

import numpy as np

from firmware_bridge.errors import UserError
from firmware_bridge.link import Link
from firmware_bridge.protocols import frames, picoquake
from firmware_bridge.protocols.messages import Decoder, Lost, Message, Rows
from firmware_bridge.protocols.senders import FrameSender, PicoQuakeSender
from firmware_bridge.protocols.text import TextDecoder
from firmware_bridge.receiver import Packed, Receiver
from firmware_bridge.search import Search
from firmware_bridge.stream import Format, Gap, Samples

FORMAT = Format(4000.0, ("x", "y", "z"), "g")
TOKENS = (
    *(b"\0", b"\n", b"\r", b",", b";", b":", b"=", b".", b"-", b"e", b"e19", b"nan", b"ERR", b"\xff", b"x:"),
    *(
        b" " * 40,
        b"9" * 19,
        b"9" * 2000,
        b"\nboot ok\n",
        b"\nt,x,y,z\n",
        b"\x00\x01",
        b"\x00\x02",
        b"\x55\x51",
    ),
)
LINES = (
    "Accel X: {1:.2f}, Y: {2:.2f}, Z: {3:.2f} m/s^2\r\nTemperature: 24.5 C\r\n\r\n",
    '{{"n":{0},"acc":[{1:.2f},{2:.2f},{3:.2f}]}}\n',
    "{1:.2f} {2:.2f} {3:.2f} " * 8 + "\n",
    *("{1:.4f},{2:.4f},{3:.4f}\r\n", "{1:g}\n", "{1:.0f} {2:.0f}\n", "x:{1:.2f}\ty:{2:.2f}\tz:{3:e}\n"),
    *("{0},{1:.3f}\n", "t={0}; a={1:.3f}g\r", "{4:.6f},{1},{2},{3}\n", "{4:.2f},{1:.1f}\n"),
)


def signal(rng: random.Random) -> Samples:
    counts = np.random.default_rng(rng.getrandbits(32)).normal(0, rng.choice((0, 1, 500)), (600, 3))
    return (np.rint(counts) / 256).astype(np.float32)


def damage(wire: bytes, rng: random.Random) -> bytes:
    data = bytearray(wire)
    for _ in range(rng.choice((0, 1, 3, 10, 60))):
        at, length = rng.randrange(len(data) + 1), rng.choice((0, 1, 1, 5, rng.randrange(400)))
        flipped = bytes(octet ^ 1 << rng.randrange(8) for octet in data[at : at + length])
        data[at : at + length] = rng.choice((b"", flipped, rng.randbytes(length), rng.choice(TOKENS)))
    return bytes(data)


def cut(wire: bytes, rng: random.Random) -> list[bytes]:
    edges = sorted(rng.choices(range(len(wire) + 1), k=rng.choice((1, 10, 200))))
    return [wire[start:stop] for start, stop in pairwise([0, *edges, len(wire)])]


def outcome(messages: list[Message]) -> list[object]:
    """Each sample and loss, whatever the blocks that they came in."""
    found: list[object] = []
    for message in messages:
        if isinstance(message, Rows):
            assert np.isfinite(message.values).all()
            found += (message.values * np.float32(message.scale)).tolist()
        elif isinstance(message, Lost):
            found.append(message)
    return found


def decode(make: Callable[[], Decoder], wire: bytes, rng: random.Random) -> list[object]:
    decoder = make()
    found = outcome([message for piece in cut(wire, rng) for message in decoder.feed(piece)])
    assert found == outcome(make().feed(wire)), "the result depends on the cuts"
    return found


def frame_case(rng: random.Random) -> bytes:
    samples, sender = signal(rng), FrameSender(index=rng.choice((1, 2**32 - 301)))
    sender.begin(FORMAT)
    first, *middle, last = map(sender.send, np.split(samples, 20))
    sender.greet()
    wire = first + damage(b"".join(middle), rng) + b"\0" + last + sender.send(samples[-1:])
    sent, position = [*samples.tolist(), samples[-1].tolist()], 0
    for found in decode(frames.FrameDecoder, wire, rng):
        assert isinstance(found, Lost) or found == sent[position], "a wrong sample"
        position += (found.samples or 0) if isinstance(found, Lost) else 1
    assert position == len(sent), "samples are not accounted for"
    return wire


def faulty_firmware_case(rng: random.Random) -> bytes:
    """Nonsense under a right checksum."""
    fields = frames.DESCRIPTOR_FIELDS.pack(1, 1, 0, rng.randrange(16), 1, 0, 3200, 0.004, 16)
    descriptor = bytearray(fields)
    for _ in range(rng.randrange(4)):
        descriptor[rng.randrange(len(fields))] = rng.randrange(256)
    wire = frames.frame(bytes(descriptor))
    crc = zlib.crc32(descriptor)
    for _ in range(30):
        header = frames.SAMPLES_HEADER.pack(2, rng.randrange(3), crc, rng.choice((0, rng.getrandbits(32))))
        wire += frames.frame(
            rng.choice((header, header, b"\1", b"\3", b"")) + rng.randbytes(rng.randrange(50))
        )
    decode(frames.FrameDecoder, wire, rng)
    return wire


def text_case(rng: random.Random) -> bytes:
    form = rng.choice(LINES)
    text = "".join(form.format(n, *row, n / 3200) for n, row in enumerate(signal(rng).tolist()))
    wire = damage(text.encode(), rng)
    decode(TextDecoder, wire, rng)
    return wire


def picoquake_case(rng: random.Random) -> bytes:
    sender = PicoQuakeSender()
    sender.begin(FORMAT)
    wire = (
        sender.converse(b"", 0)
        + sender.converse(picoquake.HANDSHAKE, 1)
        + sender.converse(picoquake.START, 2)
    )
    return damage(wire + sender.converse(b"", 3) + sender.send(signal(rng)[:200]), rng)


def receive(wire: bytes, rng: random.Random) -> None:
    """All that lies between the port and the queue, at odd times."""
    receiver, search, now_s = (
        Receiver(Link("fuzz", rate_hz=rng.choice((None, 4000)))),
        Search(115_200, False),
        1.0,
    )
    stream = None
    with suppress(UserError):
        for piece in [wire[:12], wire[12:60], *cut(wire[60:], rng)]:
            now_s += rng.choice((0, 0.001, 0.02, 0.02, 0.15, 0.7))
            search.hear(piece, now_s)
            assert search.explain().isprintable()
            for item in receiver.feed(piece, now_s, 115_200):
                if isinstance(item, Format):
                    stream = item
                    assert 0 < item.rate_hz < np.inf
                elif isinstance(item, Packed):
                    samples = item.unpack().samples
                    assert stream and samples.shape[1] == len(stream.axes) and np.isfinite(samples).all()
                else:
                    assert item.reason.isprintable() and not (isinstance(item, Gap) and item.seconds < 0)
            if receiver.listener.decoder:
                receiver.listener.decoder.reply()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=180, help="of processor time")
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    args = parser.parse_args()
    warnings.simplefilter("error")
    cases = (frame_case, faulty_firmware_case, text_case, text_case, picoquake_case)
    for seed in count(args.seed):
        rng = random.Random(seed)
        try:
            receive(b"".join(rng.choice(cases)(rng) for _ in range(rng.choice((1, 1, 2)))), rng)
        except Exception:
            print(f"To repeat this failure: --seed {seed}")
            raise
        if time.process_time() > args.seconds:
            print(f"{seed - args.seed + 1} cases, no failure")
            return


if __name__ == "__main__":
    main()
