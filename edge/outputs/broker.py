"""A client's connection to an MQTT broker: password, TLS, and plain words for why it fails."""

from __future__ import annotations

import os
import ssl
import sys

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from edge.settings.declared import Settings
from edge.settings.values import Broker
from firmware_bridge.errors import UserError

PASSWORD_VARIABLE = "EDGE_DIAG_MQTT_PASSWORD"
KEEPALIVE_S = 30
# OpenSSL's X509_V_ERR_* codes for a certificate that departs from RFC 5280.
_STRICT_CHECKS = range(78, 94)


def new_client(broker: Broker, settings: Settings, session: str = "") -> Client:
    """The broker keeps a named `session` while the client is away, and each message until it is acked."""
    client = Client(CallbackAPIVersion.VERSION2, session, clean_session=not session, manual_ack=bool(session))
    if broker.user:
        client.username_pw_set(broker.user, settings.mqtt_password or os.environ.get(PASSWORD_VARIABLE))
    if broker.tls:
        client.tls_set_context(_tls_context(settings))
    client.reconnect_delay_set(1, 15)
    return client


def connect(client: Client, broker: Broker) -> None:
    """Returns at once. paho's thread connects, and does so again after each loss."""
    client.connect_async(broker.host, broker.port, KEEPALIVE_S)
    client.loop_start()


def refusal(reason: object) -> str:
    return f"it answered: {reason}. Check the user in the address, and {PASSWORD_VARIABLE}"


def failure() -> str:
    """For `on_connect_fail`: paho passes no cause, but calls it while it handles the exception."""
    error = sys.exc_info()[1]
    if isinstance(error, ssl.SSLCertVerificationError) and error.verify_code in _STRICT_CHECKS:
        return (
            f"its certificate is refused ({error.verify_message}). From 3.13 on, Python demands extensions "
            "that Mosquitto's own recipe leaves out: make new certificates with deploy/make-certificates"
        )
    return str(error or "no connection")


def _tls_context(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.mqtt_ca)
        if settings.mqtt_cert:
            context.load_cert_chain(settings.mqtt_cert, settings.mqtt_key, password="")
    except OSError as error:
        files = ", ".join(str(f) for f in (settings.mqtt_ca, settings.mqtt_cert, settings.mqtt_key) if f)
        raise UserError(f"cannot load {files} for TLS: {error}. They must be PEM, unencrypted.") from None
    return context
