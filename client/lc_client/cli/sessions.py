"""Stored sessions: `ls`, `show` and `rm`."""

from __future__ import annotations

import os
import time
from argparse import ArgumentParser, Namespace
from contextlib import closing
from functools import cache
from typing import TYPE_CHECKING

from lc_client.cli.displays import whole_display
from lc_client.cli.output import print_json, print_listing, say
from lc_client.cli.run_options import SESSION, add_json, add_session
from lc_client.client import Client, call
from lc_shared.branches import branch_of
from lc_shared.text import with_tilde

if TYPE_CHECKING:
    from collections.abc import Iterator

    from lc_shared.events import Entry
    from lc_shared.methods.sessions import Page, SessionRow


def add_ls(parser: ArgumentParser) -> None:
    parser.add_argument("-a", "--all", action="store_true", help="every session, everywhere")
    add_json(parser)
    parser.set_defaults(run=ls)
    parser.epilog = (
        "Shows active sessions everywhere, and recent ones here.\n\nexamples:\n  lc ls\n  lc ls --all --json"
    )


def ls(args: Namespace) -> int:
    rows: list[SessionRow] = call("session.list", all=args.all)["sessions"]
    header = ["ID", "NAME", "STATUS", "LAST RUN", "USED", "WHERE", "PROMPT"]
    none = "There are no sessions." if args.all else "There are no sessions here. See `lc ls --all`."
    print_listing(rows, args.json, header, map(_cells, rows), none)
    return 0


def _cells(row: SessionRow) -> list[str]:
    status = row["status"] + (f" +{row['queued']}" if row["queued"] else "")
    resting = row["status"] not in ("running", "waiting")
    marks = [row["outcome"], "unseen" * row["unseen"], "unmerged" * bool(resting and row["worktree"])]
    marks += [row["activity"]] if row["status"] == "waiting" else []
    return [
        row["id"],
        row["name"] or "-",
        status,
        ", ".join(filter(None, marks)) or "-",
        ago(row["updated"]),
        _where(row["cwd"]),
        f"(sub-agent of {row['parent']}) {row['title']}" if row["parent"] else row["title"],
    ]


@cache
def _where(cwd: str) -> str:
    return "." if cwd == os.getcwd() else with_tilde(cwd)


def ago(moment: float) -> str:
    seconds = time.time() - moment
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit} ago"
    return "now"


def add_show(parser: ArgumentParser) -> None:
    add_session(parser)
    parser.add_argument("--json", action="store_true", help="print every entry of the log, as one JSON list")
    parser.add_argument("--markdown", action="store_true", help="print it as a document to share")
    parser.set_defaults(run=show)
    parser.epilog = "examples:\n  lc show .\n  lc show docs --markdown > session.md"


def show(args: Namespace) -> int:
    with Client() as client:
        entries = list(read_entries(client, args.session))
        if args.json:
            print_json(entries)
        elif args.markdown:
            from lc_client.cli.export import markdown

            say("\n\n".join(markdown(branch_of(entries))))
        else:
            with closing(whole_display(client)) as display:
                display.replay(branch_of(entries))
    return 0


def read_entries(client: Client, session: str) -> Iterator[Entry]:
    page: Page = client.call("session.read", session=session)
    yield from page["entries"]
    while page["more"]:
        page = client.call("session.read", session=page["session"], since=page["entries"][-1]["seq"])
        yield from page["entries"]


def add_rm(parser: ArgumentParser) -> None:
    parser.add_argument("sessions", nargs="+", metavar="S", help=SESSION)
    parser.add_argument(
        "--force", action="store_true", help="even if it is running, or has work that is not merged"
    )
    parser.set_defaults(run=rm)
    parser.epilog = "examples:\n  lc rm 3fa9 docs"


def rm(args: Namespace) -> int:
    with Client() as client:
        # All are looked up first, so that a mistake, such as `lc rm a file`, deletes nothing.
        found = [client.call("session.info", session=name)["id"] for name in args.sessions]
        for session in dict.fromkeys(found):
            client.call("session.remove", session=session, force=args.force)
    return 0
