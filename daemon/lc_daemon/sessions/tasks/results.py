"""The results that nobody has looked at: a small file for each, so that listing them opens no log."""

from contextlib import suppress
from pathlib import Path

import msgspec

from lc_daemon.sessions.state import State
from lc_shared.events import RunEnd
from lc_shared.methods.sessions import SessionRow
from lc_shared.methods.tasks import TaskResult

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


def result_of(state: State, row: SessionRow, end: RunEnd, unmerged: list[str]) -> TaskResult:
    check = state.run["options"].get("until") if state.run and end["outcome"] == "done" else None
    return {
        "session": row["id"],
        "name": row["name"],
        "cwd": row["cwd"],
        "title": row["title"],
        "time": row["updated"],
        "outcome": end["outcome"],
        "problem": end["error"]["message"] if end["error"] else end.get("reason"),
        "passed": check,
        "answer": state.answer[:MAX_ANSWER],
        "unmerged": unmerged[:MAX_LISTED] if row["worktree"] else [],
    }
