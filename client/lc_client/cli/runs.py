"""Runs that no terminal owns: `bg`, `follow`, `stop`, `wait` and `resume`."""

from __future__ import annotations

import os
import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import closing
from typing import TYPE_CHECKING

from lc_client.cli.displays import Display, JsonLines, whole_display
from lc_client.cli.output import say, warn
from lc_client.cli.prompt import add_prompt, prompt_params
from lc_client.cli.run_options import (
    SESSION,
    add_model_options,
    add_run_options,
    add_session,
    add_until,
    model_params,
    send_params,
)
from lc_client.client import Client, call
from lc_client.endings import complaint, exit_code
from lc_client.errors import RemoteError, UsageError
from lc_shared.errors import NO_MODEL

if TYPE_CHECKING:
    from lc_shared.methods.sessions import Sent, SessionInfo, SessionRow


def add_bg(parser: ArgumentParser) -> None:
    add_prompt(parser)
    apart = "work in a git worktree of its own; see `lc merge`"
    parser.add_argument("--worktree", action="store_true", default=None, help=apart)
    add_until(parser)
    parser.add_argument(
        "--after", metavar="S", help="start once that session has finished well, on top of its work"
    )
    add_run_options(parser)
    parser.set_defaults(run=bg)
    parser.epilog = """examples:
  lc wait "$(lc bg fix it)"
  lc bg --name fix --worktree --until "pytest -q" "fix the failing tests"
  lc bg --after fix "add the fix to the changelog\""""


def bg(args: Namespace) -> int:
    params = send_params(args) | prompt_params(args)
    params["options"]["background"] = True
    with Client() as client:
        try:
            sent: Sent = client.call("session.send", **params)
        except RemoteError as error:
            if error.code != NO_MODEL:
                raise
            from lc_client.terminal.first_run import find_choices, no_model

            raise no_model(find_choices(client, args.base_url, args.api_key)) from None
        if "output" in sent:
            warn(sent["output"])
        say(sent["session"])
        # Nobody will see the run's own notices of what was left out.
        cwd = client.call("session.info", session=sent["session"])["cwd"] if "session" in params else "."
        warn(*client.call("config.show", cwd=cwd)["warnings"])
    return 0


def add_follow(parser: ArgumentParser) -> None:
    add_session(parser)
    parser.add_argument("--since", type=int, metavar="N", help="start after event N")
    parser.add_argument("--json", action="store_true", help="print each event as a line of JSON")
    parser.set_defaults(run=follow)
    parser.epilog = (
        "examples:\n  lc follow .\n  lc follow docs --json --since 0\n\nCtrl+C leaves the run going."
    )


def follow(args: Namespace) -> int:
    with Client() as client:
        since = {} if args.since is None else {"since": args.since}
        end = client.call("session.subscribe", session=args.session, **since)["last_run"]
        display: Display = JsonLines(flush=False) if args.json else whole_display(client)
        with closing(display):
            for event in client.events():
                if event["type"] != "status":
                    display.event(event)
                    end = event if event["type"] == "run_end" else end
                elif event["status"] in ("idle", "interrupted"):
                    break
                if not client.pending:  # One write for all the events that came together.
                    sys.stdout.flush()
    return exit_code(end)


def add_stop(parser: ArgumentParser) -> None:
    add_session(parser)
    parser.set_defaults(run=stop)
    parser.epilog = "examples:\n  lc stop ."


def stop(args: Namespace) -> int:
    info: SessionInfo = call("session.stop", session=args.session)
    if info["queued"]:
        warn(f"Queued input is kept ({info['queued']}): see `lc queue {info['id']}`.")
    return 0


def add_wait(parser: ArgumentParser) -> None:
    parser.add_argument("sessions", nargs="*", default=["."], metavar="S", help=f"{SESSION} (the default)")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="give up, with exit code 3")
    parser.set_defaults(run=wait)
    parser.epilog = "examples:\n  lc wait docs tests && git commit -a\n  lc wait . --timeout 600"


def wait(args: Namespace) -> int:
    codes, began = set(), time.monotonic()
    with Client() as client:
        # A mistyped name is an error now, and not after the others have ended.
        for session in [client.call("session.info", session=name)["id"] for name in args.sessions]:
            limit = (
                {} if args.timeout is None else {"timeout": max(0.0, began + args.timeout - time.monotonic())}
            )
            info: SessionInfo = client.call("session.wait", session=session, **limit)
            if info["status"] in ("running", "waiting"):
                warn(f"{info['name'] or session} is still {info['status']}.")
                return 3
            if info["last_run"] and (problem := complaint(info["last_run"])):
                warn(f"{info['name'] or session}: {problem}")
            codes.add(exit_code(info["last_run"]))
    return 1 if 1 in codes else max(codes)


def add_resume(parser: ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="S", help=f"{SESSION} (the default)")
    parser.add_argument("--all", action="store_true", help="every interrupted or failed run of this project")
    add_until(parser)
    add_model_options(parser)
    parser.set_defaults(run=resume)
    parser.epilog = "examples:\n  lc resume .\n  lc resume --all"


def resume(args: Namespace) -> int:
    if args.all and args.session:
        raise UsageError("Name one session or say --all, not both.")
    params = model_params(args)
    params["options"]["background"] = True
    with Client() as client:
        if not args.all:
            say(client.call("session.resume", session=args.session or ".", **params)["id"])
            return 0
        rows: list[SessionRow] = client.call("session.resumable")["sessions"]
        failures = 0
        for row in rows:
            try:
                say(client.call("session.resume", session=row["id"], **params)["id"])
            except RemoteError as error:
                failures += 1
                warn(f"{row['id']}: {error}")
    if not rows:
        warn(f"No run in the project of {os.getcwd()} needs resuming.")
    return 1 if failures else 0
