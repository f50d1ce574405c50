"""Tells a wrong command from a prompt, and finds the command that was meant."""

from difflib import get_close_matches

from lc_client.cli.catalogue import COMMANDS

GROUPS = {
    "config": "init path show set unset",
    "daemon": "start stop restart status run logs install uninstall",
    "mcp": "add list remove",
}
# What other programs call each command.
OTHER_NAMES = {
    "--continue": "continue",
    "--help": "help",
    "--version": "version",
    "ask": "exec prompt run",
    "config": "settings",
    "config init": "setup",
    "daemon run": "serve",
    "follow": "tail watch",
    "inbox": "approvals",
    "ls": "history jobs list ps sessions status tasks",
    "models": "auth login",
    "rm": "delete remove",
    "show": "export log transcript",
    "stop": "abort cancel kill",
    "undo": "revert",
    "usage": "cost stats",
}
_ASK = "To send it to the model, put `ask` first."


def mistake(words: list[str]) -> str | None:
    """What to say of `lc WORDS`, unless they are a prompt."""
    match words:
        case [word, *rest] if word in ("ask", "bg") or (word in COMMANDS and len(rest) < 2):
            return f"a command comes before its options, as in `lc {word} ...`. {_ASK}"
        case [word] if len(word.split()) == 1 and not word.startswith("/"):
            meant = _meanings(word.lower())
        case [word, action]:
            groups = [group for group, actions in GROUPS.items() if action in actions.split()]
            if not (meant := [f"{group} {action}" for group in get_close_matches(word, groups, 1, 0.8)]):
                return None
        case _:
            return None
    hint = f"Did you mean {' or '.join(f'`lc {each}`' for each in meant)}?" if meant else "See `lc --help`."
    return f"there is no command {word!r}. {hint} {_ASK}"


def _meanings(word: str) -> list[str]:
    known = {name: [name] for name in COMMANDS}
    for command, names in OTHER_NAMES.items():
        for name in names.split():
            known.setdefault(name, []).append(command)
    for group, actions in GROUPS.items():
        for action in set(actions.split()) - COMMANDS.keys():
            known.setdefault(action, []).append(f"{group} {action}")
    return next((known[near] for near in get_close_matches(word, known, 1, 0.75)), [])
