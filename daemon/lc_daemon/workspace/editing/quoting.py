"""Showing the model what a file holds, where its edit did not match as it was written."""

from collections.abc import Iterable
from difflib import get_close_matches

from lc_daemon.workspace.editing.text import bare, shown, words

_QUOTED_LINES, _QUOTED_WIDTH = 12, 300


def quote(lines: Iterable[str], first: int) -> str:
    """The first few of `lines`, numbered from `first` as `read` would."""
    numbered = zip(range(first, first + _QUOTED_LINES), map(bare, lines), strict=False)
    return "\n".join(
        f"{n}\t{shown(line[:_QUOTED_WIDTH])}{'…' * (len(line) > _QUOTED_WIDTH)}" for n, line in numbered
    )


def nearest(lines: list[str], wanted: list[str]) -> str:
    """Tell the model which of `lines` are most like `wanted`, which were not found."""
    if not lines:
        return "The file is empty."
    if len(lines) == 1 and "\r" in bare(lines[0]):
        return "The file's lines end in CR alone, which `read` shows as ␍. Change one line at a time."
    wanted = wanted[:200]
    keys = [line[:_QUOTED_WIDTH].strip() for line in lines]
    places = {key: n for n, line in enumerate(wanted) if (key := line[:_QUOTED_WIDTH].strip())}
    # Each line that is also wanted votes for where the passage starts. Long lines say more.
    votes: dict[int, int] = {}
    for n, key in enumerate(keys):
        if key in places:
            votes[n - places[key]] = votes.get(n - places[key], 0) + len(key)
    longest = max(places, key=len, default="")
    if max(votes.values(), default=0) * 2 < len(longest):
        terms = sorted(words(longest), key=len)[-8:]
        likely = sorted(set(keys), key=lambda key: (-sum(term in key for term in terms), key))
        if close := get_close_matches(longest, likely[:200], 1, 0.4):
            votes = {keys.index(close[0]) - places[longest]: 1}
    if not votes:
        return "Nothing in the file is like it. Read the file again."
    start = max(votes, key=votes.__getitem__)
    # In a long passage, show where it first goes astray.
    same = (
        0 <= start + n < len(keys) and line[:_QUOTED_WIDTH].strip() in keys[start + n]
        for n, line in enumerate(wanted)
    )
    astray = next((n for n, equal in enumerate(same) if not equal), 0)
    first = max(start + max(astray - 4, -1), 0)
    return f"The nearest lines:\n{quote(lines[first : start + len(wanted) + 1], first + 1)}"
