import ssl
import subprocess

import pytest
from peers import Mosquitto
from sites import eventually, free_port
from support import ROOT, program

from edge.outputs.mqtt import Publisher
from edge.records import event
from edge.settings.declared import Settings
from edge.settings.values import Broker
from edge.storage.events import stamped

# As mosquitto-tls(7) has them, with a quicker kind of key.
KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
MOSQUITTOS_RECIPE = (
    f"req -new -x509 -days 9 -extensions v3_ca {KEY} -keyout ca.key -out ca.crt -subj /CN=ca",
    f"req -new {KEY} -keyout localhost.key -out server.csr -subj /CN=localhost",
    "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out localhost.crt -days 9",
)


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """With the checks of Python 3.13, on any Python. Returns the notice of a failure, or None."""
    usual, broker, port = ssl.create_default_context, Mosquitto(tmp_path), free_port()

    def strict(**options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    def publish(host, more="", **settings):
        files = f"cafile {tmp_path}/ca.crt\ncertfile {tmp_path}/{host}.crt\nkeyfile {tmp_path}/{host}.key"
        broker.start(f"listener {port} 127.0.0.1\nallow_anonymous true\n{files}\n{more}")
        settings = Settings(mqtt_ca=tmp_path / "ca.crt", **settings)
        publisher = Publisher("p", Broker(host, port, True, None), settings)
        alarm = stamped(event("port", 0, "alarm", "why"), 0)
        eventually(lambda: publisher.deliver({alarm["id"]: alarm}) or publisher.inbox)
        trouble = publisher.inbox[0].reason if publisher.inbox else None
        publisher.close({})
        return trouble

    monkeypatch.setattr(ssl, "create_default_context", strict)
    yield publish
    broker.stop()


def test_certificates_by_mosquittos_recipe_are_refused_with_the_cause_and_the_remedy(tmp_path, publish):
    for step in MOSQUITTOS_RECIPE:
        subprocess.run([program("openssl"), *step.split()], cwd=tmp_path, check=True, capture_output=True)
    trouble = publish("localhost")
    assert "3.13" in trouble and "make-certificates" in trouble


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_certificates_by_our_recipe_pass_both_ways(tmp_path, publish, host):
    program("openssl")
    for name in (host, "pump-house"):
        subprocess.run(
            [ROOT / "deploy/make-certificates", name], cwd=tmp_path, check=True, capture_output=True
        )
    own = {"mqtt_cert": tmp_path / "pump-house.crt", "mqtt_key": tmp_path / "pump-house.key"}
    assert publish(host, "require_certificate true", **own) is None
