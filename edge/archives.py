"""The bound on a zip file from elsewhere: a model bundle or a backup."""

from __future__ import annotations

import zipfile

from firmware_bridge.errors import UserError


def check_size(archive: zipfile.ZipFile, max_bytes: int, kind: str) -> None:
    members = archive.infolist()
    if sum(member.file_size for member in members) > max_bytes:
        raise UserError(
            f"{archive.filename} unpacks to more than {max_bytes >> 20} MiB, the limit for {kind}."
        )
    # A size may be false. zipfile stops at it only when it is asked for so much, and only for these two.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise ValueError("it is not compressed with deflate")
