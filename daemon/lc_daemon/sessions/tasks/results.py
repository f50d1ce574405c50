"""The results that nobody has looked at: a small file for each, so that listing them opens no log."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from lc_shared.events import RunEnd
from lc_shared.methods.tasks import TaskResult

if TYPE_CHECKING:
    from lc_daemon.sessions.session import Session

MAX_ANSWER = 2000  # Characters.
MAX_LISTED = 200


class Results:
    def __init__(self, state: Path) -> None:
        self._folder = state / "unseen"
        self.unseen = {path.name for path in self._folder.glob("*")}

    def add(self, result: TaskResult) -> None:
        with suppress(OSError):  # On a full disk. The log has it all.
            self._folder.mkdir(exist_ok=True)
            (self._folder / result["session"]).write_bytes(msgspec.json.encode(result))
            self.unseen.add(result["session"])

    def seen(self, session: str) -> None:
        if session in self.unseen:
            self.unseen.remove(session)
            (self._folder / session).unlink(missing_ok=True)

    def latest(self) -> list[TaskResult]:
        """Oldest first."""
        results = []
        for session in self.unseen:
            with suppress(OSError, msgspec.DecodeError):
                results.append(msgspec.json.decode((self._folder / session).read_bytes(), type=TaskResult))
        return sorted(results, key=lambda result: result["time"])[-MAX_LISTED:]


def report_end(session: Session, end: RunEnd) -> None:
    """The session has come to rest. Whoever stopped it knows that already."""
    if session.unwatched and end["outcome"] not in ("stopped", "interrupted"):
        result = _result_of(session, end)
        if session.log.stored:
            session.hub.results.add(result)
        session.hub.notifier.ended(session.scope, result)


def _result_of(session: Session, end: RunEnd) -> TaskResult:
    state, row = session.state, session.row()
    check = state.run["options"].get("until") if state.run and end["outcome"] == "done" else None
    return {
        "session": session.id,
        "name": row["name"],
        "cwd": row["cwd"],
        "title": row["title"],
        "time": row["updated"],
        "outcome": end["outcome"],
        "problem": end["error"]["message"] if end["error"] else end.get("reason"),
        "passed": check,
        "answer": state.answer[:MAX_ANSWER],
        "unmerged": session.isolation.unmerged[:MAX_LISTED] if row["worktree"] else [],
    }
