"""`lc inspect` and `lc search`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from lc_client.cli.output import print_json, print_listing, say
from lc_client.cli.run_options import add_json, add_session, count
from lc_client.cli.sessions import ago, read_entries
from lc_client.client import Client, call

if TYPE_CHECKING:
    from lc_shared.methods.history import Hit


def add_inspect(parser: ArgumentParser) -> None:
    add_session(parser)
    parser.add_argument("--request", type=int, metavar="N", help="print the exact body that step N sent")
    add_json(parser, "the steps")
    parser.set_defaults(run=inspect)
    parser.epilog = "examples:\n  lc inspect .\n  lc inspect . --request 3 | python -m json.tool"


def inspect(args: Namespace) -> int:
    from lc_client.cli.timeline import draw, timeline

    with Client() as client:
        if args.request is not None:
            body = client.call("session.request", session=args.session, step=args.request)["body"]
            say(body) if sys.stdout.isatty() else sys.stdout.buffer.write(body.encode())
            return 0
        runs = timeline(read_entries(client, args.session))
    print_json(runs) if args.json else say("\n".join(draw(runs)))
    return 0


def add_search(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="words that one message must all have")
    parser.add_argument(
        "-n", "--limit", type=count, default=20, metavar="N", help="how many sessions (default 20)"
    )
    add_json(parser)
    parser.set_defaults(run=search)
    parser.epilog = "examples:\n  lc search flaky parser\n  lc search ECONNRESET --json"


def search(args: Namespace) -> int:
    hits: list[Hit] = call("session.search", text=" ".join(args.text), limit=args.limit)["hits"]
    cells = ((h["id"], (h["name"] or h["title"])[:30], ago(h["updated"]), h["excerpt"]) for h in hits)
    none = "No session has all of those words."
    print_listing(hits, args.json, ["ID", "SESSION", "USED", "FOUND"], cells, none)
    return 0
