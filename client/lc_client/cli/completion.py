"""`lc completion`: scripts for bash, zsh and fish.

Each script only asks `lc completion --next`, which reads the real parsers. So none can fall out of date.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator
from contextlib import suppress

from lc_client.cli.catalogue import COMMANDS
from lc_client.cli.parsers import main_parser, parser_for
from lc_client.client import Client
from lc_client.errors import ClientError
from lc_client.terminal.phrases import one_line

TIMEOUT = 5

_SCRIPTS = {
    "bash": r"""_lc() {
    local word rest
    COMPREPLY=()
    while IFS=$'\t' read -r word rest; do
        COMPREPLY+=("$word")
    done < <(lc completion --next "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _lc lc""",
    "zsh": r"""#compdef lc
_lc() {
    local -a found
    found=(${(f)"$(lc completion --next "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    found=(${${found//:/\\:}/$'\t'/:})
    _describe lc found || _files
}
if [[ $funcstack[1] == _lc ]]; then _lc "$@"; else compdef _lc lc; fi""",
    "fish": r"""function __lc_next
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    lc completion --next $words[2..] "$word" 2>/dev/null | string match -e ''
    or __fish_complete_path "$word"
end
complete -c lc -f -a '(__lc_next)'""",
}
# A shell inserts a candidate unquoted, and a session's name can come from anywhere.
_SAFE = re.compile(r"[\w.,:@+/-]+")


def add_completion(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("shell", nargs="?", choices=list(_SCRIPTS))
    which.add_argument(
        "--next", nargs=argparse.REMAINDER, help="list what may complete the last of these words"
    )
    parser.set_defaults(run=completion)
    parser.epilog = """examples:
  eval "$(lc completion bash)"   in ~/.bashrc
  eval "$(lc completion zsh)"    in ~/.zshrc, after compinit
  lc completion fish > ~/.config/fish/completions/lc.fish"""


def completion(args: argparse.Namespace) -> int:
    if args.shell:
        print(_SCRIPTS[args.shell])
        return 0
    *before, start = args.next or [""]
    with suppress(ClientError, TimeoutError):
        for word, description in _candidates(before, start):
            if word.startswith(start) and _SAFE.fullmatch(word):
                print(f"{word}\t{one_line(description, 70)}")
    return 0


def _candidates(before: list[str], start: str) -> Iterator[tuple[str, str]]:
    if not before and not start.startswith("-"):
        yield from ((name, summary) for name, (_, summary) in COMMANDS.items())
        return
    named = before and before[0] in COMMANDS
    top = parser_for(before[0]) if named else main_parser()
    parser, expected = _expected(top, before[1:] if named else before)
    if start.startswith("-") and not (expected and expected.option_strings):
        yield from ((flag, action.help or "") for flag, action in parser._option_string_actions.items())
    elif expected and expected.choices:
        yield from ((choice, "") for choice in expected.choices)
    elif expected and expected.metavar == "S":
        with Client(timeout=TIMEOUT) as client:
            rows = client.call("session.list", all=bool(start))["sessions"]
        for row in rows:
            name = row["name"] or ""
            yield name if name.startswith(start) and _SAFE.fullmatch(name) else row["id"], row["title"]
    elif expected and expected.metavar == "ID":
        with Client(timeout=TIMEOUT, start=False) as client:
            yield from ((row["id"], row["subject"]) for row in client.call("approval.list")["approvals"])


def _expected(
    parser: argparse.ArgumentParser, words: list[str]
) -> tuple[argparse.ArgumentParser, argparse.Action | None]:
    """The parser in charge after `words`, and the argument that the next word is for."""
    positionals, option = parser._get_positional_actions(), None
    for index, word in enumerate(words):
        if option:
            option = None
        elif action := parser._option_string_actions.get(word):
            option = None if action.nargs == 0 else action
        elif positionals and isinstance(commands := positionals[0].choices, dict) and word in commands:
            return _expected(commands[word], words[index + 1 :])
        elif positionals and positionals[0].nargs not in ("+", "*"):
            del positionals[0]
    return parser, option or next(iter(positionals), None)
