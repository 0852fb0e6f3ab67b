"""Formats that are not read, and how each becomes one that is."""

from __future__ import annotations

import re
from pathlib import Path

from firmware_bridge.errors import UserError

_UNPACK = "Unpack it, and give the folder or the file inside"
# The first bytes or the extensions, the format, and the way out.
_FORMATS = (
    (
        rb"\x1a\x45\xdf\xa3.{0,64}mide",
        ".ide",
        "an enDAQ IDE recording",
        "Convert it to CSV or MAT with the maker's `ideexport` (pip install idelib), or with enDAQ Lab",
    ),
    (rb"(MDF     |UnFinMF )\d\.\d", ".mf4 .mdf", "an ASAM MDF file", "Export it as MAT or CSV with asammdf"),
    (
        rb"MULTI_STREAM_FILE",
        ".dxd .dxz .d7d .d7z",
        "a Dewesoft file",
        "Export it as MAT or UFF with DewesoftX",
    ),
    (None, ".ldsf .xdf", "a Simcenter Testlab or XDF recording", "Export it as UFF or MAT with its program"),
    (None, ".wfm .isf .trc", "an oscilloscope's own file", "Save the waveform as CSV"),
    (rb"#ROSBAG|\x89MCAP", ".bag .mcap", "a ROS bag", "Export the topic as CSV, as with PlotJuggler"),
    (rb"SQLite format 3\0", "", "an SQLite database", "Export the table with `sqlite3 -csv -header`"),
    (rb"ARROW1|FEA1", ".feather", "an Arrow (Feather) file", "Save it as Parquet with pandas or PyArrow"),
    (rb"CDF[\x01\x02\x05]", "", "a classic NetCDF file", "Convert it to HDF5 with `nccopy -k nc4`"),
    (rb"[\xa3\xbf]iprotected", ".cbor", "a CBOR file, as of Edge Impulse", "Export it as JSON, CSV or WAV"),
    (
        rb"\x80[\x02-\x05][\x95c}\]]",
        ".pkl .pickle",
        "a pickle, which is unsafe to load",
        "Save it with numpy.savez",
    ),
    (
        rb"ID3[\x02-\x04]|OggS|....ftyp|\x1a\x45\xdf\xa3",
        ".mp3 .m4a .aac",
        "compressed audio or video, which has lost much of what shows a fault",
        "Record as WAV or FLAC. To try it anyway: ffmpeg -i FILE out.wav",
    ),
    (rb".{257}ustar", "", "a tar archive", _UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd", "", "a 7z, RAR or Zstandard archive", _UNPACK),
    (rb"%PDF-|\x89PNG|\xff\xd8\xff", "", "a document or picture", "Export the time waveform as WAV or CSV"),
)


def refuse_foreign(path: Path, head: bytes) -> None:
    is_binary = b"\0" in head and not head.startswith((b"\xff\xfe", b"\xfe\xff"))
    for signature, suffixes, name, remedy in _FORMATS:
        by_name = is_binary and path.suffix.lower() in suffixes.split()
        if by_name or (signature and re.match(signature, head, re.DOTALL)):
            raise UserError(f"it is {name}, and cannot be read as it is. {remedy}.")
