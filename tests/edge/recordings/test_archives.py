import bz2
import gzip
import io
import lzma
import tempfile
import zipfile

import numpy as np
import pytest
import soundfile

from edge.recordings import find_recordings, open_recording
from firmware_bridge.errors import UserError


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def table(noise):
    rows = "".join(f"{n / 3200},{x},{y},{z}\n" for n, (x, y, z) in enumerate(noise))
    return f"time (s),x (g),y (g),z (g)\n{rows}".encode()


def with_notes(content):
    return zipped(**{"Raw Data.csv": content, "meta/device.csv": "a,b", "__MACOSX/._a.csv": "", "README": ""})


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, with_notes])
def test_a_packed_recording_reads_as_the_one_inside(tmp_path, play, noise, table, pack):
    (tmp_path / "a").write_bytes(pack(table))
    found = play(tmp_path / "a")
    np.testing.assert_allclose(found.samples, noise, atol=1e-6)
    assert (found.rate_hz, found.unit) == (3200, "g")
    soundfile.write(tmp_path / "a.wav", noise, 8000, "FLOAT")
    (tmp_path / "b").write_bytes(pack((tmp_path / "a.wav").read_bytes()))
    np.testing.assert_allclose(play(tmp_path / "b").samples, noise, atol=1e-6)


@pytest.mark.parametrize(
    ("pack", "message"),
    [
        (lambda table: gzip.compress(table)[:-900], "truncated"),
        (lambda table: with_notes(table)[:-900], "truncated"),
        (lambda table: gzip.compress(gzip.compress(table)), "inside an archive"),
        (lambda table: zipped(**{"a.csv": table, "b.csv": table}), r"2 recordings \(a.csv, b.csv\)"),
        (lambda table: zipped(**{"a.jpg": table}), "no recording in it"),
        (lambda table: gzip.compress(bytes(257) + b"ustar" + table), "tar archive"),
    ],
)
def test_what_cannot_be_unpacked_is_refused_with_its_cause(tmp_path, table, pack, message):
    (tmp_path / "a").write_bytes(pack(table))
    with pytest.raises(UserError, match=message):
        open_recording(str(tmp_path / "a"))


def test_the_unpacked_copy_goes_with_the_recording(tmp_path, table, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (tmp_path / "a").write_bytes(gzip.compress(table))
    recording = open_recording(str(tmp_path / "a"))
    assert len(list(recording)) == len(list(recording)) > 1 == len(list(scratch.iterdir()))
    del recording
    assert not list(scratch.iterdir())


def test_a_folder_gives_its_packed_recordings_and_not_the_notes_beside_them(tmp_path, table):
    wanted = {"1.csv.gz": gzip.compress(table), "2.zip": with_notes(table)}
    others = {"info.json": b'{"rpm": 1480}', "all.tar.gz": b"", "photos.zip": zipped(**{"a.jpg": ""})}
    for name, content in (wanted | others).items():
        (tmp_path / name).write_bytes(content)
    assert find_recordings([str(tmp_path)]) == [str(tmp_path / name) for name in wanted]
