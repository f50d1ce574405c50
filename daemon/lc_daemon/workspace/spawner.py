"""The daemon's end of a spawner, which is described in spawner_program."""

import marshal
import os
import socket
import subprocess
import sys
from array import array
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import trio

from lc_daemon.errors import ToolError
from lc_daemon.workspace import spawner_program, tracer_program
from lc_daemon.workspace.flood import skip_flood
from lc_daemon.workspace.invocation import Invocation
from lc_daemon.workspace.output import KEPT_TAIL
from lc_daemon.workspace.spawner_program import EMPTY, EXITED, GONE, READY, REPORT
from lc_daemon.workspace.trace import Trace

PATIENCE = 20  # Seconds for a spawner to start, to take a request, or to exit.
KILLED = 137
_CHUNK = KEPT_TAIL

# Both are fixed as the daemon starts. lc may be upgraded later, or be installed in the very workspace
# that sandboxed commands can write to, and what a spawner runs must not change with it.
INTERPRETER = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
_SOURCES = [Path(str(module.__file__)).read_bytes() for module in (tracer_program, spawner_program)]
# Some builds of Python find their own library only this way. Other entries may lie in a workspace.
_LIBRARIES = f"{sys.base_prefix}/lib"
INTERPRETER_ENV = (
    {"LD_LIBRARY_PATH": _LIBRARIES} if _LIBRARIES in os.environ.get("LD_LIBRARY_PATH", "") else {}
)


@cache
def _program() -> tuple[str, bytes]:
    """What `python -c` runs, and the code that this reads. Compiling it would add a fifth to each start."""
    code = marshal.dumps([compile(source, "lc-spawner", "exec") for source in _SOURCES])
    loader = (
        f"import marshal,sys;tracer,spawner=marshal.loads(sys.stdin.buffer.read({len(code)}));"
        f"module=sys.modules[{tracer_program.__name__!r}]=type(sys)('');exec(tracer,vars(module));exec(spawner)"
    )
    return loader, code


class SpawnedProcess:
    def __init__(self, spawner: "Spawner", number: int, invocation: Invocation) -> None:
        self._spawner, self._number, self.invocation = spawner, number, invocation
        self.trace = Trace(invocation.traced) if invocation.traced else None
        (self._output, its_output), (its_input, self._stdin) = os.pipe(), os.pipe()
        self._its_ends = its_input, its_output
        self._pipe = f"pipe:[{os.fstat(self._output).st_ino}]"  # As /proc names it.
        self.code = KILLED
        self.exited, self.gone = trio.Event(), trio.Event()

    async def start(self) -> None:
        how, trace = self.invocation, self.trace
        argv, workspace = [*map(os.fsencode, how.argv)], trace and trace.workspace
        request = ("start", self._number, argv, how.waits, how.env, bytes(how.cwd), how.umask, workspace)
        try:
            await self._spawner.send(request, *self._its_ends, *([trace.descriptor] if trace else []))
        finally:
            for descriptor in self._its_ends:
                os.close(descriptor)

    async def tell(self, text: bytes) -> None:
        """Write to its stdin, and close that. Not cancellable: a command that runs must get an owner."""
        try:
            os.set_blocking(self._stdin, False)
            with trio.move_on_after(PATIENCE, shield=True), suppress(BrokenPipeError):
                while text := text[os.write(self._stdin, text) :]:
                    await trio.lowlevel.wait_writable(self._stdin)
        finally:
            os.close(self._stdin)

    def dismiss(self) -> None:
        """Instead of `tell`. A shell that is waiting then exits."""
        os.close(self._stdin)
        self.close()

    async def receive(self) -> bytes:
        await trio.lowlevel.wait_readable(self._output)
        return os.read(self._output, _CHUNK)

    async def skip(self) -> int:
        """Drop some of a flood, and say how many bytes. The next `receive` then gives a whole tail."""
        return await skip_flood(self._output, _CHUNK)

    async def wait(self) -> int:
        await self.exited.wait()
        return self.code

    async def wait_all(self) -> None:
        await self.gone.wait()

    async def signal(self, number: int) -> None:
        await self._spawner.send(("signal", self._number, int(number), self._pipe))

    def close(self) -> None:
        os.close(self._output)


class Spawner:
    """Made by `launch`. Its owner runs `serve` in a task."""

    def __init__(self, process: trio.Process, channel: trio.socket.SocketType) -> None:
        self._process, self._channel = process, channel
        self._sending = trio.Lock()
        self._live: dict[int, SpawnedProcess] = {}
        self._latest = 0
        self._expected: Invocation | None = None
        self._spare: SpawnedProcess | None = None  # A shell that waits for the next command.
        self._idle = trio.CancelScope()
        self.empty = True  # No command of its is alive, nor anything that one started.
        self._closed = False
        self.ended = trio.Event()

    @property
    def open(self) -> bool:
        """Once its idle time is up it will close, though `serve` may not have woken yet."""
        return not (self._closed or self._idle.cancel_called)

    @classmethod
    async def launch(
        cls,
        wrapper: Sequence[str] = (),
        descriptors: Sequence[int] = (),
        landlock: int = 0,
        traced: bool = False,
    ) -> "Spawner":
        """Start one under the command `wrapper`, such as bubblewrap with its options."""
        loader, code = _program()
        arguments = ["lc-spawner", str(landlock), str(int(traced))]
        argv = [*wrapper, INTERPRETER, "-I", "-S", "-c", loader, *arguments]
        ours, theirs = socket.socketpair()
        channel = trio.socket.from_stdlib_socket(ours)
        said = b""
        try:
            with theirs:
                process = await trio.lowlevel.open_process(
                    argv,
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=theirs.fileno(),
                    cwd="/",
                    env=INTERPRETER_ENV,
                    start_new_session=True,
                    pass_fds=descriptors,
                )
            stream = trio.SocketStream(channel)
            with trio.move_on_after(PATIENCE):
                with suppress(trio.BrokenResourceError):
                    await stream.send_all(code)
                with suppress(trio.BrokenResourceError):
                    while len(said) < _CHUNK and (chunk := await stream.receive_some()):
                        if (said := said + chunk).endswith(READY):
                            return cls(process, channel)
        except OSError as error:
            channel.close()
            raise ToolError(str(error)) from error
        except BaseException:
            channel.close()
            raise
        channel.close()
        process.kill()
        await process.wait()
        raise ToolError(
            said.decode(errors="replace").strip().rpartition("\n")[2] or f"{argv[0]} did not answer"
        )

    async def serve(self, idle_seconds: float) -> None:
        """Take reports until the spawner ends, is closed, or has been empty for `idle_seconds`."""
        pending = b""
        try:
            self._rest(idle_seconds)
            with self._idle, suppress(OSError):
                while chunk := await self._channel.recv(4096):
                    pending += chunk
                    whole = len(pending) - len(pending) % REPORT.size
                    for report in REPORT.iter_unpack(pending[:whole]):
                        self._note(*report)
                    pending = pending[whole:]
                    self._rest(idle_seconds)
                    if self._expected:
                        await self.expect(self._expected)
        finally:
            self.close()
            if spare := self._take_spare():
                spare.dismiss()
            with trio.move_on_after(PATIENCE, shield=True):
                await self._process.wait()
            self._process.kill()
            self._channel.close()
            while self._live:
                _, process = self._live.popitem()
                process.exited.set()
                process.gone.set()
            self.ended.set()

    def _rest(self, seconds: float) -> None:
        if self.empty:
            self._idle.deadline = trio.current_time() + seconds

    def _note(self, kind: int, number: int, value: int) -> None:
        if kind == EMPTY:
            self.empty |= number == self._latest
        elif kind == EXITED and number in self._live:
            self._live[number].code = value
            self._live[number].exited.set()
        elif kind == GONE and number in self._live:
            self._live.pop(number).gone.set()

    async def expect(self, invocation: Invocation) -> None:
        """Start a shell ahead of its command. Never beside a live one, which could see or kill it."""
        if invocation.waits and self.open and self.empty and not self._spare:
            self._spare = self._new(invocation)
            await self._spare.start()

    async def run(self, invocation: Invocation, text: bytes) -> SpawnedProcess:
        self.empty, self._idle.deadline, self._expected = False, float("inf"), invocation
        process = self._take_spare()
        if process and (process.invocation != invocation or process.exited.is_set()):
            process.dismiss()
            process = None
        if not process:
            await (process := self._new(invocation)).start()
        await process.tell(text)
        return process

    def _take_spare(self) -> SpawnedProcess | None:
        spare, self._spare = self._spare, None
        return spare

    def _new(self, invocation: Invocation) -> SpawnedProcess:
        process = self._live[self._latest + 1] = SpawnedProcess(self, self._latest + 1, invocation)
        self._latest += 1
        return process

    async def send(self, request: tuple[Any, ...], *descriptors: int) -> None:
        """Not cancellable, since half a request would spoil the stream. A failure ends the spawner."""
        body = marshal.dumps(request)
        data = memoryview(len(body).to_bytes(4, "big") + body)
        rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", descriptors))] if descriptors else []
        with trio.move_on_after(PATIENCE, shield=True), suppress(OSError, trio.ClosedResourceError):
            async with self._sending:
                while data:
                    data, rights = data[await self._channel.sendmsg([data], rights) :], []
        if data:
            self.close()

    def close(self) -> None:
        """Have it kill whatever it started, and exit."""
        self._closed = True
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
