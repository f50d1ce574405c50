"""Running ripgrep or git on this machine."""

import errno
import os
import subprocess
import tempfile
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

import trio

from lc_daemon.scope import Scope
from lc_daemon.workspace import git
from lc_daemon.workspace.programs import editable_folders, find_program


@asynccontextmanager
async def output_of(scope: Scope, argv: Sequence[str], cwd: Path) -> AsyncIterator[AsyncIterable[bytes]]:
    """What a search program prints. Leaving the block early ends the program."""
    name, env = argv[0], scope.caller.env
    program = git.program() if name == "git" else find_program(name, env, *editable_folders(scope))
    if not program:
        raise FileNotFoundError(errno.ENOENT, f"{name} is not installed")
    with tempfile.TemporaryFile() as complaints:
        process = await trio.lowlevel.open_process(
            [program, *argv[1:]],
            cwd=cwd,
            env=git.environment(env) | {"LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=complaints,
        )
        assert process.stdout

        async def chunks(stream: trio.abc.ReceiveStream) -> AsyncGenerator[bytes]:
            async for chunk in stream:
                yield bytes(chunk)
            # 1 means that nothing was found.
            if await process.wait() not in (0, 1):
                raise ChildProcessError(os.pread(complaints.fileno(), 1000, 0).decode(errors="replace"))

        try:
            async with process.stdout, aclosing(chunks(process.stdout)) as output:
                yield output
        finally:
            process.kill()
            with trio.move_on_after(2, shield=True):
                await process.wait()
