"""What a session changed: `diff`, `undo` and `redo`."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from lc_client.cli.output import print_json, print_table, say, warn
from lc_client.cli.run_options import add_json, add_session
from lc_client.client import call
from lc_shared.text import plain

if TYPE_CHECKING:
    from lc_shared.methods.changes import Changes, Restoration

_COLOURS = (("diff --git", 1), ("+++ ", 1), ("--- ", 1), ("@@", 36), ("+", 32), ("-", 31))


def add_diff(parser: ArgumentParser) -> None:
    _add_target(parser)
    parser.add_argument("--last", action="store_true", help="only the run that `lc undo` would take back")
    parser.add_argument(
        "--stat", action="store_true", help="list the files, with the lines added and removed"
    )
    parser.set_defaults(run=diff)
    parser.epilog = "examples:\n  lc diff\n  lc diff docs --stat\n  lc diff . --last > change.patch"


def diff(args: Namespace) -> int:
    changes: Changes = call("session.diff", session=args.session, last=args.last)
    if args.json:
        print_json(changes)
        return 0
    if args.stat and changes["files"]:
        rows = ((f"+{file['added']}", f"-{file['removed']}", file["path"]) for file in changes["files"])
        print_table(["ADDED", "REMOVED", "FILE"], rows)
    else:
        for file in changes["files"]:
            # Into a pipe it goes unaltered, so that it still applies.
            sys.stdout.write(_for_terminal(file["diff"]) if sys.stdout.isatty() else file["diff"])
    sys.stdout.flush()
    warn(*changes["remarks"])
    return 0


def _for_terminal(patch: str) -> str:
    lines = plain(patch).removesuffix("\n").split("\n")
    if not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        codes = (next((code for start, code in _COLOURS if line.startswith(start)), 0) for line in lines)
        lines = [
            f"\x1b[{code}m{line}\x1b[m" if code else line for code, line in zip(codes, lines, strict=True)
        ]
    return "\n".join(lines) + "\n"


def add_undo(parser: ArgumentParser) -> None:
    _add_reversal(parser, "undo")
    parser.add_argument("--since", type=int, metavar="N", help="every run from event N on; 0 for all of them")
    parser.epilog = """Later changes by you or by another session stay.
If one is in the way, nothing is changed and the exit code is 1.

examples:
  lc undo
  lc undo docs --dry-run
  lc undo docs --since 0"""


def add_redo(parser: ArgumentParser) -> None:
    _add_reversal(parser, "redo")
    parser.set_defaults(since=None)
    parser.epilog = "examples:\n  lc undo && pytest; lc redo"


def reverse(args: Namespace) -> int:
    params = {"session": args.session, "conflicts": args.conflicts, "dry_run": args.dry_run}
    if args.since is not None:
        params["since"] = args.since
    result: Restoration = call(f"session.{args.verb}", **params)
    refused = args.conflicts == "stop" and (result["conflicts"] or result["doubts"])
    if args.json:
        print_json(result)
    elif refused:
        back = "redo" if args.verb == "undo" else "undo"
        warn(
            f"{result['text']}\n--skip leaves those files as they are and does the rest. "
            f"--force overwrites them, and `lc {back}` can take that back."
        )
    else:
        say(result["text"])
    return 1 if refused or result["failed"] else 0


def _add_target(parser: ArgumentParser) -> None:
    add_session(parser)
    add_json(parser, "the result")


def _add_reversal(parser: ArgumentParser, verb: str) -> None:
    _add_target(parser)
    parser.add_argument("-n", "--dry-run", action="store_true", help="only say what would happen")
    ways = parser.add_mutually_exclusive_group()
    for way, meaning in (("skip", "leave them as they are"), ("force", "overwrite them")):
        text = f"where files conflict, or may be someone else's change, {meaning}"
        ways.add_argument(f"--{way}", dest="conflicts", action="store_const", const=way, help=text)
    parser.set_defaults(run=reverse, verb=verb, conflicts="stop")
