"""Calls Apprise, in a process of its own: its memory is needed for a moment, and a service may hang.

The request is JSON on standard input, where no process list shows the address. One without a message only
checks the address. The exit status is 0 on success, and standard output otherwise says why not.
"""

from __future__ import annotations

import json
import logging
import sys

import apprise


def main() -> int:
    request = json.load(sys.stdin)
    apprise.logger.addHandler(logging.StreamHandler(sys.stdout))
    apprise.logger.setLevel(logging.WARNING)
    # Without the masks, messages would have their readers fetch Apprise's icons from the internet.
    asset = apprise.AppriseAsset(
        app_id="edge-diag", app_desc="edge-diag", app_url="", image_url_mask="", image_url_logo=""
    )
    service = apprise.Apprise.instantiate(request["address"], asset=asset)
    if service is None:
        return 1
    if "message" not in request:
        return 0
    # As text, so that Apprise escapes it for services that take HTML or Markdown.
    sent = apprise.Apprise(service, asset=asset).notify(**request["message"], body_format="text")
    return 0 if sent else 1


if __name__ == "__main__":
    sys.exit(main())
