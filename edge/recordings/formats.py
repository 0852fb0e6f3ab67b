"""Tells a file's format from its first bytes, and loads only that format's reader."""

from __future__ import annotations

import importlib
import json
import re
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.recordings.contents import MAX_CHANNELS, Contents
from edge.recordings.foreign import refuse_foreign
from firmware_bridge.errors import UserError

_SIGNATURES = (
    (rb"(RIFF|RIFX|RF64)(....WAVE|.{0,7}\Z)|fLaC|riff|FORM....AIF[FC]|caff", "audio.read_audio"),
    (rb"(.{512})?\x89HDF\r\n", "matlab.read_hdf5"),
    (rb"MATLAB \d\.\d MAT-file|.{124}(\x00\x01IM|\x01\x00MI)", "matlab.read_mat"),
    (rb"\x93NUMPY", "numpy_files.read_npy"),
    (rb"PK\x03\x04.{26}[^\x00]{1,256}\.npy", "numpy_files.read_npz"),
    (rb"PK\x03\x04", "archives.read_zip"),
    (rb"\x1f\x8b\x08|BZh[1-9]1AY|\xfd7zXZ", "archives.read_compressed"),
    (rb"\xd0\xcf\x11\xe0", "spreadsheets.read_spreadsheet"),
    (rb"PAR1[\x15\x19]", "parquet.read_parquet"),
    (rb"TDSm", "tdms.read_tdms"),
    (rb"(\xef\xbb\xbf)?LabVIEW Measurement", "lvm.read_lvm"),
    (rb"\s*    -1 *\r?\n +\d+(b.*| *)\r?\n(?! *[-+.\d]+ *\r?\n *[-+.\d]+ *\r?\n)", "uff.read_uff"),
)
JSON_REMARK = re.compile(r"^(```|//|#).*", re.MULTILINE)  # as editors and chats put them around a document
_JSON = re.compile(r"""\s*(\{\s*"|\[\s*([\[{]|-?\d[-+.\deE]*\s*,))""")
# MAT v4 has no signature. The others are here so that a damaged file is not taken for text.
_SUFFIXES = {".mat": "matlab.read_mat", ".wav": "audio.read_audio", ".flac": "audio.read_audio"}


def read_contents(path: str) -> Contents:
    """List what a file holds. Samples are read later, by `Contents.read`."""
    file = Path(path)
    with explained(path):
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UserError("it is not an ordinary file. For a sensor, use: edge-diag run --port PORT")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            contents = read_format(file)
        if not contents.channels:
            raise UserError(
                "it holds no signal. Times, counters and constants do not count as one, nor does a matrix "
                f"of over {MAX_CHANNELS} channels."
            )
        if not any(channel.samples for channel in contents.channels):
            raise UserError("it holds no samples. Copy or record it again.")
    return contents


def read_format(file: Path, unpacked: bool = False) -> Contents:
    """`unpacked`: the file came out of an archive, and may be no further one."""
    with file.open("rb") as stream:
        head = stream.read(1024)
    if not head:
        raise UserError("the file is empty. Copy or record it again.")
    reader = next((reader for signature, reader in _SIGNATURES if re.match(signature, head, re.DOTALL)), None)
    if reader is None:
        refuse_foreign(file, head)
        is_json = _JSON.match(JSON_REMARK.sub("", head.decode(json.detect_encoding(head), "replace")))
        reader = _SUFFIXES.get(file.suffix.lower(), "json_files.read_json" if is_json else "text.read_text")
    module, name = reader.split(".")
    function = getattr(importlib.import_module(f"edge.recordings.{module}"), name)
    contents: Contents = function(file, unpacked) if module == "archives" else function(file)
    return contents


@contextmanager
def explained(path: str) -> Iterator[None]:
    """Turn whatever goes wrong in reading a file into a message that names it."""
    try:
        yield
    except UserError as error:
        raise type(error)(f"{path}: {error}") from error
    except FileNotFoundError as error:
        raise UserError(f"{path}: no such file. Check the name and the folder.") from error
    except ModuleNotFoundError as error:
        raise UserError(f"{path}: reading it needs a library: pip install {error.name}") from error
    except MemoryError as error:
        raise UserError(
            f"{path}: it does not fit in the free memory. Split it, or save it as WAV."
        ) from error
    except Exception as error:  # on a damaged file, the formats' libraries raise every kind
        if isinstance(error, OSError) and error.strerror:
            raise UserError(f"{path}: cannot be read: {error.strerror}.") from error
        raise UserError(
            f"{path}: it is truncated or damaged ({ascii(str(error))[1:-1][:200] or type(error).__name__}). "
            "Copy or save it again."
        ) from error
