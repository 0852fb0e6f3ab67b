import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.errors import UserError


def edge_impulse(rows):
    sensors = [{"name": f"acc{axis}", "units": "m/s2"} for axis in "XYZ"]
    payload = {"device_type": "BOARD", "interval_ms": 0.3125, "sensors": sensors, "values": rows}
    return {"protected": {"ver": "v1", "iat": 1_700_000_000}, "signature": "000", "payload": payload}


def records(rows, time=lambda n: n / 3200):
    return [{"time": time(n), "x": x, "y": y, "z": z} for n, (x, y, z) in enumerate(rows)]


def by_axis(rows):
    return dict(zip("xyz", map(list, zip(*rows, strict=True)), strict=True))


DOCUMENTS = {
    "Edge Impulse": (edge_impulse, "m/s2"),
    "an array for each axis": (lambda rows: {"sample_rate": 3200, "unit": "g", **by_axis(rows)}, "g"),
    "a matrix": (lambda rows: {"meta": {"fs": "3.2 kHz"}, "units": "g", "data": rows}, "g"),
    "records": (records, None),
    "dated records": (
        lambda rows: {"samples": records(rows, lambda n: f"2026-01-31T10:00:{n / 3200:010.7f}Z")},
        None,
    ),
    "named columns": (
        lambda rows: {"columns": ["t (ms)", *"xyz"], "data": [[n / 3.2, *row] for n, row in enumerate(rows)]},
        None,
    ),
    "pandas": (lambda rows: {"fs": 3200} | {k: dict(enumerate(v)) for k, v in by_axis(rows).items()}, None),
}


@pytest.mark.parametrize("kind", DOCUMENTS)
@pytest.mark.parametrize(("indent", "encoding"), [(None, "utf-8"), (2, "utf-16"), (0, "utf-8-sig")])
def test_a_json_document_gives_its_axes_rate_and_unit(tmp_path, play, noise, kind, indent, encoding):
    make, unit = DOCUMENTS[kind]
    (tmp_path / "a").write_text(json.dumps(make(noise[:900].tolist()), indent=indent), encoding)
    found = play(tmp_path / "a")
    np.testing.assert_allclose(found.samples, noise[:900], atol=1e-6)
    assert (found.rate_hz, found.unit, found.gaps) == (3200, unit, [])


@pytest.mark.parametrize(
    ("spell", "message"),
    [
        (lambda rows: json.dumps(edge_impulse(rows))[:-99], "truncated"),
        (lambda rows: json.dumps(edge_impulse([row[:2] for row in rows])), "lists 3 sensors"),
        (lambda rows: json.dumps({"x": [0.5, "oops", *rows[0]]}), "holds something else"),
        (lambda rows: json.dumps([{"axis": a, "v": row[0]} for row in rows for a in "xyz"]), "long-format"),
        (lambda rows: '{"name": "pump"}', "no signal"),
    ],
)
def test_a_doubtful_document_is_refused_with_its_cause(tmp_path, play, noise, spell, message):
    (tmp_path / "a").write_text(spell(noise.tolist()))
    with pytest.raises(UserError, match=message):
        play(tmp_path / "a", rate_hz=3200)


@pytest.mark.parametrize("form", ["// pump 3\n{}", "```json\n{}\n```\n"])
def test_a_remark_around_a_document_is_passed_over(tmp_path, play, noise, form):
    (tmp_path / "a").write_text(form.format(json.dumps(edge_impulse(noise.tolist()))))
    np.testing.assert_allclose(play(tmp_path / "a").samples, noise, atol=1e-6)


LEAVES = st.sampled_from([None, True, 0.5, -3, "g", "10:00:00", [0.5, -1.5] * 40])
KEYS = st.sampled_from(["x", "fs", "unit", "name", "data", "columns", "0", "1"])


@given(st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner)))
def test_any_document_gives_samples_or_a_reasoned_refusal(tmp_path_factory, play, value):
    (path := tmp_path_factory.mktemp("json") / "a").write_text(json.dumps({"a": value}))
    try:
        assert len(play(path, rate_hz=2000).samples)
    except UserError as error:
        assert isinstance(error.__cause__, UserError), repr(error.__cause__)
