"""NPY and NPZ files. Pickled objects in them are never loaded."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from edge.recordings.arrays import gather, series_of
from edge.recordings.contents import Contents, check_size
from edge.recordings.variables import gather_variables
from firmware_bridge.errors import UserError


class _OnDisk:
    """Maps the file anew for each slice, so that the pages read do not pile up in memory."""

    def __init__(self, path: Path, field: str | None = None) -> None:
        self._path, self._field = path, field
        mapped = self._map()
        self.shape, self.dtype = mapped.shape, mapped.dtype

    def __getitem__(self, where: Any) -> Any:
        return np.array(self._map()[where])

    def _map(self) -> Any:
        mapped = np.load(self._path, mmap_mode="r")
        return mapped if self._field is None else mapped[self._field]


def read_npy(path: Path) -> Contents:
    try:
        array = _OnDisk(path)
    except ValueError as error:
        if "Python objects" not in str(error):
            raise
        raise UserError("it holds pickled objects, which are unsafe to load. Save a plain array.") from error
    fields = array.dtype.names or ()
    return gather(
        [one for name in fields for one in series_of(name, _OnDisk(path, name))] or series_of("", array)
    )


def read_npz(path: Path) -> Contents:
    variables: dict[str, Any] = {}
    with path.open("rb") as file, np.load(file) as archive:
        check_size(sum(member.file_size for member in archive.zip.infolist()))
        for name in archive.files:
            try:
                array = np.atleast_1d(archive[name])
            except ValueError as error:
                if "allow_pickle" in str(error):
                    continue
                raise
            fields = array.dtype.names or ()
            variables[name] = {field: array[field] for field in fields} or array
    return gather_variables(variables)
