"""Input for a session from another shell: `steer` and `queue`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from lc_client.cli.output import print_listing, say, warn
from lc_client.cli.run_options import SESSION, add_json, add_session
from lc_client.client import Client
from lc_client.errors import UsageError

if TYPE_CHECKING:
    from lc_shared.methods.sessions import Sent, SessionInfo


def add_steer(parser: ArgumentParser) -> None:
    parser.add_argument("session", metavar="S", help=SESSION)
    parser.add_argument("text", nargs="+", metavar="TEXT")
    parser.add_argument("--now", action="store_true", help="stop the current step first")
    parser.add_argument("--wait", action="store_true", help="return once the model has been sent it")
    parser.set_defaults(run=steer)
    parser.epilog = 'examples:\n  lc steer . "use pytest, not unittest"\n  lc steer docs --now "wrong folder"'


def steer(args: Namespace) -> int:
    with Client() as client:
        sent = _send(client, args, "now" if args.now else "steer", follow=args.wait)
        if not args.wait or sent["input"] is None or _reaches_model(client, sent["input"]):
            return 0
    id = sent["session"]
    warn(f"The model has not been sent it. See `lc queue {id}` and `lc resume {id}`.")
    return 3


def _reaches_model(client: Client, input: int) -> bool:
    """Wait until a request has the input in it, or none will."""
    accepted = delivered = False
    for event in client.events():
        match event["type"]:
            case "input":
                accepted |= event["seq"] == input
            case "user":
                delivered |= event["input"] == input
            case "request" if delivered:
                return True
            case "dropped" if event["input"] == input:
                break
            case "status" if accepted and event["status"] in ("idle", "interrupted"):
                break
    return False


def add_queue(parser: ArgumentParser) -> None:
    add_session(parser)
    parser.add_argument("text", nargs="*", metavar="TEXT", help="without it, list what waits")
    parser.add_argument("--drop", type=int, metavar="N", help="remove the Nth item of the list")
    add_json(parser)
    parser.set_defaults(run=queue)
    parser.epilog = 'examples:\n  lc queue . "then update the changelog"\n  lc queue .\n  lc queue . --drop 1'


def queue(args: Namespace) -> int:
    if args.text and args.drop is not None:
        raise UsageError("Give either text to add or --drop, not both.")
    with Client() as client:
        if args.text:
            _send(client, args, "queue")
            return 0
        info: SessionInfo = client.call("session.info", session=args.session)
        items = dict(enumerate(info["queue"], 1))
        if args.drop is not None:
            if args.drop not in items:
                raise UsageError(f"There is no item {args.drop}: the queue holds {len(items)}.")
            dropped = items[args.drop]
            client.call("session.drop", session=info["id"], input=dropped["seq"])
            warn(f"Dropped: {dropped.get('typed', dropped['text'])}")
        else:
            rows = [{"n": n, **item} for n, item in items.items()]
            cells = ((n, item["delivery"], item.get("typed", item["text"])) for n, item in items.items())
            print_listing(rows, args.json, ["N", "KIND", "TEXT"], cells, "Nothing is queued.")
    return 0


def _send(client: Client, args: Namespace, delivery: str, follow: bool = False) -> Sent:
    text = " ".join(args.text)
    sent: Sent = client.call(
        "session.send", session=args.session, text=text, delivery=delivery, follow=follow
    )
    if "output" in sent:
        say(sent["output"])
    return sent
