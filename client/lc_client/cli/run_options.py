"""The options that several commands share, and the parameters that they stand for."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from lc_client.errors import UsageError

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

SESSION = "an id, a prefix of one, a name, or . for the last one used here"
MAX_PIPED_FILE = 20 << 20


def add_session(parser: ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", default=".", metavar="S", help=f"{SESSION} (the default)")


def count(text: str) -> int:
    """For an option's `type`."""
    if not 0 < int(text) <= 10**9:
        raise ValueError(text)
    return int(text)


def add_json(parser: ArgumentParser, what: str = "the rows") -> None:
    parser.add_argument("--json", action="store_true", help=f"print {what} as JSON")


def add_run_options(parser: ArgumentParser) -> None:
    """Those of `lc`, `lc ask` and `lc bg`."""
    add, last = parser.add_argument, "continue the last session here"
    add("-c", "--continue", dest="session", action="store_const", const=".", help=last)
    add("-s", "--session", metavar="S", help=f"continue a session: {SESSION}")
    add("--name", help="name the session")
    add("--no-session", action="store_true", help="store nothing")
    add_model_options(parser)
    add("--tools", metavar="A,B", help="offer only these tools")
    add("--no-tools", dest="tools", action="store_const", const="", help="offer no tools")
    add("--system", metavar="TEXT", help="replace the system prompt")
    add("--no-context-files", action="store_true", help="leave out AGENTS.md and CLAUDE.md")
    add("-f", "--file", action="append", default=[], help="attach a file or an image; repeatable")
    add("--frontend", metavar="NAME", help="plain, or a front end from a plugin")


def add_until(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--until", metavar="COMMAND", help="done only when this passes; else the model goes on"
    )


def add_model_options(parser: ArgumentParser) -> None:
    """Those that `lc resume` takes too."""
    add = parser.add_argument
    add("-m", "--model", help="PROVIDER/ID, or local for the embedded model")
    add("--base-url", metavar="URL", help="an OpenAI-compatible endpoint")
    add("--api-key", metavar="KEY", help="its key (a variable keeps it out of the process list)")
    add("--thinking", metavar="LEVEL", help="reasoning effort: off, low, medium, high ...")
    add("--permissions", choices=["read-only", "review", "auto", "bypass"], help="what may go ahead unasked")
    add("--max-steps", type=int, metavar="N", help="model requests in this run (default 1000)")
    add("--max-cost", type=float, metavar="USD", help="end the run once it has cost this much")
    add("--timeout", type=float, metavar="SECONDS", help="how long a model may stay silent")


def model_params(args: Namespace) -> dict[str, Any]:
    setup = _given(args, "model", "base_url", "thinking")
    options = _given(args, "max_steps", "max_cost", "timeout", "until", "after")
    if args.permissions:
        # As a flag, bypass ends with the run or the terminal. The other modes stay with the session.
        (options if args.permissions == "bypass" else setup)["permissions"] = args.permissions
    return {"setup": setup, "options": options, **_given(args, "api_key")}


def send_params(args: Namespace) -> dict[str, Any]:
    """All but the text."""
    params = model_params(args) | _given(args, "session")
    params["setup"] |= _given(args, "name", "system", "worktree")
    if args.tools is not None:
        params["setup"]["tools"] = args.tools.replace(",", " ").split()
    if args.no_context_files:
        params["setup"]["context_files"] = False
    if args.no_session:
        if args.session:
            raise UsageError("--no-session cannot continue a stored session. Drop it, or -c and -s.")
        params["ephemeral"] = True
    if args.file:
        params["attachments"] = [_attachment(path) for path in args.file]
    return params


def _attachment(name: str) -> dict[str, Any]:
    path = os.path.abspath(name)
    if not path.startswith(("/dev/stdin", "/dev/fd/", "/proc/self/")):
        return {"path": os.fsencode(path)}
    # As in `-f <(git diff)`. To the daemon that name would mean one of its own descriptors.
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_PIPED_FILE + 1)
    except OSError as error:
        raise UsageError(f"Cannot attach {name}: {error.strerror}.") from None
    if len(data) > MAX_PIPED_FILE:
        raise UsageError(f"{name} holds over {MAX_PIPED_FILE >> 20} MiB. Save it, and attach the file.")
    return {"data": data, "name": name}


def _given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}
