"""Becoming the one daemon: the lock that proves it, and the socket."""

import fcntl
import os
import socket
import time
from contextlib import suppress

from lc_daemon.errors import LcError
from lc_shared import address

_PATIENCE = 30


def take_lock(state: str, *, activated: bool) -> bool:
    """Hold the lock until the process ends. False if another daemon holds it and answers."""
    lock = os.open(address.lock_path(state), os.O_RDWR | os.O_CREAT, 0o600)
    give_up = time.monotonic() + _PATIENCE
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            with suppress(OSError):  # On a full disk it must still start, so that sessions can be removed.
                os.ftruncate(lock, os.write(lock, b"%d\n" % os.getpid()))
            return True
        # An activated daemon owns the socket already, and only waits for the last one to finish its work.
        if not activated:
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(address.socket_path(state)) == 0:
                    return False
            if time.monotonic() > give_up:
                raise LcError(f"Another daemon holds {address.lock_path(state)} and does not answer.")
        time.sleep(0.02)


def inherited_socket() -> socket.socket | None:
    """The socket that systemd listens on for us."""
    if os.environ.pop("LISTEN_PID", None) != str(os.getpid()) or os.environ.pop("LISTEN_FDS", "0") == "0":
        return None
    os.set_inheritable(3, False)
    listener = socket.socket(fileno=3)
    listener.listen(socket.SOMAXCONN)  # From now on the kernel tells clients of this process, not of systemd.
    return listener


def identity(path: str) -> tuple[int, int] | None:
    """Tells a file that is held open from any other that comes to have its name."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_dev, found.st_ino


def bound_socket(path: str) -> socket.socket:
    """With the lock held, whatever is at `path` was left by a daemon that died."""
    address.make_private(os.path.dirname(path))
    with suppress(FileNotFoundError):
        os.unlink(path)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    listener.listen(socket.SOMAXCONN)
    return listener
