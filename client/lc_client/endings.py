"""What the end of a run means for the command that waited for it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lc_shared.text import plural

if TYPE_CHECKING:
    from lc_shared.events import RunEnd


def exit_code(end: RunEnd | None) -> int:
    if end is None or (end["outcome"] == "done" and not end.get("refused")):
        return 0
    return 1 if end["outcome"] == "failed" else 3


def complaint(end: RunEnd) -> str | None:
    """One line on why the run did not simply succeed."""
    if end["error"]:
        return end["error"]["message"]
    if end["outcome"] != "done":
        reason = end.get("reason") or f"The run was {end['outcome']}."
        return f"{reason} {way_on(end)}"
    if refused := end.get("refused"):
        return f"{plural(refused, 'action')} needed an approval that nobody could give."
    return None


def way_on(end: RunEnd) -> str:
    return f"Go on with `lc resume {end['session']}`."
