"""Serves a live, read-only page of the measuring points on this device, until Ctrl-C."""

from __future__ import annotations

import argparse
import logging
import os
import socket
import sys
from contextlib import suppress

from edge.cli.options import add_options, named_folders
from edge.outputs.page import require_extra
from edge.outputs.views import print_json
from edge.outputs.wording import printable
from edge.settings.values import listen_address
from edge.storage.places import find_states
from firmware_bridge.errors import UsageError, UserError

DEFAULT_PORT = 8745


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--listen",
        default=str(DEFAULT_PORT),
        metavar="[HOST:]PORT",
        help="on loopback without a HOST; the HOST 0.0.0.0 lets your network in (default %(default)s)",
    )
    add_options(parser, "point")


def execute(args: argparse.Namespace) -> int:
    require_extra("serve", "flask", "waitress")
    named = named_folders(args)
    with _listener(args.listen) as listener, suppress(KeyboardInterrupt):
        from waitress.server import create_server

        from edge.outputs.page.places import Points
        from edge.outputs.page.server import application, is_loopback

        host, port = listener.getsockname()[:2]
        app = application(Points(lambda: named_folders(args)), local_only=is_loopback(host))
        shown = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        url, where = f"http://{shown}:{port}/", ", ".join(str(folder) for _, folder in named)
        if args.json:
            print_json({"type": "serving", "source": where, "url": url})
        else:
            print(f"Serving {printable(where)} at {url} (Ctrl-C ends it)")
        sys.stdout.flush()
        if empty := ", ".join(str(folder) for _, folder in named if not find_states(folder)):
            remedy = "Check --state and --name, or wait for `edge-diag run` to make one"
            print(f"There is no state in {printable(empty)}. {remedy}.", file=sys.stderr)
        if not is_loopback(host):
            print("The page has no password: anyone who can reach this device can read it.", file=sys.stderr)
        os.nice(10)  # drawing must never take the processor from `run`
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        create_server(app, sockets=[listener], threads=8, max_request_body_size=1024, ident="edge-diag").run()
    return 0


def _listener(text: str) -> socket.socket:
    try:
        host, port = listen_address(text)
    except ValueError as error:
        raise UsageError(
            f"--listen: {error}. Give PORT or HOST:PORT, such as 0.0.0.0:{DEFAULT_PORT}."
        ) from None
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise UserError(f"cannot listen on {printable(text)}: {error}. Give another --listen.") from None
