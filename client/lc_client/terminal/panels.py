"""How a tool call, its result, a diff and a question look."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from rich.text import Text

from lc_client.terminal import phrases
from lc_client.terminal.code import Highlighter
from lc_client.terminal.ink import Ink
from lc_shared.text import plain, plural

if TYPE_CHECKING:
    from lc_shared.events import Approval, FileDiff, Note, ToolResult

CALL_ROWS = 2
USER_LINES = 20
LIVE_LINES = 4
READ_LINES = 4
OUTPUT_LINES = 6
DIFF_LINES = 24
DIFF_FILES = 8
LINE_LENGTH = 1000  # Cut before styling, which costs by the character.

_NUMBERED = re.compile(r" *(\d+)(?:\t|$)(.*)")
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_GUTTER = "  │ "


class Panel:
    """Rows about one thing: all of it if `full`. Otherwise `cut` tells whether anything was left out."""

    def __init__(self, ink: Ink, *, full: bool, hint: str = "", syntax: bool = True) -> None:
        self._ink, self._full, self._hint, self._syntax = ink, full, hint, syntax
        self.rows: list[str] = []
        self.cut = False

    def message(self, typed: str, marks: str) -> None:
        lines = typed.split("\n")
        left_out = self._excess(len(lines), USER_LINES)
        shown = self._brief("\n".join(lines[: len(lines) - left_out]), USER_LINES)
        text = Text.assemble((shown, self._ink.tints["user"]), (f"  ({marks})" if marks else "", "dim"))
        self.rows += self._ink.paragraph(text, Text("› ", "bold cyan"))
        self._more(left_out, "more line")

    def table(self, rows: Sequence[tuple[str, str]]) -> None:
        column = min(max(len(name) for name, _ in rows), self._ink.width // 3) + 2
        for name, text in rows:
            label = Text(f"{phrases.one_line(name)} ".ljust(column), "cyan")
            about = Text(phrases.one_line(text, 120))
            self.rows += self._ink.hanging(label, Text(" " * column), self._ink.wrap(about, len(label)))

    def thought(self, reasoning: str) -> None:
        self._aside("∴ ", reasoning, "dim italic")

    def call(self, name: str, given: dict[str, Any] | None, colour: str, after: Text | None = None) -> None:
        shown = self._brief(phrases.arguments(name, given), CALL_ROWS)
        line = Text.assemble((phrases.one_line(name), "bold"), " ", shown, after or "")
        if not self._full:
            line.plain = line.plain.replace("\n", "⏎")
        self.rows += self._ink.paragraph(line, Text("✗ " if colour == "red" else "● ", colour))

    def running(self, name: str, given: dict[str, Any] | None, output: str, colour: str) -> None:
        self.call(name, given, colour)
        # A progress bar redraws its line after a carriage return.
        lines = [plain(line.rstrip("\r").rpartition("\r")[2]) for line in output.rstrip().split("\n")]
        self.output(lines[-LIVE_LINES:] if output else [], "dim")

    def result(self, result: ToolResult, given: dict[str, Any] | None, *, with_diffs: bool = True) -> None:
        name, diffs, path = result["name"], result.get("diffs", []), (given or {}).get("path")
        lines = plain(result["text"]).strip("\n").splitlines()
        its_own = len(diffs) == 1 and str(path).endswith(diffs[0]["path"])
        self.call(
            name, given, "red" if result["is_error"] else "green", _counts(diffs[0]) if its_own else None
        )
        if result["is_error"] or not diffs or name == "bash":
            if name == "read" and not result["is_error"]:
                self._source(lines, str(path))
            else:
                self.output(
                    lines, "red" if result["is_error"] and name != "bash" else "dim", tail=name == "bash"
                )
        for number, diff in enumerate(diffs):
            if not its_own:
                self._file(diff)
            if with_diffs and (self._full or number < DIFF_FILES):
                self._diff(diff)
        self.cut |= not self._full and len(diffs) > DIFF_FILES

    def note(self, note: Note) -> None:
        if ran := note.get("ran"):
            code = Text(f"  exit code {ran['exit_code']}", "red") if ran["exit_code"] else None
            self.call("!", {"command": ran["command"]}, "red" if code else "green", code)
            self.output(plain(ran["output"]).splitlines(), "", tail=True, limit=USER_LINES)
        else:
            self._aside("○ ", f"Told the model: {plain(note['text'])}", "dim")

    def question(self, approval: Approval) -> None:
        """What is approved is never shortened."""
        self._full = True
        title = Text.assemble((phrases.visible(approval["tool"]), "bold"), " needs your approval")
        self.rows += self._ink.paragraph(title, Text("? ", "bold yellow"))
        diffs = approval.get("diffs", [])
        if approval["subject"] != ", ".join(diff["path"] for diff in diffs):
            self._line(_GUTTER, Text(phrases.visible(approval["subject"]), "bold"))
        for diff in diffs:
            self._file(diff)
            self._diff(diff)
        self.rows += self._ink.paragraph(Text(phrases.visible(approval["reason"]), "yellow"), Text("  "))

    def output(self, lines: list[str], style: str, *, tail: bool = False, limit: int = OUTPUT_LINES) -> None:
        """A command's verdict comes last, so for a command it is the `tail` that is kept."""
        left_out = self._excess(len(lines), limit)
        if tail:
            self._more(left_out, "earlier line")
        for line in lines[left_out:] if tail else lines[: len(lines) - left_out]:
            self._line(_GUTTER, Text(self._bounded(line), style))
        if not tail:
            self._more(left_out, "more line")

    def _aside(self, mark: str, text: str, style: str) -> None:
        """What is not meant for the user is folded to one row."""
        if self._full:
            self.rows += self._ink.paragraph(Text(text, style), Text(mark, "dim"))
        else:
            line = Text(mark + phrases.one_line(text, LINE_LENGTH), style)
            self.cut = line.cell_len > self._ink.width
            self.rows.append(self._ink.clipped(line))

    def _source(self, lines: list[str], path: str) -> None:
        left_out = self._excess(len(lines), READ_LINES)
        highlighter = Highlighter(path if self._syntax else "")
        for line in lines[: len(lines) - left_out]:
            if numbered := _NUMBERED.match(line):
                self._line(f"{_GUTTER}{numbered[1]:>3} ", highlighter.line(self._bounded(numbered[2])))
            else:
                self._line(_GUTTER, Text(self._bounded(line), "dim"))
        self._more(left_out, "more line")

    def _file(self, diff: FileDiff) -> None:
        self.rows += self._ink.paragraph(Text(phrases.visible(diff["path"])) + _counts(diff), Text("  "))

    def _diff(self, diff: FileDiff) -> None:
        lines = phrases.hunks(diff)
        left_out = self._excess(len(lines), DIFF_LINES)
        tinted = self._syntax and self._ink.theme != "auto"
        highlighter = Highlighter(diff["path"] if tinted else "")
        for number, sign, line in islice(_numbered(lines), len(lines) - left_out):
            style = {"+": self._ink.tints["added"], "-": self._ink.tints["removed"]}.get(sign, "")
            text = Text(f"{sign} {self._bounded(line)}", style)
            if tinted:
                text = Text.assemble(
                    f"{sign} ", highlighter.line(self._bounded(line), finished=False), style=style
                )
            if number or line:
                self._line(f"{_GUTTER}{number:>3} ", text)
        self._more(left_out, "more line")

    def _line(self, gutter: str, text: Text) -> None:
        ink, indent = self._ink, len(gutter)
        if self._full:
            rest = Text(_GUTTER.ljust(indent), "dim")
            self.rows += ink.hanging(Text(gutter, "dim"), rest, ink.wrap(text, indent))
        else:
            self.cut |= indent + text.cell_len > ink.width
            self.rows.append(ink.paint(gutter, "dim") + ink.clipped(text, indent))

    def _brief(self, text: str, rows: int) -> str:
        if self._full or len(text) <= rows * self._ink.width:
            return text
        self.cut = True
        return text[: rows * self._ink.width] + "…"

    def _bounded(self, line: str) -> str:
        return line if self._full else line[:LINE_LENGTH]

    def _excess(self, count: int, limit: int) -> int:
        # One more line takes no more room than saying that it was left out.
        return 0 if self._full or count <= limit + 1 else count - limit

    def _more(self, count: int, noun: str) -> None:
        if count:
            self.cut = True
            self.rows.append(self._ink.clipped(Text(f"{_GUTTER}… {plural(count, noun)}{self._hint}", "dim")))


def _counts(diff: FileDiff) -> Text:
    return Text.assemble("  ", (f"+{diff['added']}", "green"), " ", (f"-{diff['removed']}", "red"))


def _numbered(lines: list[str]) -> Iterator[tuple[str, str, str]]:
    """For each line of a diff: its number in the file, its sign and its text."""
    old = new = 0
    for index, line in enumerate(lines):
        sign = line[:1] or " "
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            yield "⋮" if index else "", " ", ""
        elif sign in "+- " and old + new:
            yield str(old if sign == "-" else new), sign, line[1:]
            old, new = old + (sign != "+"), new + (sign != "-")
        else:
            yield "", " ", line
