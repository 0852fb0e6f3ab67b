"""MAT files: v4 to v7 through SciPy, and v7.3 and any other HDF5 file through h5py."""

from __future__ import annotations

import itertools
import struct
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from edge.recordings.contents import MAX_CHANNELS, Contents, check_size
from edge.recordings.variables import check_count, gather_variables
from firmware_bridge.errors import UserError

_COMPRESSED = 15  # the data element miCOMPRESSED
_MAX_DEPTH = 16


def read_mat(path: Path) -> Contents:
    from scipy.io import loadmat

    check_size(_unpacked_size(path))
    return _contents(loadmat(str(path), appendmat=False, simplify_cells=True))


def read_hdf5(path: Path) -> Contents:
    import h5py

    file = h5py.File(path, "r", locking=False)  # closes once nothing refers to its datasets

    visits = itertools.count()

    def load(node: Any, depth: int) -> Any:
        check_count(next(visits))  # links can form loops
        if depth > _MAX_DEPTH:
            return None
        if isinstance(node, h5py.Group):
            # Links may lead to other files, which are no part of this recording.
            keys = [key for key in node if isinstance(node.get(key, getlink=True), h5py.HardLink)]
            members = {key: load(node[key], depth + 1) for key in keys if not key.startswith("#")}
            return _attributes(node) | members
        if node.attrs.get("MATLAB_empty") or node.external or node.is_virtual:
            return None
        if h5py.check_ref_dtype(node.dtype) and node.size <= MAX_CHANNELS:
            return [load(file[reference], depth + 4) for reference in node[()].flat]
        kind = node.attrs.get("MATLAB_class")
        if kind == b"char" and node.size < 256:
            return "".join(map(chr, node[()].flat))
        if kind in (b"char", b"logical") or "MATLAB_object_decode" in node.attrs:
            return None
        if not node.shape or (node.dtype.kind in "OS" and node.size <= MAX_CHANNELS):
            return node[()]
        data = {field: _Field(node, field) for field in node.dtype.names} if node.dtype.names else node
        attributes = _attributes(node)
        return (
            {"name": node.name.strip("/").replace("/", "."), "data": data} | attributes
            if attributes
            else data
        )

    return _contents(load(file, 0))


class _Field:
    """One column of a table of records, which stays on the disk."""

    def __init__(self, node: Any, field: str) -> None:
        self.shape, self.dtype, self._part = node.shape, node.dtype[field], node.fields(field)

    def __getitem__(self, where: Any) -> Any:
        return self._part[where]


def _attributes(node: Any) -> dict[str, Any]:
    own = ("MATLAB_", "H5PATH", "DIMENSION_LIST", "REFERENCE_LIST")
    return {key: node.attrs[key] for key in node.attrs if not key.startswith(own)}


def _contents(variables: Mapping[str, Any]) -> Contents:
    contents = gather_variables(variables)
    if not contents.channels:
        raise UserError(
            "it holds no numeric vector. MATLAB's tables and timetables cannot be read outside MATLAB: "
            "save the samples as an array, or use writetable."
        )
    # "gs" is the usual name of a vector of accelerations in g.
    channels = [replace(c, unit="g") if c.name.split(".")[-1] == "gs" else c for c in contents.channels]
    return replace(contents, channels=channels)


def _unpacked_size(path: Path) -> int:
    """Add up what the variables say of their sizes, without unpacking them."""
    size = path.stat().st_size
    with path.open("rb") as file:
        order = {b"IM": "<", b"MI": ">"}.get(file.read(128)[126:])
        if order is None:  # v4 has no compression
            return size
        total = 0
        while len(tag := file.read(8)) == 8:
            kind, length = struct.unpack(order + "II", tag)
            end = file.tell() + length
            if end > size:
                raise UserError(
                    f"it is truncated: a variable lacks {end - size} bytes. Copy or save it again."
                )
            if kind == _COMPRESSED:
                length = struct.unpack(order + "II", zlib.decompressobj().decompress(file.read(1024), 8))[1]
            total += length
            file.seek(end)
    return total
