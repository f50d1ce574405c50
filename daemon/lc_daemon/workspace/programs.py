"""Programs that lc itself runs outside the sandbox, and so must not take from where a model can write."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from lc_daemon.scope import Scope


def editable_folders(scope: Scope) -> list[Path]:
    """Resolved. A worktree's checkout is among them, since that is where the work gets merged."""
    others = [*scope.also_writable, scope.caller.env.get("LCAGENT_CHECKOUT")]
    return [scope.root, *(Path(os.path.realpath(folder)) for folder in others if folder)]


def is_editable(path: str, *editable: Path) -> bool:
    """By way of any link too: `.venv/bin/python` leads out of the workspace, but loads code from it."""
    tops = tuple(f"{folder}/" for folder in editable)  # For the root that is "//", or no program could run.
    while path.strip("/"):
        if f"{os.path.realpath(path)}/".startswith(tops):
            return True
        path = os.path.dirname(path)
    return False


def find_program(name: str, env: Mapping[str, str], *editable: Path) -> str | None:
    """The first of that name in the caller's PATH that is not editable."""
    found = (shutil.which(name, path=folder) for folder in os.get_exec_path(env) if os.path.isabs(folder))
    return next((path for path in found if path and not is_editable(path, *editable)), None)
