"""`lc mcp`: adding, listing and removing MCP servers."""

import json
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from lc_client.cli.output import print_json, print_table, say, warn
from lc_client.cli.parsers import Parser
from lc_client.cli.run_options import add_json
from lc_client.client import Client
from lc_client.errors import UsageError


class _Action(Parser):
    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """All after the first `--` is the command, word for word. argparse would drop a second `--`."""
        cut = args.index("--") if "--" in args else len(args)
        parsed, rest = super().parse_known_args(args[:cut], namespace)
        while rest and "target" in parsed and not rest[0].startswith("-"):  # These came after an option.
            parsed.target.append(rest.pop(0))
        parsed.target = [*getattr(parsed, "target", ()), *args[cut + 1 :]]
        return parsed, rest


def add_mcp(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", parser_class=_Action)
    parser.set_defaults(run=list_servers, json=False, check=False)
    adding, listing, removing = (
        actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        for name, summary in (
            ("add", "add a server to the settings"),
            ("list", "list the servers that apply here"),
            ("remove", "take a server out of the settings"),
        )
    )
    for action, run in ((adding, add), (removing, remove)):
        action.set_defaults(run=run)
        action.add_argument("name", metavar="NAME", type=_name if run is add else str)
        action.add_argument("--project", action="store_true", help="the project's file, not your own")
    adding.add_argument("target", metavar="COMMAND", nargs="*", help="after --, or else a URL")
    adding.add_argument("--url", help="of a Streamable HTTP server")
    adding.add_argument("-e", "--env", action="append", metavar="NAME[=VALUE]", help="for the command")
    adding.add_argument("-H", "--header", action="append", metavar="'NAME: VALUE'", help="for the URL")
    adding.add_argument("--bearer-token-env", metavar="NAME", help="the variable that holds the token")
    adding.add_argument("--tools", metavar="A,B", help="offer only these; * is a wildcard")
    adding.add_argument("--timeout", type=float, metavar="SECONDS", help="for each call")
    listing.add_argument("--check", action="store_true", help="start each one, and exit 1 if any fails")
    add_json(listing)
    parser.epilog = """examples:
  lc mcp add browser -- npx -y @playwright/mcp
  lc mcp add docs https://example.com/mcp --bearer-token-env DOCS_TOKEN
  lc mcp list --check
  lc mcp remove docs"""


def add(args: Namespace) -> int:
    table = _table(args)
    with Client() as client:
        path = client.call("config.path", project=args.project)["path"]
        if args.name in _servers_in(path):
            raise UsageError(f"{path} has a server {args.name} already. First: lc mcp remove {args.name}")
        _set(client, args, table)
    say(f"Added {args.name} to {path}. Try it with `lc mcp list --check`.")
    return 0


def remove(args: Namespace) -> int:
    with Client() as client:
        path = client.call("config.path", project=args.project)["path"]
        if args.name not in _servers_in(path):
            hint = "" if args.project else " A project's server needs --project, or an edit of .mcp.json."
            raise UsageError(f"{path} has no server {args.name}.{hint}")
        _set(client, args, None)
    say(f"Removed {args.name} from {path}")
    return 0


def list_servers(args: Namespace) -> int:
    with Client() as client:
        rows = _rows(client, args.check)
    if args.json:
        print_json(rows)
    elif not rows:
        say("No MCP server is set up here. Add one with `lc mcp add`.")
    else:
        print_table(["NAME", "TRANSPORT", "STATE", "TOOLS"], map(_cells, rows))
        warn(*(f"{row['name']}: {row['problem']}" for row in rows if row["problem"]))
    return int(args.check and any(row["problem"] for row in rows))


def _cells(row: dict[str, Any]) -> list[object]:
    tools = "-" if row["tools"] is None else len(row["tools"])
    return [row["name"], row["transport"] or "-", row["state"], tools]


def _table(args: Namespace) -> dict[str, Any]:
    command, url = args.target, args.url
    if not url and len(command) == 1 and "://" in command[0]:
        command, url = [], command[0]
    if bool(command) == bool(url) or (url and not re.match(r"(?i)https?://", url)):
        raise UsageError("Give either an http(s) URL, or a command after --. See `lc mcp add --help`.")
    if args.env if url else args.header or args.bearer_token_env:
        raise UsageError("--env is for a command, and --header and --bearer-token-env are for a URL.")
    if args.timeout is not None and not args.timeout > 0:
        raise UsageError("--timeout must be above zero.")
    if not all(":" in header for header in args.header or ()):
        raise UsageError("Write a header as 'NAME: VALUE'.")
    variables = (each.partition("=") for each in args.env or ())
    headers = (each.partition(":") for each in args.header or ())
    table = {
        "command": command,
        "url": url,
        "env": {name: value if given else f"${{{name}}}" for name, given, value in variables},
        "headers": {name.strip(): value.strip() for name, _, value in headers},
        "bearer_token_env": args.bearer_token_env,
        "tools": args.tools and args.tools.replace(",", " ").split(),
        "timeout": args.timeout,
    }
    return {key: value for key, value in table.items() if value}


def _set(client: Client, args: Namespace, table: dict[str, Any] | None) -> None:
    client.call("config.set", key=f'mcp."{args.name}"', value=table, project=args.project)
    _rows(client, check=False)  # The daemon then stops what the settings no longer describe.


def _rows(client: Client, check: bool) -> list[dict[str, Any]]:
    warn(*client.call("config.show")["warnings"])
    sent = client.call("session.send", text=f"/mcp {'check' if check else ''} --json", ephemeral=True)
    return list(json.loads(sent["output"]))


def _servers_in(path: str) -> dict[str, Any]:
    import tomllib

    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return dict(tomllib.loads(file.read()).get("mcp", {}))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise UsageError(f"{path} cannot be read: {error}") from None


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", text):
        raise ArgumentTypeError("use letters, digits, - and _")
    return text
