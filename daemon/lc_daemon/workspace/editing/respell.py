"""Writing the model's new lines in the file's own spelling.

The model's copy of the old lines may differ from the file in line endings, indentation or punctuation.
Whatever it did not mean to change must stay as the file has it.
"""

import os
import unicodedata

from lc_daemon.errors import ToolError
from lc_daemon.workspace.alignment import pairs
from lc_daemon.workspace.editing.quoting import quote
from lc_daemon.workspace.editing.text import STAND_INS, bare, ending, reach, squeeze

_USUAL_TAB = 4


class Unclear(Exception):
    """The new lines cannot be written without a guess."""

    def explain(self, lines: list[str], first: int) -> ToolError:
        return ToolError(f"{self} The file has:\n{quote(lines, first)}")


def respell(actual: list[str], old: list[str], new: list[str], newline: str) -> list[str]:
    """`new`, given that the model wrote `old` for what is `actual`. All lines have their endings."""
    twins: dict[int, str] = {}  # For a line of `old`, the same line as the file has it.
    omitted: dict[int, list[str]] = {}  # The file's blank lines before it, which the model left out.
    blanks: list[str] = []
    examples = []
    for i, j, same in pairs(list(map(squeeze, old)), list(map(squeeze, actual))):
        if i is not None and j is not None and squeeze(old[i]) and squeeze(actual[j]):
            examples += [(old[i], actual[j])] if same or i == j == 0 else []
        if same and i is not None and j is not None:
            twins[i], omitted[i], blanks = actual[j], blanks, []
        elif j is not None and not squeeze(actual[j]):
            blanks.append(actual[j])
    indents = _Indents(examples)
    unprintable = STAND_INS.findall("".join(old)) != STAND_INS.findall("".join(actual))

    result: list[str] = []
    for i, j, same in pairs(list(map(bare, old)), list(map(bare, new))):
        if j is None or (same and i not in twins and not squeeze(new[j]) and ending(new[j])):
            continue  # It was removed, or it is a blank line that the file never had.
        if i is not None and i in twins:
            result += omitted[i]
            twin, text = twins[i], _blend(bare(twins[i]), bare(old[i]), bare(new[j]), indents)
        else:
            twin, text = "", indents.apply(bare(new[j]))
        if unprintable and len(STAND_INS.findall(text)) > len(STAND_INS.findall(twin)):
            raise Unclear(
                "That would replace bytes that are not text with their stand-ins. Edit around them."
            )
        result.append(text + (ending(new[j]) and (ending(twin) or newline)))
    return result


def _blend(actual: str, old: str, new: str, indents: "_Indents") -> str:
    """One changed line. The ends that it shares with `old` are taken from `actual`."""
    if new == old:
        return actual
    if old == actual:
        return new if _indent(new) == _indent(old) and old.strip() else indents.apply(new)
    indent = _indent(actual) if _indent(new) == _indent(old) and old.strip() else _indent(indents.apply(new))
    # Composed, so that what they share does not end between a letter and its accent.
    old, new = (unicodedata.normalize("NFC", line) for line in (old, new))
    actual, old, new = (line.lstrip(" \t") for line in (actual, old, new))
    head = _shared_start(old, new)
    tail = _shared_start(old[len(head) :][::-1], new[len(head) :][::-1])[::-1]
    start = _matching(actual, head)
    end = len(actual) - _matching(actual[start:][::-1], tail[::-1])
    return indent + actual[:start] + new[len(head) : len(new) - len(tail)] + actual[end:]


def _shared_start(one: str, other: str) -> str:
    return os.path.commonprefix([one, other])  # noqa: RUF071 (it is characters that are compared here)


def _matching(actual: str, part: str) -> int:
    """The length of the start of `actual` that `part` stands for."""
    end = reach(actual, len(squeeze(part)))
    if part and not squeeze(part[-1]):
        end = reach(actual, len(squeeze(part)) + 1) - 1 if squeeze(actual[end:]) else len(actual)
    return end


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


class _Indents:
    """Turns the model's indentation into the file's, by the example of the lines that were matched."""

    def __init__(self, pairs: list[tuple[str, str]]) -> None:
        examples = [(_indent(old), _indent(actual)) for old, actual in pairs]
        # A passage is often copied from its first word on, and the rest of it faithfully.
        if examples[1:] and examples[0][0] == "" and all(old == actual for old, actual in examples[1:]):
            del examples[0]
        self._known = dict(examples)
        self._consistent = len(self._known) == len(set(examples))
        self._faithful = all(old == actual for old, actual in examples)

    def apply(self, line: str) -> str:
        indent = _indent(line)
        if self._faithful or not line.strip():
            return line
        if not self._consistent:
            raise Unclear("Only whitespace differs, but the indentation that you mean is unclear.")
        return (self._known[indent] if indent in self._known else self._infer(indent)) + line[len(indent) :]

    def _infer(self, indent: str) -> str:
        (low, low_actual), (high, high_actual) = (pick(self._known.items()) for pick in (min, max))
        unit = (high_actual or indent or " ")[0]
        if len(low) != len(high):
            scale = (len(high_actual) - len(low_actual)) / (len(high) - len(low))
        elif (high or indent)[0] == unit:
            scale = 1
        elif high:
            scale = len(high_actual) / len(high)
        else:
            scale = 1 / _USUAL_TAB if unit == "\t" else _USUAL_TAB
        width = max(len(low_actual) + (len(indent) - len(low)) * scale, 0)
        return unit * int(width) + " " * round(width % 1 / (scale or 1))
