import random

import pytest

from lc_daemon.errors import ToolError
from lc_daemon.workspace.editing.replace import replace


@pytest.mark.parametrize(
    ("text", "old", "new", "wanted"),
    [
        # Line endings.
        ("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD", "A\r\nb\nc\r\nD\n"),
        ("a\nb\r\nc\n", "b", "b\nb2", "a\nb\r\nb2\r\nc\n"),
        ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
        ("a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"),
        ("a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"),
        # Indentation.
        ("\treturn 1\n", "    return 1", "    return 2", "\treturn 2\n"),
        ("\treturn 1\n", "    return 1", "    if x:\n        return 2", "\tif x:\n\t\treturn 2\n"),
        ("    a\n    b\n", "\ta\n\tb", "\ta\n\t\tc\n\tb", "    a\n        c\n    b\n"),
        (
            "    if a:\n        b\n",
            "if a:\n    b\n",
            "if a:\n    b\nelse:\n    c\n",
            "    if a:\n        b\n    else:\n        c\n",
        ),
        (
            "    if a:\n        b\n",
            "  if a:\n    b",
            "  if a:\n    if c:\n      b",
            "    if a:\n        if c:\n            b\n",
        ),
        ("  a \n  b\n", "a\n  b", "a\n  c\n  b\nd", "  a \n  c\n  b\nd\n"),
        ("x = [a,\n\tb]\n", "[a,\n    b]", "[a,\n    b,\n    c]", "x = [a,\n\tb,\n\tc]\n"),
        ("    f(“a”)\n", 'f("a")', 'f("a")\n    g()', "    f(“a”)\n    g()\n"),
        # Other whitespace.
        ("a\nb\n", "a\n\nb", "a\n\nc", "a\nc\n"),
        ("\tf(a,\n\t  b)\n", "    f(a, b)", "    g(a, b)", "\tg(a, b)\n"),
        ("a  \r\nb\r\nc\r\n", "a\nb\n", "a\nB\n", "a  \r\nB\r\nc\r\n"),
        ("a \nb\nc\n", "a\nb\n", "", "c\n"),
        ("a\nb", "b\n", "c\n", "a\nc"),
        ("a\nb\n", "\n\nb\n\n", "\n\nc\n\n", "a\nc\n"),
        ("a\n\nb\n", "a\nb", "a\nc", "a\n\nc\n"),
        ("f(a,b)  # one\n", "f(a, b) # one", "f(a, b) # two", "f(a,b)  # two\n"),
        ("f(a,\n  b)\n", "f(a, b)", "g(a, b)", "g(a, b)\n"),
        ("a\xa0b c\n", "a b c", "a b d", "a\xa0b d\n"),
        ("x=1\n", "x = 1", "x = 1 + y", "x=1 + y\n"),
        # Punctuation, in either direction.
        ("say(“hi” — 1…)\n", 'say("hi" - 1...)', 'say("hi" - 2...)', "say(“hi” — 2…)\n"),
        ('x = say("hi", 1)\n', "say(“hi”, 1)", "say(“hi”, 2)", 'x = say("hi", 2)\n'),
        # An accent as a character of its own, which looks the same.
        ("cafe\u0301 = 1 # the\u0301\n", "café = 1 # thé", "café = 2 # thé", "cafe\u0301 = 2 # the\u0301\n"),
        ("cafe\u0301s\n", "cafés", "cafès", "cafès\n"),
        ("x = café\n", "= cafe\u0301", "+= cafe\u0301", "x += café\n"),
        ("x = café\n", "= cafe\u0301", "= cafe\u0300", "x = cafè\n"),
        ("x = café\n", "= cafe\u0301", "= cafe", "x = cafe\n"),
        # What `read` shows in place of other bytes.
        ("# \udcfc one\n", "# \ufffd one", "# \ufffd two", "# \udcfc two\n"),
        ("a\rb\rc", "a␍b", "a␍B", "a\rB\rc"),
        ("\x1b[1m one\n", "␛[1m one", "␛[1m two", "\x1b[1m two\n"),
    ],
)
def test_only_what_the_model_meant_to_change_changes(text, old, new, wanted):
    assert replace(text, old, new, everywhere=False)[0] == wanted


def test_a_loose_match_says_so_and_shows_the_real_line():
    _, remark = replace("x\n\treturn 1\n", "    return 1", "    return 2", everywhere=False)
    assert remark.startswith("Only whitespace") and remark.endswith("\n2\t\treturn 1")


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        ("a\nb\na\n", "a", "x", r"matches 2 times \(see line 1, 3\)"),
        ("aaa", "aa", "x", "matches 2 times"),
        ("\ta\n\tb\n\ta\n", "  a", "x", "(?s)Only whitespace.*several places.*\n1\t\ta$"),
        ("a\n\tb\nc\n", "a\nb\nc", "a\nb\nd\nc", "(?s)Only whitespace differs, but.*\n2\t\tb"),
        ("a\rb\r", "a\nb", "a\nc", "end in CR alone"),
        ("a ≠ b\n", "a=", "c=", "not found"),
        ("re\u0301sume\u0301\n", "résume", "summary", "not found"),
        ("", "a", "b", "is empty"),
        ("returnx\n", "return x", "y", "not found"),
        ("print(a)\n", "int( a)", "y", "not found"),
        ("a \udcfc b\n", "a \ufffd b", "c \ufffd d", "stand-ins"),
        (
            "x\n" * 50 + "total = price * 2\n",
            "total = cost * 2",
            "y",
            "(?s)nearest lines:.*\n51\ttotal = price",
        ),
        ("a\n", "something else", "y", "Nothing in the file is like it"),
        ("a\n", "  \n", "y", "not found"),
    ],
)
def test_a_miss_says_what_to_do(text, old, new, message):
    with pytest.raises(ToolError, match=message):
        replace(text, old, new, everywhere=False)


def test_a_miss_in_a_long_passage_shows_where_it_goes_astray():
    text = "".join(f"line {n}\n" for n in range(1, 100))
    with pytest.raises(ToolError, match="\n60\tline 60\n"):
        replace(text, text[70:700].replace("line 60", "line sixty"), "x", everywhere=False)


def test_replace_all_counts_and_keeps_each_ending():
    assert replace("a\r\na\n", "a", "b\nc", everywhere=True) == (
        "b\r\nc\r\nb\nc\n",
        "Replaced 2 occurrences.",
    )


def test_however_the_model_respells_a_passage_only_its_one_change_is_made():
    rng = random.Random(5)
    for _ in range(500):
        unit, own = rng.sample(["\t", "  ", "    "], 2)
        depths = [rng.randint(0, 3) for _ in range(12)]
        endings = [rng.choice(["\n", "\r\n", " \n"]) for _ in depths]
        lines = [f"{unit * depth}say(“v{n}”, 0){endings[n]}" for n, depth in enumerate(depths)]
        first, changed, last = sorted(rng.choices(range(12), k=3))
        old = "".join(f'{own * depths[n]}say("v{n}", 0)\n' for n in range(first, last + 1))
        old = old.rstrip() if rng.random() < 0.5 else old
        text = "".join(lines)
        result, _ = replace(text, old, old.replace(f'v{changed}", 0', f'v{changed}", 1'), everywhere=False)
        assert result == text.replace(f"v{changed}”, 0", f"v{changed}”, 1")


def test_any_input_gives_a_result_or_a_tool_error():
    rng = random.Random(6)
    pieces = ["a", "b", " ", "\t", "\n", "\r\n", "\r", "“", '"', "…", ".", "\xa0", "\u200b", "\x0c", "\ufffd"]
    landed = 0
    for _ in range(6000):
        text, old, new = ("".join(rng.choices(pieces, k=rng.randint(1, size))) for size in (14, 4, 5))
        try:
            result, _ = replace(f"<\n{text}\n>", old, new, everywhere=False)
        except ToolError:
            continue
        landed += 1
        assert result[0] + result[-1] == "<>" and result.count("a") == text.count("a") - old.count(
            "a"
        ) + new.count("a")
    assert landed > 500
