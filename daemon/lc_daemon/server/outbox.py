"""What waits to be sent to one client. Putting never blocks, however slow the client is."""

from collections import deque
from collections.abc import Callable
from typing import Any

import trio

from lc_shared import errors, framing
from lc_shared.errors import failure
from lc_shared.events import Event

_BATCH = 256 << 10
_MERGED = 16 << 10
_BEHIND = 1000
_FEW = 2
_KEPT_FRAMES, _KEPT_BYTES = 1000, 4000

_frames: dict[int, tuple[Event, bytes]] = {}  # By the event's id, which holding the event keeps valid.


class Outbox:
    """Logged events are shared with the session and deltas are merged, so a backlog costs little."""

    def __init__(self, stream: trio.SocketStream, on_response: Callable[[], None]) -> None:
        self._stream, self._on_response = stream, on_response
        self._waiting: deque[Any] = deque()  # Events, and responses: those with a "jsonrpc" key.
        self._filled, self._urgent = trio.Event(), trio.Event()
        self._crowd = 1
        self._sending = False

    @property
    def empty(self) -> bool:
        return not self._waiting and not self._sending

    def respond(self, response: dict[str, Any]) -> None:
        self._waiting.append(response)
        self._filled.set()
        self._urgent.set()

    def push(self, event: Event, crowd: int) -> None:
        self._crowd = crowd
        if event["type"] == "delta" and self._merge(event):
            return
        # Progress is the one thing that no log bounds, and it is stale by the time a laggard sees it.
        if event["type"] == "progress" and len(self._waiting) > _BEHIND:
            return
        self._waiting.append(event)
        self._filled.set()
        if event["type"] in ("status", "approval", "run_end") or (event["type"] == "delta" and crowd <= _FEW):
            self._urgent.set()

    async def deliver(self) -> None:
        while True:
            await self._filled.wait()
            self._filled, self._urgent = trio.Event(), trio.Event()
            while self._waiting:
                self._sending = True
                await self._stream.send_all(self._batch())
                self._sending = False
            # Each send wakes a process. Fewer and larger ones leave the cores to the run.
            with trio.move_on_after(min(self._crowd * 0.015, 0.75)):
                await self._urgent.wait()

    def _merge(self, delta: Any) -> bool:
        last = self._waiting[-1] if self._waiting else {}
        key = "text" if "text" in delta else "reasoning"
        if last.get("type") != "delta" or last["session"] != delta["session"] or key not in last:
            return False
        if len(last[key]) > _MERGED:
            return False
        self._waiting[-1] = last | {key: last[key] + delta[key]}
        return True

    def _batch(self) -> bytes:
        frames, size = [], 0
        while self._waiting and size < _BATCH:
            frames.append(self._encode(self._waiting.popleft()))
            size += len(frames[-1])
        return b"".join(frames)

    def _encode(self, message: Any) -> bytes:
        if "jsonrpc" not in message:
            return _frame(message, shared=self._crowd > _FEW)
        self._on_response()
        try:
            return framing.encode(message)
        except framing.FrameError as error:
            return framing.encode(failure(message["id"], errors.FAILED, str(error)))


def _frame(event: Event, *, shared: bool) -> bytes:
    """A crowd is sent the same events at about the same time, so each is encoded for the first only."""
    if kept := _frames.get(id(event)):
        return kept[1]
    frame = framing.encode({"jsonrpc": "2.0", "method": "event", "params": event})
    if shared and len(frame) < _KEPT_BYTES:
        if len(_frames) >= _KEPT_FRAMES:
            _frames.clear()
        _frames[id(event)] = event, frame
    return frame
