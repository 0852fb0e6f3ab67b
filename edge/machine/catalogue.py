"""Bearings by name: a small sourced catalogue, the user's own beside it, and else an estimate."""

from __future__ import annotations

import difflib
import math
import re
from pathlib import Path

from edge.machine.components import Bearing, EstimatedBearing
from edge.machine.designation import estimate, other_makes
from edge.recordings.table import read_rows
from firmware_bridge.errors import UsageError, UserError

_SHIPPED = Path(__file__).with_name("catalogue.csv")
_MAKER = re.compile(r"^(SKF|FAG|INA|NSK|NTN|SNR|KOYO|JTEKT|NACHI|TIMKEN|FAFNIR|ZKL|NKE|REXNORD|LDK|MB)")
# Seals, shields, snap rings, cages, clearances and tolerances leave the balls as they are. Other
# suffixes, such as E, can mean another ball set, so they are not passed over.
_HARMLESS = re.compile(
    r"(2?(RS[HLR12]?|RZ|ZR?|[HB]RS|RU|NSE9?|NKE|ZE)|DDU?|DU|VV?|LL[UBH]|L[UB]|NR?|C[1-5NM]E?|MC[1-6]|P[056]"
    r"|JEM|J|MA?|TN9?|TVH|RR|PP|LL){0,6}"
)
# The shipped rows of these have other balls than the usual metric makes, which moves BPFO by 1 to 2.4 %.
_MAKES_DIFFER = ("6202", "6208", "6307", "6308")
_ORDERS = ("bpfo", "bpfi", "bsf", "ftf")
_GEOMETRY = ("elements", "ball", "pitch")


def identify(name: str, extra: Path | None = None) -> list[Bearing | EstimatedBearing]:
    """Look up a designation such as "SKF 6205-2RS/C3". Entries in `extra` come before the shipped ones.

    One that is in no catalogue gives an estimate. One whose makes are known to differ gives both.
    """
    catalogues = [_load(path) for path in (extra, _SHIPPED) if path is not None]
    # What follows a slash is clearance, tolerance or grease, unless it is a bore, as in 62/22.
    spellings = [_key(text) for text in (name, name.partition("/")[0])]
    spellings += [_MAKER.sub("", text) for text in spellings]
    for catalogue in catalogues:
        for text in spellings:
            found = [
                key for key in catalogue if text.startswith(key) and _HARMLESS.fullmatch(text[len(key) :])
            ]
            if found:
                key = max(found, key=len)
                bearing = catalogue[key][1]
                if key in _MAKES_DIFFER and catalogue is catalogues[-1]:
                    return [bearing, other_makes(bearing)]
                return [bearing]
    if estimated := estimate(_MAKER.sub("", name.strip().upper())):
        return [estimated]
    known = {key: entry[0] for catalogue in catalogues for key, entry in catalogue.items()}
    close = difflib.get_close_matches(spellings[-1][:40], known, n=4, cutoff=0.5)
    near = (
        f" Similar names, which are other bearings: {', '.join(known[key] for key in close)}."
        if close
        else ""
    )
    raise UsageError(
        f"bearing {name!r} is not in the catalogue, and is no standard designation of a radial bearing, "
        f"such as 6209, NU 314, 22216 E or UCP208.{near}\n"
        "Take its figures from the maker, and give --geometry N,BALL,PITCH[,ANGLE] or "
        "--orders BPFO,BPFI,BSF,FTF, or list it in a file for --catalogue."
    )


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.upper())


def _load(path: Path) -> dict[str, tuple[str, Bearing]]:
    entries: dict[str, tuple[str, Bearing]] = {}
    for row in read_rows(path, expect=["name"]):
        if not _key(row["name"]):
            raise UserError(f"{path}: a bearing has no name.")
        bearing = _bearing(row, path)
        for name in filter(_key, (row["name"], row.get("alias", ""))):
            if entries.setdefault(_key(name), (name, bearing))[1] != bearing:
                raise UserError(f"{path}: {name!r} is there twice, with different figures. Remove one.")
    return entries


def _bearing(row: dict[str, str], path: Path) -> Bearing:
    name = row["name"]
    try:
        if all(row.get(key) for key in _ORDERS):
            bpfo, bpfi, bsf, ftf = (float(row[key]) for key in _ORDERS)
            if 0 < ftf < 1 < bpfo <= bpfi < 500 and 0 < bsf < 500:
                return Bearing(bpfo, bpfi, bsf, ftf, name)
        else:
            elements, ball, pitch = (float(row.get(key, "")) for key in _GEOMETRY)
            angle = float(row.get("angle") or 0)
            if (
                elements.is_integer()
                and 3 <= elements < 500
                and 0 < ball < pitch < math.inf
                and 0 <= angle <= 90
            ):
                return Bearing.from_geometry(int(elements), ball, pitch, angle, name)
    except ValueError:
        pass
    raise UserError(
        f"{path}: the figures of {name!r} are missing or impossible. Give bpfo, bpfi, bsf and ftf as "
        "multiples of shaft speed, or elements, ball and pitch, with both diameters in one unit."
    )
