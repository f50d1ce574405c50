"""Whatever a parser lets through, the code behind it can use.

Each property takes a source of randomness, so a coverage-guided fuzzer can stand in for the seeds.
"""

import json
import random
import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import cbor2
import msgspec
import pytest

from lc_client.cli import export, timeline
from lc_client.terminal.transcript import Transcript
from lc_daemon.agent.view import View
from lc_daemon.errors import LcError, ModelError, UsageError
from lc_daemon.library.items import parse_item
from lc_daemon.messages import AssistantMessage, Request, ToolMessage, UserMessage
from lc_daemon.models import dialects
from lc_daemon.models.sse import EventDecoder
from lc_daemon.policy.actions import Run
from lc_daemon.policy.path_patterns import path_pattern
from lc_daemon.policy.rules import allowing, parse_rule
from lc_daemon.policy.spellings import commands_in
from lc_daemon.policy.suggestions import rules_for
from lc_daemon.reading import Unreadable
from lc_daemon.sessions.log_reader import read_log
from lc_daemon.sessions.recovery import recovery_entries
from lc_daemon.sessions.state import State
from lc_daemon.sessions.tree import Tree
from lc_daemon.workspace.diffs import file_diff
from lc_daemon.workspace.editing.hunks import apply_hunks
from lc_daemon.workspace.editing.patch_formats import parse_patch
from lc_shared import framing
from lc_shared.events import Usage
from tests.support.mangling import WRONG, mangled, spliced
from tests.support.model_requests import Received
from tests.support.model_streams import STREAMS, Say

TYPES = {"chat": "openai-compatible", "anthropic": "anthropic", "responses": "openai-responses"}
REPLY = Say("So, two.", [("read", {"path": "a"}), ("bash", {})], "Hm.", usage=(9, 5, 2), cost=0.25)
ASKED = SimpleNamespace(dialect="", body={"model": "m", "stream_options": {"include_usage": True}})
EVENTS = {
    name: [
        json.loads(event.partition(b"data:")[2])
        for event in stream(ASKED, REPLY, {})
        if b"{" in (event or b"")
    ]
    for name, stream in STREAMS.items()
}
LOG = [json.loads(line) for line in Path(__file__).with_name("session.jsonl").read_bytes().splitlines()]
SKILL = "---\nname: a\ndescription: >\n  Does it.\ntools: [Read, Bash(git *)]\nmax_steps: 3\n---\nBody.\n"
YAML = [
    *"\n\t \"'[]{}:#|>-,!&*?%@`\\é\x1b",
    "---\n",
    "\n  - ",
    "&a ",
    "*a",
    "!!int ",
    '"\\ud83d"',
    "\ntools:",
]
SHELL = [
    *"\n\t \"'\\$`;&|<>(){}[]*?~#=!/é\0\udce9",
    "$(",
    "${",
    "<<E\n",
    " sh -c ",
    "eval ",
    "..",
    "**",
    " 2>&1",
]


def as_a_client_gets_it(value):
    [received] = framing.Decoder().feed(framing.encode({"params": {"entries": [value]}}))
    return received["params"]["entries"][0]


def a_frame_holds_a_finite_message_or_is_refused(rng):
    tagged = cbor2.CBORTag(rng.choice([*range(40), 100, 256, 258, 260, 1004, 55799]), mangled([1, "2"], rng))
    with suppress(UnicodeEncodeError, framing.FrameError):
        body = cbor2.dumps({"id": 1, "params": rng.choice([tagged, {"a": [b"b", 1.5, None]}])})
        body = (
            spliced(body, [b"", b"\xd8\x1c", b"\xd8\x1d\0", rng.randbytes(1)], rng)
            if rng.random() < 0.5
            else body
        )
        [message] = framing.Decoder().feed(len(body).to_bytes(4, "big") + body)
        assert "{...}" not in repr(message) and "[...]" not in repr(message)


def a_reply_can_be_logged_shown_and_sent_back_or_is_a_model_error(rng):
    events = EVENTS[name := rng.choice(list(TYPES))]
    for _ in range(rng.randint(1, 3)):
        events = mangled(events, rng)
    stream = "".join(f"data: {json.dumps(each)}\n\n" for each in (events if isinstance(events, list) else ()))
    stream = spliced(stream, ["\n", "\r", "error:", "data:", "\0", ""], rng) if rng.random() < 0.1 else stream
    reader = dialects.DIALECTS[TYPES[name]].StreamReader()
    try:
        for data in EventDecoder().feed(stream.encode()):
            reader.feed(data)
    except ModelError as error:
        assert str(error).isprintable()
        return
    reply = reader.reply()
    logged = msgspec.json.decode(msgspec.json.encode(reply))
    assert as_a_client_gets_it(logged)["cost"] == reply.cost
    counts = msgspec.convert(logged["usage"], Usage | None) or {}
    assert all(0 <= number < 2**53 for number in (*counts.values(), reply.cost or 0))
    said = AssistantMessage(reply.text, tuple(reply.calls), reply.reasoning, reply.opaque)
    results = [ToolMessage(call["id"], "done") for call in reply.calls]
    request = Request("", [UserMessage("Hi."), said, *results, UserMessage("And?")], [])
    body = dialects.body({"dialect": TYPES[name], "model": "m"}, request)
    assert all(body.count(call["id"].encode()) >= 2 for call in reply.calls)
    assert json.loads(body)


def a_damaged_log_opens_shows_and_goes_on(rng):
    records = list(LOG)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(records))
        records[at : at + 1] = rng.choice([[], [rng.choice(LOG)], *[[mangled(records[at], rng, WRONG)]] * 4])
    with tempfile.NamedTemporaryFile("w") as file:
        print(*map(json.dumps, records), sep="\n", file=file, flush=True)
        try:
            log = read_log(Path(file.name), Path("/"))
        except LcError as error:
            assert "newer lc" in str(error)
            return
    log.stored = False
    for entry in recovery_entries(log, State(log.entries)):
        log.append(entry)
    assert as_a_client_gets_it(State(log.entries).row(log.header, "idle"))
    assert log.header.directory and list(Tree(log).rows())
    entries, transcript = as_a_client_gets_it(log.entries), Transcript()
    assert "".join([*map(transcript.event, entries), *export.markdown(entries)])
    assert list(timeline.draw(timeline.timeline(entries)))
    log.append({"type": "prefix", "model": "m", "system": "S", "tools": [], "wire": {}, "basis": 0})
    log.append({"type": "user", "text": "And?", "input": 0, "delivery": "prompt", "origin": ""})
    request = View(lambda image: None, log.branch()).request("")
    for name, dialect in TYPES.items():
        body = dialects.body({"dialect": dialect, "model": "m"}, request)
        Received(name, "", {"anthropic-version": ""}, body).check({})


def a_diff_is_a_patch_that_gives_the_new_text(rng):
    lines = [
        "a\n",
        "b\n",
        "\n",
        "  a\n",
        "-- x\n",
        "++ x\n",
        "@@ x\n",
        "*** End Patch\n",
        "\\ x\n",
        "-\n",
        "- \n",
        "1.2\n",
    ]
    old = "".join(rng.choices(lines, k=rng.randint(1, 20))) + rng.choice(["", "end"])
    new = spliced(old, [*lines, "", "x"], rng)
    if new and new != old:
        [patch] = parse_patch(file_diff("f", old.encode(), new.encode())["diff"])
        assert apply_hunks(old, patch.hunks) == new


def frontmatter_gives_typable_names_and_plain_text_or_one_warning(rng):
    with suppress(Unreadable):
        item = parse_item(
            rng.choice(["skill", "command", "agent"]), "a", Path("a"), spliced(SKILL, YAML, rng), None
        )
        assert item.name.isprintable() and item.name.split() == [item.name]
        assert item.description.replace("\t", "").isprintable()
        for rule in getattr(item, "tools", None) or ():
            with suppress(UsageError):
                parse_rule(rule)


def a_rule_is_refused_or_judges_any_line_and_path(rng):
    line = spliced(rng.choice(["git log -3 | wc -l", "sudo env A=1 sh -c 'rm x'", "cat <a >b"]), SHELL, rng)
    saved = rules_for(Run(line, "full", sandboxed=True))
    assert not saved or "\0" in line or allowing(map(parse_rule, saved), line)
    with suppress(UsageError):
        rule = parse_rule(
            spliced(rng.choice(["bash(git log *)", "read(src/**/*.py)", "edit(~/a)"]), SHELL, rng)
        )
        if rule.tool == "bash" and rule.pattern and allowing([rule], line):
            assert any(map(rule.catches, commands_in(line)))  # What a rule allows, it could deny.
        pattern = path_pattern(rule.pattern or "", Path("/p"), Path("/h")).resolved()
        assert pattern.covers(Path("/p/src/a.py/b")) or not pattern.covers(Path("/p/src/a.py"))


PROPERTIES = {
    a_frame_holds_a_finite_message_or_is_refused: 2000,
    a_reply_can_be_logged_shown_and_sent_back_or_is_a_model_error: 2000,
    a_damaged_log_opens_shows_and_goes_on: 400,
    a_diff_is_a_patch_that_gives_the_new_text: 1000,
    frontmatter_gives_typable_names_and_plain_text_or_one_warning: 1000,
    a_rule_is_refused_or_judges_any_line_and_path: 1000,
}


@pytest.mark.parametrize("holds", PROPERTIES)
def test_property(holds):
    for seed in range(PROPERTIES[holds]):
        print("seed", seed)
        holds(random.Random(seed))
