"""This machine's sandbox: whether it works, and starting a spawner in it."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import trio

from lc_daemon.errors import ToolError
from lc_daemon.workspace.programs import find_program
from lc_daemon.workspace.sandbox import bubblewrap, seatbelt
from lc_daemon.workspace.sandbox.placeholders import placeholders
from lc_daemon.workspace.sandbox.walls import Walls
from lc_daemon.workspace.spawner import PATIENCE, Spawner

_INSTALL = (
    "bubblewrap is not installed. Install it with apt, dnf or pacman, such as: sudo apt install bubblewrap"
)
_NAMESPACES = (
    "It needs user namespaces: on Ubuntu, enable AppArmor's bwrap-userns-restrict profile (package "
    "apparmor-profiles); in a container, allow them in its seccomp profile."
)
_working: set[str] = set()  # A failure is not remembered, so a cure takes effect at once.


def _program(env: Mapping[str, str], *editable: Path) -> str | None:
    return seatbelt.PROGRAM if sys.platform == "darwin" else find_program("bwrap", env, *editable)


async def sandbox_problem(env: Mapping[str, str], *editable: Path) -> str | None:
    """Why commands cannot be sandboxed for a caller with `env`, and the cure. None if they can."""
    if not (program := _program(env, *editable)):
        return _INSTALL
    if program in _working:
        return None
    try:
        await _try_out(program)
    except (OSError, ToolError) as error:
        cure = "Start lc outside any other sandbox." if program == seatbelt.PROGRAM else _NAMESPACES
        cure = "Upgrade bubblewrap." if "bind-fd" in str(error) else cure
        return f"{program} does not work here ({error}). {cure}"
    _working.add(program)
    return None


async def _try_out(program: str) -> None:
    options = ["-p", "(version 1)(allow default)"]
    if program != seatbelt.PROGRAM:
        options = bubblewrap.trial_arguments()
    with trio.move_on_after(PATIENCE):
        argv = [program, *options, "--", "/bin/sh", "-c", ":"]
        trial = await trio.run_process(
            argv,
            stdin=subprocess.DEVNULL,
            capture_stderr=True,
            check=False,
            env={},
            start_new_session=True,
            deliver_cancel=_kill_group,
        )
        if trial.returncode:
            raise ToolError(trial.stderr.decode(errors="replace").strip().rpartition("\n")[2].rstrip("."))
        return
    raise ToolError("it did not answer")


async def _kill_group(process: trio.Process) -> None:
    """Killed alone while it sets up, bubblewrap leaves a child that waits for it for ever."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def reserve(walls: Walls) -> ExitStack:
    """Make what must exist before the walls go up. Close the result once they are down."""
    if sys.platform != "linux":
        return ExitStack()
    with placeholders(walls.reserved) as held:
        # A mount goes when its file is deleted. The next file would get the same inode, and pass for it.
        for path in walls.rights:
            if os.access(path, os.F_OK):
                held.callback(os.close, os.open(path, os.O_PATH))
        return held.pop_all()


async def launch_inside(walls: Walls, env: Mapping[str, str], *editable: Path) -> Spawner:
    try:
        if not (program := _program(env, *editable)):
            raise ToolError(_INSTALL)
        if program == seatbelt.PROGRAM:
            return await Spawner.launch([program, *seatbelt.arguments(walls)])
        with bubblewrap.arguments(walls) as (options, descriptors):
            landlock = bubblewrap.landlock_version()
            return await Spawner.launch([program, *options], descriptors, landlock, traced=walls.traced)
    except (OSError, ToolError) as error:
        raise ToolError(
            f'The sandbox could not start: {error}\naccess="full" asks to run without it.'
        ) from None
