import random

import pytest

from lc_client.cli import mistakes, parsers
from lc_client.cli.catalogue import COMMANDS
from lc_client.cli.main import parse
from lc_client.cli.shortcut import plain_ask


def test_the_shortcut_reads_a_line_as_argparse_does():
    options = parsers.parser_for("ask")._option_string_actions
    switches = [flag for flag, action in options.items() if action.nargs == 0 and action.dest != "help"]
    words, chance = [*switches, "fix", "two words", "", "/compact", "é"], random.Random(1)
    for _ in range(200):
        argv = [chance.choice(["ask", "fix the test"]), *chance.choices(words, k=chance.randrange(6))]
        assert vars(plain_ask(argv)) == vars(parsers.parse(argv)), argv


@pytest.mark.parametrize("line", ["", "ls", "hello", "-c", "ask -h", "ask -m a b", "ask -- -c", "ask -cp a"])
def test_the_shortcut_leaves_all_else_alone(line):
    assert plain_ask(line.split()) is None


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("init", "Did you mean `lc config init`?"),
        ("status", "Did you mean `lc ls` or `lc daemon status`?"),
        ("version", "Did you mean `lc --version`?"),
        ("verison", "Did you mean `lc --version`?"),
        ("list --all", "Did you mean `lc ls` or"),
        ("LS", "Did you mean `lc ls`?"),
        ("doctr", "Did you mean `lc doctor`?"),
        ("deamon stop", "Did you mean `lc daemon stop`?"),
        ("--json show docs", "as in `lc show ...`"),
        ("-m big bg fix the test", "as in `lc bg ...`"),
        ("search -n -1 word", "invalid count"),
        ("daemon logs -n 99999999999999999999", "invalid count"),
        ("review", "See `lc --help`."),
    ],
)
def test_a_wrong_command_is_answered_with_the_one_that_was_meant(typed, hint, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse(typed.split())
    assert hint in capsys.readouterr().err


@pytest.mark.parametrize(
    "line", ["please stop", "delete the cache", "/compact", "-p status", "-c undo that change"]
)
def test_a_prompt_is_no_wrong_command(line):
    assert parse(line.split()).prompt == [word for word in line.split() if word[0] != "-"]


@pytest.mark.parametrize("name", ["show", "inspect", "follow", "stop", "queue", "diff", "undo"])
def test_the_session_is_by_default_the_last_one_here(name):
    assert (parse([name]).session, parse([name, "docs"]).session) == (".", "docs")


def test_every_suggestion_exists():
    for name in COMMANDS:
        actions = [
            action.choices for action in parsers.parser_for(name)._actions if action.metavar == "ACTION"
        ]
        assert [each for group in actions for each in group] == mistakes.GROUPS.get(name, "").split()
    for meant in mistakes.OTHER_NAMES:
        name, _, action = meant.partition(" ")
        assert name in COMMANDS or name in parsers.main_parser()._option_string_actions
        assert not action or action in mistakes.GROUPS[name].split()
