"""How events are put into words, for every renderer. It loads no library."""

from __future__ import annotations

import json
import re
import unicodedata
from typing import TYPE_CHECKING, Any

from lc_shared import text as shared
from lc_shared.text import plain

if TYPE_CHECKING:
    from collections.abc import Container

    from lc_shared.events import Answer, Approval, Event, FileDiff, Input, Progress, RunEnd, User
    from lc_shared.methods.sessions import Attachment

# The arguments that say most about a call, and so are shown without their names.
_LEADING = ("command", "pattern", "path", "name", "task")
_SHOWN_AS_DIFF = {"write": ("content",), "edit": ("old_string", "new_string"), "apply_patch": ("patch",)}
_ENDINGS = {"failed": "Failed", "limit": "Ended short", "stopped": "Stopped", "interrupted": "Interrupted"}
_ANSWERS = {"approve": "Approved", "always": "Approved from now on", "deny": "Denied"}


def visible(text: str) -> str:
    """`text` with controls spelled out. In an approval, to remove them could hide an action."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    hidden = {c for c in set(text) - set("\n\t") if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp")}
    return text.translate({ord(c): ascii(c)[1:-1] for c in hidden})


def one_line(text: str, limit: int = 200) -> str:
    return shared.one_line(text, limit)


def fenced(text: str, language: str = "text") -> str:
    """`text` as Markdown that stays text, whatever backticks it holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def tokens(number: int) -> str:
    if number < 1000:
        return str(number)
    return f"{number / 1000:.1f}k" if number < 999_950 else f"{number / 1e6:.2f}M"


def dollars(cost: float) -> str:
    return f"${cost:.2f}" if cost >= 0.1 or not cost else f"${cost:.4f}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(0, int(seconds)), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def arguments(tool: str, given: dict[str, Any] | None) -> str:
    """A tool call's arguments, most telling first."""
    if given is None:
        return "(arguments cut off)"
    leading = [str(given[name]) for name in _LEADING if given.get(name)]
    others = [
        f"{name}={json.dumps(value, ensure_ascii=False, default=str)}"
        for name, value in given.items()
        if name not in _LEADING and value is not None and name not in _SHOWN_AS_DIFF.get(tool, ())
    ]
    return visible(" ".join([*leading, f"({', '.join(others)})"] if others else leading))


def counts(diff: FileDiff) -> str:
    return f"+{diff['added']} -{diff['removed']}"


def hunks(diff: FileDiff) -> list[str]:
    """A unified diff's lines, without the header that names the file."""
    lines = visible(diff["diff"].replace("\r\n", "\n")).splitlines()
    return lines[next((n for n, line in enumerate(lines) if line.startswith("@@")), 0) :]


def marks(event: User, own: Container[str] | None) -> list[str]:
    """What is worth knowing about how a message came. `own` has this client's ids, if it sends any."""
    found = {"steer": ["steer"], "queue": ["follow-up"]}.get(event["delivery"], [])
    found += [one_line(image["name"]) for image in event.get("images", [])]
    return found + ["from another shell"] * bool(own and event["origin"] and event["origin"] not in own)


def queued(item: Input) -> str:
    kind = "steer" if item["delivery"] in ("steer", "now") else "follow-up"
    return f"{kind}: {one_line(item.get('typed', item['text']))}"


def attachment(staged: Attachment) -> str:
    return visible(staged.get("name") or staged["path"].rpartition(b"/")[2].decode(errors="replace"))


def subject(approval: Approval) -> str:
    return one_line(visible(f"{approval['tool']}: {approval['subject'][:1000]}"))


def rules(approval: Approval) -> str:
    """What "always" would save. If there is nothing, that answer is not offered."""
    return visible(", ".join(approval.get("rules", [])))


def answered(event: Answer) -> str:
    verdict = _ANSWERS.get(event["answer"], "Question withdrawn")
    return f"{verdict}: {one_line(event['feedback'])}" if event.get("feedback") else verdict


def remark(event: Event) -> str:
    """The sentence for an event that is only a sentence; otherwise nothing."""
    match event["type"]:
        case "notice":
            return plain(event["text"])
        case "retry":
            return f"{one_line(event['error']['message'], 300)} Retrying in {event['delay']:.1f}s."
        case "compaction":
            return (
                f"Compacted from {tokens(event['tokens_before'])} to {tokens(event['tokens_after'])} tokens."
            )
        case "branch":
            return "The conversation goes on from an earlier point."
        case "run_end" if event["outcome"] != "done":
            why = event["error"]["message"] if event["error"] else event.get("reason")
            return plain(f"{_ENDINGS[event['outcome']]}: {why}" if why else f"{_ENDINGS[event['outcome']]}.")
    return ""


def progress(event: Progress) -> str:
    share = f" {event.get('done', 0) / event['total']:.0%}" if event.get("total") else ""
    return one_line(event["text"]) + share


def fullness(end: RunEnd) -> str:
    used, window = end.get("context"), end.get("window")
    return f"context {used / window:.0%}" if used and window else ""


def footer(end: RunEnd, model: str, started: float | None) -> str:
    parts = [one_line(model)]
    if (totals := end.get("totals")) and totals["input"] + totals["output"]:
        cached = f" ({totals['cached'] / totals['input']:.0%} cached)" if totals["cached"] else ""
        parts += [f"{tokens(totals['input'])} in{cached}", f"{tokens(totals['output'])} out"]
        parts.append("" if totals["cost"] is None else dollars(totals["cost"]))
    parts.append(fullness(end))
    if started and "time" in end and end["time"] - started >= 1:
        parts.append(duration(end["time"] - started))
    return " · ".join(filter(None, parts))


def unstreamed(whole: str, streamed: list[str]) -> str:
    """The part of a reply that its deltas have not shown."""
    shown = "".join(streamed).strip()
    return whole.strip().removeprefix(shown) if shown else whole
