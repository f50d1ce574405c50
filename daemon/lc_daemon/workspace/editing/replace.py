"""Replacing one passage of a text with another."""

import re
import unicodedata
from bisect import bisect_left
from functools import cache
from itertools import islice

from lc_daemon.errors import ToolError
from lc_daemon.workspace.editing.quoting import nearest, quote
from lc_daemon.workspace.editing.respell import Unclear, respell
from lc_daemon.workspace.editing.text import ending, reach, split, squeeze, words

_LISTED_MATCHES = 10


def replace(text: str, old: str, new: str, *, everywhere: bool) -> tuple[str, str]:
    """The new text, and what the model should know about how it came about."""
    # The model is not shown CRLF. If it writes one all the same, and is right, it means what it writes.
    literal = "\r\n" not in text or ("\r" in old and old in text)
    if not literal or old not in text:
        old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    flat = text if literal else text.replace("\r\n", "\n")
    first = flat.find(old)
    if first < 0:
        return _replace_loosely(text, old, new)
    if not everywhere and flat.find(old, first + 1) >= 0:
        raise _ambiguous(flat, old)
    count = flat.count(old)
    remark = f"Replaced {count:,} occurrences." if count > 1 else ""
    if literal:
        return text.replace(old, new), remark
    if text.count("\r\n") == text.count("\n"):
        return flat.replace(old, new).replace("\n", "\r\n"), remark
    return _replace_among_mixed_endings(text, flat, old, new), remark


def _replace_among_mixed_endings(text: str, flat: str, old: str, new: str) -> str:
    @cache
    def replacement(actual: str, newline: str) -> str:
        return "".join(respell(split(actual), split(old), split(new), newline))

    dropped = [found.start() - n for n, found in enumerate(re.finditer("\r\n", text))]  # Places in `flat`.
    parts, at, line_end = [], 0, -1
    for found in re.finditer(re.escape(old), flat):
        start, end = (place + bisect_left(dropped, place) for place in found.span())
        if start > line_end:
            line_end, newline = _line_end(text, start)
        parts += [text[at:start], replacement(text[start:end], newline)]
        at = end
    return "".join(parts) + text[at:]


def _replace_loosely(text: str, old: str, new: str) -> tuple[str, str]:
    start, end = _locate(text, old)
    # The match runs from one visible character to another. Widen it as far as `old` has whitespace.
    while not squeeze((lines := split(old))[0]):
        old = "".join(lines[1:])
        if not squeeze("".join(split(new)[:1])):
            new = "".join(split(new)[1:])
    line_start = text.rfind("\n", 0, start) + 1
    if not squeeze(text[line_start:start]) and (old[0].isspace() or "\n" in old.rstrip()):
        start = line_start
    elif old != old.lstrip():
        start = line_start + len(text[line_start:start].rstrip())
    tail = old[len(old.rstrip()) :]
    blank = re.compile(
        rf"(?:[ \t]*\r?\n){{0,{tail.count(chr(10))}}}" + r"[ \t]*" * tail.endswith((" ", "\t"))
    )
    if widened := blank.match(text, end):
        end = widened.end()
        for _ in range(tail.count("\n") - widened[0].count("\n")):
            old, new = old.removesuffix("\n"), new.removesuffix("\n")

    number = text.count("\n", 0, start) + 1
    actual = split(text[start:end])
    try:
        new = "".join(respell(actual, split(old), split(new), _line_end(text, start)[1]))
    except Unclear as unclear:
        raise unclear.explain(actual, number) from None
    remark = "Only whitespace or punctuation differs from old_string; the file's is kept. It had:\n"
    return text[:start] + new + text[end:], remark + quote(actual, number)


def _locate(text: str, old: str) -> tuple[int, int]:
    """The one place that differs from `old` only in whitespace or typographic punctuation."""
    squeezed, wanted = squeeze(text), squeeze(old)
    spans = []
    place = -1
    for _ in range(_LISTED_MATCHES if wanted else 0):
        if (place := squeezed.find(wanted, place + 1)) < 0:
            break
        start, end = reach(text, place + 1) - 1, reach(text, place + len(wanted))
        splits_word = any(re.fullmatch(r"\w\w", text[max(edge - 1, 0) : edge + 1]) for edge in (start, end))
        splits_word |= any(map(unicodedata.combining, text[end : end + 1]))  # A letter from its accent.
        found = text[start:end]  # It may hold more than is wanted: "≠" squeezes to "=" and a stroke.
        if not splits_word and words(found) == words(old) and squeeze(found) == wanted:
            spans.append((start, end))
    if not spans:
        raise ToolError(f"old_string was not found. {nearest(split(text), split(old))}")
    if len(spans) > 1 or place >= 0:
        start = text.rfind("\n", 0, spans[0][0]) + 1
        lines = quote(split(text[start : spans[0][1]]), text.count("\n", 0, start) + 1)
        raise ToolError(
            "old_string was not found. Only whitespace or punctuation differs in several places; "
            f"copy one exactly, with the lines around it. The first:\n{lines}"
        )
    return spans[0]


def _line_end(text: str, at: int) -> tuple[int, str]:
    """Where the line at `at` ends, and how. A last line with no ending follows the one before it."""
    found = text.find("\n", at)
    nearby = found if found >= 0 else text.rfind("\n")
    return found if found >= 0 else len(text), ending(text[max(nearby - 1, 0) : nearby + 1]) or "\n"


def _ambiguous(text: str, old: str) -> ToolError:
    places = islice(re.finditer(f"(?={re.escape(old)})", text), _LISTED_MATCHES)
    numbers = dict.fromkeys(str(text.count("\n", 0, place.start()) + 1) for place in places)
    return ToolError(
        f"old_string matches {max(text.count(old), 2):,} times (see line {', '.join(numbers)}). "
        "Include more of the lines around it, or set replace_all."
    )
