"""How a command reaches its shell.

Bash takes longer to start than most commands take to run. So it is started without one, while the model is
still thinking, and reads the command later. This also keeps the text out of `ps`, where a command's own
`pkill -f server` would find it.
"""

import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from lc_daemon.errors import ToolError

# Only a NUL ends the command, so one that was cut short is never run. The rest restores what `-c` gives.
_WAIT = (
    'IFS= TMOUT= read -rd "" BASH_EXECUTION_STRING || exit; exec </dev/null; SECONDS=0; '
    'eval -- "$BASH_EXECUTION_STRING"'
)
_END = b"\0" * 4  # After half a character, `read` takes up to three bytes for the other half.
# With these, a shell that waits would run something before it is allowed, or would not wait as written above.
_CANNOT_WAIT = re.compile(rb"BASH_ENV|SHELLOPTS|_*BASH_FUNC.(read|exit|exec|eval)\W+")


@dataclass(frozen=True, slots=True)
class Invocation:
    """All that a shell is started with. One that is waiting serves for any equal invocation."""

    argv: tuple[str, ...]
    waits: bool  # For its command, on stdin.
    env: dict[bytes, bytes] = field(repr=False)
    cwd: Path
    umask: int
    traced: Path | None  # The workspace, if what it changes there is noted.
    folder: int  # The inode of `cwd`, which may be made anew while a shell waits in the old one.

    @classmethod
    def of(
        cls, bash: str | None, env: dict[bytes, bytes], cwd: Path, umask: int, traced: Path | None
    ) -> "Invocation":
        # Under ssh, bash reads ~/.bashrc even for `-c`.
        shell = (bash, "--norc", "-c") if bash else ("/bin/sh", "-c")
        waits = bool(bash) and not any(map(_CANNOT_WAIT.fullmatch, env))
        return cls((*shell, _WAIT) if waits else shell, waits, env, cwd, umask, traced, folder_at(cwd))

    def with_command(self, command: str) -> tuple["Invocation", bytes]:
        """What to start, and what to write to it."""
        if self.waits:
            return self, os.fsencode(command) + _END
        return replace(self, argv=(*self.argv, command)), b""


def folder_at(cwd: Path) -> int:
    with suppress(OSError):
        if stat.S_ISDIR((found := os.stat(cwd)).st_mode):
            return found.st_ino
    raise ToolError(f"The session's directory, {cwd}, no longer exists.")
