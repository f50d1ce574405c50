"""A session's commands, in the foreground and the background. Nothing here asks permission."""

import os
import tempfile
from collections.abc import Callable

from lc_daemon.errors import ToolError
from lc_daemon.plugin_api.shell import Access, Finished, ShellBackend
from lc_daemon.scope import Scope
from lc_daemon.workspace.jobs import Job
from lc_daemon.workspace.known_secrets import KnownSecrets
from lc_daemon.workspace.output import shorten
from lc_daemon.workspace.processes import LocalProcesses
from lc_daemon.workspace.sandbox.hints import sandbox_hint
from lc_daemon.workspace.survey import Survey

MAX_TIMEOUT = 3600
MAX_SHOWN = 24_000  # Characters of output for the model.
MAX_JOBS = 20  # Running in the background. As many that have ended are remembered.
MAX_SAVED = 50  # Copies of long output, for each session.
TIMED_OUT = 124


class LocalShell:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        survey = Survey(scope)
        self._secrets = KnownSecrets(scope, survey)
        self.backend: ShellBackend = LocalProcesses(scope, survey)
        self.jobs: dict[int, Job] = {}  # Those in the background, by number.

    @property
    def busy(self) -> bool:
        return any(job.running for job in self.jobs.values())

    def anticipate(self) -> None:
        if isinstance(self.backend, LocalProcesses):
            self.backend.anticipate()

    async def start(self, command: str, access: Access) -> Job:
        """Start `command`. Hand the job to `finish` or to `keep` next."""
        masker = await self._secrets.masker_for(command)
        job = Job(command, access, await self.backend.start(command, access), masker)
        self._scope.spawn(job.serve)
        return job

    async def finish(
        self, job: Job, timeout: float, progress: Callable[[str], None] | None = None
    ) -> Finished:
        """Wait until the job's shell exits. What it leaves running goes on in the background."""
        timeout = min(timeout, MAX_TIMEOUT)
        in_time = False
        try:
            in_time = await job.wait(timeout, progress)
        finally:
            if not in_time:
                await job.stop()
        remark = None
        if not in_time:
            remark = f"Stopped after {timeout:g} s. Give a longer timeout, or run it in the background."
        elif job.running:
            remark = f"What it left running is job {await self.keep(job)}."
        code = job.exit_code if in_time and job.exit_code is not None else TIMED_OUT
        return Finished(code, self.read(job, remark, whole=True))

    async def keep(self, job: Job) -> int:
        """Let `job` run on in the background, and return its number."""
        if sum(other.running for other in self.jobs.values()) >= MAX_JOBS:
            await job.stop()
            raise ToolError(f"{MAX_JOBS} background jobs are running already, so this one was stopped.")
        number = max(self.jobs, default=0) + 1
        for ended in [each for each, old in self.jobs.items() if not old.running][:-MAX_JOBS]:
            del self.jobs[ended]
        self.jobs[number] = job
        return number

    def job(self, number: int) -> Job:
        if number not in self.jobs:
            known = ", ".join(map(str, self.jobs)) or "none"
            raise ToolError(f"There is no job {number}. The session's jobs: {known}.")
        return self.jobs[number]

    def read(self, job: Job, remark: str | None = None, *, whole: bool = False) -> str:
        """A job's new output, as the model gets it."""
        # As many characters as the window has tokens fill about a quarter of it.
        text = shorten(job.take(whole=whole), min(MAX_SHOWN, self._scope.window), self._save)
        hint = None
        if job.access != "full":
            network = job.access == "network" or self._scope.settings.sandbox.network
            hint = sandbox_hint(job, text, network=network, read_only=self._scope.mode == "read-only")
        return add_remarks(text, remark, hint)

    async def release(self) -> None:
        """A run is over. Background jobs go on."""
        await self.backend.release()

    async def aclose(self) -> None:
        await self.backend.aclose()

    def _save(self, text: str) -> str:
        folder = self._scope.output_folder
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The user's attachments are here too, and have no other copy.
            for old in sorted(folder.glob("command-*"), key=os.path.getmtime)[: 1 - MAX_SAVED]:
                old.unlink()
            descriptor, path = tempfile.mkstemp(".txt", "command-", folder)
            with open(descriptor, "w", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            return f"it could not be saved: {error.strerror}"
        return f"more is in {path}"


def add_remarks(text: str, *remarks: str | None) -> str:
    """`text`, then each remark in brackets on a line of its own."""
    for remark in filter(None, remarks):
        text += f"[{remark}]" if text[-1:] in ("", "\n") else f"\n[{remark}]"
    return text
