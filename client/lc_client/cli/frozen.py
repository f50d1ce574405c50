"""Ends a daemon that does not answer."""

import fcntl
import os
import signal
import time
from contextlib import closing, suppress

from lc_client.client import dial
from lc_client.errors import ClientError
from lc_shared import address

KILL_SECONDS = 30


def daemon_process(state: str) -> int | None:
    """Its id, if the socket and the lock agree. The first may be systemd's, the other from a container."""
    if not (connection := dial(state)):
        return None
    with closing(connection):
        pid = address.peer_pid(connection)
    return pid if pid == _holder(state) else None


def end_by_force(state: str, pid: int, patience: float) -> None:
    """One that was only suspended gets the chance to record its runs as interrupted."""
    for number, seconds in ((signal.SIGTERM, 0), (signal.SIGCONT, patience), (signal.SIGKILL, KILL_SECONDS)):
        give_up = time.monotonic() + seconds
        if _holder(state) == pid:
            with suppress(ProcessLookupError):
                os.kill(pid, number)
        while _holder(state) == pid and time.monotonic() < give_up:
            time.sleep(0.02)
    if _holder(state) == pid:
        raise ClientError(f"The daemon, process {pid}, has been killed but is still there. Is a disk stuck?")


def _holder(state: str) -> int | None:
    with suppress(OSError, ValueError), open(address.lock_path(state)) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(lock.read())
    return None
