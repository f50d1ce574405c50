"""Making text safe to encode, and safe and short enough to show."""

import os
from collections.abc import Sequence
from typing import Any

_CONTROLS = (
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?"  # CSI: colours, cursor moves, modes
    r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?"  # OSC and its kin: titles, links, the clipboard
    r"|\x1b[ -/]*[0-~]?"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)
_HARMLESS = bytes({*b"\t\n", *range(0x20, 0x100)} - {0x7F, 0xC2})  # In UTF-8, 0xC2 starts U+0080 to U+00BF.


def plain(text: str) -> str:
    """`text` without control sequences. Tabs and line feeds stay."""
    # Most text has none, and then `re` need not even be loaded.
    if not text.encode(errors="replace").translate(None, _HARMLESS):
        return text
    import re

    return re.sub(_CONTROLS, "", text)


def scrub(value: Any) -> Any:
    """`value` with U+FFFD for each lone surrogate (an undecodable byte), which no encoder accepts."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return {scrub(key): scrub(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [scrub(item) for item in value]
    return value


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(plain(text if limit is None else text[: limit * 4]).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def shortened(text: str, limit: int, mark: str = " […] ") -> str:
    """The start and the end of `text`, in about `limit` bytes."""
    data = text.encode(errors="replace")
    if len(data) <= limit:
        return text
    return mark.join(half.decode(errors="ignore") for half in (data[: limit // 2], data[-(limit // 2) :]))


def with_tilde(path: str) -> str:
    """For a client to show: the daemon's home may not be its caller's."""
    home = os.path.expanduser("~")
    return f"~{path[len(home) :]}" if f"{path}/".startswith(f"{home}/") else path


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def abridged(names: Sequence[str], limit: int = 30) -> list[str]:
    """The first `limit` names, and then how many more there are."""
    return [*names[:limit], f"and {len(names) - limit:,} more"] if len(names) > limit else list(names)


def some(names: Sequence[str], limit: int = 30) -> str:
    """The same within a sentence."""
    shown = abridged(names, limit)
    return " ".join([", ".join(shown[:limit]), *shown[limit:]])
