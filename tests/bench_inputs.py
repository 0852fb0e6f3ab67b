"""Times each input beside its library's bare call, and measures the memory of `run` with its outputs on.

    python tests/bench_inputs.py

It lives here for the tests' peers. Times are processor time, child processes included; the best of five.
"""

import json
import os
import queue
import re
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
from cobs import cobs
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from peers import Mosquitto, SoundCard, WebHook
from sites import OPTIONS, free_port, running, signal

from edge.live.inputs import BETWEEN_SNAPSHOTS
from edge.live.inputs.audio import AudioInput
from edge.live.inputs.audio_process import BLOCK_FRAMES
from edge.live.inputs.snapshots import Snapshots
from edge.live.inputs.standard_input import StandardInput
from edge.settings.declared import Settings
from edge.simulation.stream import simulated_stream
from firmware_bridge.emulator import Emulator
from firmware_bridge.link import Link
from firmware_bridge.protocols.senders import FrameSender, TextSender
from firmware_bridge.stream import Block

FORMAT, *BLOCKS = simulated_stream(axes=3, seconds=60)
SAMPLES = np.concatenate([block.samples for block in BLOCKS])


def timed(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def compare(title, ours, bare, signal_s):
    ours_s, bare_s = np.min([(ours(), bare()) for _ in range(5)], axis=0)
    print(f"{title}: {ours_s / bare_s:.1f} times the bare call, {100 * ours_s / signal_s:.2f} % of a core")


def standard_input(folder):
    def read():
        with path.open("rb") as file, StandardInput(Link("-", rate_hz=12_000), file.fileno()) as sensor:
            assert sum(len(item.samples) for item in sensor if isinstance(item, Block)) == len(SAMPLES)

    def as_lines():
        np.loadtxt(path, np.float32, delimiter=",", skiprows=1)

    def as_frames():
        return [cobs.decode(frame) for frame in path.read_bytes().split(b"\0")]

    for title, sender, bare in (("lines", TextSender(), as_lines), ("frames", FrameSender(), as_frames)):
        sender.begin(FORMAT)
        (path := folder / title).write_bytes(sender.send(SAMPLES))
        compare(f"standard input, {title}", lambda: timed(read), lambda bare=bare: timed(bare), 60)


def snapshots(broker, folder, count=20):
    axes = dict(zip("xyz", SAMPLES[:24_000].T.astype(float).round(4).tolist(), strict=True))
    (folder / "lines").write_text((json.dumps({"sample_rate": 12_000, **axes}) + "\n") * count)

    def publish(topic):
        with (folder / "lines").open() as lines:
            command = [
                "mosquitto_pub",
                "-h",
                "127.0.0.1",
                "-p",
                str(broker.port),
                "-q",
                "1",
                "-l",
                "-t",
                topic,
            ]
            subprocess.run(command, stdin=lines, check=True)

    def ours():
        with Snapshots(Settings(port=f"{broker.address}/ours")) as sensor:
            items = iter(sensor)
            next(item for item in items if getattr(item, "event", "") == "subscribed")
            ends = (item for item in items if item is BETWEEN_SNAPSHOTS)
            seconds = timed(lambda: publish("ours") or list(islice(ends, count)))
            next(items)
        return seconds

    def bare():
        client, payloads = Client(CallbackAPIVersion.VERSION2), queue.SimpleQueue()
        client.on_subscribe = lambda *_: payloads.put(None)
        client.on_message = lambda _client, _data, message: payloads.put(message.payload)
        client.connect("127.0.0.1", broker.port)
        client.subscribe("bare", 1)
        client.loop_start()
        payloads.get()
        seconds = timed(lambda: publish("bare") or [json.loads(payloads.get()) for _ in range(count)])
        client.disconnect()
        return seconds

    compare("snapshots", ours, bare, 2 * count)


def child_s(pid):
    return (
        sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    )


def audio(folder, blocks=48):
    card = SoundCard(folder, "card")
    os.environ.update(card.environment)
    card.plug()
    import sounddevice

    def ours():
        with AudioInput(Link("audio:card", rate_hz=48_000)) as sensor:
            lengths = (len(item.samples) for item in sensor if isinstance(item, Block))
            next(lengths)
            start_s, count = time.process_time() + child_s(sensor._process.pid), 0
            while count < blocks * BLOCK_FRAMES:
                count += next(lengths)
            return (
                (time.process_time() + child_s(sensor._process.pid) - start_s) * blocks * BLOCK_FRAMES / count
            )

    def bare():
        with sounddevice.InputStream(48_000, 0, "card", 2, "float32", 0.5) as stream:
            stream.read(BLOCK_FRAMES)
            return timed(lambda: [stream.read(BLOCK_FRAMES) for _ in range(blocks)])

    try:
        compare("audio", ours, bare, blocks * BLOCK_FRAMES / 48_000)
        with AudioInput(Link("audio:card")) as sensor:
            print(f"the recording process: {peak_mib(sensor._process.pid):.0f} MiB")
    finally:
        card.unplug()


def peak_mib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def memory(broker, folder):
    """Through commissioning, to an alarm."""
    story = [*signal(seconds=120), *signal("outer", 40)[1:]]
    with WebHook().start() as web:
        plant = ("--mqtt", broker.address, "--metrics", free_port(), "--modbus", free_port())
        for title, options, variables in (
            ("no outputs", (), {}),
            ("outputs", plant, {"EDGE_DIAG_NOTIFY": web.address}),
        ):
            options = (*options, "--state", folder / title, *OPTIONS)
            with (
                Emulator(story, speed=40) as sensor,
                running("--port", sensor.port, *options, env=os.environ | variables) as run,
            ):
                run.until(event="commissioned")
                run.until(event="alarm")
                print(f"run with {title}: {peak_mib(run.process.pid):.0f} MiB")


def main():
    with tempfile.TemporaryDirectory() as name:
        broker = Mosquitto(folder := Path(name))
        broker.start()
        try:
            standard_input(folder)
            snapshots(broker, folder)
            memory(broker, folder)
            audio(folder)
        finally:
            broker.stop()


if __name__ == "__main__":
    main()
