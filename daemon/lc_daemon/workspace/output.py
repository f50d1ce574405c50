"""What a command prints, kept within fixed bounds however much it is."""

from collections import deque
from collections.abc import Callable

from lc_daemon.workspace.masking import Masker

KEPT_HEAD, KEPT_TAIL = 1 << 20, 256 << 10  # Bytes, in memory and so in the saved copy.


class Output:
    """The start and the end of what has come since the last `take`."""

    def __init__(self, head: int = KEPT_HEAD, tail: int = KEPT_TAIL) -> None:
        self._head_limit, self._tail_limit = head, tail
        self._head = bytearray()
        self._tail: deque[bytes] = deque()
        self._tail_size = self._dropped = 0

    @property
    def full(self) -> bool:
        return self._dropped > 0

    def add(self, chunk: bytes, skipped: int = 0) -> None:
        """`skipped` bytes came before `chunk`, and were not read."""
        if skipped:
            self._dropped += self._tail_size + skipped
            self._tail.clear()
            self._tail_size = 0
        if not self._dropped and (room := self._head_limit - len(self._head)):
            self._head += chunk[:room]
            chunk = chunk[room:]
        if chunk:
            self._tail.append(chunk)
            self._tail_size += len(chunk)
            while self._tail_size - len(self._tail[0]) >= self._tail_limit:
                size = len(self._tail.popleft())
                self._tail_size -= size
                self._dropped += size

    def take(self, masker: Masker, *, final: bool) -> str:
        """The text so far. Unless `final`, an end that may be half a secret or an escape stays behind."""
        head, tail = bytes(self._head), b"".join(self._tail)
        dropped = self._dropped + max(0, len(tail) - self._tail_limit)
        self._head.clear()
        self._tail.clear()
        self._tail_size = self._dropped = 0
        data = tail[-self._tail_limit :] if dropped else head + tail
        settled = len(data) if final else masker.settled(data)
        self.add(data[settled:])
        text = masker.clean(data[:settled])
        if not dropped:
            return text
        # Half of a secret is not recognised, so leave out the lines that the gap has cut, or enough of them.
        start = masker.clean(head)
        start = start[: start.rfind("\n") + 1 or max(0, len(start) - masker.longest)].removesuffix("\n")
        end = text[text.find("\n", 0, -1) + 1 or masker.longest :]
        return f"{start}\n[... about {dropped:,} bytes not kept ...]\n{end}"


def shorten(text: str, limit: int, save: Callable[[str], str]) -> str:
    """The start and the end of a long `text`. `save` stores all of it, and says where."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 3], text[-limit * 2 // 3 :]
    # Whole lines, unless they are very long.
    head = head[: max(head.rfind("\n", -500), 0) or None]
    tail = tail[tail.find("\n", 0, 500) + 1 :]
    start, end = len(head) + 1, len(text) - len(tail)
    lines = text.count("\n", start, end)
    size = f"{lines:,} lines" if lines > 1 else f"{max(end - start, 0):,} characters"
    return f"{head}\n[... {size} cut; {save(text)} ...]\n{tail}"
