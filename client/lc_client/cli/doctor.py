"""`lc doctor`: whether everything that lc relies on works, and the cure for what does not."""

import os
import subprocess
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lc_client.cli.output import print_json, say
from lc_client.cli.run_options import add_json
from lc_client.client import Client
from lc_client.errors import ClientError
from lc_shared.methods.readiness import Check

PATIENCE = 10


def add_doctor(parser: ArgumentParser) -> None:
    parser.add_argument("-m", "--model", help="check this model, not the one in the settings")
    add_json(parser, "the checks")
    parser.set_defaults(run=doctor)
    parser.epilog = (
        "The model is sent one request of a few words. The exit code is 1 if a check fails.\n\n"
        "examples:\n  lc doctor\n  lc doctor -m ollama/qwen3.5"
    )


def doctor(args: Namespace) -> int:
    checks = []
    for check in _checks(args.model):
        checks.append(check)
        if not args.json:
            say(f"{'ok  ' if check['ok'] else 'FAIL'}  {check['name']:<8}  {check['text']}")
    if args.json:
        print_json(checks)
    return 0 if all(check["ok"] for check in checks) else 1


def _checks(model: str | None) -> Iterator[Check]:
    try:
        Client(timeout=PATIENCE).close()
        with Client() as client:
            status = client.call("daemon.status")
            text = f"lc {status['version']} is process {status['pid']}, at {status['socket']}"
            if status["outdated"]:
                text += "; lc has been upgraded, and it makes way when its work has ended"
            yield {"name": "daemon", "ok": True, "text": text}
            yield from client.call("daemon.check", **({"model": model} if model else {}))
    except ClientError as error:
        yield {"name": "daemon", "ok": False, "text": str(error)}
        return
    with suppress(OSError):  # Only Linux has control groups.
        yield logout(Path(f"/proc/{status['pid']}/cgroup").read_text())


def logout(cgroups: str) -> Check:
    """What a logout does to the daemon follows from where systemd has put it."""
    cure = None
    if "/user@" in cgroups:  # Under the user's own manager: a service, or a child of a desktop's terminal.
        if _logind("show-user", str(os.getuid()), "--property=Linger") != "yes":
            cure = "loginctl enable-linger"
    elif "/session-" in cgroups and _logind("show-session", "--property=KillUserProcesses") == "yes":
        cure = "lc daemon install && loginctl enable-linger"
    if cure:
        return {"name": "logout", "ok": False, "text": f"Logging out will interrupt your runs. Run: {cure}"}
    return {"name": "logout", "ok": True, "text": "the daemon outlasts a logout"}


def _logind(*question: str) -> str:
    with suppress(OSError, subprocess.TimeoutExpired):
        asked = subprocess.run(["loginctl", *question, "--value"], capture_output=True, timeout=PATIENCE)
        return asked.stdout.decode(errors="replace").strip()
    return ""
