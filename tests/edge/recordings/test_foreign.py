import pickle

import pytest

from edge.recordings import open_recording
from firmware_bridge.errors import UserError


@pytest.mark.parametrize(
    ("name", "start", "message"),
    [
        ("a", b"\x1a\x45\xdf\xa3\x87\x42\x82\x84mide", "enDAQ IDE.*ideexport"),
        ("a.dat", b"MDF     4.10    ", "MDF.*asammdf"),
        ("a.DXD", b"\1\2", "Dewesoft.*DewesoftX"),
        ("a.wav", b"ID3\x04", "compressed audio.*ffmpeg"),
        ("a", b"SQLite format 3\0", "SQLite.*sqlite3"),
        ("a", pickle.dumps([0.5] * 9), "pickle.*savez"),
    ],
)
def test_a_format_that_is_not_read_is_named_with_its_converter(tmp_path, name, start, message):
    (tmp_path / name).write_bytes(start + bytes(range(256)))
    with pytest.raises(UserError, match=message):
        open_recording(str(tmp_path / name))
