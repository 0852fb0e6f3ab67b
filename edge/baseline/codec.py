"""Frozen dataclasses as named blobs of JSON and raw numbers, with no pickle.

Each large or lasting piece is a part of its own, named by its content, so a store writes only what is new.
"""

from __future__ import annotations

import base64
import dataclasses
import hashlib
import json
import weakref
import zlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

ROOT = "memory"
Upgrade = Callable[[str, dict[str, Any]], tuple[str, dict[str, Any]]]


class Codec:
    def __init__(self, inline: Mapping[str, type], apart: Mapping[str, type], upgraded: Upgrade) -> None:
        """The types are given by their stored tags. `upgraded` is applied to each object as it is read."""
        self._types = {**inline, **apart}
        self._tags = {kind: tag for tag, kind in self._types.items()}
        self._apart, self._upgraded = tuple(apart.values()), upgraded
        self._packed: weakref.WeakKeyDictionary[Any, tuple[str, dict[str, bytes]]] = (
            weakref.WeakKeyDictionary()
        )

    def pack(self, value: object) -> dict[str, bytes]:
        parts: dict[str, bytes] = {}
        parts[ROOT] = _blob(self._encode(value, parts))
        return parts

    def unpack(self, parts: Mapping[str, bytes]) -> Any:
        """Raises ValueError where a part is missing or damaged."""
        loaded: dict[str, Any] = {}

        def part(name: str) -> Any:
            if name not in loaded:
                loaded[name] = json.loads(zlib.decompress(parts[name]), object_hook=decode)
            return loaded[name]

        def decode(entry: dict[str, Any]) -> Any:
            kind = entry.pop("is")
            if kind == "part":
                return part(entry["name"])
            if kind == "bytes":
                return parts[entry["name"]]
            if kind == "array":
                return np.frombuffer(base64.b64decode(entry["data"]), "<f4").reshape(entry["shape"])
            if kind == "tuple":
                return tuple(entry["items"])
            tag, fields = self._upgraded(kind, entry)
            return self._types[tag](**fields)

        try:
            return part(ROOT)
        except (KeyError, TypeError, zlib.error) as error:
            raise ValueError(f"the stored baseline is damaged: {error!r}") from error

    def _encode(self, value: Any, parts: dict[str, bytes]) -> Any:
        if isinstance(value, self._apart):
            if value not in self._packed:
                own: dict[str, bytes] = {}
                self._packed[value] = (
                    _named(self._tags[type(value)], _blob(self._fields(value, own)), own),
                    own,
                )
            name, own = self._packed[value]
            parts.update(own)
            return {"is": "part", "name": name}
        if dataclasses.is_dataclass(value):
            return self._fields(value, parts)
        if isinstance(value, bytes):
            return {"is": "bytes", "name": _named("signal", value, parts)}
        if isinstance(value, np.ndarray):
            data = base64.b64encode(value.astype("<f4").tobytes()).decode()
            return {"is": "array", "shape": value.shape, "data": data}
        if isinstance(value, tuple):
            return {"is": "tuple", "items": [self._encode(item, parts) for item in value]}
        return value.item() if isinstance(value, np.generic) else value

    def _fields(self, value: Any, parts: dict[str, bytes]) -> dict[str, Any]:
        fields = {
            field.name: self._encode(getattr(value, field.name), parts) for field in dataclasses.fields(value)
        }
        return {"is": self._tags[type(value)], **fields}


def _blob(tree: object) -> bytes:
    return zlib.compress(json.dumps(tree).encode(), 1)


def _named(kind: str, blob: bytes, parts: dict[str, bytes]) -> str:
    name = f"{kind}/{hashlib.sha256(blob).hexdigest()[:20]}"
    parts[name] = blob
    return name
