"""Who stands for an acknowledgement or a confirmation."""

from __future__ import annotations

from dataclasses import dataclass

from firmware_bridge.errors import UsageError

MAX_NAME, MAX_NOTE = 100, 1000  # characters


@dataclass(frozen=True)
class SignOff:
    by: str
    time: str  # ISO 8601
    note: str = ""

    def __post_init__(self) -> None:
        for what, text, most in (("name", self.by, MAX_NAME), ("note", self.note, MAX_NOTE)):
            if not isinstance(text, str):
                raise UsageError(f"the {what} must be text, not {type(text).__name__}.")
            if len(text) > most:
                raise UsageError(
                    f"the {what} has {len(text)} characters, and {most} is the limit. Shorten it."
                )

    def __str__(self) -> str:
        return f"by {self.by}" + f' ("{self.note}")' * bool(self.note)
