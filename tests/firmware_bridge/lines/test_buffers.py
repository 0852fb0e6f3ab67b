import json

import numpy as np
import pytest
from scipy.io import savemat
from wires import lines, of, ringing, values

from edge.recordings import open_recording
from firmware_bridge.errors import UserError
from firmware_bridge.link import Link
from firmware_bridge.receiver import Receiver
from firmware_bridge.stream import Gap


def buffers(samples, axes, rows=40):
    """Each is taken some time after the one before."""
    return ringing(rows * (samples + 50), axes).reshape(rows, -1, axes)[:, :samples]


def read(path):
    return list(open_recording(str(path), rate_hz=3200))


def assert_blocks(items, expected):
    np.testing.assert_allclose(values(items), np.concatenate(expected), atol=1e-6)
    edges = [len(values(items[:at])) for at, item in enumerate(items) if isinstance(item, Gap)]
    assert edges == [expected.shape[1] * row for row in range(1, len(expected))]


@pytest.mark.parametrize(("samples", "axes"), [(8, 3), (32, 1), (256, 1), (256, 3), (1200, 1), (1024, 3)])
@pytest.mark.parametrize("separator", [" ", ","])
def test_a_buffer_to_a_row_is_read_along_the_rows_with_gaps_between(tmp_path, samples, axes, separator):
    signal = buffers(samples, axes, rows=200 if samples < 99 else 12)
    np.savetxt(tmp_path / "a", signal.reshape(len(signal), -1), "%.4f", separator)
    assert_blocks(read(tmp_path / "a"), signal)


@pytest.mark.parametrize("rows", [2, 8])
def test_a_few_buffers_of_three_axes_are_not_taken_for_channels(tmp_path, rows):
    np.savetxt(tmp_path / "a", (signal := buffers(256, 3, rows)).reshape(rows, -1), "%.4f")
    assert_blocks(read(tmp_path / "a"), signal)


def test_three_axes_without_gravity_are_still_told_apart(tmp_path):
    signal = (buffers(128, 3) - [0, 0, 1]).round(4)
    np.savetxt(tmp_path / "a", signal.reshape(40, -1), "%.4f")
    assert_blocks(read(tmp_path / "a"), signal)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        (",".join(["time", *(f"{axis}{n}" for n in range(64) for axis in "xyz"), "label"]), "{n},{row},ok"),
        (",".join(map(str, range(192))), "{row}"),
        ("", "{n},{row},{label}"),
        ("", "{row},{speed}"),
        ("", "{speed},{row}"),
        ("", "{spaced};"),
        ("", "2026-01-31 10:{n:02}:00,{row}"),
        ("", '{{"fs": 3200, "x": {x}, "y": {y}, "z": {z}}}'),
        ("", '{{"seq": {n}, "values": {samples}}}'),
    ],
    ids=[
        "named",
        "numbered",
        "counted and classed",
        "a reading last",
        "a reading first",
        "ended",
        "dated",
        "JSON by axis",
        "JSON by sample",
    ],
)
def test_a_buffers_time_and_class_are_no_samples(tmp_path, header, form):
    signal = buffers(64, 3)
    rows = [
        form.format(
            n=n,
            label=n % 3,
            speed=1480.5 + n * 7 % 40 / 4,
            spaced=" ".join(map(str, each.ravel().tolist())),
            row=",".join(map(str, each.ravel().tolist())),
            samples=json.dumps(each.tolist()),
            **dict(zip("xyz", each.T.tolist(), strict=True)),
        )
        for n, each in enumerate(signal)
    ]
    (tmp_path / "a").write_text("\n".join([header, *rows]).lstrip())
    assert_blocks(read(tmp_path / "a"), signal)
    assert '"fs"' not in form or open_recording(str(tmp_path / "a")).format.rate_hz == 3200


@pytest.mark.parametrize("shape", [(300, 256, 1), (20, 512, 1), (40, 256, 3)])
def test_a_matrix_of_buffers_is_read_along_its_rows_too(tmp_path, shape):
    signal = buffers(*shape[1:], rows=shape[0])
    savemat(tmp_path / "a.mat", {"windows": signal.reshape(len(signal), -1)})
    np.save(tmp_path / "a.npy", signal)
    assert_blocks(read(tmp_path / "a.mat"), signal)
    assert_blocks(read(tmp_path / "a.npy"), signal)


@pytest.mark.parametrize("channels", [16, 24, 200])
@pytest.mark.parametrize("gains", [0, 1])
def test_many_channels_are_still_read_down_their_columns(tmp_path, channels, gains):
    table = np.column_stack([ringing(900, 1, seed) * (1 + gains * seed % 5) for seed in range(channels)])
    np.savetxt(tmp_path / "a", table, "%.4f")
    items = read(tmp_path / "a")
    np.testing.assert_allclose(values(items), table[:, :1], atol=1e-4)
    assert not of(items, Gap)


def test_rows_that_may_be_either_are_refused_until_the_channels_are_named(tmp_path):
    table = ringing(900, 1) + 0.01 * np.random.default_rng(1).normal(size=(900, 16))
    np.savetxt(tmp_path / "a", table, "%.4f")
    with pytest.raises(UserError, match="16 channels, or a buffer of 16 samples"):
        read(tmp_path / "a")
    np.savetxt(tmp_path / "a", table, "%.4f", header=" ".join(f"ch{n}" for n in range(16)))
    np.testing.assert_allclose(values(read(tmp_path / "a")), table[:, :1], atol=1e-4)


@pytest.mark.parametrize(("samples", "axes", "rows"), [(8, 3, 200), (256, 3, 12), (2048, 1, 6)])
def test_a_port_gives_each_row_as_a_block_and_needs_the_rate(samples, axes, rows):
    signal = buffers(samples, axes, rows)
    wire = lines(signal.reshape(rows, -1), " ".join(["{:.4f}"] * samples * axes) + " ")

    def receive(**link):
        receiver = Receiver(Link("port", channels=tuple("012"[:axes]), **link))
        steps = [((line, 2.0 * at), (b"", 2.0 * at + 1)) for at, line in enumerate(wire)]
        return [item for step in steps for read in step for item in receiver.feed(*read)]

    assert_blocks(receive(rate_hz=3200), signal[1:])
    with pytest.raises(UserError, match=f"blocks of {samples} samples(.|\n)*--sample-rate"):
        receive()
