"""The retained messages by which Home Assistant discovers a point."""

from __future__ import annotations

import json
import re
import zlib

from edge.storage.reader import stale_after_s

_LONGEST_WINDOW_S = 240  # 64 turns at 30 rpm, and time to judge them


def _field(name: str, **more: str) -> dict[str, str]:
    return {"value_template": f"{{{{ value_json.{name} }}}}", **more}


def _measure(name: str, **more: str) -> dict[str, str]:
    return _field(name, state_class="measurement", **more)


ENTITIES = {
    ("binary_sensor", "Alarm"): {
        # OFF is shown as "OK", which a dead sensor is not. None is shown as "unknown".
        "value_template": "{{ 'ON' if value_json.state == 'alarm' else "
        "'OFF' if value_json.label or value_json.state == 'stopped' else None }}",
        "device_class": "problem",
    },
    ("sensor", "Verdict"): {"value_template": "{{ value_json.verdict.headline[:255] }}"},
    ("sensor", "State"): _field("state"),
    ("sensor", "Diagnosis"): _field("label"),
    ("sensor", "Finding"): {
        "value_template": "{{ value_json.standing[0].kind if value_json.standing else "
        "'clear' if value_json.label or value_json.state == 'stopped' else None }}",
        "json_attributes_template": "{{ {'findings': value_json.standing} | tojson }}",
    },
    ("sensor", "Velocity"): _measure("velocity_mm_s", unit_of_measurement="mm/s"),
    ("sensor", "Speed"): _measure("rpm", unit_of_measurement="rpm"),
    ("sensor", "Drift"): _measure("score_ods"),
    ("sensor", "Last verdict"): _field("verdict_time", device_class="timestamp"),
}


def _key(title: str) -> str:
    return title.lower().replace(" ", "_")


def announcements(name: str, base: str, rest_s: float = 0.0) -> dict[str, str]:
    """Payloads by topic. The name goes in no template, where Home Assistant would evaluate it."""
    # Discovery topics allow few characters; the checksum keeps `a/b` and `a#b` apart.
    node = f"edge-diag_{re.sub(r'[^A-Za-z0-9-]', '_', name)}_{zlib.crc32(name.encode()):08x}"
    return {
        f"homeassistant/{component}/{node}/{_key(title)}/config": json.dumps(
            {
                "name": title,
                "unique_id": f"{node}_{_key(title)}",
                "state_topic": f"{base}/state",
                "availability_topic": f"{base}/availability",
                "expire_after": round(stale_after_s(_LONGEST_WINDOW_S, rest_s)),
                "device": {"identifiers": [node], "name": name, "model": "edge-diag"},
                **details,
                **(
                    {"json_attributes_topic": f"{base}/state"}
                    if "json_attributes_template" in details
                    else {}
                ),
            }
        )
        for (component, title), details in ENTITIES.items()
    }
