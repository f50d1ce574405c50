"""Events as plain text, for pipes and dumb terminals."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lc_client.terminal import phrases
from lc_shared.text import plain, plural

if TYPE_CHECKING:
    from collections.abc import Container

    from lc_shared.events import Approval, Event, FileDiff, ToolResult

RESULT_LINES = 8
DIFF_LINES = 40
LINE_LENGTH = 400


class Transcript:
    """`own` has the ids of the client whose input needs no echo. `verbose` shortens nothing."""

    def __init__(
        self, *, own: Container[str] | None = None, verbose: bool = False, footer: bool = True
    ) -> None:
        self.verbose, self.footer = verbose, footer
        self._own = own
        self._left_out: list[str] = []
        self._streamed: list[str] = []
        self._mid_line = False
        self._model = ""
        self._started: float | None = None

    def event(self, event: Event) -> str:
        """The text to write next. Only a reply in progress leaves a line unfinished."""
        if event["type"] == "delta":
            self._streamed.append(event.get("text", ""))
            return self._continue(event.get("text", ""))
        if event["type"] == "assistant" or event["type"] == "partial":
            rest = phrases.unstreamed(event["text"], self._streamed)
            thought = event["reasoning"] if event["type"] == "assistant" and self.verbose else ""
            self._streamed.clear()
            before = self.lines(_indented(plain(thought).strip().splitlines(), "  ~ ")) if thought else ""
            return before + self._continue(rest) + self.lines([])
        if event["type"] in ("retry", "run_end"):
            self._streamed.clear()
        lines = self._describe(event)
        return self.lines(lines) if lines else ""

    def lines(self, lines: list[str]) -> str:
        """`lines`, beginning on a line of their own."""
        start, self._mid_line = "\n" * self._mid_line, False
        return start + "".join(f"{line}\n" for line in lines)

    def expand(self) -> str:
        """The last thing that was shortened, in full."""
        lines, self._left_out = self._left_out, []
        return "\n".join(lines)

    def _continue(self, text: str) -> str:
        if text := plain(text):
            self._mid_line = not text.endswith("\n")
        return text

    def _describe(self, event: Event) -> list[str]:
        match event["type"]:
            case "run_start":
                self._model, self._started = event["model"], event.get("time")
            case "user" if event["origin"] not in (self._own or ()):
                marks = ", ".join(phrases.marks(event, self._own))
                typed = plain(event.get("typed", event["text"])) + (f"  ({marks})" if marks else "")
                return _indented(typed.splitlines(), "> ")
            case "note" if ran := event.get("ran"):
                output = _indented(plain(ran["output"]).splitlines(), "  | ")
                return [f"[! exit code {ran['exit_code']}] {phrases.one_line(ran['command'])}", *output]
            case "note":
                return self._shortened(plain(event["text"]).splitlines(), 2, "[note] ")
            case "tool_start":
                given = phrases.arguments(event["name"], event["arguments"])
                shown = given if self.verbose else phrases.one_line(given, LINE_LENGTH)
                return [f"[{phrases.one_line(event['name'])}] {shown}".rstrip()]
            case "tool_result":
                return self._result(event)
            case "approval":
                return question(event)
            case "answer":
                return [f"[{phrases.answered(event)}]"]
            case "run_end" if self.footer:
                parts = (phrases.remark(event), phrases.footer(event, self._model, self._started))
                return [f"[{part}]" for part in parts if part]
        return [f"[{remark}]"] if (remark := phrases.remark(event)) else []

    def _result(self, result: ToolResult) -> list[str]:
        prefix = "  ! " if result["is_error"] else "  | "
        lines = self._shortened(plain(result["text"]).splitlines(), RESULT_LINES, prefix)
        for diff in result.get("diffs", []):
            lines += self._shortened(_diff(diff), DIFF_LINES, "  ")
        return lines

    def _shortened(self, lines: list[str], limit: int, prefix: str) -> list[str]:
        if not self.verbose:
            if len(lines) > limit or any(len(line) > LINE_LENGTH for line in lines):
                self._left_out = _indented(lines, prefix)
            more = [f"... {plural(len(lines) - limit, 'more line')}"] * (len(lines) > limit)
            lines = [line[:LINE_LENGTH] + "..." * (len(line) > LINE_LENGTH) for line in lines[:limit]] + more
        return _indented(lines, prefix)


def question(approval: Approval) -> list[str]:
    lines = [f"[approval {approval['id']}] {approval['tool']}: {approval['reason']}"]
    lines += _indented(approval["subject"].split("\n"), "  ")
    for diff in approval.get("diffs", []):
        lines += _indented(_diff(diff), "  ")
    return [phrases.visible(line) for line in lines]


def _diff(diff: FileDiff) -> list[str]:
    return [f"{phrases.visible(diff['path'])} {phrases.counts(diff)}", *phrases.hunks(diff)]


def _indented(lines: list[str], prefix: str) -> list[str]:
    return [(prefix + line).rstrip() for line in lines]
