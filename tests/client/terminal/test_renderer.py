import io
import random
import re

import pyte
import pytest
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from lc_client.terminal import phrases, questions, theme
from lc_client.terminal.ink import Ink
from lc_client.terminal.printer import Printer
from lc_client.terminal.renderer import Renderer
from lc_client.terminal.transcript import Transcript
from lc_shared.text import plain
from tests.support.terminal import Screen

DIFF = {"path": "a.py", "added": 1, "removed": 1, "diff": "--- a\n+++ b\n@@ -9,2 +9,2 @@\n a\n--- b\n+++ c\n"}
DONE = {"type": "run_end", "outcome": "done", "error": None}


@pytest.fixture(autouse=True)
def colours(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("COLORFGBG", raising=False)


def call(name, arguments, text="", **result):
    named = {"id": "1", "name": name}
    return [
        {"type": "tool_start", "arguments": arguments, **named},
        {"type": "tool_result", "text": text, "is_error": False, **named, **result},
    ]


def approval(subject, **more):
    return {"type": "approval", "id": "q", "tool": "bash", "subject": subject, "reason": "Why.", **more}


def reply(text, reasoning=""):
    return {"type": "assistant", "text": text, "reasoning": reasoning, "model": "m"}


def fed(events, columns=80, theme="auto", **options):
    renderer = Renderer(Ink(lambda: columns, theme), **options)
    for event in events:
        renderer.event(event)
    return renderer


def rows(renderer):
    return [plain(row).rstrip() for row in renderer.take()]


def printed(events):
    printer = Printer(file := io.StringIO())
    for event in events:
        printer.event(event)
    printer.close()
    return file.getvalue()


def transcribed(events, **options):
    return "".join(map(Transcript(**options).event, events))


def test_styles_overlap_as_rich_has_them():
    chance, ink, console = random.Random(1), Ink(lambda: 80, "dark"), Console(color_system="256")
    styles = ["", "bold", "red", "dim italic", "not bold", "green on color(22)"]
    for _ in range(200):
        text = Text("some 漢字 words", chance.choice(styles))
        for style in chance.choices(styles, k=chance.randrange(5)):
            text.stylize(style, *sorted(chance.sample(range(16), 2)))
        pieces = Text.assemble(text).render(console)
        assert ink.row(text) == "".join(ink.paint(piece.text, piece.style or "") for piece in pieces)


def test_the_past_is_replayed_with_nothing_drawn_twice():
    events = [reply("A **word**."), *call("bash", {"command": "true"}, "fine")] * 70 + [DONE]
    printer = Printer(file := io.StringIO())
    printer.replay(events)
    printer.close()
    assert file.getvalue().splitlines() == fed(events).take()


def test_a_diff_has_counts_and_line_numbers():
    assert rows(fed(call("edit", {"path": "a.py", "old_string": "x"}, "Edited.", diffs=[DIFF]))) == [
        "● edit a.py  +1 -1",
        "  │   9   a",
        "  │  10 - -- b",
        "  │  10 + ++ c",
    ]


def test_a_long_result_is_shortened_and_can_be_expanded_once():
    events = call("bash", {"command": "seq 100"}, "\n".join(map(str, range(1, 101))))
    renderer = fed(events)
    assert rows(renderer) == [
        "● bash seq 100",
        "  │ … 94 earlier lines",
        *(f"  │ {n}" for n in range(95, 101)),
    ]
    assert renderer.expand()
    assert (
        rows(renderer)[1:]
        == rows(fed(events, verbose=True))
        == [
            "● bash seq 100",
            *(f"  │ {n}" for n in range(1, 101)),
        ]
    )
    assert not renderer.expand()


def test_one_huge_line_takes_few_rows():
    line = "x" * 300_000
    user = {"type": "user", "text": line, "origin": "", "delivery": "prompt"}
    assert len(rows(fed([user, *call("bash", {"command": line}, line)]))) < 30


def test_a_running_command_shows_its_latest_output():
    chunks = ["old\n" * 9, "10%\r50%\r", "\x1b[?10", "49h90%\n"]
    progress = [{"type": "progress", "id": "1", "text": chunk} for chunk in chunks]
    renderer = fed([call("bash", {"command": "make"})[0], *progress])
    assert [*map(plain, renderer.live())] == ["● bash make", *["  │ old"] * 3, "  │ 90%"]
    assert renderer.take() == []


def test_reasoning_is_folded_to_one_row():
    thought = "Let me think. " * 30
    renderer = fed(
        [{"type": "delta", "reasoning": thought}, {"type": "delta", "text": "Yes"}, reply("Yes", thought)]
    )
    folded, _, answer = rows(renderer)
    assert folded.startswith("∴ Let me think.") and answer == "Yes"
    assert fed([reply("", "Hm.")]).take() == ["\x1b[2;3m∴ Hm.\x1b[0m"]
    assert renderer.expand() and " ".join(rows(renderer)).count("think.") == 30


def test_a_question_hides_nothing_and_its_diff_is_not_repeated():
    command = "echo \x1b]0; rm -rf x\x07 \u202e" + " a" * 500 + " end"
    for text in ("\n".join(rows(fed([approval(command)]))), transcribed([approval(command)])):
        assert r"echo \x1b]0; rm -rf x\x07 \u202e" in text and "end" in text
    start, result = call("edit", {"path": "a.py"}, diffs=[DIFF])
    assert rows(fed([start, approval("a.py", call="1", diffs=[DIFF]), result])).count("  │  10 + ++ c") == 1


def everything(text):
    diff = {**DIFF, "path": text, "diff": f"@@ -1 +1 @@\n+{text}"}
    error = {"kind": "network", "message": text}
    return [
        {"type": "run_start", "model": text},
        {"type": "user", "text": text, "origin": "x", "delivery": "steer", "images": [{"name": text}]},
        {"type": "delta", "reasoning": text},
        {"type": "delta", "text": text},
        reply(text, text),
        reply(f"```{text}\n{text}\n```\n|{text}|\n|-|\n[a]({text})"),
        *call(text, {text: text, "path": text}, text, diffs=[diff]),
        *call("read", {"path": "a.py"}, f"1\t{text}"),
        approval(text, tool=text, reason=text, diffs=[diff]),
        {"type": "answer", "id": "q", "answer": "deny", "feedback": text},
        {"type": "note", "text": text},
        {"type": "note", "text": text, "ran": {"command": text, "exit_code": 1, "output": text}},
        {"type": "notice", "text": text},
        {"type": "progress", "text": text},
        {"type": "retry", "error": error, "delay": 1},
        {**DONE, "outcome": "failed", "error": error},
    ]


def test_no_control_sequence_of_anothers_making_gets_through():
    events = everything("a\x1b[?1049h\x1b]52;c;eA==\x07\x9b2J\x0e\x08\x1b[5mb")
    ours = r"\x1b\[[0-9;]*m|\x1b\[\d*[AJKC]|[\r\n]"
    assert re.sub(ours, "", printed(events)).isprintable() and "\x1b[5m" not in printed(events)
    assert re.sub(r"[\n\t]", "", transcribed(events, verbose=True)).isprintable()


def test_an_escape_code_is_not_left_on_by_shortening():
    text = "\x1b[4mfirst\n" + "line\n" * 498 + "last\x1b[0m"
    assert "[4m" not in printed(call("grep", {}, text)) + transcribed(call("grep", {}, text))


@pytest.mark.parametrize("columns", [14, 20, 61])
def test_rows_fit_a_narrow_pane(columns):
    renderer = fed(
        [event for event in everything("漢字\twide 🎉 " * 20) if event["type"] != "assistant"], columns
    )
    assert max(map(cell_len, rows(renderer))) < columns


def test_themes_and_no_color(monkeypatch):
    events = call("edit", {"path": "a.py"}, diffs=[DIFF])
    assert "48;5;22" in "".join(fed(events, theme="dark").take())
    assert "48;5;" not in "".join(fed(events).take())
    monkeypatch.setenv("COLORFGBG", "0;15")
    assert theme.resolve("auto") == "light" and "48;5;194" in "".join(fed(events).take())
    monkeypatch.setenv("NO_COLOR", "1")
    assert set(re.findall(r"\d+(?=[;m])", "".join(fed(events).take()))) <= {"0", "1", "2"}


@pytest.mark.parametrize("name", ["red", "green", "yellow", "blue", "magenta", "cyan"])
def test_default_colours_can_be_read_on_white_and_on_black(name, monkeypatch):
    monkeypatch.delenv("COLORFGBG", raising=False)
    (span,) = Text.from_ansi(Ink(lambda: 80).row(Text("x", name))).spans
    assert span.style.color.number > 15  # The first sixteen are whatever the terminal makes them.
    linear = [((part + 0.055) / 1.055) ** 2.4 for part in span.style.color.get_truecolor().normalized]
    light = 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05
    assert min(1.05 / light, light / 0.05) > 3.5


def test_the_printer_and_the_transcript_show_a_streamed_reply_once():
    text = " ".join(f"w{n}" for n in range(200))
    deltas = [{"type": "delta", "text": text[n : n + 9]} for n in range(0, len(text) - 50, 9)]
    pyte.Stream(screen := Screen(80, 24)).feed(printed([*deltas, reply(text)]).replace("\n", "\r\n"))
    assert " ".join(screen.rows()).split() == transcribed([*deltas, reply(text)]).split() == text.split()


def test_the_transcript():
    totals = {"input": 12_000, "output": 340, "cached": 9000, "cost": 0.0123}
    events = [
        {"type": "run_start", "model": "m", "time": 100},
        {"type": "user", "text": "hi", "origin": "me", "delivery": "prompt"},
        {"type": "delta", "text": "void"},
        {"type": "retry", "error": {"kind": "network", "message": "Cut off."}, "delay": 2},
        reply("Looking."),
        *call("bash", {"command": "false", "timeout": 5}, "exit 1", is_error=True),
        {"type": "user", "text": "expanded", "typed": "/go", "origin": "other", "delivery": "steer"},
        {**DONE, "outcome": "limit", "reason": "Too many steps.", "totals": totals, "time": 175}
        | {"context": 500, "window": 2000},
    ]
    assert transcribed(events, own="me").splitlines() == [
        "void",
        "[Cut off. Retrying in 2.0s.]",
        "Looking.",
        "[bash] false (timeout=5)",
        "  ! exit 1",
        "> /go  (steer, from another shell)",
        "[Ended short: Too many steps.]",
        "[m · 12.0k in (75% cached) · 340 out · $0.0123 · context 25% · 1m 15s]",
    ]


def test_only_what_a_diff_shows_is_left_out_of_a_call():
    assert phrases.arguments("write", {"content": "x", "path": "a"}) == "a"
    assert phrases.arguments("send", {"content": "x", "to": "b"}) == '(content="x", to="b")'


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("\n", None),
        (" Y\n", ("approve", "")),
        ("a", ("always", "")),
        ("no", ("deny", "")),
        ("also add a test", ("deny", "also add a test")),
        ("reject: use git mv", ("deny", "use git mv")),
    ],
)
def test_answers(line, answer):
    assert questions.interpret(line, approval("x", rules=["bash(x)"])) == answer
