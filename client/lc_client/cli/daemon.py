"""`lc daemon`: rarely needed, since the daemon starts on demand and makes way for upgrades by itself."""

from __future__ import annotations

import os
import time
from argparse import ArgumentParser, Namespace
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING

from lc_client.cli.frozen import daemon_process, end_by_force
from lc_client.cli.output import print_json, say, warn
from lc_client.cli.run_options import add_json, count
from lc_client.client import HUNG, Client
from lc_client.errors import ClientError, Disconnected
from lc_shared import address, folders
from lc_shared.text import plural

if TYPE_CHECKING:
    from lc_shared.methods.daemon import DaemonStatus

PATIENCE = 5.0
STUCK = "The daemon does not answer, and is out of this shell's reach. `lc daemon logs` names its process."


def add_daemon(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION")
    parser.set_defaults(run=status, json=False)
    added = {}
    for action in (start, stop, restart, status, run, logs, install, uninstall):
        added[action] = actions.add_parser(action.__name__, help=action.__doc__, description=action.__doc__)
        added[action].set_defaults(run=action)
    for action in (stop, restart):
        added[action].add_argument("--now", action="store_true", help="interrupt runs; they can be resumed")
    add_json(added[status], "it")
    added[logs].add_argument(
        "-n", "--lines", type=count, default=100, metavar="N", help="how many (default 100)"
    )
    parser.epilog = "examples:\n  lc daemon status\n  lc daemon restart --now\n  lc daemon install"


def start(args: Namespace) -> int:
    """Start it, unless it is running."""
    with Client(cwd="/") as client:
        _print_status(client.call("daemon.status"), args)
    return 0


def stop(args: Namespace) -> int:
    """Let its runs finish, then stop it."""
    state = folders.state_folder(os.environ)
    pid = daemon_process(state) if args.now else None
    try:
        with (
            suppress(Disconnected),
            Client(cwd="/", start=False, timeout=PATIENCE if pid else None) as client,
        ):
            if not args.now and (running := client.call("daemon.status")["running"]):
                warn(f"Waiting for {plural(running, 'running session')}. --now interrupts them.")
            client.call("daemon.stop", now=args.now)
            while True:  # Until the process has gone.
                client.receive()
    except TimeoutError:
        if not pid:
            raise ClientError(STUCK if args.now else HUNG) from None
        warn(f"The daemon does not answer, so process {pid} is being ended by a signal.")
        end_by_force(state, pid, PATIENCE)
    return 0


def restart(args: Namespace) -> int:
    """Stop it, then start it."""
    return stop(args) or start(args)


def status(args: Namespace) -> int:
    """Say whether it is running; exit code 1 if not."""
    try:
        with Client(cwd="/", start=False, timeout=PATIENCE) as client:
            _print_status(client.call("daemon.status"), args)
    except Disconnected:
        socket = address.socket_path(folders.state_folder(os.environ))
        absent = {"pid": None, "version": None, "socket": socket}
        print_json(absent) if args.json else say("The daemon is not running. Any lc command starts it.")
        return 1
    return 0


def run(args: Namespace) -> int:
    """Run it in the foreground."""
    from lc_client.launch import daemon_command

    argv, env = daemon_command(folders.state_folder(os.environ), os.environ)
    os.execve(argv[0], argv, env)


def logs(args: Namespace) -> int:
    """Print the end of its log."""
    path = address.log_path(folders.state_folder(os.environ))
    lines: deque[str] = deque(maxlen=args.lines)
    for name in (f"{path}.1", path):
        with suppress(FileNotFoundError), open(name, errors="replace") as file:
            lines.extend(file)
    say("".join(lines).rstrip("\n")) if lines else warn(f"Nothing has been logged in {path}.")
    return 0


def install(args: Namespace) -> int:
    """Have systemd or launchd run it."""
    from lc_client.cli import service

    return service.install()


def uninstall(args: Namespace) -> int:
    """Undo `install`."""
    from lc_client.cli import service

    return service.uninstall()


def _print_status(status: DaemonStatus, args: Namespace) -> None:
    if args.json:
        print_json(status)
        return
    since = time.strftime("%Y-%m-%d %H:%M", time.localtime(status["started"]))
    say(f"lc {status['version']} is process {status['pid']}, since {since}, at {status['socket']}")
    say(f"Sessions: {status['running']} running, {status['sessions']} in memory")
    if status["outdated"]:
        say("lc has been upgraded: this daemon makes way when its work has ended.")
