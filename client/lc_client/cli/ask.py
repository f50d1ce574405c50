"""`lc ask`: one run, then exit."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

from lc_client.cli.displays import Display, FinalAnswer, JsonLines, whole_display
from lc_client.cli.errand import Errand
from lc_client.cli.output import print_json, say, warn
from lc_client.cli.prompt import add_prompt, prompt_params
from lc_client.cli.run_options import add_run_options, add_until, send_params
from lc_client.client import Client
from lc_client.endings import complaint, exit_code, way_on
from lc_client.errors import RemoteError
from lc_shared.errors import NO_MODEL

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def add_ask(parser: ArgumentParser) -> None:
    add_prompt(parser)
    parser.add_argument("-p", "--print", action="store_true", help="print the answer alone, and never prompt")
    parser.add_argument("--json", action="store_true", help="print each event as a line of JSON")
    add_until(parser)
    add_run_options(parser)
    parser.set_defaults(run=ask)
    parser.epilog = """examples:
  lc ask "why does test_parse fail? fix it"
  git diff | lc ask -p "write a commit message"
  lc ask -c "now add a test"

exit codes: 0 done, 1 failed, 2 usage or settings, 3 ended short, 130 Ctrl+C"""


def ask(args: Namespace) -> int:
    params: dict[str, Any] = {**send_params(args), **prompt_params(args), "follow": True}
    attended = not (args.print or args.json) and _has_terminal()
    if not attended:
        params["options"]["unattended"] = True
    with Client() as client:
        if attended:
            from lc_client.cli.trust import ask_trust

            ask_trust(client)
        try:
            return _see_through(client, args, params, attended)
        except RemoteError as error:
            if error.code != NO_MODEL:
                raise
        from lc_client.terminal.first_run import choose_model

        params["setup"]["model"] = choose_model(
            client, interactive=attended, base_url=args.base_url, api_key=args.api_key
        )
        return _see_through(client, args, params, attended)


def _see_through(client: Client, args: Namespace, params: dict[str, Any], attended: bool) -> int:
    errand = Errand(client, attended)
    sent = errand.run(params, lambda: _display(client, args))
    if sent["input"] is None:
        text = sent.get("output", "")
        if args.json:
            print_json({"type": "output", "session": sent["session"], "text": text})
        else:
            say(text)
        return 0
    if (end := errand.end) is None:
        held = f"It is kept: `lc resume {sent['session']}` starts it." if errand.queued else "It was dropped."
        warn(f"The prompt was not delivered.{errand.obstacle} {held}")
        return 3
    if isinstance(errand.display, FinalAnswer | JsonLines) and (problem := complaint(end)):
        warn(problem)
    elif end["outcome"] in ("limit", "interrupted"):  # The display has said why.
        warn(way_on(end))
    return exit_code(end)


def _display(client: Client, args: Namespace) -> Display:
    if args.json:
        return JsonLines()
    if args.print or not sys.stdout.isatty():
        return FinalAnswer()
    return whole_display(client, args.frontend, own=client.id)


def _has_terminal() -> bool:
    try:
        os.close(os.open("/dev/tty", os.O_RDWR))
    except OSError:
        return False
    return True
