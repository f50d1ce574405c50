"""Which idle sessions leave memory, and when. Their logs bring them back."""

from collections.abc import Iterable

import trio

from lc_daemon.caller import Caller
from lc_daemon.messages import AssistantMessage
from lc_daemon.sessions.session import Session

IDLE_SECONDS = 30 * 60
MAX_IDLE = 16
MAX_IDLE_BYTES = 1 << 20  # Of their logs and images together, which take several times that in memory.
PAUSE_SECONDS = 10  # A session that was used more recently may well be between two of a script's commands.
MAX_CALLERS = 32


class Idle:
    def __init__(self) -> None:
        self._callers: dict[str, tuple[Caller, float]] = {}  # Of sessions let go early, and their last use.

    def due(self, live: Iterable[Session]) -> list[Session]:
        """Those that should leave now."""
        idle = [session for session in live if not in_use(session)]
        idle.sort(key=lambda session: -session.last_used)
        now, held, due = trio.current_time(), 0, []
        for rank, session in enumerate(idle):
            age = now - session.last_used
            spare = _spare_bytes(session) if age > PAUSE_SECONDS and not session.family.parent else 0
            large = spare and held + spare > MAX_IDLE_BYTES
            ephemeral = session.log.path is None and bool(session.entries) and not session.family.parent
            surplus = rank >= MAX_IDLE and not session.bench.shell.busy
            if age > IDLE_SECONDS or ephemeral or surplus or large:
                due.append(session)
            else:
                held += spare
        latest = list(self._callers.items())[-MAX_CALLERS:]
        self._callers = {id: (caller, used) for id, (caller, used) in latest if now - used < IDLE_SECONDS}
        return due

    def keep_caller(self, session: Session) -> None:
        """Its environment is in no log, and a steer from another shell must not replace it."""
        if session.has_caller and session.log.stored:
            self._callers[session.id] = session.scope.caller, session.last_used

    def caller_of(self, id: str) -> Caller | None:
        return self._callers[id][0] if id in self._callers else None

    def forget_caller(self, id: str) -> None:
        self._callers.pop(id, None)


def in_use(session: Session) -> bool:
    itself = session.runner.active or session.users or session.feed.subscribers
    return bool(itself) or any(map(in_use, session.family.children))


def _spare_bytes(session: Session) -> int:
    """What it holds that could be read from disk again. Nothing, while work goes on in the background."""
    if session.tasks or not session.log.stored:
        return 0
    shown = (each.images for each in session.agent.view.messages if not isinstance(each, AssistantMessage))
    return session.log.size + sum(len(picture.data) for pictures in shown for picture in pictures)
