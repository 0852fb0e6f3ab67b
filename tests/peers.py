"""What a plant has, on loopback: a broker, a web hook, a mail server and a sound card."""

import asyncio
import email
import email.policy
import getpass
import json
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from sites import eventually, free_port
from support import extra, program


class Mosquitto:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.address = f"mqtt://127.0.0.1:{self.port}"

    def start(self, more=""):
        config = self.folder / "mosquitto.conf"
        config.write_text(
            f"user {getpass.getuser()}\npersistence true\npersistence_location {self.folder}/\n"
            f"per_listener_settings true\n{more}\nlistener {self.port} 127.0.0.1\nallow_anonymous true\n"
        )
        self.process = subprocess.Popen([program("mosquitto"), "-c", config], stderr=subprocess.DEVNULL)
        eventually(self._listens)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()

    @contextmanager
    def listening(self):
        """A subscriber with a persistent session. Yields its client, and the payloads by topic."""
        heard, subscribed = {}, []
        client = Client(CallbackAPIVersion.VERSION2, "plant", clean_session=False)
        client.on_message = lambda _c, _d, m: heard.setdefault(m.topic, []).append(
            m.payload.decode("latin-1")
        )
        client.on_connect = lambda *_: client.subscribe("#", qos=1)
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        try:
            eventually(lambda: subscribed)
            yield client, heard
        finally:
            client.disconnect()
            client.loop_stop()


class Receiver:
    """`mood` is "takes", "refuses" or "hangs". `tries` counts the messages that it saw."""

    def __init__(self):
        self.port, self.mood, self.tries, self.taken = free_port(), "takes", 0, []
        self._server = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def titles(self):
        return [each["title"] for each in self.taken]


class WebHook(Receiver):
    @property
    def address(self):
        return f"json://127.0.0.1:{self.port}/s3cret-token"

    def start(self):
        hook, self._stopped = self, threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, mood = self.rfile.read(int(self.headers["Content-Length"])), hook.mood
                hook.tries += 1
                if mood == "hangs":
                    hook._stopped.wait(60)
                    return
                if mood == "takes":
                    hook.taken.append(json.loads(body))
                self.send_response(200 if mood == "takes" else 503)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def stop(self):
        if server := self._server:
            self._server = None
            self._stopped.set()
            server.shutdown()
            server.server_close()


class MailServer(Receiver):
    @property
    def address(self):
        return f"mailto://127.0.0.1:{self.port}?from=pump@plant.test&to=crew@plant.test"

    def start(self):
        extra("notify", "aiosmtpd")
        from aiosmtpd.controller import Controller

        self._server = Controller(self, "127.0.0.1", self.port, server_hostname="plant.test")
        self._server.start()
        return self

    def stop(self):
        if server := self._server:
            self._server = None
            server.stop()

    async def handle_DATA(self, _server, _session, envelope):
        mood = self.mood
        self.tries += 1
        if mood == "hangs":
            await asyncio.sleep(60)
        if mood != "takes":
            return "451 try again later"
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.taken.append({"title": mail["Subject"], "mail": mail})
        return "250 OK"


class SoundCard:
    """A PulseAudio sink whose sound ALSA offers as a recording device of this name."""

    def __init__(self, folder, name):
        extra("audio", "sounddevice")
        self.folder, self.process, self._players = folder, None, []
        self._socket = folder / "server"
        (folder / "asound.conf").write_text(
            f'pcm."{name}" {{ type pulse server "unix:{self._socket}" device card.monitor }}\n'
            "pcm.default { type null }"  # PortAudio 19.6 aborts without one
        )
        # ALSA then knows no other device, so the computer's own are left alone.
        self.environment = {"ALSA_CONFIG_PATH": str(folder / "asound.conf"), "HOME": str(folder)}

    def plug(self):
        modules = (
            "module-null-sink sink_name=card rate=48000 format=float32le channels=2 norewinds=1",
            f"module-native-protocol-unix socket={self._socket} auth-anonymous=1",
        )
        options = ("-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm")
        self._socket.unlink(missing_ok=True)
        self.process = subprocess.Popen(
            [program("pulseaudio"), *options, *(f"--load={each}" for each in modules)],
            env=self.environment | {"XDG_RUNTIME_DIR": str(self.folder)},
            stderr=subprocess.DEVNULL,
        )
        eventually(self._socket.exists)

    def play(self, samples, rate_hz=48_000):
        """Float32 with a column for each of two channels."""
        (path := self.folder / f"sound-{len(self._players)}").write_bytes(samples.astype("<f4").tobytes())
        form = ("--raw", "--format=float32le", "--channels=2", f"--rate={rate_hz}")
        command = [program("paplay"), f"--server=unix:{self._socket}", "--device=card", *form, path]
        self._players.append(subprocess.Popen(command, env=self.environment, stderr=subprocess.DEVNULL))

    def unplug(self):
        for process in filter(None, (self.process, *self._players)):
            process.kill()
            process.wait()
