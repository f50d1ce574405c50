"""One command, from its start until all that it started has ended."""

import signal
import time
from collections.abc import Callable

import trio

from lc_daemon.plugin_api.shell import Access, Process
from lc_daemon.workspace.masking import Masker
from lc_daemon.workspace.output import Output
from lc_daemon.workspace.spawner import SpawnedProcess
from lc_shared.text import one_line

DRAIN = 0.05  # Seconds to wait for output that comes after the shell's exit.
GRACE = 1  # Seconds between TERM and KILL.
LIVE_INTERVAL, LIVE_BYTES = 0.1, 4000


class Job:
    """Its owner runs `serve` in a task."""

    def __init__(self, command: str, access: Access, process: Process, masker: Masker) -> None:
        self.command, self.access, self.started = command, access, time.time()
        self.exit_code: int | None = None
        self.stopped = False
        self.end_reported = False  # The model knows that it has ended.
        self.ended = trio.Event()
        self.trace = process.trace if isinstance(process, SpawnedProcess) else None
        self._masker = masker
        self._process = process
        self._output = Output()
        self._live: Output | None = None
        self._news = trio.Event()
        self._skipping = trio.Lock()

    @property
    def running(self) -> bool:
        return not self.ended.is_set()

    @property
    def summary(self) -> str:
        return one_line(self.command, 80)

    @property
    def status(self) -> str:
        if self.running:
            return "running"
        return "stopped" if self.stopped else f"ended with exit code {self.exit_code}"

    async def serve(self) -> None:
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._read)
                self.exit_code = await self._process.wait()
                await self._process.wait_all()
                # A daemon that has left the command's session may hold the pipe forever. To close it
                # would kill that daemon at its next line of output, so it counts as part of the job.
        finally:
            self._process.close()
            self.ended.set()
            self._news.set()

    async def _read(self) -> None:
        process, skipped = self._process, 0
        while chunk := await process.receive():
            self._output.add(chunk, skipped)
            if self._live:
                self._live.add(chunk, skipped)
            self._news.set()
            skipped = 0
            if self._output.full and isinstance(process, SpawnedProcess):
                async with self._skipping:
                    skipped = await process.skip()

    async def wait(self, timeout: float, progress: Callable[[str], None] | None = None) -> bool:
        """Wait for the shell to exit, passing on some of its output meanwhile. False after `timeout`."""
        live = self._live = Output(0, LIVE_BYTES) if progress else None
        with trio.move_on_after(timeout) as limit:
            while self.exit_code is None and self.running:
                with trio.move_on_after(LIVE_INTERVAL):
                    await self._process.wait()
                    break
                if progress and live and (text := live.take(self._masker, final=False)):
                    progress(text)
        self._live = None
        if not limit.cancelled_caught:
            await self._drain()
        return not limit.cancelled_caught

    async def wait_for_news(self, timeout: float) -> None:
        """Wait until there is output that has not been taken, or the job has ended."""
        with trio.move_on_after(timeout):
            await self._news.wait()
            await self._drain()

    async def _drain(self) -> None:
        # In rounds, so that one stall of a busy daemon cannot use up the time in which to read the rest.
        for _ in range(10):
            with trio.move_on_after(DRAIN / 10):
                await self.ended.wait()
                return
            async with self._skipping:  # Nor can a thread that is late.
                pass

    async def stop(self) -> None:
        """Not cancellable, and bounded."""
        self.stopped |= self.running
        for number in (signal.SIGTERM, signal.SIGKILL):
            with trio.move_on_after(GRACE, shield=True):
                await self._process.signal(number)
                await self.ended.wait()
                return

    def take(self, *, whole: bool) -> str:
        """The output since the last call. Unless `whole`, an unfinished line may be kept for the next."""
        if self.running and self._news.is_set():
            self._news = trio.Event()
        self.end_reported = not self.running
        return self._output.take(self._masker, final=whole or not self.running)
