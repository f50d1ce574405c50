"""Short-lived processes that run the functions of bulk_program, so that a large scan has several cores.

Threads would not do: each `lstat` hands the interpreter's lock over, and two threads take twice as long
as one. Nor would `multiprocessing`, which forks a daemon that has threads or imports all of it again.
"""

import marshal
import os
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from lc_daemon.workspace.checkpoints import bulk_program
from lc_daemon.workspace.spawner import INTERPRETER, INTERPRETER_ENV

T = TypeVar("T")

COUNT = min(os.cpu_count() or 1, 4)

_SOURCE = Path(bulk_program.__file__).read_bytes()  # Now, since lc may be upgraded under the daemon.
_SERVE = """
import marshal, sys
calls, answers, program = sys.stdin.buffer, sys.stdout.buffer, {}
exec(marshal.load(calls), program)
while True:
    name, arguments = marshal.loads(marshal.load(calls))
    marshal.dump(marshal.dumps(program[name](*arguments), 2), answers)
    answers.flush()
"""


class Workers:
    """None is started before it is needed. Each has a thread here that waits for its answers."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(COUNT)
        self._processes: dict[int, subprocess.Popen[bytes]] = {}

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._threads.submit(self._call, function, arguments)

    def close(self) -> None:
        """It does not wait for them to end."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._processes:
            threading.Thread(target=self._reap).start()

    def _call(self, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        with suppress(OSError, EOFError, ValueError):
            if not (process := self._processes.get(threading.get_ident())):
                process = self._processes[threading.get_ident()] = _start()
            assert process.stdin and process.stdout
            # Wrapped in bytes, since `marshal` reads a stream one small value at a time.
            marshal.dump(marshal.dumps((function.__name__, arguments)), process.stdin)
            process.stdin.flush()
            return cast(T, marshal.loads(marshal.load(process.stdout)))
        # The process could not start, or has died. If that was the function's error, it is raised here.
        return function(*arguments)

    def _reap(self) -> None:
        self._threads.shutdown()
        for process in self._processes.values():
            process.kill()
            process.communicate()


def _start() -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        [INTERPRETER, "-I", "-S", "-c", _SERVE],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env=INTERPRETER_ENV,
    )
    assert process.stdin
    marshal.dump(_SOURCE, process.stdin)
    return process
