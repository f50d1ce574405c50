"""A prompt as a command takes it: its words, and whatever is piped in."""

from __future__ import annotations

import os
import stat
import sys
from typing import TYPE_CHECKING, Any

from lc_client.cli.output import warn
from lc_client.errors import UsageError

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

MAX_PIPED = 12_000_000


def add_prompt(parser: ArgumentParser) -> None:
    parser.add_argument("prompt", nargs="*", metavar="PROMPT", help="what to do; piped input is added to it")
    parser.add_argument("--no-stdin", action="store_true", help="do not read piped input")


def prompt_params(args: Namespace) -> dict[str, Any]:
    params = {"text": " ".join(args.prompt)}
    if not args.no_stdin and not os.isatty(0) and (piped := _read_piped()):
        params["piped"] = piped
    if not (params["text"].strip() or "piped" in params or args.file):
        raise UsageError('There is no prompt. Give one, as in: lc ask "explain this project"')
    return params


def _read_piped() -> str:
    mode = os.fstat(0).st_mode
    if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
        import select

        if not select.select([0], [], [], 2)[0]:
            warn("Waiting for input on stdin. Use --no-stdin to skip it.")
    data = sys.stdin.buffer.read(MAX_PIPED + 1)
    if len(data) > MAX_PIPED:
        raise UsageError(f"The piped input is over {MAX_PIPED:,} bytes. Name the file in the prompt instead.")
    return data.decode("utf-8-sig", "replace") if data else ""
