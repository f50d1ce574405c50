import shutil
import subprocess
import threading

import pytest

from lc_client.cli.catalogue import COMMANDS
from lc_client.cli.main import run
from lc_client.cli.parsers import main_parser, parser_for
from tests.support.following import bash, prompts
from tests.support.following import run as run_prompt
from tests.support.model_server import Say
from tests.support.terminal import TAB, ctrl


def test_a_dumb_terminal_gets_plain_lines_with_the_same_commands(lc, model, terminal):
    screen = terminal(env={"TERM": "dumb"}, ready=">")
    model.script(Say(calls=[bash("seq 20", access="full")]), Say("**Half**", hold=threading.Event()))
    screen.enter("count")
    screen.see("Allow?")
    screen.enter("y")
    screen.see("12 more lines", "**Half**")
    screen.enter("/follow-up later")
    screen.type(ctrl("j"))
    screen.see("[Stopped")
    screen.enter("/expand")
    screen.see("| 20")
    screen.enter("/queue drop 1")
    screen.see("Dropped: later")
    screen.enter("/thinking")
    screen.see("1) default", "Number")
    screen.enter("1")
    screen.see("Thinking is default")
    screen.enter("/tree")
    screen.see("\n1. count")
    screen.enter("0")
    screen.see("Now at 0.")
    (lc.cwd / "notes").touch()
    screen.enter("/attach notes")
    screen.see("[notes] >")
    screen.type(ctrl("c"))
    screen.see("Press Ctrl+C again")
    screen.type(ctrl("d"))
    assert screen.exit_code() == 0 and "lc attach" in screen.text and b"\x1b" not in screen.raw
    asking = terminal("ask", "hello", env={"TERM": "dumb"}, ready="ok")
    assert asking.exit_code() == 0 and b"\x1b" not in asking.raw


def test_a_script_and_a_front_end_from_a_plugin(lc, model):
    model.script("One.", "Two.")
    lines = lc("--frontend", "plain", input="first\n/footer\nsecond\n").stdout.splitlines()
    assert [line for line in lines if line[0] != "["][:5] == [
        "> first",
        "One.",
        "The footer is now off.",
        "> second",
        "Two.",
    ]
    assert prompts(model.requests[-1]) == ["first", "second"]
    (script := lc.home / "script").write_bytes(b"\xef\xbb\xbf/nonsense\r\n\r\n/verbose")
    with script.open() as file:
        assert "no command /nonsense" in (output := lc(stdin=file, code=1).stdout) and "in full" in output

    (package := lc.home / "site/mine-1.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[lc.frontends]\nmine = mine:run\nbroken = missing:run\n")
    (package.parent / "mine.py").write_text(
        "def run(start):\n    print(start.session['title'])\n    return 7\n"
    )
    env = {"PYTHONPATH": str(package.parent)}
    assert "inline, plain, broken, mine" in lc("--frontend", "other", env=env, code=2).stderr
    assert "did not load" in lc("--frontend", "broken", env=env, code=2).stderr
    lc("config", "set", "frontend", "mine")
    assert lc("attach", ".", env=env, code=7).stdout == "first\n"


def test_shells_complete_session_names(lc, model, terminal):
    client = lc.client()
    run_prompt(client, "tidy up", setup={"name": "refactor"})
    shells = {
        "bash": (["--norc"], 'eval "$(lc completion bash)"'),
        "zsh": (["-f"], 'autoload compinit; compinit -u; eval "$(lc completion zsh)"'),
    }
    for shell, (flags, setup) in shells.items():
        if shutil.which(shell):
            screen = terminal(*flags, program=shell, ready="")
            screen.enter(f"{setup}; echo rea''dy")
            screen.see("ready")
            screen.type("lc atta", TAB, "refa", TAB)
            screen.see("lc attach refactor")
            screen.hang_up()
    if shutil.which("fish"):
        script = "lc completion fish | source; complete -C 'lc wait x --timeout 1 re'"
        assert (
            subprocess.check_output(["fish", "-Nc", script], env=lc.env, text=True) == "refactor\ttidy up\n"
        )


@pytest.mark.parametrize(
    ("words", "found"),
    [
        (["ins"], ["inspect"]),
        (["--perm"], ["--permissions"]),
        (["ask", "-p", "--permissions", "re"], ["read-only", "review"]),
        (["daemon", "st"], ["start", "status", "stop"]),
        (["daemon", "stop", "--n"], ["--now"]),
        (["steer", "job", ""], []),
    ],
)
def test_what_completes(words, found, capsys):
    assert run(["completion", "--next", *words]) == 0
    assert sorted(line.split("\t")[0] for line in capsys.readouterr().out.splitlines()) == found


@pytest.mark.parametrize("name", [None, *COMMANDS])
def test_every_command_has_examples_in_its_help(name):
    text = (parser_for(name) if name else main_parser()).format_help()
    assert f"lc {name or ''}" in text.partition("examples:")[2]
