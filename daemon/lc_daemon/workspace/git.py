"""The one way that the daemon runs git.

It runs outside the sandbox, in folders that a model or a stranger may have written, and a repository's
settings can name programs. So hooks, monitors, transports and the repository's own filters are off.
Commits and pushes, which should run the user's hooks, go through the session's shell instead.
"""

import os
import shutil
from collections.abc import Container, Mapping
from functools import cache
from pathlib import Path
from typing import IO, Any

import trio

from lc_daemon.errors import LcError
from lc_shared.text import one_line

TIMEOUT = 300

_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "color.ui": "false",
    "diff.ignoreSubmodules": "dirty",  # Looking inside one would run git under that one's settings.
    "diff.submodule": "short",
    "submodule.recurse": "false",
    "log.showSignature": "false",
    "commit.gpgSign": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_VARIABLES = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "",  # A partial clone would otherwise fetch what it lacks.
}
_INHERITED = (
    "HOME",
    "XDG_CONFIG_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_AUTHOR_",
    "GIT_COMMITTER_",
)
_SHOW_DIFFS = {"diff", "log", "show"}
_NEVER_FILTER = {
    "cat-file",
    "check-ignore",
    "config",
    "grep",
    "init",
    "merge-base",
    "merge-file",
    "rev-parse",
}


class GitError(LcError):
    pass


@cache
def program() -> str:
    # The system's folders come first: PATH often starts with one inside a workspace, such as .venv/bin.
    path = f"/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:{os.environ.get('PATH', '')}"
    if found := shutil.which("git", path=path):
        return found
    raise GitError("git is not installed. Install it, then try again.")


def environment(env: Mapping[str, str], settings: Mapping[str, str] | None = None) -> dict[str, str]:
    """What git may see of the caller's `env`, with the protective settings."""
    result = {name: value for name, value in env.items() if name.startswith(_INHERITED)} | _VARIABLES
    result["PATH"] = f"{os.path.dirname(program())}:{os.defpath}"
    pairs = {**_SETTINGS, **(settings or {})}
    for number, (key, value) in enumerate(pairs.items()):
        result |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return result | {"GIT_CONFIG_COUNT": str(len(pairs))}


async def git(
    command: str,
    *args: str | bytes | Path,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    stdin: bytes | IO[bytes] = b"",
    ok: Container[int] = (0,),
    settings: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    into: IO[bytes] | None = None,
) -> bytes:
    """The output of `git COMMAND ARGS`. Raises GitError if its exit code is not in `ok`.

    `env` is the caller's environment; without it the user's own git settings are not read.
    `variables`, such as GIT_INDEX_FILE, are passed as they are. `into` gets the output instead.
    """
    if command not in _NEVER_FILTER:
        settings = {**await _without_filters(cwd, variables), **(settings or {})}
    flags = ("--no-ext-diff", "--no-textconv") if command in _SHOW_DIFFS else ()
    output: dict[str, Any] = {"stdout": into} if into else {}
    with trio.move_on_after(TIMEOUT):
        try:
            done = await trio.run_process(
                [program(), command, *flags, *args],
                cwd=cwd,
                env=environment(env or {}, settings) | dict(variables or {}),
                stdin=stdin,
                capture_stdout=into is None,
                **output,
                capture_stderr=True,
                check=False,
            )
        except OSError as error:
            raise GitError(f"Cannot run git in {cwd}: {error.strerror}") from None
        if done.returncode not in ok:
            reason = one_line(done.stderr.decode(errors="replace"), 500)
            raise GitError(f"git {command} failed: {reason or f'exit code {done.returncode}'}")
        return done.stdout or b""
    raise GitError(f"git {command} did not finish in {TIMEOUT} seconds.")


async def git_text(command: str, *args: str, cwd: Path, env: Mapping[str, str] | None = None) -> str:
    """The answer to a question such as `rev-parse HEAD`, or "" if git has none."""
    try:
        return os.fsdecode(await git(command, *args, cwd=cwd, env=env)).rstrip("\n")
    except GitError:
        return ""


async def git_names(
    command: str,
    *args: str | bytes,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    ok: Container[int] = (0,),
) -> list[bytes]:
    """The paths that a command such as `ls-files` lists, byte for byte."""
    return (await git(command, "-z", *args, cwd=cwd, env=env, ok=ok)).split(b"\0")[:-1]


async def _without_filters(cwd: Path, variables: Mapping[str, str] | None) -> dict[str, str]:
    """Settings that blank the repository's filter and merge programs. git has no one switch for that."""
    pattern = r"^(filter\..*\.(clean|smudge|process|required)|merge\..*\.driver)$"
    names = await git(
        "config", "-z", "--name-only", "--get-regexp", pattern, cwd=cwd, ok=(0, 1), variables=variables
    )
    return {
        os.fsdecode(name): "false" if name.endswith(b".driver") else "" for name in names.split(b"\0") if name
    }
