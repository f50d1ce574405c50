"""Starting the daemon, once, however many clients want it at the same moment."""

import _socket
import fcntl
import os
import subprocess
import sys
from collections.abc import Callable, Mapping

from lc_client.errors import ClientError
from lc_shared import address

# The daemon serves many shells, so it takes from this one only what Python needs to run, and no keys.
_KEPT = (
    "HOME",
    "PATH",
    "LANG",
    "TZ",
    "LCAGENT_HOME",
    "LCAGENT_IDLE_SECONDS",
    "LCAGENT_HOOK_SECONDS",
    "LD_LIBRARY_PATH",
)
_KEPT_PREFIXES = ("XDG_", "PYTHON", "COVERAGE_", "LISTEN_")


def daemon_command(state: str, env: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """Its arguments and environment. -P keeps a folder's own modules from standing in for lc's."""
    kept = {name: value for name, value in env.items() if name in _KEPT or name.startswith(_KEPT_PREFIXES)}
    return [sys.executable, "-P", "-X", "utf8", "-m", "lc_daemon", state], kept


def launch(
    state: str, env: Mapping[str, str], dial: Callable[[str], _socket.socket | None]
) -> _socket.socket:
    try:
        address.make_private(state)
        with open(os.path.join(state, "start.lock"), "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if connection := dial(state):
                return connection
            argv, kept = daemon_command(state, env)
            # The daemon closes this pipe when it is ready, or says on it why it is not.
            said = subprocess.run(
                [*argv, "--detach"],
                cwd="/",
                env=kept,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                start_new_session=True,
                timeout=120,
            ).stderr.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired) as error:
        said = str(error)
    if connection := dial(state):
        return connection
    reason = (said.strip().splitlines() or ["it exited at once"])[-1].strip(" |")
    raise ClientError(
        f"The daemon cannot start: {reason}. Check {state}, set LCAGENT_HOME to another folder, "
        "or see more with `lc daemon run`."
    )
