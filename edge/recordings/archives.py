"""A recording that is compressed, or is the one recording in a zip file."""

from __future__ import annotations

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from edge.recordings.contents import Contents
from edge.recordings.folders import is_recording
from edge.recordings.formats import read_format
from edge.recordings.scratch import check_unpacked, through_file
from firmware_bridge.errors import UserError

_WORKBOOKS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_MOST_LISTED = 4
_read_unpacked = partial(read_format, unpacked=True)


def read_compressed(path: Path, unpacked: bool) -> Contents:
    _refuse_nested(unpacked)
    with path.open("rb") as file:
        library = {b"\x1f": gzip, b"B": bz2, b"\xfd": lzma}[file.read(1)]
    with library.open(path) as stream:
        return through_file(_parts(stream), _read_unpacked, suffix=Path(path.stem).suffix)


def read_zip(path: Path, unpacked: bool) -> Contents:
    with zipfile.ZipFile(path) as archive:
        if _WORKBOOKS.intersection(archive.namelist()):
            from edge.recordings.spreadsheets import read_spreadsheet

            return read_spreadsheet(path)
        _refuse_nested(unpacked)
        member = _the_recording(archive)
        if member.flag_bits & 1:
            raise UserError("it is encrypted. Unpack it with its password, and give the file inside.")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile unpacks the other methods with no bound on memory.
            raise UserError("it is packed by an unusual method. Unpack it, and give the file inside.")
        check_unpacked(member.file_size)
        with archive.open(member) as stream:
            suffix = PurePosixPath(member.filename).suffix[:8]
            return through_file(_parts(stream), _read_unpacked, f"reading {member.filename}", suffix)


def _refuse_nested(unpacked: bool) -> None:
    if unpacked:
        raise UserError("it is an archive inside an archive. Unpack it, and give the file inside.")


def _parts(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, 1 << 20), b"")


def _the_recording(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    """Apps put notes on the device into a subfolder, so the uppermost level with a recording counts."""
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and is_recording(PurePosixPath(member.filename).name)
    ]
    depth = min((member.filename.count("/") for member in members), default=0)
    members = [member for member in members if member.filename.count("/") == depth]
    if len(members) == 1:
        return members[0]
    if not members:
        raise UserError("it is a zip file with no recording in it, such as a WAV, MAT or CSV file.")
    names = ", ".join(member.filename for member in members[:_MOST_LISTED])
    raise UserError(
        f"it holds {len(members)} recordings ({names}{', ...' * (len(members) > _MOST_LISTED)}). "
        "Unpack it, and give the folder or one of the files."
    )
