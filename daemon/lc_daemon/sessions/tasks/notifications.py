"""Tells the user of a run that nobody is watching. The text is only ever an argument, never a script."""

import html
import logging
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import trio

from lc_daemon.errors import LcError
from lc_daemon.models.providers import key_variables
from lc_daemon.scope import Scope
from lc_daemon.workspace.programs import editable_folders, find_program, is_editable
from lc_shared.events import Approval
from lc_shared.methods.tasks import TaskResult
from lc_shared.text import one_line

logger = logging.getLogger(__name__)

TIMEOUT = 30
MAX_AT_ONCE = 4
MAX_TEXT = 300
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")
_DESKTOPS = ("DBUS_SESSION_BUS_ADDRESS", "WAYLAND_DISPLAY", "DISPLAY")


class Notifier:
    def __init__(self, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._room = trio.CapacityLimiter(MAX_AT_ONCE)
        self.pending = 0  # The daemon stays until they are sent.

    def ended(self, scope: Scope, result: TaskResult) -> None:
        verb = {"done": "is done", "failed": "failed", "limit": "reached a limit"}[result["outcome"]]
        text = f'"{result["title"]}": {result["problem"] or result["answer"]}'
        self._notify(scope, result["outcome"], verb, text)

    def asking(self, scope: Scope, approval: Approval) -> None:
        text = f"`lc approve {approval['id']}` allows {approval['tool']}: {approval['subject']}"
        self._notify(scope, "approval", "needs approval", text)

    def _notify(self, scope: Scope, event: str, verb: str, text: str) -> None:
        setting = scope.settings.tasks.notify
        title, text = f"lc: {scope.setup.get('name', scope.session)} {verb}", one_line(text, MAX_TEXT)
        editable = [] if scope.too_wide else editable_folders(scope)  # There, each change is asked about.
        if setting is True and sys.platform == "darwin":
            argv = ["/usr/bin/osascript", *(w for line in _APPLESCRIPT for w in ("-e", line)), title, text]
        elif setting is True and any(map(scope.caller.env.get, _DESKTOPS)):
            if not (program := find_program("notify-send", scope.caller.env, *editable)):
                return
            argv = [program, "--app-name=lc", "--", title, html.escape(text, quote=False)]
        elif setting and isinstance(setting, list):
            argv = [*map(scope.caller.expand, setting), title, text]
        else:
            return
        env = _environment(scope, editable) | {"LCAGENT_SESSION": scope.session, "LCAGENT_EVENT": event}
        self.pending += 1
        self._nursery.start_soon(self._send, scope, argv, env, editable)

    async def _send(self, scope: Scope, argv: list[str], env: dict[str, str], editable: list[Path]) -> None:
        try:
            for path in (path for word in argv[:-2] for path in _paths_in(word)):
                if is_editable(path, *editable):
                    raise ValueError(f"{path} lies in the workspace, where a model could change it")
            async with self._room:
                with trio.fail_after(TIMEOUT):
                    null = subprocess.DEVNULL
                    done = await trio.run_process(argv, env=env, stdout=null, stderr=null, check=False)
            if done.returncode:
                raise ValueError(f"exit code {done.returncode}")
        except (OSError, ValueError, trio.TooSlowError) as error:
            text = f"The notification by {argv[0]} failed: {str(error) or 'it took too long'}."
            logger.warning("%s", text)
            with suppress(LcError):
                scope.journal.record({"type": "notice", "text": f"{text} See `notify` under [tasks]."})
        finally:
            self.pending -= 1


def _environment(scope: Scope, editable: list[Path]) -> dict[str, str]:
    keys = key_variables(scope.settings) | {"LCAGENT_WORKTREE"}
    env = {name: value for name, value in scope.caller.env.items() if name not in keys}
    # It runs outside the sandbox, so neither it nor its interpreter may come from the workspace.
    for name in ("PATH", "PYTHONPATH", "NODE_PATH"):
        folders = filter(os.path.isabs, env.get(name, "").split(":"))
        env[name] = ":".join(folder for folder in folders if not is_editable(folder, *editable))
    return env


def _paths_in(word: str) -> list[str]:
    """The word itself, and what may be a script's name in `--file=PATH` or in the text after `sh -c`."""
    return [*([word] if os.path.isabs(word) else []), *re.findall(r"""(?<![\w/:])/[^\s'";]+""", word)]
