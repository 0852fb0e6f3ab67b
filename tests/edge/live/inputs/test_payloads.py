import io
import json

import numpy as np
import pytest
import soundfile

from edge.live.inputs.payloads import MAX_PAYLOAD_BYTES, snapshot_items
from edge.settings.declared import Settings
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Block, Format, Speed

XYZ = np.random.default_rng(0).normal(size=(500, 3)).round(3)
AXES = dict(zip("xyz", XYZ.T.tolist(), strict=True))


def read(payload, **settings):
    items = list(
        snapshot_items(
            payload if isinstance(payload, bytes) else json.dumps(payload).encode(), Settings(**settings)
        )
    )
    form = next(item for item in items if isinstance(item, Format))
    speeds = [item.rpm for item in items if isinstance(item, Speed)]
    return form, np.concatenate([item.samples for item in items if isinstance(item, Block)]), speeds


def test_json_gives_axes_rate_unit_and_speed_whatever_else_it_holds():
    other = {
        "id": "node/7",
        "battery": 3.1,
        "tags": ["a"],
        "time": 1_700_000_000,
        "ok": True,
        "radio": {"rssi": -70},
    }
    form, samples, speeds = read({**other, "sample_rate": 6400, "unit": "mg", "rpm": 1480, **AXES})
    assert (form, speeds) == (Format(6400, ("x", "y", "z"), "g"), [1480])
    assert samples == pytest.approx(XYZ / 1000)


def test_what_the_user_states_fills_in_and_a_stated_speed_wins():
    form, samples, speeds = read({"rpm": 900, "samples": AXES["x"]}, sample_rate=3200, unit="g", rpm=1480)
    assert (form.rate_hz, form.unit, speeds) == (3200, "g", []) and samples == pytest.approx(XYZ[:, :1])


def test_a_wav_file_and_lines_of_text_are_snapshots_too():
    soundfile.write(wav := io.BytesIO(), XYZ[:, 0], 8000, "FLOAT", format="WAV")
    form, samples, _ = read(wav.getvalue())
    assert form.rate_hz == 8000 and samples == pytest.approx(XYZ[:, :1])
    text = "x,y,z\n" + "".join(",".join(map(str, row)) + "\n" for row in XYZ)
    assert read(text.encode(), sample_rate=3200)[1] == pytest.approx(XYZ)


@pytest.mark.parametrize(
    ("payload", "words"),
    [
        (AXES, "--sample-rate"),
        ({"sample_rate": 100, **AXES}, "limits are"),
        ({"sample_rate": 6400, "unit": "furlong", **AXES}, "its unit"),
        ({"x": ["a"]}, "no array of numbers"),
        (b'{"x": [1, 2', "."),
        (b'{"x":' + b"[" * 100_000, "."),
        (bytes(MAX_PAYLOAD_BYTES + 1), "8 MiB"),
    ],
    ids=range(7),
)
def test_a_message_that_is_no_snapshot_is_refused_with_the_cause(payload, words):
    with pytest.raises(UserError, match=words) as refusal:
        read(payload)
    assert "/proc" not in str(refusal.value)
